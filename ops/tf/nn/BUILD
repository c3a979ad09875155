load("//ops/tf:defs.bzl", "tf_operator_family")

tf_operator_family(
    name = "nn",
    deps = ["//ops/tf/idioms"],
)
