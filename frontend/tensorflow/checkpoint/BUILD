load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = [
    "//frontend:__subpackages__",
    "//tests/fuzz:__pkg__",
])

cc_library(
    name = "checkpoint",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "*_test.cc",
            "table.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "table.h",
            "test_util.h",
        ],
    ),
    deps = [
        ":table",
        "//frontend/tensorflow:decode",
        "//frontend/tensorflow/read",
        "//ir",
        "//proto",
        "//support:checksum",
        "@com_google_absl//absl/container:flat_hash_map",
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

cc_library(
    name = "test_util",
    testonly = True,
    hdrs = ["test_util.h"],
    deps = [
        ":checkpoint",
        "//frontend:test_util",
        "//proto",
        "//support:checksum",
        "@com_github_google_leveldb//:leveldb",
    ],
)

cc_test(
    name = "checkpoint_test",
    srcs = ["checkpoint_test.cc"],
    deps = [
        ":test_util",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
