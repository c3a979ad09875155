"""A family of TensorFlow operators."""

load("//third_party:cc.bzl", "cc_library")

def tf_operator_family(name, deps = []):
    """All sources of this package, linked although nothing names them: they register themselves."""
    cc_library(
        name = name,
        srcs = native.glob(["*.cc", "*.h"], exclude = ["*_test.cc"], allow_empty = True),
        visibility = ["//ops/tf:__subpackages__"],
        deps = deps + [
            "//ir",
            "//ops/composite",
            "//ops/core",
            "//ops/host",
            "//ops/idioms",
            "//ops/tf",
            "@com_google_absl//absl/strings",
        ],
        alwayslink = True,
    )
