load("//third_party:cc.bzl", "cc_library", "cc_test")

# The page on passes quotes it.
exports_files(
    ["rewriter_test.cc"],
    visibility = ["//docs:__pkg__"],
)

cc_library(
    name = "rewrite",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:after_ops"],
    deps = [
        "//ir",
        "//ops/core",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "rewrite_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":rewrite",
        "//ir/text",
        "//passes:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
