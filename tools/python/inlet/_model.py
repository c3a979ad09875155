"""Loading a model, and all that can be done with it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from operator import index
from typing import TYPE_CHECKING, Any, Literal, Unpack

from inlet import _native, _options
from inlet._messages import InvalidError
from inlet._native import Node, Port, Region, Value, Variable
from inlet._options import ExportOptions, LoadOptions, Path

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

type Format = Literal["onnx", "stablehlo", "text", "json", "dot", "summary"]

_FORMAT_BY_SUFFIX: dict[str, Format] = {
    ".onnx": "onnx",
    ".mlir": "stablehlo",
    ".inlet": "text",
    ".json": "json",
    ".dot": "dot",
}


def load(path: Path, *, mmap: bool = False, **options: Unpack[LoadOptions]) -> Model:
    """Imports the model in a file or folder.

    With `mmap`, its files are mapped and not read into memory, and so must not change.
    """
    _options.check_keywords("load", options, LoadOptions.__annotations__)
    inputs = _options.tensors("inputs", options.pop("inputs", None))
    outputs = _options.tensors("outputs", options.pop("outputs", None))
    pinned = _options.pinned(options.pop("set", None))
    words = [*_options.flags(options), b"--", _options.path_word(path)]
    module = _native.load([b"import", *words], inputs, outputs, pinned, bool(mmap))
    return Model(module, words, _Turns())


class _Turns:
    """Gives one call at a time a model and its legalized copies, which share their symbols."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._is_taken = False

    @contextmanager
    def take(self) -> Iterator[None]:
        with self._lock:
            if self._is_taken:
                raise RuntimeError("a callback cannot use the model whose call it interrupts")
            try:
                self._is_taken = True
                yield
            finally:
                self._is_taken = False


class _Results(dict[str, "NDArray[Any]"]):
    """Arrays by the outputs' names, in which "x" is short for "x:0"."""

    def __missing__(self, name: str) -> NDArray[Any]:
        if name not in self:
            raise KeyError(f"{name!r} is not one of the outputs {list(self)}")
        return self[f"{name}:0"]

    def __contains__(self, name: object) -> bool:
        return super().__contains__(name) or super().__contains__(f"{name}:0")

    def get(self, name: str, default: Any = None, /) -> Any:
        return self[name] if name in self else default

    def pop(self, name: str, /, *default: Any) -> Any:
        return super().pop(name if name in self.keys() else f"{name}:0", *default)


class Model:
    """A typed, verified graph with its weights. `load` makes one, and its graph never changes."""

    def __init__(self, module: _native.Module, load_words: list[bytes], turns: _Turns) -> None:
        self._module = module
        self._graph = module.graph()
        self._load_words = load_words
        self._turns = turns

    @cached_property
    def inputs(self) -> tuple[Port, ...]:
        return tuple(self._graph.inputs())

    @cached_property
    def outputs(self) -> tuple[Port, ...]:
        return tuple(self._graph.outputs())

    @cached_property
    def variables(self) -> tuple[Variable, ...]:
        """The parameters and the state: those variables that did not become constants."""
        return tuple(self._graph.variables())

    @property
    def main(self) -> Region:
        """The outermost region."""
        return self._graph.main()

    @cached_property
    def nodes(self) -> tuple[Node, ...]:
        """The nodes of `main`, in an order in which they can run."""
        return tuple(self.main.nodes)

    def walk(self) -> list[Node]:
        """Every node, each before the nodes of its regions."""
        return self.main.walk()

    @property
    def symbols(self) -> dict[str, tuple[Value, int]]:
        """For each symbol in a shape, the value and the axis whose size it is."""
        return self._graph.symbols()

    def find(self, name: str) -> Value | None:
        """The value of a tensor of the model's file, unless that was fused or removed.

        A legalized copy knows no names.
        """
        return self._graph.find(name)

    def run(
        self, feeds: Mapping[str, ArrayLike] | None = None, *, seed: int | None = None
    ) -> dict[str, NDArray[Any]]:
        """Computes the outputs. Variables keep their new values for the next run.

        A seed resets the model, drives its random operators, and makes up what is not fed.
        """
        feeds = {} if feeds is None else feeds
        if not isinstance(feeds, Mapping) or not all(isinstance(name, str) for name in feeds):
            names = [port.name for port in self.inputs]
            raise TypeError(f"run() takes a dict of arrays by name; the inputs are {names}")
        if seed is not None and not 0 <= index(seed) < 2**64:
            raise InvalidError(f"a seed lies between 0 and 2**64 - 1, which {seed} does not")
        by_name = {port.name: port for port in self.outputs}
        for port in self.outputs:
            if port != by_name[port.name]:
                raise InvalidError(f"two outputs are named {port.name!r}; a dict cannot hold both")
        with self._turns.take():
            arrays = self._module.run(dict(feeds), seed)
        return _Results(zip((port.name for port in self.outputs), arrays, strict=True))

    def reset(self) -> None:
        """Gives the variables their stored values again."""
        with self._turns.take():
            self._module.reset()

    def export(
        self, path: Path, format: Format | None = None, **options: Unpack[ExportOptions]
    ) -> None:
        """Writes a file, whole or not at all. Without a format, the path's suffix decides."""
        _options.check_keywords("export", options, ExportOptions.__annotations__)
        name = os.fsdecode(_options.path_word(path))
        format = format or _FORMAT_BY_SUFFIX.get(os.path.splitext(name)[1].lower())
        if format is None:
            suffixes = ", ".join(_FORMAT_BY_SUFFIX)
            raise InvalidError(f"{name!r} ends in none of {suffixes}; pass format=...")
        flags = _options.flags({"emit": format, "out": name, **options})
        with self._turns.take():
            self._module.export([b"import", *flags, *self._load_words])

    def legalize(
        self,
        operators: Iterable[str],
        *,
        composites: Iterable[str] = (),
        dtypes: Iterable[DTypeLike] = (),
        decompose: Callable[[Node], object] | None = None,
    ) -> Model:
        """Returns a copy that needs only what a back end implements, or raises UnsupportedError.

        Composites that are not listed are expanded, and nodes of which `decompose` holds are
        replaced by simpler ones. Without `dtypes`, all are allowed.
        """
        target = _options.names("operators", operators), _options.names("composites", composites)
        dtypes = [dtypes] if isinstance(dtypes, str) else dtypes
        dtype_names = [_options.dtype_name(dtype) for dtype in dtypes]
        with self._turns.take():
            module = self._module.legalized(*target, dtype_names, decompose)
        return Model(module, self._load_words, self._turns)

    def __str__(self) -> str:
        """The text form, without the large tensors."""
        with self._turns.take():
            return self._module.text()

    def __repr__(self) -> str:
        return f"<inlet.Model from {list(self.inputs)} to {list(self.outputs)}>"
