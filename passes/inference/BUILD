load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "inference",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:after_ops"],
    deps = [
        "//ir",
        "//ops/core",
        "//passes/lower",
        "//passes/rewrite",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_test(
    name = "inference_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":inference",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//passes:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
