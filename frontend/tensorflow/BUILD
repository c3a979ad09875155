load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontend:__subpackages__"])

cc_library(
    name = "tensorflow",
    srcs = [
        "inspect.cc",
        "inspect.h",
        "reader.cc",
    ],
    hdrs = ["reader.h"],
    deps = [
        ":decode",
        ":importer",
        ":parse_tensor",
        ":selection",
        "//frontend:reader",
        "//frontend/tensorflow/graph",
        "//frontend/tensorflow/read",
        "//frontend/tensorflow/restore",
        "//ir",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//passes/lower",
        "//proto",
        "//support",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "decode",
    srcs = ["decode.cc"],
    hdrs = ["decode.h"],
    visibility = [
        "//frontend:__subpackages__",
        "//tests:__subpackages__",
    ],
    deps = [
        "//ir",
        "//proto",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
        "@com_google_absl//absl/types:span",
        "@com_google_protobuf//:protobuf",
    ],
)

cc_library(
    name = "parse_tensor",
    srcs = ["parse_tensor.cc"],
    deps = [
        ":decode",
        "//ir",
        "//ops/host",
        "//proto",
    ],
    alwayslink = True,
)

cc_library(
    name = "graph_source",
    hdrs = ["graph_source.h"],
    visibility = ["//:after_passes"],
    deps = [
        "//ir",
        "//proto",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "importer",
    srcs = ["importer.cc"],
    hdrs = ["//frontend:importer.h"],
    deps = [
        ":decode",
        ":graph_source",
        "//frontend:model_signature",
        "//frontend:tensor_specs",
        "//frontend/tensorflow/graph",
        "//frontend/tensorflow/import",
        "//ir",
        "//ops/tf",
        "//passes/inference",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_library(
    name = "selection",
    srcs = [
        "advice.cc",
        "results.cc",
        "selection.cc",
    ],
    hdrs = [
        "advice.h",
        "results.h",
        "selection.h",
    ],
    deps = [
        ":decode",
        ":importer",
        "//frontend:model_signature",
        "//frontend/tensorflow/graph",
        "//frontend/tensorflow/import",
        "//frontend/tensorflow/read",
        "//ir",
        "//ops/tf",
        "//passes/inference",
        "//proto",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
