load("//third_party:cc.bzl", "cc_library", "cc_test")

cc_library(
    name = "stablehlo",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "export.h",
        ],
    ),
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//ir/text",
        "//ops/composite",
        "//ops/core",
        "//ops/host",
        "//ops/idioms",
        "//passes",
        "//passes/backend",
        "//passes/decompose",
        "//passes/rewrite",
        "//support:sink",
        "//tools:exporter",
        "//tools:find_nodes",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "export_test",
    size = "small",
    srcs = ["export_test.cc"],
    deps = [
        ":stablehlo",
        "//ops/composite",
        "//ops/core",
        "//ops/host",
        "//passes:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
