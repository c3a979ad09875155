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

cc_test(
    name = "passes_test",
    size = "small",
    srcs = glob([
        "*_test.cc",
        "test_util.*",
    ]),
    deps = [
        ":passes",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//passes/backend",
        "//passes/inference",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
