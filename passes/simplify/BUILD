load("//third_party:cc.bzl", "cc_library", "cc_test")

# The page on passes quotes it.
exports_files(
    ["folding.cc"],
    visibility = ["//docs:__pkg__"],
)

cc_library(
    name = "simplify",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//ir",
        "//ops/composite",
        "//ops/core",
        "//passes/backend:loops",
        "//passes/rewrite",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "simplify_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//ir/text",
        "//ops/composite",
        "//passes:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
