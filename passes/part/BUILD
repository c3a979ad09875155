load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "part",
    srcs = ["part.cc"],
    hdrs = ["part.h"],
    visibility = ["//:after_ops"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/host",
        "//ops/idioms",
        "//passes/backend",
        "//passes/rewrite",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
    ],
)
