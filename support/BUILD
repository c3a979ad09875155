load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "support",
    srcs = [
        "arena.cc",
        "huge_pages.cc",
        "input_files.cc",
        "mapped_file.cc",
        "model_folder.cc",
        "suggest.cc",
    ],
    hdrs = [
        "arena.h",
        "huge_pages.h",
        "input_files.h",
        "mapped_file.h",
        "model_folder.h",
        "suggest.h",
    ],
    deps = [
        "//ir:status",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

# With these a reader from outside opens a model's other files.
cc_library(
    name = "model_files",
    hdrs = [
        "mapped_file.h",
        "model_folder.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":support",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_library(
    name = "checksum",
    srcs = ["checksum.cc"],
    hdrs = ["checksum.h"],
    linkopts = ["-pthread"],
    deps = [
        ":support",
        "//ir:status",
        "@com_google_absl//absl/crc:crc32c",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "sink",
    hdrs = ["sink.h"],
    visibility = ["//visibility:public"],
    deps = [
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "output_file",
    srcs = ["output_file.cc"],
    hdrs = [
        "input_files.h",
        "output_file.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        ":sink",
        ":support",
        "//ir:status",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "elements",
    srcs = ["elements.cc"],
    hdrs = ["elements.h"],
    deps = [
        "//ir",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
    ],
)

cc_library(
    name = "compare",
    srcs = ["compare.cc"],
    hdrs = ["compare.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":elements",
        "//ir",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "utf8",
    srcs = ["utf8.cc"],
    hdrs = ["utf8.h"],
)

cc_library(
    name = "npy",
    srcs = ["npy.cc"],
    hdrs = ["npy.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":utf8",
        "//ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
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

cc_test(
    name = "compare_test",
    size = "small",
    srcs = ["compare_test.cc"],
    deps = [
        ":compare",
        "//ir",
        "@com_google_googletest//:gtest_main",
    ],
)
