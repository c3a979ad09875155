load("//ops/tf:defs.bzl", "tf_operator_family")

tf_operator_family(
    name = "state",
    deps = [
        "//ops/tf:internal",
        "//ops/tf/idioms",
        "//ops/tf/sparse",
    ],
)
