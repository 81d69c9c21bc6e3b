"""The k nearest points, exactly, with one rule for ties.

Of points equally far from a row, the one stored first is the nearer. Distances count as equal
when they differ by no more than the rounding of the data itself, so neither the units of the data
nor the size of a batch can change the result.

A quick, rough search proposes a few more than k candidates. Only where the last neighbour and the
next are too close to call are exact distances worked out, and more candidates fetched if needed.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.statistical.distances import Points, VectorPoints

#: A k-d tree wins over a matrix product with at least 2 ** (dimensions + this) points.
_TREE_EXPONENT = 7
#: Up to this many candidates, repeated minima are quicker than a partition.
_REPEATED_MINIMA = 24
_ROUGH_CELLS = 1 << 18
_SINGLE_ROUNDING, _DOUBLE_ROUNDING = 6e-8, 2e-16
#: Single precision holds rows this far out, in units of the points' own size.
_FARTHEST = 1e15


class Search:
    """Finds the `count` nearest of `points`, which must number at least as many."""

    def __init__(self, points: Points, count: int) -> None:
        self._all, self.count = points, count

    def nearest(self, rows: Array) -> Array:
        """Return (n, count) indices of points, in no particular order within a row."""
        found = self._for_one(rows) if len(rows) == 1 else None
        if found is None:
            found = self._among(rows, self.count + (1 if self._tree else 3), first=True)
        return found if self._kept is None else self._kept[found]

    def distances(self, rows: Array, indices: Array) -> Array:
        """Return the exact distances from each row to the points at its (n, c) `indices`."""
        return _distances(self._all, rows, indices)

    def _for_one(self, rows: Array) -> Array | None:
        """Do `_by_product` for a single row in a third of the calls; None if it is in doubt."""
        points, count = self._points, self.count
        if not self._multiplies or count == len(points):
            return None
        assert isinstance(points, VectorPoints)
        unit, factors = self._single
        row = points.metric.embed(rows[0]) / unit
        if (length := float(np.vdot(row, row))) > _FARTHEST**2:
            return None
        scores = row.astype(np.float32) @ factors[:-1] + factors[-1]
        indices = scores.argpartition(count)[: count + 1]
        *near, beyond = (max(score + length, 0) ** 0.5 for score in scores[indices].tolist())
        last = max(near)
        reach = (last + 2 * _error(length, last, (len(row) + 4) * _SINGLE_ROUNDING)) * unit
        return indices[None, :count] if beyond * unit > reach + self._tolerance(reach) else None

    def _among(self, rows: Array, wanted: int, first: bool) -> Array:
        wanted, count = min(wanted, len(self._points)), self.count
        if wanted == count:
            return np.tile(np.arange(count), (len(rows), 1))
        step = max(1, 4 * _ROUGH_CELLS // (wanted * rows[:1].size))
        if len(rows) > step:
            parts = [rows[start : start + step] for start in range(0, len(rows), step)]
            return np.concatenate([self._among(part, wanted, first) for part in parts])
        indices, rough, error = self._candidates(rows, wanted, first)
        reach = rough[:, count - 1] + 2 * error
        reach += self._tolerance(reach)
        found, doubtful = indices[:, :count], rough[:, count] <= reach
        if not doubtful.any():
            return found
        unbounded = (rough[:, -1] <= reach) & (wanted < len(self._points))
        if (close := np.flatnonzero(doubtful & ~unbounded)).size:
            exact = rough[close]
            if np.any(error):
                exact = _distances(self._points, rows[close], indices[close])
            found[close] = self._break_ties(indices[close], exact)
        if unbounded.any():
            found[unbounded] = self._among(rows[unbounded], 2 * wanted, first=False)
        return found

    def _break_ties(self, indices: Array, distances: Array) -> Array:
        last = np.sort(distances, axis=1)[:, self.count - 1, None]
        tolerance = self._tolerance(last)
        rank = np.where(distances <= last + tolerance, indices, len(self._points))
        rank[distances < last - tolerance] = -1
        return np.take_along_axis(indices, rank.argsort(axis=1)[:, : self.count], axis=1)

    def _tolerance(self, distances: Any) -> Any:
        return self._resolution + 1e-13 * distances

    def _candidates(self, rows: Array, wanted: int, first: bool) -> tuple[Array, Array, Any]:
        """Return (n, wanted) indices, their rough distances in order, and a bound on the error."""
        points = self._points
        if isinstance(points, VectorPoints) and self._tree:
            tree, order = self._tree
            distances, places = _query(tree, points.metric.embed(rows), wanted, points.metric.power)
            return order[places], distances, 0.0
        if isinstance(points, VectorPoints) and self._multiplies:
            return self._by_product(points.metric.embed(rows), wanted, first)
        return *_smallest(points.distances, rows, len(points), wanted), 0.0

    def _by_product(self, rows: Array, wanted: int, first: bool) -> tuple[Array, Array, Array]:
        """Search in single precision, and in double where that was not enough."""
        unit, lifted_points = self._single if first else self._double
        rows /= unit
        lengths = np.vecdot(rows, rows)
        lifted = np.ones((len(rows), rows.shape[1] + 1), lifted_points.dtype)
        # A row beyond single precision gets an error so large that it is searched again.
        far = first and lengths.max() > _FARTHEST**2
        lifted[:, :-1] = rows.clip(-_FARTHEST, _FARTHEST) if far else rows
        indices, scores = _smallest(
            lambda block: block @ lifted_points, lifted, lifted_points.shape[1], wanted
        )
        rough = np.sqrt(np.maximum(scores + lengths[:, None], 0))
        rounding = (rows.shape[1] + 4) * (_SINGLE_ROUNDING if first else _DOUBLE_ROUNDING)
        return indices, rough * unit, _error(lengths, rough[:, self.count - 1], rounding) * unit

    @cached_property
    def _multiplies(self) -> bool:
        euclidean = isinstance(self._all, VectorPoints) and self._all.metric.norm == "euclidean"
        return euclidean and not self._tree

    @cached_property
    def _double(self) -> tuple[float, Array]:
        """The size of the points, and (e + 1, m) factors from a row (x, 1) to |p|² - 2 x·p."""
        assert isinstance(self._points, VectorPoints)
        unit = float(np.abs(self._points.coordinates).max(initial=0)) or 1.0
        points = self._points.coordinates.T / unit
        return unit, np.ascontiguousarray(np.vstack([-2 * points, (points**2).sum(axis=0)]))

    @cached_property
    def _single(self) -> tuple[float, Array]:
        return self._double[0], self._double[1].astype(np.float32)

    @cached_property
    def _tree(self) -> tuple[Any, Array] | None:
        """A k-d tree and the point at each of its places, where there are few dimensions."""
        points = self._points
        if not isinstance(points, VectorPoints):
            return None
        width = points.coordinates.shape[1]
        exponent = _TREE_EXPONENT if points.metric.norm == "euclidean" else -4
        if not width or len(points) < max(2 ** (width + exponent), 1000):
            return None
        from scipy.spatial import cKDTree

        # Built again on the points in the order of its leaves, it misses the cache less often.
        order = cKDTree(points.coordinates, leafsize=32).indices
        return cKDTree(points.coordinates[order], leafsize=32), order

    @cached_property
    def _resolution(self) -> float:
        """How far a distance can move when each number moves by its last few bits."""
        if not isinstance(self._all, VectorPoints):
            return 0.0
        low, high = self._all.quantile(0.1), self._all.quantile(0.9)
        last_bits = 4 * np.spacing(np.maximum(-low, high)) * (np.ptp(self._all.points, axis=0) > 0)
        return float((np.abs(self._all.metric.transform) @ last_bits).sum())

    @cached_property
    def _kept(self) -> Array | None:
        """The points worth searching, if some have `count` earlier copies and so can never win."""
        if not isinstance(self._all, VectorPoints):
            return None
        points, count = self._all.coordinates, self.count
        keys = points @ np.random.default_rng(0).random(points.shape[1])
        order = np.argsort(keys, kind="stable")
        if not (keys[order[count:]] == keys[order[:-count]]).any():
            return None
        runs = np.cumsum((points[order] != points[np.roll(order, 1)]).any(axis=1))
        spare = order[count:][runs[count:] == runs[:-count]]
        return np.delete(np.arange(len(points)), spare) if len(spare) else None

    @cached_property
    def _points(self) -> Points:
        if self._kept is None:
            return self._all
        assert isinstance(self._all, VectorPoints)
        return VectorPoints(self._all.points[self._kept], self._all.metric)


def _query(tree: Any, rows: Array, wanted: int, power: float) -> Any:
    """Ask a k-d tree about many rows in the order of a grid, so that its leaves stay in cache."""
    if len(rows) < 1000:
        return tree.query(rows, wanted, p=power)
    low, size = tree.mins[:3], (tree.maxes - tree.mins)[:3]
    cells = ((rows[:, :3] - low) * (32 / np.where(size > 0, size, np.inf))).clip(0, 31)
    keys = np.floor(cells) @ 32.0 ** np.arange(len(low))
    order = np.argsort(keys.astype(np.uint16), kind="stable")
    back = np.empty_like(order)
    back[order] = np.arange(len(order))
    return [found.take(back, axis=0) for found in tree.query(rows.take(order, 0), wanted, p=power)]


def _error(length: Any, distance: Any, rounding: float) -> Any:
    """Bound the error in a `distance` from a row of squared `length`, found by a product."""
    underflow = 1e-30 if rounding > _SINGLE_ROUNDING else 0
    in_square = rounding * ((2 * length**0.5 + distance) ** 2 + underflow)
    return 2 * in_square / (distance + in_square**0.5 + 1e-300)


def _distances(points: Points, rows: Array, indices: Array) -> Array:
    if isinstance(points, VectorPoints):
        return points.metric.between(rows[:, None], points.points[indices])
    from rapidfuzz.distance import Levenshtein
    from rapidfuzz.process import cpdist

    pairs = np.repeat(rows, indices.shape[1]).tolist(), points.points[indices.ravel()].tolist()
    edits = cpdist(*pairs, scorer=Levenshtein.distance)
    return np.asarray(edits, dtype=np.float64).reshape(indices.shape)


def _smallest(
    measure: Callable[[Array], Array], rows: Array, width: int, wanted: int
) -> tuple[Array, Array]:
    """Return the places and values of the `wanted` least of `measure(rows)`, in rising order."""
    indices, values = np.empty((len(rows), wanted), np.intp), np.empty((len(rows), wanted))
    step = max(_ROUGH_CELLS // width, min(16, 16 * _ROUGH_CELLS // width), 1)
    for start in range(0, len(rows), step):
        part = slice(start, start + step)
        scores = measure(rows[part])
        cells, firsts = scores.reshape(-1), np.arange(0, scores.size, width)
        if wanted > _REPEATED_MINIMA or len(scores) == 1:
            some = scores.argpartition(wanted - 1, axis=1)[:, :wanted] + firsts[:, None]
            order = cells[some].argsort(axis=1) + np.arange(0, some.size, wanted)[:, None]
            some = some.take(order)
            indices[part], values[part] = some - firsts[:, None], cells[some]
            continue
        for rank in range(wanted):
            indices[part, rank] = least = scores.argmin(axis=1)
            least += firsts
            values[part, rank], cells[least] = cells[least], np.inf
    return indices, values
