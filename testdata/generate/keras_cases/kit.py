"""The words in which a case is written."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np


class Kit:
    """Makes the inputs of one model, each with the value that it will be fed."""

    def __init__(self, library: Any, version: int) -> None:
        self.keras = library
        self.three = version == 3
        self.inputs: list[Any] = []
        self.feeds: list[Any] = []
        self.random = np.random.default_rng(version)

    def array(self, shape: Any, low: float, high: float) -> Any:
        """Sixteenths, which are exact in any float and short in JSON."""
        steps = self.random.integers(int(low * 16), int(high * 16) + 1, tuple(shape))
        return np.asarray(steps / 16, np.float32)

    def feed(self, value: Any, free: int = 0, batch: int | None = None) -> Any:
        """The first `free` sizes after the batch are left unknown."""
        shape = [None] * free + list(value.shape[1 + free :])
        name = f"in{len(self.inputs)}"
        dtype = "string" if value.dtype == object else value.dtype.name
        self.inputs.append(self.keras.Input(shape, batch, dtype=dtype, name=name))
        self.feeds.append(value)
        return self.inputs[-1]

    def x(
        self, *shape: int, low: float = -2, high: float = 2, dtype: str = "float32", **kwargs: Any
    ) -> Any:
        return self.feed(self.array([2, *shape], low, high).astype(dtype), **kwargs)

    def words(self, ids: Any = ((3, 0, 1, 0), (0, 2, 2, 4))) -> Any:
        """A sequence [2, 4, 2] with a mask."""
        return self.keras.layers.Embedding(5, 2, mask_zero=True)(self.feed(np.int32(ids)))


Build = Callable[[Kit, Any], Any]


@dataclass
class Case:
    build: Build  # Gets the module of layers too, and returns outputs or a model.
    containers: dict[int, list[str]]
    calls: int
    # Makes the model that computes the outputs from the saved file, if the saved one cannot run.
    reference: Callable[[Kit, Path], Any] | None


CASES: dict[str, Case] = {}


def case(
    two: str = "h5",
    three: str = "keras",
    calls: int = 1,
    reference: Callable[[Kit, Path], Any] | None = None,
) -> Callable[[Build], Build]:
    """`two` and `three` list the containers that each version writes."""

    def register(build: Build) -> Build:
        containers = {version: text.split() for version, text in [(2, two), (3, three)] if text}
        CASES[build.__name__] = Case(build, containers, calls, reference)
        return build

    return register


def each(x: Any, *layers: Any) -> list[Any]:
    return [layer(x) for layer in layers]


def chain(x: Any, *layers: Any) -> Any:
    for layer in layers:
        x = layer(x)
    return x
