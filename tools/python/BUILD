load("//third_party:cc.bzl", "cc_binary")

# Both targets are manual, since they need Python. .ci/check_wheel runs the tests.

# The same as in tools/cli/commands.h, which a test checks.
VERSION = "0.2.0"

cc_binary(
    name = "_native.abi3.so",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    additional_linker_inputs = ["exports.lds"],
    copts = [
        "-fexceptions",
        "-fvisibility=hidden",
    ],
    linkopts = [
        "-Wl,--version-script=$(location exports.lds)",
        "-Wl,--wrap=dlopen",
    ],
    linkshared = True,
    tags = ["manual"],
    deps = [
        "//frontend",
        "//frontend:model_signature",
        "//ir",
        "//ir/text",
        "//passes/backend",
        "//passes/rewrite",
        "//support",
        "//support:output_file",
        "//tools:labels",
        "//tools:program",
        "//tools/cli",
        "@com_google_absl//absl/cleanup",
        "@com_google_absl//absl/functional:function_ref",
        "@com_google_absl//absl/hash",
        "@com_google_absl//absl/status:statusor",
        "@com_google_absl//absl/strings:str_format",
        "@nanobind",
    ],
)

PACKAGE = glob(["inlet/*"])

genrule(
    name = "wheel",
    srcs = PACKAGE + [
        ":_native.abi3.so",
        "//:LICENSE",
        "@nanobind//:robin_map_header",
    ],
    outs = ["inlet-%s-cp312-abi3-manylinux_2_28_x86_64.whl" % VERSION],
    cmd = " ".join([
        "$(location make_wheel.sh) $@ $(location //tools:package/bundle_libraries.sh)",
        "$(location //:LICENSE) $(location @nanobind//:robin_map_header)",
        "$(location :_native.abi3.so)",
    ] + ["$(location %s)" % file for file in PACKAGE]),
    tags = ["manual"],
    tools = [
        "make_wheel.sh",
        "//tools:package/bundle_libraries.sh",
    ],
    visibility = ["//visibility:public"],
)
