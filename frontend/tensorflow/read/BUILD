load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "read",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//frontend:__subpackages__"],
    deps = [
        "//frontend:model_signature",
        "//frontend/tensorflow:decode",
        "//frontend/tensorflow:graph_source",
        "//frontend/tensorflow/graph",
        "//ir",
        "//ops/tf",
        "//proto",
        "//support",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
        "@com_google_protobuf//:protobuf",
        "@com_googlesource_code_re2//:re2",
    ],
)

cc_test(
    name = "read_test",
    srcs = glob(["*_test.cc"]),
    data = ["//testdata:saved_models"],
    deps = [
        ":read",
        "//frontend",
        "//frontend/tensorflow/checkpoint:test_util",
        "//proto",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
