"""Writes graphs in protobuf's text format, with a line for each node and numbers that people can read."""

import re
from typing import Any

import numpy as np
import tensorflow as tf
from google.protobuf import text_encoding, text_format
from tensorflow.core.framework import types_pb2
from tensorflow.python.framework import op_def_registry

# The field of a TensorProto that holds each dtype. Narrower integers are all in int_val.
FIELDS = {
    "bfloat16": "half_val",
    "bool": "bool_val",
    "complex128": "dcomplex_val",
    "complex64": "scomplex_val",
    "float16": "half_val",
    "float32": "float_val",
    "float64": "double_val",
    "int64": "int64_val",
    "string": "string_val",
    "uint32": "uint32_val",
    "uint64": "uint64_val",
}


def quoted(text: bytes) -> str:
    return f'"{text_encoding.CEscape(text, as_utf8=False)}"'


def elements(dtype: tf.DType, array: np.ndarray) -> list[str]:
    flat = np.ascontiguousarray(array).ravel()
    if dtype == tf.string:
        return [quoted(text) for text in flat]
    if dtype.is_complex:
        flat = flat.view(dtype.real_dtype.as_numpy_dtype)
    elif FIELDS.get(dtype.name) == "half_val":
        flat = flat.view(np.uint16)
    elif flat.dtype.names:  # A quantized dtype is a record of one integer.
        flat = flat[flat.dtype.names[0]]
    return [str(element).lower() for element in flat]


def constant_line(name: str, dtype: tf.DType, value: Any, inputs: Any = ()) -> str:
    array = np.asarray(value, object if dtype == tf.string else None)
    enum = types_pb2.DataType.Name(dtype.as_datatype_enum)
    edges = "".join(f' input: "{edge}"' for edge in inputs)
    dims = "".join(f" dim {{ size: {size} }}" for size in array.shape)
    values = f"{FIELDS.get(dtype.name, 'int_val')}: [{', '.join(elements(dtype, array))}]"
    return (
        f'node {{ name: "{name}" op: "Const"{edges} attr {{ key: "dtype" value {{ type: {enum} }} }} '
        f'attr {{ key: "value" value {{ tensor {{ dtype: {enum} tensor_shape {{{dims} }} {values} }} }} }} }}\n'
    )


def failure_line(name: str, message: str) -> str:
    value = quoted(message.encode())
    return (
        f'node {{ name: "{name}" op: "NoOp" attr {{ key: "_message" value {{ s: {value} }} }} }}\n'
    )


def strip_attributes(node: Any) -> None:
    """Removes annotations, and defaults as TensorFlow 2 does, so that the cases test inlet's."""
    node.ClearField("experimental_type")
    definition = op_def_registry.get(node.op)
    attributes = definition.attr if definition else []
    defaults = {a.name: a.default_value for a in attributes if a.HasField("default_value")}
    for name, value in list(node.attr.items()):
        if name.startswith("_") or name == "config_proto" or defaults.get(name) == value:
            del node.attr[name]


def one_line(message: Any) -> str:
    return text_format.MessageToString(
        message, as_one_line=True, use_short_repeated_primitives=True
    )


def graph_lines(graph: Any, prefix: str) -> str:
    text = ""
    for node in graph.node:
        strip_attributes(node)
        if node.op == "Const":
            value = node.attr["value"].tensor
            dtype = tf.as_dtype(value.dtype)
            text += constant_line(node.name, dtype, tf.make_ndarray(value), node.input)
        else:
            text += f"node {{ {one_line(node)} }}\n"

    # TensorFlow ends a function's name with a count of all that it has built before.
    def age(function: Any) -> tuple[int, int]:
        name = function.signature.name
        return int(re.findall(r"\d+", name)[-1]), name.count("_rewritten")

    functions = sorted(graph.library.function, key=age)
    for function in functions:
        function.ClearField("attr")
        function.ClearField("arg_attr")
        for argument in [*function.signature.input_arg, *function.signature.output_arg]:
            argument.ClearField("experimental_full_type")
        for node in function.node_def:
            strip_attributes(node)
        text += f"library {{ function {{ {one_line(function)} }} }}\n"
    for index, function in enumerate(functions):
        text = text.replace(f'"{function.signature.name}"', f'"{prefix}_{index}"')
    return re.sub(r"_\d+___redundant_placeholder", "___redundant_placeholder", text)
