"""Sufficient statistics of columns and of classes. Those of two batches add up to those of both.

They are merged by the pairwise formulae of Chan, Golub and LeVeque, which stay accurate for data
far from the origin.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Literal, Self

import numpy as np

from recog.core.arrays import Array

#: How many numbers are worked on at a time, so that they stay in cache.
BLOCK_CELLS = 1 << 16

Form = Literal["full", "pooled", "diagonal"]


def slices(count: int, width: int, least: int = 1) -> Iterator[slice]:
    """Cut `count` rows of `width` numbers into blocks that fit the cache."""
    size = max(least, BLOCK_CELLS // max(width, 1))
    return (slice(start, start + size) for start in range(0, count, size))


def shuffled_batches(count: int, random: np.random.Generator) -> Iterator[Array]:
    """Yield all the row indices in random order, in batches that grow with their number."""
    order, size = random.permutation(count), min(max(count // 32, 4), 256)
    return (order[start : start + size] for start in range(0, count, size))


@dataclass(frozen=True)
class Columns:
    """What is known of each column, leaving its gaps out. All fields have the shape (d,)."""

    weight: Array
    mean: Array
    squares: Array
    low: Array
    high: Array
    had_gaps: Array

    @classmethod
    def of(cls, rows: Array, weights: Array) -> Self:
        """Summarise (n, d) rows of any numeric type."""
        blocks = slices(len(rows), rows.shape[1], least=256)
        return reduce(add, (cls._of_block(rows[part], weights[part]) for part in blocks))

    @classmethod
    def _of_block(cls, rows: Array, weights: Array) -> Self:
        low, high = _extreme(np.fmin, rows), _extreme(np.fmax, rows)
        values = rows - low
        sums = weights @ values
        had_gaps, weight = np.isnan(sums), np.full(len(sums), weights.sum())
        if had_gaps.any():
            weight = weights @ ~np.isnan(values)
            sums = weights @ np.nan_to_num(values)
        above_low = _share(sums, weight)
        values -= above_low
        values *= values
        squares = weights @ (np.nan_to_num(values) if had_gaps.any() else values)
        return cls(weight, np.where(weight > 0, low + above_low, 0), squares, low, high, had_gaps)

    def __add__(self, other: Self) -> Self:
        weight = self.weight + other.weight
        share, step = _share(other.weight, weight), other.mean - self.mean
        return type(self)(
            weight,
            self.mean + share * step,
            self.squares + other.squares + self.weight * share * step**2,
            np.fmin(self.low, other.low),
            np.fmax(self.high, other.high),
            self.had_gaps | other.had_gaps,
        )

    @property
    def blank(self) -> Array:
        """Whether each column has had no value at all."""
        blank: Array = self.weight == 0
        return blank

    @property
    def variance(self) -> Array:
        """The variance of each column."""
        return _share(self.squares, self.weight)

    def scaling(self, scale: bool) -> tuple[Array, Array]:
        """Return what to subtract from the columns and multiply them by; 0 and 1 if unscaled."""
        return self.mean * scale, self.gain(scale)

    def gain(self, scale: bool = True) -> Array:
        """Return the factor that brings each column to unit spread; 0 for a constant column.

        A column of two values is mapped to a range of 2 however rare one of them is, and a column
        of zeros and ones is left as it is.
        """
        if not scale:
            return np.ones(len(self.mean))
        span = self.high - self.low
        varies = span > 4 * np.spacing(np.abs(self.high))
        # The variance reaches this bound (Bhatia and Davis) when only two values occur.
        two_valued = self.variance > 0.95 * (self.high - self.mean) * (self.mean - self.low)
        unit = np.where((self.low == 0) & (self.high == 1), 1, span / 2)
        return _share(varies, np.where(two_valued, unit, np.sqrt(self.variance)))


@dataclass(frozen=True)
class Moments:
    """The weight, mean and scatter of each class.

    Attributes
    ----------
    weights : (k,) the total weight of each class
    sizes : (k,) its number of rows
    means : (k, d)
    scatter : sums of products about the class means: (k, d, d) for each class, (1, d, d) pooled,
        or (k, d) for their diagonals
    """

    weights: Array
    sizes: Array
    means: Array
    scatter: Array

    @classmethod
    def of(cls, rows: Array, codes: Array, weights: Array, count: int, form: Form) -> Self:
        """Summarise (n, d) rows of `count` classes, some of which may be absent."""
        width = rows.shape[1]
        means = np.zeros((count, width))
        shape = (width,) if form == "diagonal" else (width, width)
        scatter = np.zeros((1 if form == "pooled" else count, *shape))
        totals = np.bincount(codes, weights, count)
        for code, members in class_rows(codes):
            origin = rows[members[0]].astype(np.float64)
            parts = [members[part] for part in slices(len(members), width, least=1024)]
            sums = sum(weights[part] @ (rows[part] - origin) for part in parts)
            means[code] = origin + sums / totals[code]
            for part in parts:
                spread = rows[part] - means[code]
                spread *= np.sqrt(weights[part])[:, None]
                if form == "diagonal":
                    scatter[code] += np.einsum("nd,nd->d", spread, spread)
                else:
                    scatter[code % len(scatter)] += spread.T @ spread
        return cls(totals, np.bincount(codes, minlength=count), means, scatter)

    def __add__(self, other: Self) -> Self:
        weights = self.weights + other.weights
        share, step = _share(other.weights, weights), other.means - self.means
        apart = step * np.sqrt(self.weights * share)[:, None]
        if self.scatter.ndim == 2:
            between = apart**2
        elif len(self.scatter) == 1:
            between = apart.T @ apart
        else:
            between = apart[:, :, None] * apart[:, None, :]
        means = self.means + share[:, None] * step
        scatter = self.scatter + other.scatter + between
        return type(self)(weights, self.sizes + other.sizes, means, scatter)

    def filled(self, blank: Array, mean: Array) -> Self:
        """Put `mean` in the `blank` columns, which had no value in any of these rows."""
        return replace(self, means=np.where(blank, mean, self.means))

    def spread_over(self, places: Array, count: int, form: Form) -> Self:
        """Move the classes to `places` among `count` classes, of which the others are empty."""
        weights, sizes, means = (
            placed(values, places, count) for values in (self.weights, self.sizes, self.means)
        )
        scatter = self.scatter if form == "pooled" else placed(self.scatter, places, count)
        return type(self)(weights, sizes, means, scatter)

    @property
    def evidence(self) -> Array:
        """(k,) how many rows each class is worth: weights count as repeats, but not below one."""
        worth: Array = np.maximum(self.weights, self.sizes)
        return worth


def class_rows(codes: Array) -> Iterator[tuple[int, Array]]:
    """Yield each code that occurs, with the indices of its rows."""
    sizes = np.bincount(codes)
    # Small integers are sorted by radix, in linear time.
    order = np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable")
    for code, members in enumerate(np.split(order, np.cumsum(sizes)[:-1])):
        if len(members):
            yield code, members


def placed(values: Array, places: Array, count: int) -> Array:
    """Return `count` rows of zeros, with `values` at `places`."""
    wider = np.zeros((count, *values.shape[1:]), dtype=values.dtype)
    wider[places] = values
    return wider


def _extreme(which: np.ufunc, rows: Array) -> Array:
    """Reduce each column, 32 rows abreast, because NumPy is slow along short rows."""
    whole, width = len(rows) // 32 * 32, rows.shape[1]
    if whole and rows.flags.c_contiguous:
        abreast = which.reduce(rows[:whole].reshape(-1, 32 * width))
        rows = np.concatenate([abreast.reshape(32, width), rows[whole:]])
    return np.asarray(which.reduce(rows), dtype=np.float64)


def _share(part: Array, whole: Array) -> Array:
    """Divide, giving 0 where there is nothing to divide by."""
    quotient: Array = np.divide(part, whole, out=np.zeros(len(whole)), where=whole > 0)
    return quotient
