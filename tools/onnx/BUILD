load("//proto:defs.bzl", "inlet_proto_library")
load("//third_party:cc.bzl", "cc_library", "cc_test")

inlet_proto_library(
    name = "proto",
    srcs = ["onnx.proto"],
)

cc_library(
    name = "onnx",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "export.h",
            "target.h",
        ],
    ),
    hdrs = [
        "export.h",
        "target.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":proto",
        "//ir",
        "//ops/composite",
        "//ops/core",
        "//ops/host",
        "//ops/idioms",
        "//passes",
        "//passes/backend",
        "//passes/decompose",
        "//passes/rewrite",
        "//support",
        "//support:output_file",
        "//support:sink",
        "//support:utf8",
        "//tools:exporter",
        "//tools:find_nodes",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/log",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
        "@com_google_absl//absl/types:span",
        "@com_google_protobuf//:protobuf",
    ],
)

cc_test(
    name = "export_test",
    size = "small",
    srcs = ["export_test.cc"],
    deps = [
        ":onnx",
        ":proto",
        "//ir",
        "//ir/text",
        "//ops/composite",
        "//ops/core",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
