load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "dot",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//support:elements",
        "//tools:exporter",
        "//tools:labels",
        "@com_google_absl//absl/strings",
    ],
)
