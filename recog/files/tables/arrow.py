"""Between Arrow and NumPy, by their buffers.

`pyarrow.array` and `to_numpy` import pandas, which takes longer than a whole small command.
"""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recog.core.arrays import Array
from recog.core.cells import as_written

Arrow: TypeAlias = Any

TEXT = pa.large_string()
_TO_FLOATS = pc.CastOptions.unsafe(pa.float64())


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
    floats = pc.cast(array, options=_TO_FLOATS)
    values = _values(floats, np.float64)
    if array.type == pa.float32():
        values = as_written(values)
    return np.where(to_mask(floats.is_null()), np.nan, values) if floats.null_count else values


def parse_floats(text: Arrow, mark: str) -> Array:
    """Read strings with the decimal `mark`, as NaN where empty, or raise ArrowInvalid."""
    offsets, data = _offsets(text), to_bytes(text)
    if mark == ",":  # Swapped, so that a point fails.
        data = pa.py_buffer(data.to_pybytes().translate(bytes.maketrans(b",.", b".,")))
    filled = np.packbits(offsets[1:] > offsets[:-1], bitorder="little")
    buffers = [pa.py_buffer(filled), pa.py_buffer(offsets - offsets[0]), data]
    return to_floats(pa.Array.from_buffers(TEXT, len(text), buffers))


def to_mask(array: Arrow) -> Array:
    """Return Arrow booleans, none of them null, as a NumPy mask."""
    return _values(array.cast(pa.uint8()), np.bool_)


def to_bytes(text: Arrow) -> Arrow:
    """Return the strings of an array end to end, as one buffer."""
    offsets = _offsets(text)
    return text.buffers()[2][int(offsets[0]) : int(offsets[-1])]


def has_any(text: Arrow, signs: bytes) -> bool:
    """Whether any string holds one of these bytes. This is far quicker than a search of each."""
    return any(map(to_bytes(text).to_pybytes().__contains__, signs))


def _offsets(text: Arrow) -> Array:
    return np.frombuffer(text.buffers()[1], np.int64, len(text) + 1, text.offset * 8)


def _values(array: Arrow, dtype: Any) -> Array:
    if not len(array):
        return np.empty(0, dtype)
    start = array.offset * np.dtype(dtype).itemsize
    values: Array = np.frombuffer(array.buffers()[1], dtype, len(array), start)
    return values
