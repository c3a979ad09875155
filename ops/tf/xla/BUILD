load("//ops/tf:defs.bzl", "tf_operator_family")

tf_operator_family(
    name = "xla",
    deps = ["//ops/tf/idioms"],
)
