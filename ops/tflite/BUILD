load("//third_party:cc.bzl", "cc_library")

# What the lowering of an operator is written with.
cc_library(
    name = "tflite",
    srcs = [
        "lowering.cc",
        "registry.cc",
    ],
    hdrs = [
        "lowering.h",
        "registry.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/tf",
        "//ops/tf/apply",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
    ],
)

# Linked although nothing names the operators: they register themselves.
cc_library(
    name = "all_ops",
    srcs = [
        "arrays.cc",
        "detection.cc",
        "layers.cc",
        "math.cc",
        "recurrent.cc",
    ],
    visibility = ["//frontend/tflite:__pkg__"],
    deps = [
        ":tflite",
        "//ops/composite",
        "//ops/idioms",
    ],
    alwayslink = True,
)
