load("//ops/tf:defs.bzl", "tf_operator_family")

# The page on adding an operator quotes it.
exports_files(
    ["binary.cc"],
    visibility = ["//docs:__pkg__"],
)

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
