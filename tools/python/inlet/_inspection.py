"""What a file holds, and what inlet supports. Both are the tool's JSON."""

import json
from typing import Any, Literal, NotRequired, TypedDict, Unpack

from inlet import _messages, _native, _options
from inlet._options import InspectOptions, LoadOptions, Path


class TensorInfo(TypedDict):
    name: str
    key: NotRequired[str]  # In a signature.
    dtype: str | None
    shape: list[int] | None  # With -1 for an unknown size.


class Signature(TypedDict):
    key: str
    tags: list[str]
    inputs: list[TensorInfo]
    outputs: list[TensorInfo]


class OperatorUse(TypedDict):
    name: str
    count: int
    supported: bool
    needed: bool  # By the outputs to try.
    example: str  # A node's name.


class Inspection(TypedDict):
    file: str
    container: str
    encoding: Literal["binary", "text"]
    producer: str
    producer_version: str
    checkpoint: str
    node_count: int
    function_count: int
    constant_bytes: int
    variable_bytes: int
    signatures: list[Signature]
    inputs: list[TensorInfo]  # These two are candidates, and empty if there are signatures.
    outputs: list[TensorInfo]
    variables: list[TensorInfo]
    operators: list[OperatorUse]
    notes: list[str]
    load_options: LoadOptions  # With which to try `load`.


def inspect(path: Path, **options: Unpack[InspectOptions]) -> Inspection:
    """Tells what a model's files hold, even if it cannot be loaded. It reads no weights."""
    _options.check_keywords("inspect", options, InspectOptions.__annotations__)
    words = [b"inspect", *_options.flags(options), b"--", _options.path_word(path)]
    text, notes, hints = _native.inspect(words)
    found = json.loads(text)
    del found["import_command"], found["tensorflow_version"]
    found.update(notes=notes, load_options=_messages.keywords(hints))
    return found


def operators(
    *, level: Literal["tf", "core", "host"] | None = None, format: str | None = None
) -> list[dict[str, Any]]:
    """Lists TensorFlow's supported operators, or inlet's own, or those of another format."""
    words = [b"ops", *_options.flags({"emit": "json", "level": level, "format": format})]
    import tempfile  # The command starts sooner without it.

    with tempfile.TemporaryFile() as file:
        _native.write_operators(words, file.fileno())
        file.seek(0)
        return json.load(file)
