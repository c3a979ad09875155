load("//tools:defs.bzl", "inlet_test")

package(default_visibility = ["//visibility:public"])

exports_files(glob([
    "**/*.inlet",
    "**/*.npy",
    "**/*.pbtxt",
]))

filegroup(
    name = "convnet_files",
    srcs = ["convnet.pbtxt"] + glob(["convnet/**"]),
)

# One model as each version of the text form wrote it. These files are never regenerated.
filegroup(
    name = "text_forms",
    srcs = glob(["text_form/*"]),
)

inlet_test(
    name = "convnet_test",
    expected = ["convnet/expected/0.npy"],
    feeds = {"image": "convnet/image.npy"},
    model = "convnet.pbtxt",
)

filegroup(
    name = "operator_cases",
    srcs = glob(["ops/*.pbtxt"]),
)

filegroup(
    name = "keras",
    srcs = glob(["keras/**"]),
)

filegroup(
    name = "saved_models",
    srcs = glob(["saved_models/**"]),
)

filegroup(
    name = "tflite",
    srcs = glob(["tflite/*"]),
)

test_suite(
    name = "operators_test",
    tests = [
        "//tests:onnx_test",
        "//tests:operators_test",
    ],
)
