load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "lower",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "lower.h",
            "unsupported.*",
        ],
    ),
    hdrs = ["lower.h"],
    visibility = ["//:after_ops"],
    deps = [
        ":unsupported",
        "//ir",
        "//ops/core",
        "//ops/tf",
        "//ops/tf:internal",
        "//ops/tf/idioms",
        "//passes/rewrite",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "unsupported",
    srcs = ["unsupported.cc"],
    hdrs = ["unsupported.h"],
    visibility = ["//frontend:__subpackages__"],
    deps = [
        "//ir",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "lower_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":lower",
        "//ir",
        "//ir/text",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//passes:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
