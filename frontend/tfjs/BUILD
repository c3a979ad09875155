load("//third_party:cc.bzl", "cc_library", "cc_test")

# Link this to load the models of TensorFlow.js.
cc_library(
    name = "tfjs",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = ["*_test.cc"],
    ),
    visibility = ["//:after_passes"],
    deps = [
        "//frontend:reader",
        "//frontend/keras:model",
        "//frontend/keras:parse_json",
        "//frontend/tensorflow",
        "//frontend/tensorflow:decode",
        "//ir",
        "//ops/keras",
        "//ops/keras:json",
        "//proto",
        "//support",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
        "@com_google_protobuf//:protobuf",
    ],
    alwayslink = True,
)

cc_test(
    name = "tfjs_test",
    size = "small",
    srcs = ["tfjs_test.cc"],
    deps = [
        ":tfjs",
        "//frontend",
        "//ir",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
