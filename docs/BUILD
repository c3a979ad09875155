load("@rules_shell//shell:sh_test.bzl", "sh_test")

exports_files(glob(["*.md"]))

sh_test(
    name = "generated_test",
    size = "small",
    srcs = ["generated_test.sh"],
    data = [
        "composites.md",
        "core.md",
        "host.md",
        "keras-layers.md",
        "operators.md",
        "tflite-operators.md",
        "//ops/composite:page",
        "//tools:inlet",
    ],
)

sh_test(
    name = "examples_test",
    size = "small",
    srcs = ["examples_test.sh"],
    args = [
        "README.md",
        "docs/cli.md",
        "docs/tflite.md",
    ],
    data = [
        "cli.md",
        "tflite.md",
        "//:README.md",
        "//testdata:convnet_files",
        "//testdata:tflite",
        "//tools:inlet",
    ],
)

sh_test(
    name = "keras_test",
    size = "small",
    srcs = ["snippets_test.sh"],
    args = ["docs/keras.md"],
    data = [
        "keras.md",
        "//frontend/keras:reader_test.cc",
    ],
)

sh_test(
    name = "tflite_test",
    size = "small",
    srcs = ["snippets_test.sh"],
    args = ["docs/tflite.md"],
    data = [
        "tflite.md",
        "//tests:tflite_test.cc",
    ],
)

sh_test(
    name = "passes_test",
    size = "small",
    srcs = ["snippets_test.sh"],
    args = ["docs/passes.md"],
    data = [
        "passes.md",
        "//passes/optimize:scales.cc",
        "//passes/rewrite:rewriter_test.cc",
        "//passes/simplify:folding.cc",
    ],
)

sh_test(
    name = "adding_an_operator_test",
    size = "small",
    srcs = ["snippets_test.sh"],
    args = ["docs/adding-an-operator.md"],
    data = [
        "adding-an-operator.md",
        "//ops/composite:activations.cc",
        "//ops/composite:composites.h",
        "//ops/core:ops.h",
        "//ops/core:reduce.cc",
        "//ops/tf/math:binary.cc",
    ],
)
