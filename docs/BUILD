exports_files(glob(["*.md"]))

sh_test(
    name = "generated_test",
    size = "small",
    srcs = ["generated_test.sh"],
    data = [
        "composites.md",
        "core.md",
        "operators.md",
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
    ],
    data = [
        "cli.md",
        "//:README.md",
        "//testdata:convnet_files",
        "//tools:inlet",
    ],
)
