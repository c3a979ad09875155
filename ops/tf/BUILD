load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

INTERNAL_HEADERS = [
    "bundle.h",
    "handle.h",
    "list.h",
    "store.h",
]

cc_library(
    name = "tf",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ) + INTERNAL_HEADERS,
    hdrs = glob(
        ["*.h"],
        exclude = INTERNAL_HEADERS,
    ),
    deps = [
        "//ir",
        "//ops/core",
        "//ops/tf/idioms",
        "@com_google_absl//absl/base",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

# How variables and lists are held while a graph is lowered.
cc_library(
    name = "internal",
    hdrs = INTERNAL_HEADERS,
    visibility = [
        ":__subpackages__",
        "//passes/lower:__pkg__",
    ],
    deps = [":tf"],
)

cc_library(
    name = "all_ops",
    deps = [
        "//ops/tf/array",
        "//ops/tf/image",
        "//ops/tf/math",
        "//ops/tf/nn",
        "//ops/tf/quantize",
        "//ops/tf/signal",
        "//ops/tf/sparse",
        "//ops/tf/state",
        "//ops/tf/text",
        "//ops/tf/xla",
    ],
)

cc_test(
    name = "lowering_test",
    size = "small",
    srcs = [
        "lowering_test.cc",
        "signature_test.cc",
    ],
    deps = [
        ":tf",
        "//ops/tf/array",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "registry_test",
    size = "small",
    srcs = ["registry_test.cc"],
    deps = [
        ":tf",
        "@com_google_googletest//:gtest_main",
    ],
)
