"""An image as its distinct values and their counts, which is all that clustering needs."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recog.core.arrays import Array, in_blocks

#: The most bits in a pixel that is looked up in a table.
_TABLE_BITS = 24
_BLOCK = 2**16


@dataclass(frozen=True, eq=False)
class Palette:
    """The values that pixels take.

    Attributes
    ----------
    values : (p, channels)
    counts : (p,) the pixels with each value, or None where each pixel stands for itself
    keys : (n,) each pixel's channels, packed into one whole number; None likewise
    used : (p,) the key of each value, rising; None likewise
    """

    values: Array
    counts: Array | None = None
    keys: Array | None = None
    used: Array | None = None

    @classmethod
    def of(cls, pixels: Array) -> Self:
        """Count (n, channels) pixels if they are small whole numbers, and else keep them all."""
        if pixels.dtype.kind not in "biu":
            return cls(pixels.astype(np.float64))
        if pixels.dtype == np.uint8 and pixels.shape[1] * 8 <= _TABLE_BITS:
            lows, bits = [0] * pixels.shape[1], [8] * pixels.shape[1]
        else:
            lows = [int(channel.min()) for channel in pixels.T]
            highs = [int(channel.max()) for channel in pixels.T]
            bits = [(high - low).bit_length() for low, high in zip(lows, highs, strict=True)]
            if sum(bits) > _TABLE_BITS or max(highs) >= 2**63:
                return cls(pixels.astype(np.float64))
        keys = _pack(pixels, lows, bits)
        used, counts = _count(keys, sum(bits))
        shifts = np.cumsum([0, *bits[:0:-1]])[::-1]
        values = ((used[:, None] >> shifts) & (2 ** np.array(bits) - 1)) + lows
        return cls(values, counts, keys, used)

    def paint(self, results: Array) -> Array:
        """Given a number for each value, return the number for each pixel."""
        if self.keys is None or self.used is None:
            return results
        table = np.zeros(max(int(self.used[-1]) + 1, 256), dtype=results.dtype)
        table[self.used] = results
        if self.keys.itemsize == table.itemsize == 1:
            # Unlike `take`, this does not widen every key to 64 bits first.
            return np.frombuffer(bytearray(self.keys.data).translate(table.data), table.dtype)
        return in_blocks(table.take, self.keys, _BLOCK)


def _pack(pixels: Array, lows: list[int], bits: list[int]) -> Array:
    if pixels.dtype == np.uint8 and bits == [8] and lows == [0]:
        return pixels[:, 0].copy()

    def pack(block: Array) -> Array:
        keys = np.zeros(len(block), dtype=np.uint32)
        for channel, low, width in zip(block.T, lows, bits, strict=True):
            keys <<= width
            keys |= (channel - np.int64(low) if low else channel).astype(np.uint32)
        return keys

    return in_blocks(pack, pixels, _BLOCK)


def _count(keys: Array, bits: int) -> tuple[Array, Array]:
    """Return the distinct keys, rising, and how often each occurs."""
    if bits > 16 or len(keys) < _BLOCK:
        used, counts = np.unique(keys, return_counts=True)
        return used.astype(np.intp), counts
    if keys.itemsize == 1:
        # Counting pairs of neighbouring bytes halves the work.
        even = len(keys) // 2 * 2
        pairs = _histogram(keys[:even].view(np.uint16)).reshape(256, 256)
        counts = pairs.sum(axis=0) + pairs.sum(axis=1) + np.bincount(keys[even:], minlength=256)
    else:
        counts = _histogram(keys)
    return np.flatnonzero(counts), counts[counts > 0]


def _histogram(keys: Array) -> Array:
    counts = np.zeros(2**16, dtype=np.intp)
    for start in range(0, len(keys), 4 * _BLOCK):
        counts += np.bincount(keys[start : start + 4 * _BLOCK], minlength=2**16)
    return counts
