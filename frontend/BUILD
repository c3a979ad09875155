load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:after_passes"])

cc_library(
    name = "frontend",
    srcs = [
        "frontend.cc",
        "text_reader.cc",
        "text_reader.h",
    ],
    hdrs = [
        "format.h",
        "frontend.h",
        "importer.h",
        "inspect.h",
        "load_options.h",
        "model_signature.h",
        "tensor_name.h",
    ],
    deps = [
        ":model_signature",
        ":reader",
        "//frontend/tensorflow",
        "//frontend/tensorflow:graph_source",
        "//frontend/tensorflow:importer",
        "//ir",
        "//ir/text",
        "//ops/composite",
        "//ops/core",
        "//ops/host",
        "//ops/tf",
        "//passes",
        "//passes/part",
        "//support",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

# What the reader of a format depends on.
cc_library(
    name = "reader",
    srcs = ["reader.cc"],
    hdrs = [
        "inspect.h",
        "load_options.h",
        "reader.h",
    ],
    deps = [
        ":model_signature",
        "//ir",
        "//passes",
        "//passes/part",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_library(
    name = "model_signature",
    srcs = [
        "model_signature.cc",
        "tensor_name.cc",
    ],
    hdrs = [
        "format.h",
        "model_signature.h",
        "tensor_name.h",
    ],
    deps = [
        "//ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_googlesource_code_re2//:re2",
    ],
)

cc_library(
    name = "tensor_specs",
    srcs = ["tensor_specs.cc"],
    hdrs = ["tensor_specs.h"],
    visibility = [":__subpackages__"],
    deps = [
        ":model_signature",
        "//ir",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "network",
    srcs = ["network.cc"],
    hdrs = ["network.h"],
    deps = [
        ":reader",
        ":tensor_specs",
        "//ir",
        "//ops/core",
        "//passes/lower:unsupported",
        "//passes/rewrite",
        "//support",
        "@com_google_absl//absl/container:flat_hash_map",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "test_util",
    testonly = True,
    hdrs = ["test_util.h"],
    visibility = [
        ":__subpackages__",
        "//tests:__pkg__",
    ],
    deps = [
        ":frontend",
        "//ir",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@com_google_protobuf//:protobuf",
    ],
)

cc_test(
    name = "frontend_test",
    srcs = glob(["*_test.cc"]),
    data = [
        "//testdata:convnet.pbtxt",
        "//testdata:identity.pbtxt",
        "//testdata:squared_difference.pbtxt",
        "//testdata:variables.pbtxt",
    ],
    deps = [
        ":frontend",
        ":model_signature",
        ":network",
        ":reader",
        ":test_util",
        "//frontend/tensorflow:decode",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//passes/backend",
        "//proto",
        "//tests:graph_maker",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@com_google_protobuf//:protobuf",
    ],
)

exports_files(
    ["importer.h"],
    visibility = [":__subpackages__"],
)
