"""How unlike every known class a row is, and conformal thresholds on that score."""

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.statistical.distances import Metric, VectorPoints

#: Known rows beyond this many are sampled, which bounds the cost of scoring a row.
MAX_KNOWN_ROWS = 20_000
#: This many rows of each class come before the sample, so that no rare class is sampled away.
_SURE_ROWS = 100
_BLOCK_CELLS = 2**19


class Novelty:
    """Known rows to compare new ones with.

    Parameters
    ----------
    points : (r, d) without gaps, sorted by class
    starts : (c,) where each class begins among the points
    """

    def __init__(self, points: Array, starts: Array) -> None:
        self._starts, self._known = starts, standardised(points)
        self._block = max(16, _BLOCK_CELLS // len(points))

    def scores(self, rows: Array) -> tuple[Array, Array]:
        """Return each row's score and nearest class. A gap counts as the column's mean.

        The score is the distance to the nearest known row, times its ratio to the distance to the
        second nearest class: high for rows far from everything, and for rows between classes.
        """

        def to_classes(block: Array) -> Array:
            squares = self._known.squares(
                np.where(np.isnan(block), self._known.metric.center, block)
            )
            return np.minimum.reduceat(squares, self._starts, axis=1)

        with np.errstate(over="ignore", invalid="ignore"):  # Infinity is as novel as can be.
            return _score(in_blocks(to_classes, rows, self._block))

    def thresholds(self, groups: Array, rate: float) -> Array:
        """Return, for each class, the score that `rate` of the ordinary rows nearest it exceed.

        Each known row is scored against the rows of all other groups, less its own copies, as a new
        row would be. So every row serves both as a reference and for calibration.
        """

        copies = np.unique(self._known.points, axis=0, return_inverse=True)[1].ravel()

        def to_other_groups(block: Array) -> Array:
            squares = self._known.squares(self._known.points[block])
            squares[(groups[block, None] == groups) | (copies[block, None] == copies)] = np.inf
            return np.minimum.reduceat(squares, self._starts, axis=1)

        scores, nearest = _score(in_blocks(to_other_groups, np.arange(len(groups)), self._block))
        scores = np.minimum(scores, 1e300)  # A row with no other to compare with.
        own = [scores[nearest == place] for place in range(len(self._starts))]
        # A class with too few rows for its own threshold takes that of all classes together.
        # Weibull's quantile has the conformal rank, (n + 1)(1 - rate).
        samples = [some if len(some) * rate >= 2 else scores for some in own]
        return np.array([np.quantile(some, 1 - rate, method="weibull") for some in samples])


def known_rows(rows: Array, codes: Array) -> tuple[Array, dict[str, Array]]:
    """Choose the rows to keep. Return their indices, and the parameters of their `Novelty`."""
    order = np.random.default_rng(0).permutation(len(rows))
    by_class = np.argsort(codes[order], kind="stable")
    within = np.argsort(by_class) - np.searchsorted(codes[order][by_class], codes[order])
    kept = order[np.argsort(within >= _SURE_ROWS, kind="stable")][:MAX_KNOWN_ROWS]
    kept = kept[np.argsort(codes[kept], kind="stable")]
    starts = np.unique(codes[kept], return_index=True)[1]
    return kept, {"points": without_gaps(rows[kept]), "starts": starts}


def without_gaps(rows: Array) -> Array:
    """Put its column's mean in each cell that is not a finite number."""
    return np.where(np.isfinite(rows), rows, np.ma.masked_invalid(rows).mean(axis=0).filled(0))


def standardised(points: Array) -> VectorPoints:
    """Return the points under a metric that gives each column the same spread."""
    center, spread = points.mean(axis=0), points.std(axis=0)
    # Standardising a rare 0/1 column, or rounding noise, would make it outweigh the others.
    unscaled = np.isin(points, (0, 1)).all(axis=0) | (spread <= 1e-12 * np.abs(center))
    return VectorPoints(points, Metric(center, 1 / np.where(unscaled, 1, spread)))


def _score(squares: Array) -> tuple[Array, Array]:
    distances = np.sqrt(np.maximum(np.sort(squares, axis=1)[:, :2], 1e-12))
    first, second = distances[:, 0], distances[:, -1]
    ratio = np.divide(first, second, out=np.ones_like(first), where=np.isfinite(second))
    return first * ratio, squares.argmin(axis=1)
