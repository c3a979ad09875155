load("//third_party:cc.bzl", "cc_library")

cc_library(
    name = "lower",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = [
            "*_test.cc",
            "lower.h",
        ],
    ),
    hdrs = ["lower.h"],
    visibility = ["//:after_ops"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/tf",
        "@com_google_absl//absl/container:btree",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)
