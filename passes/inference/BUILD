load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "inference",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//:after_ops"],
    deps = [
        "//ir",
        "//ops/core",
        "//passes/lower",
        "//passes/rewrite",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
    ],
)
