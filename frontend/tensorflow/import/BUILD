load("//third_party:cc.bzl", "cc_library")

package(default_visibility = ["//frontend:__subpackages__"])

cc_library(
    name = "node_graph",
    srcs = ["node_graph.cc"],
    hdrs = ["node_graph.h"],
    deps = [
        "//ir",
        "//proto",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "nodes",
    srcs = ["nodes.cc"],
    hdrs = ["nodes.h"],
    deps = [
        ":node_graph",
        "//frontend/tensorflow:decode",
        "//ir",
        "//ops/tf",
        "//proto",
        "@com_google_absl//absl/container:flat_hash_map",
    ],
)

cc_library(
    name = "import",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "node_graph.cc",
            "nodes.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "node_graph.h",
            "nodes.h",
        ],
    ),
    deps = [
        ":node_graph",
        ":nodes",
        "//frontend:model_signature",
        "//frontend/tensorflow:decode",
        "//frontend/tensorflow:graph_source",
        "//ir",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//proto",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/container:inlined_vector",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
