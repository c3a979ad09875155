load("@inlet//tools:defs.bzl", "inlet_import", "inlet_test")
load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")
load("@rules_shell//shell:sh_test.bzl", "sh_test")

cc_binary(
    name = "walk_graph",
    srcs = ["walk_graph.cc"],
    deps = [
        "@inlet//frontend",
        "@inlet//ir",
        "@inlet//ops/core",
    ],
)

sh_test(
    name = "walk_graph_test",
    size = "small",
    srcs = ["walk_graph_test.sh"],
    args = [
        "$(rootpath :walk_graph)",
        "$(rootpath @inlet//testdata:convnet.pbtxt)",
    ],
    data = [
        ":walk_graph",
        "@inlet//testdata:convnet.pbtxt",
    ],
)

# Nothing refers to a registration, so it needs alwayslink.
cc_library(
    name = "custom_ops",
    srcs = ["custom_ops.cc"],
    deps = [
        "@inlet//ir",
        "@inlet//ops/core",
        "@inlet//ops/tf",
    ],
    alwayslink = True,
)

# The whole tool, with those operators.
cc_binary(
    name = "inlet",
    deps = [
        ":custom_ops",
        "@inlet//tools:main",
    ],
)

inlet_test(
    name = "custom_ops_test",
    expected = ["y.npy"],
    feeds = {"x": "x.npy"},
    inlet = ":inlet",
    model = "custom_ops.pbtxt",
)

inlet_import(
    name = "convnet",
    inputs = ["image[1,4,4,1]"],
    model = "@inlet//testdata:convnet.pbtxt",
    outputs = ["scores"],
)

inlet_import(
    name = "convnet_for_xla",
    emit = "stablehlo",
    inputs = ["image[1,4,4,1]"],
    model = "@inlet//testdata:convnet.pbtxt",
    outputs = ["scores"],
)

inlet_test(
    name = "convnet_test",
    expected = ["@inlet//testdata:convnet/expected/0.npy"],
    feeds = {"image": "@inlet//testdata:convnet/image.npy"},
    model = ":convnet",
)

cc_test(
    name = "back_end",
    size = "small",
    srcs = ["back_end.cc"],
    args = ["$(rootpath @inlet//testdata:convnet.pbtxt)"],
    data = ["@inlet//testdata:convnet.pbtxt"],
    deps = [
        "@inlet//frontend",
        "@inlet//ir",
        "@inlet//ops/core",
        "@inlet//passes/backend",
    ],
)

cc_binary(
    name = "tutorial",
    srcs = ["tutorial.cc"],
    deps = [
        "@inlet//frontend",
        "@inlet//ir",
        "@inlet//ops/composite",
        "@inlet//ops/core",
        "@inlet//passes",
        "@inlet//passes/backend",
        "@inlet//passes/rewrite",
    ],
)

TUTORIAL_FILES = [
    "@inlet//docs:tutorial.md",
    "tutorial.cc",
    ":tutorial",
    "tutorial.pbtxt",
]

sh_test(
    name = "tutorial_test",
    size = "small",
    srcs = ["tutorial_test.sh"],
    args = ["$(rootpath %s)" % file for file in TUTORIAL_FILES],
    data = TUTORIAL_FILES,
)
