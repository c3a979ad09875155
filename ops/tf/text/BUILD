load("//ops/tf:defs.bzl", "tf_operator_family")

tf_operator_family(
    name = "text",
    deps = ["//ops/tf/idioms"],
)
