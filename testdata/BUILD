load("//third_party:cc.bzl", "cc_library", "cc_test")
load("//tools:defs.bzl", "inlet_test")

package(default_visibility = ["//visibility:public"])

exports_files(glob([
    "**/*.npy",
    "**/*.pbtxt",
]))

filegroup(
    name = "convnet_files",
    srcs = ["convnet.pbtxt"] + glob(["convnet/**"]),
)

inlet_test(
    name = "convnet_test",
    expected = ["convnet/expected/0.npy"],
    feeds = {"image": "convnet/image.npy"},
    model = "convnet.pbtxt",
)

cc_test(
    name = "operators_test",
    srcs = ["operators_test.cc"],
    data = glob(["ops/*.pbtxt"]),
    deps = [
        "//frontend",
        "//frontend:decode",
        "//ir",
        "//ops/tf",
        "//proto",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@com_google_protobuf//:protobuf",
    ],
)

cc_library(
    name = "graph_maker",
    testonly = True,
    srcs = ["graph_maker.cc"],
    hdrs = ["graph_maker.h"],
    visibility = ["//:__subpackages__"],
    deps = [
        "//ops/tf",
        "//proto",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "control_flow_test",
    srcs = ["control_flow_test.cc"],
    deps = [
        ":graph_maker",
        "//frontend",
        "//ir",
        "@com_google_googletest//:gtest_main",
    ],
)
