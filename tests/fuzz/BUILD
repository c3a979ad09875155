load("//third_party:cc.bzl", "cc_binary", "cc_library")

package(default_testonly = True)

cc_library(
    name = "exercise",
    srcs = ["exercise.cc"],
    hdrs = ["exercise.h"],
    deps = [
        "//ir",
        "//ir/text",
        "//tools/onnx",
        "//tools/stablehlo",
        "@com_google_absl//absl/log:check",
    ],
)

cc_library(
    name = "json_mutator",
    srcs = ["json_mutator.cc"],
    hdrs = ["json_mutator.h"],
    visibility = ["//frontend:__subpackages__"],
    deps = ["//ops/keras:json"],
)

# Build these with --config=fuzz, as tests/fuzz/run does.
[
    cc_binary(
        name = source.removesuffix(".cc"),
        srcs = [source],
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [
            ":exercise",
            ":json_mutator",
            "//frontend",
            "//frontend/keras",
            "//frontend/keras:parse_json",
            "//frontend/tensorflow/checkpoint",
            "//frontend/tfjs",
            "//frontend/tflite",
            "//frontend/tflite:model",
            "//ops/core",
            "//ops/host",
            "//ops/host/libraries:images",
            "//ops/host/libraries:unicode",
            "//ops/tf",
            "//proto",
            "//support:npy",
            "//tests:graph_maker",
            "@com_github_google_leveldb//:leveldb",
            "@com_google_absl//absl/log:check",
            "@com_google_absl//absl/strings",
        ],
    )
    for source in glob(["*_fuzzer.cc"])
]

cc_binary(
    name = "seeds",
    srcs = ["seeds.cc"],
    tags = ["manual"],
    deps = [
        "//frontend",
        "//frontend/keras:containers",
        "//frontend/tensorflow/checkpoint",
        "//ir/text",
        "//proto",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_protobuf//:protobuf",
    ],
)
