load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = [
        "//ir",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

# What the lowering of a layer is written with.
cc_library(
    name = "keras",
    srcs = [
        "arguments.cc",
        "layer.cc",
        "lowering.cc",
        "registry.cc",
    ],
    hdrs = [
        "layer.h",
        "lowering.h",
        "registry.h",
    ],
    deps = [
        ":json",
        "//ir",
        "//ops/core",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)

# Linked although nothing names the layers: they register themselves.
cc_library(
    name = "all_layers",
    srcs = [
        "activations.cc",
        "idioms.cc",
        "tensorflow.cc",
    ] + glob([
        "layers/*.cc",
        "operations/*.cc",
    ]),
    hdrs = ["idioms.h"],
    visibility = ["//frontend:__subpackages__"],
    deps = [
        ":keras",
        "//ops/composite",
        "//ops/host",
        "//ops/idioms",
        "//ops/tf",
        "//ops/tf/apply",
        "//support:utf8",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/strings",
    ],
    alwayslink = True,
)

cc_test(
    name = "layers_test",
    size = "small",
    srcs = ["layers_test.cc"],
    deps = [
        ":all_layers",
        ":keras",
        "@com_google_googletest//:gtest_main",
    ],
)
