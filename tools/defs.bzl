"""Rules that import and test TensorFlow models. docs/bazel.md describes them."""

_INLET = Label("//tools:inlet")
_ONE_BUILD = Label("//tools:one_build")

_EXTENSIONS = {"dot": "dot", "json": "json", "onnx": "onnx", "stablehlo": "mlir", "summary": "txt", "text": "inlet"}

# Where the tool puts weights that the main file does not hold.
_SIDE_FILES = {"onnx": ".data", "text": ".weights"}

_MODEL_ATTRS = {
    "checkpoint": attr.label(allow_files = True, doc = "The files of the checkpoint, if the model's are not its own."),
    "flags": attr.string_list(doc = "Further flags for the tool."),
    "graph_tags": attr.string_list(doc = "--tags"),
    "inputs": attr.string_list(doc = "--inputs"),
    "model": attr.label(allow_files = True, mandatory = True, doc = "A file, or all files of a model's folder."),
    "outputs": attr.string_list(doc = "--outputs"),
    "signature": attr.string(doc = "--signature"),
}

def _file_or_folder(paths):
    """The one path, or the deepest folder that holds them all."""
    if not paths:
        fail("a model or checkpoint needs at least one file")
    common = paths[0].split("/")
    for path in paths:
        parts = path.split("/")
        for i in range(len(common)):
            if i == len(parts) or parts[i] != common[i]:
                common = common[:i]
                break
    return "/".join(common) or "."

def _model_arguments(ctx, path_of):
    selection = {
        "checkpoint": _file_or_folder([path_of(file) for file in ctx.files.checkpoint]) if ctx.attr.checkpoint else "",
        "inputs": ",".join(ctx.attr.inputs),
        "outputs": ",".join(ctx.attr.outputs),
        "signature": ctx.attr.signature,
    }
    flags = ["--%s=%s" % item for item in selection.items() if item[1]]

    # [""] asks for the graph without tags.
    flags += ["--tags=" + tag for tag in ctx.attr.graph_tags]
    model = _file_or_folder([path_of(file) for file in ctx.files.model])
    return ["./" + model] + flags + ctx.attr.flags

def _quote(word):
    return "'%s'" % word.replace("'", "'\\''")

def _import_impl(ctx):
    tool = ctx.executable.inlet or ctx.executable.target_inlet
    out = ctx.actions.declare_file("%s.%s" % (ctx.label.name, _EXTENSIONS[ctx.attr.emit]))
    suffix = _SIDE_FILES.get(ctx.attr.emit)
    side_files = [ctx.actions.declare_file(out.basename + suffix, sibling = out)] if suffix else []

    # Bazel needs the side file even if the model does not. ": >>FILE" creates it if it is missing.
    commands = ['"$@"'] + [": >>" + _quote(file.path) for file in side_files]
    ctx.actions.run_shell(
        command = " && ".join(commands),
        arguments = [tool.path, "import"] +
                    _model_arguments(ctx, lambda file: file.path) +
                    ["--emit=" + ctx.attr.emit, "--out=" + out.path],
        inputs = ctx.files.model + ctx.files.checkpoint,
        outputs = [out] + side_files,
        tools = [tool],
        mnemonic = "InletImport",
        progress_message = "Importing %{label}",
    )
    return [
        DefaultInfo(files = depset([out]), runfiles = ctx.runfiles([out] + side_files)),
        OutputGroupInfo(weights = depset(side_files)),
    ]

_import = rule(
    _import_impl,
    doc = "What inlet_import expands to.",
    attrs = _MODEL_ATTRS | {
        "emit": attr.string(default = "text", values = _EXTENSIONS.keys()),
        "inlet": attr.label(executable = True, cfg = "exec"),
        "target_inlet": attr.label(executable = True, cfg = "target"),
    },
)

def inlet_import(name, inlet = None, **kwargs):
    """Imports a model as a build action.

    Args:
      name: The target's name, and the stem of the file that it writes.
      inlet: A tool to use in place of inlet's own.
      **kwargs: `emit`, and the attributes that select a model.
    """
    _import(
        name = name,
        inlet = inlet or select({_ONE_BUILD: None, "//conditions:default": _INLET}),
        target_inlet = None if inlet else select({_ONE_BUILD: _INLET, "//conditions:default": None}),
        **kwargs
    )

def _run_test_impl(ctx):
    feeds = [(name, target.files.to_list()[0]) for target, names in ctx.attr.feeds.items() for name in names.split(",")]
    command = (
        [ctx.executable.inlet.short_path, "run"] +
        _model_arguments(ctx, lambda file: file.short_path) +
        ["--feeds=%s=%s" % (name, file.short_path) for name, file in feeds]
    )
    lines = ["#!/bin/sh", "set -e"]
    for index, file in enumerate(ctx.files.expected):
        lines.append('cp %s "$TEST_TMPDIR/%d.npy"' % (_quote(file.short_path), index))
    lines.append('exec ./%s --expect="$TEST_TMPDIR"\n' % " ".join([_quote(word) for word in command]))
    script = ctx.actions.declare_file(ctx.label.name + ".sh")
    ctx.actions.write(script, "\n".join(lines), is_executable = True)
    files = ctx.files.model + ctx.files.checkpoint + ctx.files.feeds + ctx.files.expected
    tools = [target[DefaultInfo].default_runfiles for target in (ctx.attr.inlet, ctx.attr.model)]
    return DefaultInfo(executable = script, runfiles = ctx.runfiles(files).merge_all(tools))

_run_test = rule(
    _run_test_impl,
    doc = "What inlet_test expands to.",
    test = True,
    attrs = _MODEL_ATTRS | {
        "expected": attr.label_list(allow_files = [".npy"], allow_empty = False, mandatory = True),
        "feeds": attr.label_keyed_string_dict(allow_files = [".npy"], doc = "Each file with the inputs that it feeds."),
        "inlet": attr.label(default = _INLET, executable = True, cfg = "target"),
    },
)

def inlet_test(name, feeds = {}, size = "small", **kwargs):
    """Runs a model and compares its results with stored ones.

    Args:
      name: The test's name.
      feeds: A .npy file for each input's name.
      size: As for any test.
      **kwargs: `expected`, a .npy file for each output in order, and the attributes that
        select a model, as for inlet_import.
    """

    # A rule can only take labels as a dictionary's keys, and one file may feed several inputs.
    inputs_of = {}
    for input_name, file in feeds.items():
        inputs_of.setdefault(file, []).append(input_name)
    by_file = {file: ",".join(names) for file, names in inputs_of.items()}
    _run_test(name = name, feeds = by_file, size = size, **kwargs)
