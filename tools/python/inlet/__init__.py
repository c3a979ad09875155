"""Reads, runs and converts saved TensorFlow models, without TensorFlow."""

from inlet._inspection import Inspection, inspect, operators
from inlet._messages import Error, InvalidError, LimitError, NotFoundError, UnsupportedError
from inlet._model import Model, load
from inlet._native import Node, Port, Region, Value, Variable
from inlet._native import version as __version__
from inlet._options import ExportOptions, LoadOptions, TensorSpec

__all__ = [
    "Error",
    "ExportOptions",
    "Inspection",
    "InvalidError",
    "LimitError",
    "LoadOptions",
    "Model",
    "Node",
    "NotFoundError",
    "Port",
    "Region",
    "TensorSpec",
    "UnsupportedError",
    "Value",
    "Variable",
    "__version__",
    "inspect",
    "load",
    "operators",
]
