from collections.abc import Callable, Sequence
from typing import Any, NoReturn

from numpy.typing import ArrayLike, NDArray

# A size is an integer, or a Python expression over symbols. None stands for what is unknown.
type _Shape = tuple[int | str | None, ...] | None
type _Words = Sequence[bytes]
type _NamedTexts = Sequence[tuple[str, str]]

class Value:
    """A result of a node, or an argument of a region. It can be the key of a dict."""

    @property
    def dtype(self) -> str | None: ...
    @property
    def shape(self) -> _Shape: ...
    @property
    def node(self) -> Node | None:
        """The node that computes it; None for an argument."""
    @property
    def index(self) -> int:
        """Its place among that node's results, or among the arguments."""
    @property
    def users(self) -> list[Node]:
        """The nodes that read it, once for each use."""
    @property
    def quantization(self) -> tuple[float, int] | None:
        """The scale and the zero point, if one pair of them holds for all its integers."""
    @property
    def constant(self) -> NDArray[Any] | None:
        """A read-only view of its elements, if it is the result of a `const`."""

class Port(Value):
    """An input or an output of a model. It equals its value."""

    @property
    def name(self) -> str: ...

class Node:
    """An application of an operator. It can be the key of a dict."""

    @property
    def op(self) -> str:
        """Such as "conv". Any dialect other than core comes first, as in "tf.Conv2D"."""
    @property
    def attrs(self) -> dict[str, Any]: ...
    @property
    def origin(self) -> list[str]:
        """The names of the nodes in the model's file that it came from."""
    @property
    def operands(self) -> list[Value]: ...
    @property
    def controls(self) -> list[Value]:
        """At level tf, the values whose nodes must run first."""
    @property
    def results(self) -> list[Value]: ...
    @property
    def regions(self) -> list[Region]: ...
    def operand(self, name: str) -> Value | None:
        """The operand that the operator gives this name, if the node has it."""

class Region:
    """The graph of a model, a branch, a loop or a composite."""

    @property
    def arguments(self) -> list[Value]: ...
    @property
    def nodes(self) -> list[Node]:
        """In an order in which they can run."""
    @property
    def results(self) -> list[Value]: ...
    def walk(self) -> list[Node]:
        """Every node, each before the nodes of its regions."""

class Variable:
    """A parameter, or state if it is assigned."""

    @property
    def name(self) -> str: ...
    @property
    def dtype(self) -> str | None: ...
    @property
    def shape(self) -> _Shape: ...
    @property
    def container(self) -> str: ...
    @property
    def shared_name(self) -> str: ...
    @property
    def placement(self) -> str: ...
    @property
    def format(self) -> str: ...
    @property
    def stored(self) -> NDArray[Any] | None:
        """A read-only view of its value before the first run."""
    @property
    def argument(self) -> Value | None:
        """Its value as a run begins, if the graph reads that."""
    @property
    def assigned(self) -> Value | None:
        """Its value as a run ends, if the graph assigns it."""

# The rest is for the package's own use.

class Storage:
    @staticmethod
    def of_strings(shape: Sequence[int], strings: Sequence[bytes], /) -> Storage: ...
    @staticmethod
    def of_numbers(dtype: str, shape: Sequence[int], data: NDArray[Any], /) -> Storage: ...

class Graph:
    def main(self) -> Region: ...
    def inputs(self) -> list[Port]: ...
    def outputs(self) -> list[Port]: ...
    def variables(self) -> list[Variable]: ...
    def symbols(self) -> dict[str, tuple[Value, int]]: ...
    def find(self, name: str, /) -> Value | None: ...

class Module:
    def graph(self) -> Graph: ...
    def text(self) -> str: ...
    def run(self, feeds: dict[str, ArrayLike], seed: int | None, /) -> list[NDArray[Any]]: ...
    def reset(self) -> None: ...
    def export(self, words: _Words, /) -> None: ...
    def legalized(
        self,
        operators: Sequence[str],
        composites: Sequence[str],
        dtypes: Sequence[str],
        decompose: Callable[[Node], object] | None,
        /,
    ) -> Module: ...

version: str

def load(
    words: _Words, inputs: _NamedTexts, outputs: _NamedTexts, pinned: _NamedTexts, mmap: bool, /
) -> Module: ...
def inspect(words: _Words, /) -> tuple[str, list[str], list[tuple[str, str | None]]]: ...
def write_operators(words: _Words, descriptor: int, /) -> None: ...
def parse_specs(text: str, /) -> list[tuple[str, list[int | str] | None, str | None]]: ...
def main(arguments: _Words, /) -> NoReturn: ...
