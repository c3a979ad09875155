load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:__subpackages__"])

cc_library(
    name = "support",
    srcs = [
        "arena.cc",
        "huge_pages.cc",
        "mapped_file.cc",
        "suggest.cc",
    ],
    hdrs = [
        "arena.h",
        "huge_pages.h",
        "mapped_file.h",
        "suggest.h",
    ],
    deps = [
        "//ir:status",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "output_file",
    srcs = ["output_file.cc"],
    hdrs = ["output_file.h"],
    deps = [
        ":support",
        "//ir:status",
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
