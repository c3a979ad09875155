load("//third_party/precompiled:rule.bzl", "precompiled_header")

# For tools/dev/lint, which says why these are not the build's own.
[
    precompiled_header(
        name = name,
        srcs = [name + ".hpp"],
        tags = ["manual"],
        deps = [library],
    )
    for name, library in {
        "builder": "//ops/core",
        "messages": "//proto",
        "status": "//ir",
    }.items()
]
