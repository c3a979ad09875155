load("//ops/tf:defs.bzl", "tf_operator_family")

tf_operator_family(
    name = "math",
    deps = [
        "//ops/tf:internal",
        "//ops/tf/idioms",
        "@com_google_absl//absl/algorithm:container",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/types:span",
    ],
)
