load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "backend",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:after_ops"],
    deps = [
        "//ir",
        "//ops/core",
        "//passes",
        "//passes/rewrite",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
    ],
)
