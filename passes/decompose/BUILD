load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "decompose",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ) + ["families.h"],
    hdrs = ["decompose.h"],
    visibility = ["//:after_ops"],
    deps = [
        "//ir",
        "//ops/composite",
        "//ops/core",
        "//ops/host",
        "//ops/idioms",
        "//passes/rewrite",
        "//passes/simplify",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "decompose_test",
    size = "small",
    srcs = ["decompose_test.cc"],
    deps = [
        ":decompose",
        "//ir",
        "//ops/composite",
        "//ops/core",
        "//ops/host",
        "//passes:test_util",
        "//passes/backend",
        "//passes/rewrite",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
