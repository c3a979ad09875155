load("//third_party:cc.bzl", "cc_library", "cc_test")

# Gives variables their values, by running what TensorFlow runs when it loads a model.
cc_library(
    name = "restore",
    srcs = [
        "assets.cc",
        "plain_saver.cc",
        "plain_saver.h",
        "program.cc",
        "restored_model.cc",
    ],
    hdrs = [
        "assets.h",
        "program.h",
        "restored_model.h",
    ],
    visibility = ["//frontend:__subpackages__"],
    deps = [
        "//frontend/tensorflow:decode",
        "//frontend/tensorflow:graph_source",
        "//frontend/tensorflow/checkpoint",
        "//frontend/tensorflow/graph",
        "//frontend/tensorflow/import",
        "//frontend/tensorflow/read",
        "//ir",
        "//ops/tf",
        "//passes/lower",
        "//proto",
        "//support",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "restore_test",
    srcs = ["restore_test.cc"],
    data = ["//testdata:saved_models"],
    deps = [
        "//frontend/tensorflow/checkpoint:test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
