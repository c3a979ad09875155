load("//third_party:cc.bzl", "cc_binary", "cc_library")

package(default_testonly = True)

cc_library(
    name = "exercise",
    srcs = ["exercise.cc"],
    hdrs = ["exercise.h"],
    deps = [
        "//ir",
        "//ir/text",
        "@com_google_absl//absl/log:check",
    ],
)

# Build these with --config=fuzz.
[
    cc_binary(
        name = source.removesuffix(".cc"),
        srcs = [source],
        linkopts = ["-fsanitize=fuzzer"],
        tags = ["manual"],
        deps = [
            ":exercise",
            "//frontend",
            "//ops/tf",
            "//proto",
            "//testdata:graph_maker",
            "//tools:npy",
            "@com_google_absl//absl/log:check",
            "@com_google_absl//absl/strings",
        ],
    )
    for source in glob(["*_fuzzer.cc"])
]
