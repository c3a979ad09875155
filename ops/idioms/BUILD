load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "idioms",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//visibility:public"],
    deps = [
        "//ops/core",
        "@com_google_absl//absl/functional:function_ref",
    ],
)
