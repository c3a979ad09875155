load("//third_party:cc.bzl", "cc_library")

# Kernels that need a further library. Only a program that runs them has to link them.
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "images",
    srcs = ["images.cc"],
    deps = [
        "//ir",
        "//ops/host",
        "@libjpeg_turbo//:jpeg",
        "@libpng",
    ],
    alwayslink = True,
)

cc_library(
    name = "unicode",
    srcs = ["unicode.cc"],
    deps = [
        "//ir",
        "//ops/host",
        "@icu//icu4c/source/common:udata",  # In the registry, this brings all of ICU's "common".
    ],
    alwayslink = True,
)
