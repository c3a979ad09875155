load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//visibility:public"])

PUBLIC_HEADERS = [
    "parser.h",
    "printer.h",
]

cc_library(
    name = "text",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS + ["*_test.cc"],
    ),
    hdrs = PUBLIC_HEADERS,
    deps = [
        "//ir",
        "//ir:internal",
        "//support:checksum",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/types:span",
    ],
)

cc_test(
    name = "text_test",
    size = "small",
    srcs = [
        "side_file_test.cc",
        "text_test.cc",
    ],
    data = [
        "//docs:text-form.md",
        "//testdata:text_forms",
    ],
    deps = [
        ":text",
        "//ir",
        "//ops/core",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
