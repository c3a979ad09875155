exports_files(glob(["*.md"]))

sh_test(
    name = "generated_test",
    size = "small",
    srcs = ["generated_test.sh"],
    data = [
        "core.md",
        "operators.md",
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
