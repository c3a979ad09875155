load("//third_party:cc.bzl", "cc_library", "cc_test")

genrule(
    name = "schema_sources",
    srcs = ["schema.fbs"],
    outs = [
        "schema_bfbs_generated.h",
        "schema_generated.h",
    ],
    cmd = "$(location @flatbuffers//:flatc) --cpp --scoped-enums --bfbs-gen-embed --no-warnings -o $(RULEDIR) $<",
    tools = ["@flatbuffers//:flatc"],
)

# The file's tables, checked and decoded.
cc_library(
    name = "model",
    srcs = [
        "model.cc",
        "options.cc",
        "tensors.cc",
        ":schema_sources",
    ],
    hdrs = ["model.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//ir",
        "//ops/tf",
        "//ops/tflite",
        "//ops/tflite:all_ops",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@flatbuffers",
    ],
)

# Link this to load the models of TensorFlow Lite.
cc_library(
    name = "tflite",
    srcs = [
        "operators.cc",
        "reader.cc",
        "resources.cc",
        "translator.cc",
        "translator.h",
    ],
    visibility = ["//:after_passes"],
    deps = [
        ":model",
        "//frontend:network",
        "//frontend:reader",
        "//frontend/tensorflow:decode",
        "//ir",
        "//ops/core",
        "//ops/host",
        "//ops/tf",
        "//ops/tflite",
        "//passes/lower",
        "//proto",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
    alwayslink = True,
)

cc_test(
    name = "damage_test",
    size = "small",
    srcs = [
        "damage_test.cc",
        ":schema_sources",
    ],
    deps = [
        ":model",
        ":tflite",
        "//frontend",
        "@com_google_googletest//:gtest_main",
        "@flatbuffers",
    ],
)
