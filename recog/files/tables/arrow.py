"""Between Arrow and NumPy, by their buffers.

`pyarrow.array` and `to_numpy` import pandas, which takes longer than a whole small command.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

from recog.core.arrays import Array

Arrow: TypeAlias = Any

TEXT = pa.large_string()


def text_array(texts: Sequence[str]) -> Arrow:
    """Make an Arrow array of strings."""
    joined = "".join(texts)
    data = joined.encode(errors="replace")
    sized = texts if joined.isascii() else (text.encode(errors="replace") for text in texts)
    offsets = np.zeros(len(texts) + 1, dtype=np.int64)
    np.cumsum(np.fromiter(map(len, sized), np.int64, len(texts)), out=offsets[1:])
    return pa.Array.from_buffers(TEXT, len(texts), [None, *map(pa.py_buffer, (offsets, data))])


def text_scalar(text: str) -> Arrow:
    """Make one Arrow string."""
    return text_array([text])[0]


def number_array(numbers: Array) -> Arrow:
    """Make an Arrow array of (n,) numbers, in which NaN is null."""
    numbers = np.ascontiguousarray(numbers)
    present = pa.py_buffer(np.packbits(numbers == numbers, bitorder="little"))
    kind = pa.from_numpy_dtype(numbers.dtype)
    return pa.Array.from_buffers(kind, len(numbers), [present, pa.py_buffer(numbers)])


def to_floats(array: Arrow) -> Array:
    """Return Arrow numbers, or strings that spell them, as float64 with NaN for null."""
    floats = array.cast(pa.float64(), safe=False)
    values = _values(floats, np.float64)
    return np.where(to_mask(floats.is_null()), np.nan, values) if floats.null_count else values


def to_mask(array: Arrow) -> Array:
    """Return Arrow booleans, none of them null, as a NumPy mask."""
    return _values(array.cast(pa.uint8()), np.bool_)


def to_bytes(array: Arrow) -> Arrow:
    """Return the strings of an array end to end, as one buffer."""
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(array) + 1, array.offset * 8)
    return data[int(bounds[0]) : int(bounds[-1])]


def _values(array: Arrow, dtype: Any) -> Array:
    if not len(array):
        return np.empty(0, dtype)
    start = array.offset * np.dtype(dtype).itemsize
    values: Array = np.frombuffer(array.buffers()[1], dtype, len(array), start)
    return values
