"""The half of arrays.cc that needs NumPy. It is imported when the first array is."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from inlet._messages import InvalidError
from inlet._native import Storage

# NumPy has no bfloat16, and saves that of ml_dtypes as this.
_BFLOAT16 = np.dtype("V2")


def numpy_dtype(name: str) -> np.dtype[Any]:
    return _BFLOAT16 if name == "bfloat16" else np.dtype(name)


def name_of(dtype: DTypeLike) -> str:
    dtype = np.dtype(dtype)
    if dtype.kind in "OSTU":
        return "string"
    return "bfloat16" if dtype.name == "void16" and dtype.names is None else dtype.name


def of_storage(storage: Storage) -> NDArray[Any]:
    return np.asarray(storage)


def of_strings(stored: list[bytes], shape: tuple[int, ...], read_only: bool) -> NDArray[Any]:
    array = np.array(stored, dtype=object)
    if array.size < np.prod(shape):
        return np.broadcast_to(array, shape)
    array = array.reshape(shape)
    array.flags.writeable = not read_only
    return array


def to_storage(value: ArrayLike, wanted: str) -> Storage:
    """If the value cannot have the wanted dtype it keeps its own, and the run says so."""
    array = _as_array(value, wanted)
    if array.dtype == object and wanted != "string":
        array = _unboxed(array, wanted)
    if name_of(array.dtype) == "string":
        return Storage.of_strings(array.shape, [_encoded(item) for item in array.ravel().tolist()])
    if array.dtype.kind not in "biufc" and name_of(array.dtype) != "bfloat16":
        raise InvalidError(f"an array of {array.dtype} cannot be fed")
    if wanted == "bfloat16" and array.dtype.kind in "biuf":
        array = _as_bfloat16(array)
    elif wanted not in ("string", "bfloat16", "unknown"):
        array = _converted(array, np.dtype(wanted))
    native = array.astype(array.dtype.newbyteorder("="), order="C", copy=False)
    return Storage.of_numbers(name_of(array.dtype), array.shape, native.ravel().view(np.uint8))


def _as_array(value: ArrayLike, wanted: str) -> NDArray[Any]:
    if isinstance(value, np.ndarray):
        return np.asarray(value)
    # NumPy would drop the null characters at a string's end, and make floats of [2**63, 1].
    return np.asarray(value, dtype=object if wanted in ("string", "uint64") else None)


def _unboxed(array: NDArray[Any], wanted: str) -> NDArray[Any]:
    """Python's numbers as NumPy's. Other objects stay as they are."""
    if "int" in wanted and all(isinstance(item, Integral) for item in array.flat):
        limits = np.iinfo(wanted)
        for item in array.flat:
            if not limits.min <= int(item) <= limits.max:
                raise InvalidError(f"a feed of {wanted} cannot hold {item}")
        return array.astype(wanted)
    return array.astype(np.float64) if all(isinstance(item, Real) for item in array.flat) else array


def _encoded(item: object) -> bytes:
    if isinstance(item, str):
        return item.encode("utf-8", "surrogateescape")
    if not isinstance(item, bytes):
        raise InvalidError(f"a feed of objects holds {item!r}, which is neither str nor bytes")
    return item


def _converted(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Floats may be rounded, but an integer must keep its value, and a float never becomes one."""
    if array.dtype == dtype:
        return array
    if array.size == 0:
        return np.empty(array.shape, dtype)
    if dtype.kind in "fc" and np.can_cast(array.dtype, dtype, "same_kind"):
        return array.astype(dtype)
    if dtype.kind in "iu" and array.dtype.kind in "iu":
        limits = np.iinfo(dtype)
        if limits.min <= int(array.min()) and int(array.max()) <= limits.max:
            return array.astype(dtype)
    return array


def _as_bfloat16(array: NDArray[Any]) -> NDArray[Any]:
    """The upper half of each float32, rounded to the nearest and at a tie to the even one."""
    floats = array.astype(np.float32).ravel()
    bits = floats.view(np.uint32)
    halves = np.where(np.isnan(floats), 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16)
    return halves.astype(np.uint16).view(_BFLOAT16).reshape(array.shape)
