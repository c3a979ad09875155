load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

# Apart from the rest, because //support uses it too.
cc_library(
    name = "status",
    srcs = [
        "hint.cc",
        "status.cc",
    ],
    hdrs = [
        "hint.h",
        "status.h",
    ],
    deps = [
        "//support:utf8",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
    ],
)

cc_library(
    name = "ir",
    srcs = glob(
        [
            "*.cc",
            "eval/*",
            "internal/*",
        ],
        exclude = [
            "*_test.cc",
            "hint.cc",
            "status.cc",
        ],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        ":status",
        "//support",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/container:node_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

# What the text form shares with the implementation of //ir.
cc_library(
    name = "internal",
    hdrs = glob(["internal/*.h"]),
    visibility = [":__subpackages__"],
    deps = [
        ":ir",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "ir_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    deps = [
        ":ir",
        "//ir/text",
        "//ops/core",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
