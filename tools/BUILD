load("@rules_shell//shell:sh_test.bzl", "sh_test")
load("//third_party:cc.bzl", "cc_binary", "cc_library", "cc_test")

package(default_visibility = ["//tools:__subpackages__"])

exports_files(
    ["package/bundle_libraries.sh"],
    visibility = ["//tools/python:__pkg__"],
)

# Build actions run the tool as it is built for the target, which saves building it again.
config_setting(
    name = "one_build",
    define_values = {"inlet_one_build": "true"},
    visibility = ["//visibility:public"],
)

cc_library(
    name = "exporter",
    hdrs = ["exporter.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//passes",
        "//support:sink",
        "@com_google_absl//absl/status",
    ],
)

cc_library(
    name = "find_nodes",
    hdrs = ["find_nodes.h"],
    deps = [
        "//ir",
        "@com_google_absl//absl/functional:function_ref",
    ],
)

cc_library(
    name = "labels",
    srcs = ["labels.cc"],
    hdrs = ["labels.h"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/tf",
    ],
)

# The tool with all its formats, for `main` and for Python.
cc_library(
    name = "program",
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    deps = [
        "//frontend/keras",
        "//frontend/tfjs",
        "//frontend/tflite",
        "//ops/host/libraries:images",
        "//ops/host/libraries:unicode",
        "//tools/cli",
        "@com_google_absl//absl/strings",
    ],
)

# Link this with custom operators for a tool of your own.
cc_library(
    name = "main",
    srcs = ["main.cc"],
    visibility = ["//visibility:public"],
    deps = [":program"],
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
    tools = [
        "package/bundle_libraries.sh",
        "package/make_package.sh",
    ],
    visibility = ["//visibility:public"],
)

sh_test(
    name = "main_test",
    size = "small",
    srcs = ["main_test.sh"],
    data = [
        ":inlet",
        "//testdata:identity.pbtxt",
    ],
)

cc_test(
    name = "exporter_test",
    size = "small",
    srcs = ["exporter_test.cc"],
    data = ["//testdata:text_forms"],
    deps = [
        "//ir/text",
        "//ops/core",
        "//support",
        "//tools/dot",
        "//tools/json",
        "//tools/text",
        "@com_google_googletest//:gtest_main",
    ],
)
