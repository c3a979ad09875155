load("//ops/tf:defs.bzl", "tf_operator_family")

tf_operator_family(
    name = "sparse",
    deps = [
        "//ops/tf:internal",
        "//ops/tf/idioms",
    ],
)
