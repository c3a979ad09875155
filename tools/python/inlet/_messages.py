"""Errors and notes, with the library's hints as keyword arguments. calls.cc calls these."""

import logging
import re
from typing import Any

from inlet import _native
from inlet._options import LoadOptions, TensorSpec

# One of the tool's flags, and perhaps a value to try.
type Hint = tuple[str, str | None]


class Error(Exception):
    """inlet refuses a model or a request."""

    # The keywords that the message names, each with the value that it suggests, or None.
    hints: dict[str, Any]

    def __init__(self, message: str, hints: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.hints = hints or {}


class InvalidError(Error, ValueError):
    """A model, an option or a feed is wrong."""


class NotFoundError(Error, FileNotFoundError):
    """A file is missing."""


class UnsupportedError(Error, NotImplementedError):
    """The model needs something that inlet, an export's format or a target lacks."""


class LimitError(Error):
    """The model exceeds a limit."""


# Tracebacks then show the public names.
for _kind in Error, *Error.__subclasses__():
    _kind.__module__ = "inlet"

_ERROR_BY_CODE = {
    "INVALID_ARGUMENT": InvalidError,
    "NOT_FOUND": NotFoundError,
    "UNIMPLEMENTED": UnsupportedError,
    "RESOURCE_EXHAUSTED": LimitError,
}


def error(code: str, message: str, hints: list[Hint]) -> Error:
    return _ERROR_BY_CODE.get(code, Error)(message, keywords(hints))


def log(level: str, message: str) -> None:
    getattr(logging.getLogger("inlet"), level)("%s", message)


def keywords(hints: list[Hint]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for flag, text in hints:
        keyword = _keyword(flag)
        if found.get(keyword) is None:
            found[keyword] = _value(keyword, text)
    return found


def spell(hint: Hint) -> str:
    ((keyword, value),) = keywords([hint]).items()
    return f"{keyword}=..." if value is None else f"{keyword}={value!r}"


def reword(message: str) -> str:
    """A complaint about the tool's flags, as one about keywords. Quoted text stays as it is."""

    def replace(match: re.Match[str]) -> str:
        flag, values = match.groups()
        if flag is None:
            return match[0]
        keyword = "format" if flag == "emit" else _keyword(flag)
        if values is None:
            return keyword
        choices = [repr(value) if value.islower() else value for value in values.split("|")]
        return f"{keyword}={' or '.join(choices)}"

    return re.sub(r"'[^']*'|--([a-z-]+)(?:=([\w|.]+))?", replace, message)


def _keyword(flag: str) -> str:
    return flag.removeprefix("--").replace("-", "_")


def _value(keyword: str, text: str | None) -> Any:
    if text is None:
        return True if LoadOptions.__annotations__.get(keyword) is bool else None
    match keyword:
        case "inputs" | "outputs":
            return _tensors(text)
        case "tags":
            return text.split(",")
        case "opset":
            return int(text)
    return text


def _tensors(text: str) -> list[str] | dict[str, Any]:
    try:
        specs = _native.parse_specs(text)
    except InvalidError:
        return [text]  # A name with a bracket in it.
    if all(shape is None and dtype is None for _, shape, dtype in specs):
        return [name for name, _, _ in specs]
    tensors: dict[str, Any] = {}
    for name, shape, dtype in specs:
        sizes = None if shape is None else [None if size == -1 else size for size in shape]
        tensors[name] = sizes if dtype is None else TensorSpec(sizes, dtype)
    return tensors
