load("@rules_cc//cc:defs.bzl", "cc_library")

cc_library(
    name = "onnx",
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "@com_google_absl//absl/status",
    ],
)
