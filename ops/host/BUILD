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
            "formulas.h",
            "linked_kernel.h",
            "ops.h",
            "*_test.cc",
        ],
    ),
    hdrs = [
        "formulas.h",
        "linked_kernel.h",
        "numeric.h",
        "ops.h",
    ],
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/core:kernel_helpers",
        "//ops/idioms",
        "//support:utf8",
        "@com_google_absl//absl/base:no_destructor",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:str_format",
        "@com_googlesource_code_re2//:re2",
        "@eigen",
    ],
)
