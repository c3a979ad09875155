load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontend:__subpackages__"])

cc_library(
    name = "import",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//frontend:model_signature",
        "//frontend:tensor_specs",
        "//frontend/tensorflow:decode",
        "//frontend/tensorflow:graph_source",
        "//frontend/tensorflow/graph",
        "//ir",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//proto",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
