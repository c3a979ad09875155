load("//third_party:cc.bzl", "cc_library", "cc_test")

# The page on adding an operator quotes them.
exports_files(
    [
        "ops.h",
        "reduce.cc",
    ],
    visibility = ["//docs:__pkg__"],
)

PUBLIC_HEADERS = [
    "builder.h",
    "custom_op.h",
    "ops.h",
    "window.h",
]

cc_library(
    name = "core",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS + ["*_test.cc"],
    ),
    hdrs = PUBLIC_HEADERS,
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
        "@eigen",
    ],
)

# What the host dialect shares with core.
cc_library(
    name = "kernel_helpers",
    hdrs = [
        "dispatch.h",
        "elementwise.h",
        "listed_dialect.h",
        "rules.h",
        "strides.h",
    ],
    visibility = ["//ops/host:__subpackages__"],
    deps = [":core"],
)

cc_test(
    name = "core_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":core",
        "//ir",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
