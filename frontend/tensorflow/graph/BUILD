load("//third_party:cc.bzl", "cc_library")

# A TensorFlow graph with its names resolved, which reading, restoring and importing all share.
cc_library(
    name = "graph",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//frontend:__subpackages__"],
    deps = [
        "//frontend/tensorflow:decode",
        "//ir",
        "//ops/tf",
        "//proto",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)
