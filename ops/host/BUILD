load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "host",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "numeric.h",
            "ops.h",
            "page.cc",
            "*_test.cc",
        ],
    ),
    hdrs = [
        "numeric.h",
        "ops.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/core:kernel_helpers",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@eigen",
    ],
)
