load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//tools:__subpackages__"])

cc_library(
    name = "cli",
    srcs = glob(
        ["*.cc"],
        exclude = ["*_test.cc"],
    ),
    hdrs = glob(["*.h"]),
    deps = [
        "//frontend",
        "//frontend:model_signature",
        "//frontend:reader",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//ops/host",
        "//ops/tf",
        "//passes",
        "//passes/backend",
        "//support:compare",
        "//support:elements",
        "//support:npy",
        "//support:output_file",
        "//support:sink",
        "//tools:exporter",
        "//tools:labels",
        "//tools/dot",
        "//tools/json",
        "//tools/json:values",
        "//tools/onnx",
        "//tools/stablehlo",
        "//tools/text",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "cli_test",
    size = "small",
    srcs = ["cli_test.cc"],
    data = ["//testdata:convnet_files"],
    deps = [
        ":cli",
        "//ir",
        "//support:npy",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@nlohmann_json//:json",
    ],
)
