"""Keyword arguments, and how they become the tool's flags.

A keyword is a flag's name with underscores, so a new flag needs only its line in a class below.
"""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from operator import index
from typing import Any, Literal, TypedDict

type Path = str | os.PathLike[str]
type Shape = Sequence[int | str | None]
type Names = str | Sequence[str]
type Tensors = Names | Mapping[str, Shape | TensorSpec | None]


@dataclass(frozen=True)
class TensorSpec:
    """What `inputs` says of a tensor, where a shape alone is not enough."""

    shape: Shape | None = None
    dtype: Any = None  # A name such as "int32", or a dtype of NumPy.

    def __repr__(self) -> str:
        return f"inlet.TensorSpec({self.shape!r}, {self.dtype!r})"


class InspectOptions(TypedDict, total=False):
    signature: str | None
    tags: Names | None
    checkpoint: Path | None
    format: Literal["binary", "text"] | None


class LoadOptions(InspectOptions, total=False):
    """The keywords of `load`. Each means what the tool's flag of that name does."""

    inputs: Tensors | None
    outputs: Tensors | None
    set: Mapping[str, Any] | None
    level: Literal["core", "tf"] | None
    keep_variables: bool
    keep_unsupported: bool
    optimize: bool
    dequantize: bool
    layout: Literal["nchw", "nhwc"] | None
    part: Literal["numeric", "host"] | None
    passes: Names | None
    require_static: bool
    timings: bool
    verbose: bool
    max_nodes: int
    max_depth: int
    max_rank: int
    max_expression_size: int
    max_folded_bytes: int
    max_total_folded_bytes: int
    max_folded_trips: int
    max_allocated_bytes: int
    max_trips: int


class ExportOptions(TypedDict, total=False):
    """The keywords of `Model.export`. Each means what the tool's flag of that name does."""

    opset: int | None
    runtime: Literal["onnxruntime", "generic"] | None
    inputs_as_nchw: Names | None
    outputs_as_nchw: Names | None
    rename_inputs: Names | None
    rename_outputs: Names | None


def check_keywords(function: str, given: Iterable[str], known: Iterable[str]) -> None:
    for keyword in given:
        if keyword not in known:
            import difflib  # The command starts sooner without it.

            close = difflib.get_close_matches(keyword, list(known), n=1)
            advice = f"; did you mean {close[0]!r}?" if close else ""
            raise TypeError(f"{function}() got an unexpected keyword argument {keyword!r}{advice}")


def _word(text: Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"{text!r} holds a null character")
    return encoded


def path_word(path: Path) -> bytes:
    if not os.fspath(path):
        raise ValueError("the path is empty")
    return _word(path)


def flags(options: Mapping[str, Any]) -> list[bytes]:
    return [
        _word(f"--{keyword.replace('_', '-')}={_flag_value(keyword, value)}")
        for keyword, value in options.items()
        if value is not None
    ]


def _flag_value(keyword: str, value: Any) -> str:
    if isinstance(value, str | bytes | os.PathLike):
        return os.fsdecode(value)
    if not isinstance(value, Iterable):
        return str(value)
    if isinstance(value, Mapping):
        raise TypeError(f"{keyword} takes a list of names, not a dict")
    items = names(keyword, value)
    if any("," in item for item in items):
        raise ValueError(f"a name in {keyword}={items!r} cannot hold a comma")
    return ",".join(items)


def names(keyword: str, given: str | Iterable[str]) -> list[str]:
    listed = [given] if isinstance(given, str | bytes) else list(given)
    for name in listed:
        if not isinstance(name, str):
            raise TypeError(f"a name in {keyword} must be a str, not {name!r}")
    return listed


def dtype_name(dtype: Any) -> str:
    if isinstance(dtype, str):
        return dtype
    from inlet import _arrays  # The command starts sooner without NumPy.

    return _arrays.name_of(dtype)


def tensors(keyword: str, given: Tensors | None) -> list[tuple[str, str]]:
    """Each name with its type, as in ("x", "[batch,?]=int32")."""
    if isinstance(given, Mapping):
        return [(name, _type_text(name, given[name])) for name in names(keyword, given)]
    return [] if given is None else [(name, "") for name in names(keyword, given)]


def _type_text(name: str, spec: Shape | TensorSpec | None) -> str:
    if not isinstance(spec, TensorSpec):
        spec = TensorSpec(spec)
    text = "" if spec.dtype is None else "=" + dtype_name(spec.dtype)
    if spec.shape is None:
        return text
    if isinstance(spec.shape, str | bytes) or not isinstance(spec.shape, Iterable):
        raise TypeError(f"the shape of {name!r} must be a list of sizes, not {spec.shape!r}")
    return f"[{','.join(_size_text(size) for size in spec.shape)}]{text}"


def _size_text(size: int | str | None) -> str:
    if size is None or size == "?":
        return "?"
    if not isinstance(size, str):
        return str(index(size))
    if not size.isidentifier():
        raise ValueError(f"a size is an integer, a word or None, not {size!r}")
    return size


def pinned(given: Mapping[str, Any] | None) -> list[tuple[str, str]]:
    if given is None:
        return []
    if not isinstance(given, Mapping):
        raise TypeError(f"set takes a dict of values by name, not {given!r}")
    return [(name, _literal(name, given[name])) for name in names("set", given)]


def _literal(name: str, given: Any) -> str:
    value = _without_numpy(given)
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    if isinstance(value, str | int | float):
        return str(value)
    if isinstance(value, list | tuple):
        items = [_without_numpy(item) for item in value]
        if all(isinstance(item, int | float) for item in items):
            return str(items)
    raise TypeError(f"{name!r} can be set to a scalar or a flat list of numbers, not to {given!r}")


def _without_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value
