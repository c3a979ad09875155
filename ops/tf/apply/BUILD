load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "apply",
    srcs = ["apply.cc"],
    hdrs = ["apply.h"],
    visibility = ["//ops:__subpackages__"],
    deps = [
        "//ops/core",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//ops/tf:internal",
        "@com_google_absl//absl/status:statusor",
    ],
)
