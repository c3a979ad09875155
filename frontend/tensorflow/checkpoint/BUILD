load("//third_party:cc.bzl", "cc_library")

package(default_visibility = [
    "//frontend:__subpackages__",
    "//tests/fuzz:__pkg__",
])

cc_library(
    name = "checkpoint",
    srcs = glob(
        ["*.cc"],
        exclude = ["table.cc"],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = ["table.h"],
    ),
    deps = [
        ":table",
        "//frontend/tensorflow:decode",
        "//frontend/tensorflow:graph_source",
        "//frontend/tensorflow/graph",
        "//frontend/tensorflow/read",
        "//ir",
        "//ops/tf",
        "//proto",
        "//support:checksum",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:node_hash_map",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "table",
    srcs = ["table.cc"],
    hdrs = ["table.h"],
    # LevelDB throws if a damaged file makes it allocate too much.
    copts = ["-fexceptions"],
    deps = [
        "//frontend/tensorflow/read",
        "//ir",
        "@com_github_google_leveldb//:leveldb",
        "@com_google_absl//absl/status:statusor",
        "@com_google_protobuf//:protobuf",
    ],
)
