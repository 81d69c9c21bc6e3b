"""Codebooks by splitting, after Linde, Buzo and Gray, and their counterpart for strings."""

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.statistical.calibration import sample
from recog.statistical.distances import StringPoints
from recog.statistical.moments import BLOCK_CELLS, class_rows

#: The codebook grows on this many rows for each code; all the rows then refine it.
_ROWS_A_CODE = 256
#: Medoids are chosen among, and judged on, no more strings than this.
_MEDOID_STRINGS = 400


def split_into_cells(points: Array, weights: Array, size: int, tolerance: float = 1e-3) -> Array:
    """Return the cell of each of (n, d) points, in a codebook of at most `size` codes.

    The worst cells are split along their longest axes, and Lloyd's iteration runs until it gains
    less than `tolerance` of the distortion. Nothing is left to chance.
    """
    if size == 1 or not points.size:
        return np.zeros(len(points), dtype=np.intp)
    points = points - points.mean(axis=0)
    some = sample(len(points), max(_ROWS_A_CODE * size, 10_000))
    cells, codes = _grown(points[some], weights[some], size, tolerance)
    if len(some) < len(points):
        if len(codes) < size:  # Too few distinct points were drawn.
            return _grown(points, weights, size, tolerance)[0]
        cells = _lloyd(points, weights, codes, tolerance)[0]
    return cells


def cell_means(points: Array, weights: Array, cells: Array) -> tuple[Array, Array]:
    """Return the (m, d) mean and the (m,) weight of each cell. None may be empty."""
    totals = np.bincount(cells, weights)
    if len(totals) == 1:
        return points[:1] + weights @ (points - points[0].astype(np.float64)) / totals, totals
    sums = [np.bincount(cells, weights * column) for column in points.T]
    return np.array(sums).T / totals[:, None], totals


def nearest_codes(points: Array, codes: Array) -> Array:
    """Return the index of the code nearest to each point."""
    factors = np.vstack([-2 * codes.T, np.vecdot(codes, codes)])

    def nearest(block: Array) -> Array:
        found: Array = (np.column_stack([block, np.ones(len(block))]) @ factors).argmin(axis=1)
        return found

    return in_blocks(nearest, points, max(BLOCK_CELLS // len(codes), 16))


def _grown(points: Array, weights: Array, size: int, tolerance: float) -> tuple[Array, Array]:
    cells = np.zeros(len(points), dtype=np.intp)
    codes = cell_means(points, weights, cells)[0]
    while len(codes) < size:
        steps = points - codes[cells]
        distortion = np.bincount(cells, weights * np.vecdot(steps, steps))
        members, before = dict(class_rows(cells)), len(codes)
        worst = np.argsort(-distortion, kind="stable")[: min(size - before, max(before // 2, 1))]
        halves = []
        for cell in worst[distortion[worst] > 1e-24 * (weights @ np.vecdot(points, points))]:
            half = _half_axis(steps[members[cell]], weights[members[cell]])
            halves.append(codes[cell] + half)
            codes[cell] -= half
        last = before + len(halves) >= size
        cells, codes = _lloyd(
            points, weights, np.vstack([codes, *halves]), tolerance * (1 if last else 10)
        )
        if len(codes) <= before:
            break
    return cells, codes


def _half_axis(steps: Array, weights: Array) -> Array:
    """Return the direction of greatest spread, as long as the mean distance along it."""
    axis = steps[np.vecdot(steps, steps).argmax()]
    for _ in range(3):
        axis = (weights * (steps @ (axis / np.abs(axis).max()))) @ steps
    axis /= np.abs(axis).max()
    half: Array = axis * (weights @ np.abs(steps @ axis)) / (weights.sum() * (axis @ axis))
    return half


def _lloyd(points: Array, weights: Array, codes: Array, tolerance: float) -> tuple[Array, Array]:
    """Move each code to the mean of its cell, and drop those whose cell is empty."""
    points = np.asfortranarray(points)
    total, distortion = weights @ np.einsum("nd,nd->n", points, points), np.inf
    for _ in range(100):
        cells = nearest_codes(points, codes)
        if not (used := np.bincount(cells, minlength=len(codes)) > 0).all():
            cells = (np.cumsum(used) - 1)[cells]
        codes, totals = cell_means(points, weights, cells)
        before, distortion = distortion, total - totals @ np.vecdot(codes, codes)
        if before - distortion <= tolerance * abs(distortion):
            break
    return cells, codes


def medoids(strings: Array, weights: Array, size: int) -> tuple[Array, Array]:
    """Choose up to `size` strings, each the one that brings all the others nearest.

    Returns them with the weight of the strings that are nearest to each.
    """
    some = sample(len(strings), max(_MEDOID_STRINGS, 4 * size))
    some = np.union1d(some, np.argsort(-weights, kind="stable")[:size])
    strings, shares = strings[some], weights[some] * weights.sum() / weights[some].sum()
    distances = StringPoints(strings).distances(strings)
    chosen: list[int] = []
    nearest = np.full(len(strings), np.inf)
    while len(chosen) < size and nearest.any():
        chosen.append((np.minimum(distances, nearest) @ shares).argmin())
        nearest = np.minimum(nearest, distances[chosen[-1]])
    return strings[chosen], np.bincount(distances[chosen].argmin(axis=0), shares, len(chosen))
