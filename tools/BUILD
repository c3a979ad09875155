load("//third_party:cc.bzl", "cc_binary", "cc_library", "cc_test")

package(default_visibility = ["//tools:__subpackages__"])

cc_library(
    name = "output_file",
    srcs = ["output_file.cc"],
    hdrs = ["output_file.h"],
    deps = [
        "//ir",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

# Link this with custom operators for a tool of your own.
cc_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [
        "//tools/cli",
        "@com_google_absl//absl/strings",
    ],
)

cc_binary(
    name = "inlet",
    visibility = ["//visibility:public"],
    deps = [":main"],
)

genrule(
    name = "package",
    srcs = [
        "package/completion.bash",
        ":inlet",
        "//:LICENSE",
    ],
    outs = ["inlet.tar.gz"],
    cmd = "$(location package/make_package.sh) $@ $(location :inlet) $(location package/completion.bash) $(location //:LICENSE)",
    tags = ["manual"],
    tools = ["package/make_package.sh"],
    visibility = ["//visibility:public"],
)

cc_test(
    name = "files_test",
    size = "small",
    srcs = ["files_test.cc"],
    deps = [
        ":npy",
        ":output_file",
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
        "//testdata:graph_maker",
        "@com_github_google_benchmark//:benchmark",
    ],
)
