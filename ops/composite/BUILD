load("//third_party:cc.bzl", "cc_binary", "cc_library", "cc_test")

# The page on adding an operator quotes them.
exports_files(
    [
        "activations.cc",
        "composites.h",
    ],
    visibility = ["//docs:__pkg__"],
)

PUBLIC_HEADERS = [
    "composite.h",
    "composites.h",
    "layers.h",
    "same_body.h",
    "sequences.h",
    "suppression.h",
]

cc_library(
    name = "composite",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = PUBLIC_HEADERS + [
            "*_test.cc",
            "page.cc",
        ],
    ),
    hdrs = PUBLIC_HEADERS,
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//ops/core",
        "//ops/idioms",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/status",
        "@com_google_absl//absl/types:span",
    ],
)

cc_binary(
    name = "page",
    srcs = ["page.cc"],
    visibility = ["//docs:__pkg__"],
    deps = [
        ":composite",
        "@com_google_absl//absl/strings",
    ],
)

cc_test(
    name = "composite_test",
    size = "small",
    srcs = glob(["*_test.cc"]),
    data = ["//testdata:stored/composites.v1.inlet"],
    deps = [
        ":composite",
        "//ir",
        "//ir/text",
        "//ops/core",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
    ],
)
