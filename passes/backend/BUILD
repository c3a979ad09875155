load("//third_party:cc.bzl", "cc_library", "cc_test")

# The passes themselves ask about loops.
cc_library(
    name = "loops",
    srcs = ["loops.cc"],
    hdrs = ["loops.h"],
    visibility = ["//passes:__subpackages__"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/host",
        "//ops/idioms",
        "//passes/rewrite",
    ],
)

cc_library(
    name = "backend",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "loops.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    visibility = ["//:after_ops"],
    deps = [
        ":loops",
        "//ir",
        "//ops/composite",
        "//ops/core",
        "//passes",
        "//passes/decompose",
        "//passes/rewrite",
        "//support",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "backend_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":backend",
        "//ir",
        "//ops/composite",
        "//passes:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
