load("//third_party:cc.bzl", "cc_library", "cc_test")

package(default_visibility = ["//:after_passes"])

cc_library(
    name = "frontend",
    srcs = [
        "frontend.cc",
        "inspect.cc",
        "selection.cc",
        "selection.h",
    ],
    hdrs = [
        "frontend.h",
        "inspect.h",
    ],
    deps = [
        ":decode",
        ":importer",
        ":model_signature",
        "//frontend/checkpoint",
        "//frontend/import:nodes",
        "//frontend/read",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//ops/tf",
        "//ops/tf:all_ops",
        "//passes",
        "//passes/lower",
        "@com_google_absl//absl/container:flat_hash_set",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
    ],
)

cc_library(
    name = "model_signature",
    srcs = [
        "model_signature.cc",
        "suggest.cc",
        "tensor_name.cc",
    ],
    hdrs = [
        "format.h",
        "model_signature.h",
        "suggest.h",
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
    name = "decode",
    srcs = ["decode.cc"],
    hdrs = ["decode.h"],
    deps = [
        "//ir",
        "//proto",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings",
        "@com_google_absl//absl/strings:cord",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "graph_source",
    hdrs = ["graph_source.h"],
    deps = [
        "//ir",
        "//proto",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/types:span",
    ],
)

cc_library(
    name = "importer",
    srcs = ["importer.cc"],
    hdrs = ["importer.h"],
    deps = [
        ":decode",
        ":graph_source",
        ":model_signature",
        "//frontend/import",
        "//frontend/import:nodes",
        "//ir",
        "//ops/tf",
        "//passes/lower",
        "@com_google_absl//absl/status:statusor",
    ],
)

cc_test(
    name = "frontend_test",
    srcs = glob(["*_test.cc"]) + ["test_util.h"],
    data = [
        "//testdata:convnet.pbtxt",
        "//testdata:identity.pbtxt",
        "//testdata:squared_difference.pbtxt",
        "//testdata:variables.pbtxt",
    ],
    deps = [
        ":decode",
        ":frontend",
        ":model_signature",
        "//frontend/checkpoint",
        "//ir",
        "//ir/text",
        "//ops/core",
        "//passes/backend",
        "//proto",
        "//testdata:graph_maker",
        "@com_github_google_leveldb//:leveldb",
        "@com_google_absl//absl/strings",
        "@com_google_googletest//:gtest_main",
        "@com_google_protobuf//:protobuf",
    ],
)
