load("//third_party:cc.bzl", "cc_library", "cc_test")

# The page on passes quotes it.
exports_files(
    ["scales.cc"],
    visibility = ["//docs:__pkg__"],
)

cc_library(
    name = "optimize",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["test_*.h"],
    ),
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//ir",
        "//ops/composite",
        "//ops/core",
        "//ops/idioms",
        "//passes/backend:loops",
        "//passes/rewrite",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_test(
    name = "optimize_test",
    size = "small",
    srcs = glob([
        "*_test.cc",
        "test_*.h",
    ]),
    deps = [
        "//ir/text",
        "//ops/composite",
        "//ops/core",
        "//passes:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
