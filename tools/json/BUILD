load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "json",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":values",
        "//tools:exporter",
    ],
)

cc_library(
    name = "values",
    srcs = ["values.cc"],
    hdrs = ["values.h"],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//ir",
        "//support:elements",
        "@com_google_absl//absl/strings",
        "@nlohmann_json//:json",
    ],
)
