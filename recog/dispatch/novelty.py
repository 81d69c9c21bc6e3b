"""How unlike every known class a row is, and conformal thresholds on that score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recog.core.arrays import Array, in_blocks

#: Reference rows beyond this many are sampled, which bounds the cost of scoring a row.
MAX_REFERENCE_ROWS = 20_000

_BLOCK_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class Novelty:
    """Known rows to compare with.

    Attributes
    ----------
    centre, scale : (d,) for standardising
    points : (r, d) standardised, sorted by class
    starts : (c,) where each class begins among the points
    """

    centre: Array
    scale: Array
    points: Array
    starts: Array

    def scores(self, rows: Array) -> tuple[Array, Array]:
        """Return each row's score and nearest class.

        The score is the distance to the nearest known row, times its ratio to the distance to the
        second nearest class: high for rows far from everything, and for rows between classes.
        """
        return _score(in_blocks(self._from_classes, rows, self._block))

    def own_scores(self, groups: Array) -> tuple[Array, Array]:
        """Like `scores`, for each known row against those of all other groups."""

        def held_out(rows: Array) -> Array:
            squares = self._squares(self.points[rows])
            squares[groups[rows, None] == groups] = np.inf
            return np.minimum.reduceat(squares, self.starts, axis=1)

        return _score(in_blocks(held_out, np.arange(len(groups)), self._block))

    @property
    def _block(self) -> int:
        return max(16, _BLOCK_CELLS // len(self.points))

    def _from_classes(self, rows: Array) -> Array:
        squares = self._squares(np.nan_to_num((rows - self.centre) / self.scale))
        return np.minimum.reduceat(squares, self.starts, axis=1)

    def _squares(self, rows: Array) -> Array:
        squares: Array = np.column_stack([rows, np.ones(len(rows)), (rows**2).sum(1)]) @ self._aug
        return squares

    @cached_property
    def _aug(self) -> Array:
        return np.vstack([-2 * self.points.T, (self.points**2).sum(1), np.ones(len(self.points))])


def _score(squares: Array) -> tuple[Array, Array]:
    distances = np.sqrt(np.maximum(np.sort(squares, axis=1)[:, :2], 1e-12))
    first, second = distances[:, 0], distances[:, -1]
    ratio = np.divide(first, second, out=np.ones_like(first), where=np.isfinite(second))
    return first * ratio, squares.argmin(axis=1)


def fit_novelty(rows: Array, codes: Array, groups: Array, rate: float) -> tuple[Novelty, Array]:
    """Return the reference, and for each of its classes the score that `rate` of rows exceed."""
    kept = np.random.default_rng(0).permutation(len(rows))
    # The first of each class, and then a sample: a rare class is never sampled away.
    within = np.argsort(np.argsort(codes[kept], kind="stable")) - np.searchsorted(
        np.sort(codes), codes[kept]
    )
    kept = kept[np.argsort(within >= 100, kind="stable")][:MAX_REFERENCE_ROWS]
    kept = kept[np.argsort(codes[kept], kind="stable")]
    known = np.ma.masked_invalid(rows[kept])
    centre, spread = known.mean(axis=0).filled(0), known.std(axis=0).filled(0)
    indicator = np.isin(known.filled(0), (0, 1)).all(axis=0)
    scale = np.where(indicator | (spread <= 1e-12 * np.abs(centre)), 1, spread)
    starts = np.unique(codes[kept], return_index=True)[1]
    novelty = Novelty(centre, scale, ((known - centre) / scale).filled(0), starts)
    scores, nearest = novelty.own_scores(groups[kept])
    # A class with too few rows to set its own threshold takes that of all classes together.
    pooled = _threshold(scores, rate)
    own = [scores[nearest == place] for place in range(len(starts))]
    return novelty, np.array([_threshold(s, rate) if len(s) * rate >= 2 else pooled for s in own])


def _threshold(scores: Array, rate: float) -> float:
    """Return the score that a new row exceeds with probability `rate`: rank (n + 1)(1 - rate)."""
    return float(np.quantile(np.minimum(scores, 1e300), 1 - rate, method="weibull"))
