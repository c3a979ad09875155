"""The words in which the operator cases of ops/ are written.

    case("Sum.no_axes", noise(2), const(empty(0, dtype=np.int32)), keep_dims=True)

applies the operator before the dot to those operands and attributes. A plain value is an operand
that the tests also feed with unknown sizes, `fed` keeps its sizes, and `const` is never fed. A
tuple holds the operands of an input that takes several.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import op_def_library, op_def_registry

Attributes = dict[str, Any]

NAN, INF = float("nan"), float("inf")


@dataclasses.dataclass(frozen=True)
class Noise:
    """Values that are drawn when the case is built, from a seed that is the case's name."""

    shape: tuple[int, ...]
    low: float
    high: float
    dtype: Any

    def draw(self, random: np.random.RandomState) -> np.ndarray:
        values = random.uniform(self.low, self.high, self.shape)
        if np.issubdtype(self.dtype, np.complexfloating):
            values = values + 1j * random.uniform(self.low, self.high, self.shape)
        return np.round(values, 2).astype(self.dtype)


@dataclasses.dataclass(frozen=True)
class Operand:
    value: Any
    role: str  # The start of its node's name, which tells the tests how to feed it.


@dataclasses.dataclass(frozen=True)
class Case:
    name: str
    build: Callable[..., Any]
    operands: tuple[Any, ...]
    like: Callable[..., Any] | None
    fails: str
    refused: str
    rewrite: Callable[[Any], None] | None


CASES: list[Case] = []


def noise(*shape: int, low: float = -2, high: float = 2, dtype: Any = np.float32) -> Noise:
    return Noise(shape, low, high, dtype)


def empty(*shape: int, dtype: Any = np.float32) -> np.ndarray:
    return np.zeros(shape, dtype)


def iota(*shape: int, dtype: Any = np.int32) -> np.ndarray:
    """1, 2, 3 and so on, which show where each element went."""
    return np.arange(1, np.prod(shape) + 1).reshape(shape).astype(dtype)


def typed(dtype: Any, values: Any) -> np.ndarray:
    return np.array(values, dtype)


def long(values: Any) -> np.ndarray:
    return typed(np.int64, values)


def fed(value: Any) -> Operand:
    return Operand(value, "fed")


def const(value: Any) -> Operand:
    return Operand(value, "const")


def weights(*shape: int) -> Operand:
    return fed(noise(*shape, low=-1, high=1))


def apply(name: str, *inputs: Any, **attributes: Any) -> Any:
    """Adds any operator of TensorFlow's registry, also a private or a removed one."""
    definition = op_def_registry.get(name)
    if definition.HasField("deprecation"):
        # A graph that imports an old one counts as old itself.
        old = tf.compat.v1.GraphDef(versions={"producer": definition.deprecation.version - 1})
        tf.graph_util.import_graph_def(old, name="")
    names = [argument.name for argument in definition.input_arg]
    arguments = dict(zip(names, inputs, strict=True))
    inferred = {
        attribute
        for argument in definition.input_arg
        for attribute in (argument.type_attr, argument.number_attr, argument.type_list_attr)
    }
    defaults = {a.name: None for a in definition.attr if a.name not in inferred}
    return op_def_library.apply_op(name, name.lstrip("_"), **arguments, **(defaults | attributes))


class Operators:
    """op.Relu(x) adds that operator, for a case that is a graph."""

    def __getattr__(self, name: str) -> Callable[..., Any]:
        return functools.partial(apply, name)


op = Operators()


def graph(
    name: str,
    build: Callable[..., Any],
    *operands: Any,
    like: Callable[..., Any] | None = None,
    fails: str = "",
    refused: str = "",
    rewrite: Callable[[Any], None] | None = None,
) -> None:
    """A case whose results are what `build` makes of the operands.

    `like` computes the same results in another way, where TensorFlow has no kernel for a CPU.
    `fails` is a part of inlet's message where TensorFlow fails too, and `refused` where it does not.
    `rewrite` edits the GraphDef that is written, for an operator that TensorFlow cannot build.
    """
    CASES.append(Case(name, build, operands, like, fails, refused, rewrite))


def case(
    name: str,
    *operands: Any,
    like: Callable[..., Any] | None = None,
    fails: str = "",
    refused: str = "",
    **attributes: Any,
) -> None:
    """A case of one operator."""
    build = functools.partial(apply, name.split(".")[0], **attributes)
    graph(name, build, *operands, like=like, fails=fails, refused=refused)


def each(names: str, *operands: Any, **attributes: Any) -> None:
    """The same case for several operators, whose names are between spaces."""
    for name in names.split():
        case(name, *operands, **attributes)


def after(*earlier: Any, do: Callable[[], Any]) -> Any:
    """What `do` builds, with control edges from `earlier`."""
    with tf.control_dependencies(earlier):
        return do()


def version_1(build: Callable[..., Any]) -> Callable[..., Any]:
    """`build`, with Switch and Merge in place of functions."""

    def without_functions(*operands: Any) -> Any:
        with contextlib.ExitStack() as stack:
            stack.callback(tf.compat.v1.enable_control_flow_v2)
            tf.compat.v1.disable_control_flow_v2()
            return build(*operands)

    return without_functions
