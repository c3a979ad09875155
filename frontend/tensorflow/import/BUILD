load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//frontend:__subpackages__"])

cc_library(
    name = "import",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["test_graphs.h"],
    ),
    deps = [
        "//frontend:model_signature",
        "//frontend/tensorflow:decode",
        "//frontend/tensorflow:graph_source",
        "//frontend/tensorflow/graph",
        "//ir",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//proto",
        "//support",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "import_test",
    srcs = glob(["*_test.cc"]) + ["test_graphs.h"],
    deps = [
        "//frontend",
        "//frontend:test_util",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//passes/backend",
        "//proto",
        "//tests:graph_maker",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
