load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "idioms",
    srcs = ["idioms.cc"],
    hdrs = ["idioms.h"],
    visibility = ["//visibility:public"],
    deps = [
        "//ops/composite",
        "//ops/core",
        "//ops/idioms",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/strings",
    ],
)
