load("@rules_cc//cc:defs.bzl", "cc_library")

package(default_visibility = ["//visibility:public"])

cc_library(
    name = "frontend",
    hdrs = [
        "frontend.h",
        "inspect.h",
    ],
    deps = [
        ":model_signature",
        "//ir",
        "//passes",
        "@com_google_absl//absl/status:statusor",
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
