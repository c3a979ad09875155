load("@rules_cc//cc:defs.bzl", "cc_test")

package(default_visibility = ["//visibility:public"])

exports_files(glob(["**/*.pbtxt"]))

cc_test(
    name = "operators_test",
    srcs = ["operators_test.cc"],
    data = glob(["ops/*.pbtxt"]),
    deps = [
        "//frontend",
        "//frontend:decode",
        "//ir",
        "//ops/tf",
        "//proto",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/log:check",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@com_google_protobuf//:protobuf",
    ],
)
