load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "json",
    srcs = ["export.cc"],
    hdrs = ["export.h"],
    visibility = ["//visibility:public"],
    deps = [
        ":values",
        "//tools:exporter",
        "//tools:labels",
    ],
)

cc_library(
    name = "values",
    srcs = [
        "strings.cc",
        "values.cc",
    ],
    hdrs = [
        "strings.h",
        "values.h",
    ],
    visibility = ["//tools:__subpackages__"],
    deps = [
        "//ir",
        "//support:elements",
        "//support:utf8",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@nlohmann_json//:json",
    ],
)
