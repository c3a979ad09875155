"""Writes TensorFlow Lite files table by table, so that a case can set any option."""

import dataclasses
from collections.abc import Sequence
from typing import Any

import flatbuffers
import numpy as np
from tensorflow.lite.python import schema_py_generated as schema


@dataclasses.dataclass
class Tensor:
    """An operand or a result. One with a value is fed, unless it is a constant or state."""

    dtype: str
    value: Any = None
    # Or "const", "state", "result", or "sure" for one whose shape is vouched for.
    kind: str = "fed"
    scale: Any = None
    zero_point: Any = 0
    axis: int = 0
    sparsity: Any = None
    data: bytes | None = None  # In place of the value's own bytes.


def as_tensor(item: Any) -> Tensor:
    """A string is a result's dtype, an array is fed, and a number or a list is a constant."""
    if isinstance(item, Tensor):
        return item
    if isinstance(item, str):
        return Tensor(item)
    value = np.asarray(item)
    if not isinstance(item, np.ndarray | np.generic):
        narrow = {"float64": "float32", "int64": "int32"}.get(value.dtype.name, value.dtype)
        return const(value.astype(narrow))
    return Tensor("string" if value.dtype.kind == "S" else value.dtype.name, value)


def const(value: Any) -> Tensor:
    return dataclasses.replace(as_tensor(value), kind="const")


def table(kind: str, **fields: Any) -> Any:
    made = getattr(schema, kind + "T")()
    for name, value in fields.items():
        assert hasattr(made, name), f"{kind} has no {name}"
        setattr(made, name, value)
    return made


def bytes_of(value: Any) -> bytes:
    if value.dtype.kind != "S":
        return bytes(value.tobytes())
    strings = list(value.ravel())
    starts = np.cumsum([4 * (len(strings) + 2)] + [len(text) for text in strings])
    return np.array([len(strings), *starts], "int32").tobytes() + b"".join(strings)


class File:
    def __init__(self) -> None:
        self.model = table(
            "Model", version=3, operatorCodes=[], subgraphs=[], buffers=[table("Buffer")]
        )
        self.model.signatureDefs = []
        self.codes: dict[str, int] = {}

    def code(self, name: str) -> int:
        if name not in self.codes:
            number = getattr(schema.BuiltinOperator, name, schema.BuiltinOperator.CUSTOM)
            code = table("OperatorCode", builtinCode=number, deprecatedBuiltinCode=min(number, 127))
            code.customCode = name if number == schema.BuiltinOperator.CUSTOM else None
            code.version = 2 if name == "BROADCAST_TO" else 1  # The interpreter has no earlier one.
            self.codes[name] = len(self.codes)
            self.model.operatorCodes.append(code)
        return self.codes[name]

    def pack(self) -> bytes:
        builder = flatbuffers.Builder()
        builder.Finish(self.model.Pack(builder), b"TFL3")
        return bytes(builder.Output())


class Graph:
    """A new subgraph of the file. Its inputs are the fed tensors, in the order of their making."""

    def __init__(self, file: File) -> None:
        self.file, self.index = file, len(file.model.subgraphs)
        self.table = table("SubGraph", tensors=[], inputs=[], outputs=[], operators=[])
        self.feeds: list[Any] = []
        file.model.subgraphs.append(self.table)

    def add(self, item: Any) -> int:
        """Gives the index of a new tensor, or -1 for None."""
        if item is None:
            return -1
        tensor, index = as_tensor(item), len(self.table.tensors)
        made = table("Tensor", type=getattr(schema.TensorType, tensor.dtype.upper()))
        made.isVariable, made.sparsity = tensor.kind == "state", tensor.sparsity
        if tensor.value is not None:
            made.shape, made.hasRank = list(tensor.value.shape), tensor.kind == "sure"
        if tensor.scale is not None:
            scales = np.atleast_1d(tensor.scale)
            made.quantization = table(
                "QuantizationParameters",
                scale=scales.tolist(),
                zeroPoint=[tensor.zero_point] * len(scales),
                quantizedDimension=tensor.axis,
            )
        if tensor.kind == "const":
            made.buffer = len(self.file.model.buffers)
            data = np.frombuffer(tensor.data or bytes_of(tensor.value), "uint8")
            self.file.model.buffers.append(table("Buffer", data=data))
        elif tensor.kind == "fed" and tensor.value is not None:
            self.table.inputs.append(index)
            self.feeds.append(tensor.value)
        self.table.tensors.append(made)
        return index

    def op(
        self, name: str, inputs: Sequence[int], results: Sequence[Any], options: Any = None
    ) -> list[int]:
        """`options` is a table, or the bytes of a custom operator."""
        made = table("Operator", opcodeIndex=self.file.code(name), inputs=list(inputs))
        made.outputs = [self.add(result) for result in results]
        kind = type(options).__name__.removesuffix("T")
        if isinstance(options, bytes | bytearray):
            made.customOptions = list(options)
        elif hasattr(schema.BuiltinOptions, kind):
            made.builtinOptionsType = getattr(schema.BuiltinOptions, kind)
            made.builtinOptions = options
        elif options is not None:
            made.builtinOptions2Type = getattr(schema.BuiltinOptions2, kind)
            made.builtinOptions2 = options
        self.table.operators.append(made)
        return list(made.outputs)

    def finish(self, outputs: Sequence[int], key: str | None = None) -> int:
        """With a key, the subgraph also becomes a signature."""
        self.table.outputs = list(outputs)
        if key is not None:
            signature = table("SignatureDef", signatureKey=key, subgraphIndex=self.index)
            self.file.model.signatureDefs.append(signature)
        return self.index
