load("@rules_cc//cc:defs.bzl", "cc_library")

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
