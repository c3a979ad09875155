load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:after_ops"])

cc_library(
    name = "passes",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    deps = [
        "//ir",
        "//ir/text",
        "//passes/optimize",
        "//passes/rewrite",
        "//passes/simplify",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "test_util",
    testonly = True,
    srcs = ["test_util.cc"],
    hdrs = ["test_util.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        ":passes",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//support:compare",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "passes_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":passes",
        ":test_util",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//passes/rewrite",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
