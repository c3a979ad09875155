load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "text",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//ir/text",
        "//tools:exporter",
    ],
)
