load("//third_party:cc.bzl", "cc_binary", "cc_library", "cc_test")

# On some processors onnxruntime leaks as it starts. The exporter's own tests look for our leaks.
ONNXRUNTIME_ENV = {"LSAN_OPTIONS": "detect_leaks=0"}

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "operator_cases",
    testonly = True,
    srcs = ["operator_cases.cc"],
    hdrs = ["operator_cases.h"],
    data = ["//testdata:operator_cases"],
    deps = [
        "//frontend:model_signature",
        "//frontend/tensorflow:decode",
        "//ir",
        "//proto",
        "//support:compare",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@com_google_protobuf//:protobuf",
    ],
)

cc_binary(
    name = "write_outputs",
    testonly = True,
    srcs = ["write_outputs.cc"],
    tags = ["manual"],
    deps = [
        ":operator_cases",
        "//frontend",
        "//frontend/keras",
        "//frontend/tflite",
        "//ir/text",
        "//ops/host/libraries:images",
        "//ops/host/libraries:unicode",
        "//support:sink",
        "//tools/onnx",
        "//tools/stablehlo",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "operators_test",
    size = "small",
    srcs = ["operators_test.cc"],
    deps = [
        ":operator_cases",
        "//frontend",
        "//ir",
        "//ops/composite",
        "//ops/host/libraries:images",
        "//ops/host/libraries:unicode",
        "//ops/tf",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_library(
    name = "onnxruntime",
    testonly = True,
    srcs = ["onnxruntime.cc"],
    hdrs = ["onnxruntime.h"],
    deps = [
        "//ir",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
        "@onnxruntime",
    ],
)

cc_test(
    name = "recurrent_onnx_test",
    srcs = ["recurrent_onnx_test.cc"],
    env = ONNXRUNTIME_ENV,
    deps = [
        ":onnxruntime",
        "//ir",
        "//ir/text",
        "//ops/composite",
        "//support:compare",
        "//support:sink",
        "//tools/onnx",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "onnx_test",
    srcs = [
        "host_test.cc",
        "onnx_test.cc",
    ],
    data = ["//testdata:saved_models"],
    env = ONNXRUNTIME_ENV,
    deps = [
        ":onnxruntime",
        ":operator_cases",
        "//frontend",
        "//ir",
        "//ir/text",
        "//ops/host",
        "//ops/host/libraries:images",
        "//passes/backend",
        "//proto",
        "//support:compare",
        "//support:sink",
        "//tools/onnx",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_test(
    name = "onnx_precision_test",
    size = "small",
    srcs = [
        "onnx_precision_test.cc",
        "quantized_onnx_test.cc",
    ],
    env = ONNXRUNTIME_ENV,
    deps = [
        ":onnxruntime",
        "//ir",
        "//ops/composite",
        "//passes",
        "//passes:test_util",
        "//tools/onnx",
        "@com_google_googletest//:gtest_main",
    ],
)

cc_library(
    name = "graph_maker",
    testonly = True,
    srcs = ["graph_maker.cc"],
    hdrs = ["graph_maker.h"],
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

cc_binary(
    name = "benchmark",
    testonly = True,
    srcs = ["benchmark.cc"],
    deps = [
        "//frontend",
        "//ir",
        "//ir/text",
        "//tests:graph_maker",
        "//tools/onnx",
        "@com_github_google_benchmark//:benchmark",
        "@com_google_absl//absl/strings",
    ],
)

exports_files(["tflite_test.cc"])

cc_test(
    name = "tflite_test",
    srcs = ["tflite_test.cc"],
    data = ["//testdata:tflite"],
    env = ONNXRUNTIME_ENV,
    deps = [
        ":onnxruntime",
        "//frontend",
        "//frontend:test_util",
        "//frontend/tflite",
        "//frontend/tflite:model",
        "//ops/composite",
        "//ops/tflite",
        "//support:compare",
        "//tools/onnx",
        "@com_google_googletest//:gtest_main",
    ],
)
