"""Growing the same trees whatever the units of the columns."""

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, Trees

#: The part of a column's step by which a threshold halfway between two values is raised.
NUDGE = 1 / 1024


class Units:
    """Carries rows to float32, where scikit-learn grows trees, and thresholds back again.

    Left alone, float32 would lose the digits of a column that is far from 0, and scikit-learn
    would ignore differences under 1e-7. A shift mends the one and a power of two the other, and on
    whole numbers neither changes any rounding.

    Attributes
    ----------
    rows : (n, d) float32
    """

    def __init__(self, rows: Array) -> None:
        rows = np.array(rows, order="F")
        low, high = np.nan_to_num([np.fmin.reduce(rows), np.fmax.reduce(rows)])
        self._origin = np.clip(0, low, high)
        size = np.maximum(high - self._origin, self._origin - low)
        self._scale = np.ldexp(1.0, np.minimum(64 - np.frexp(size)[1], 1000))
        rows -= self._origin
        rows *= self._scale
        self.rows = rows.astype(np.float32)

    def steps(self, columns: Array) -> Array:
        """Return (d,) the least distance between two values of each of `columns`; 0 elsewhere."""
        steps, columns = np.zeros(len(self._scale)), np.unique(columns[columns != LEAF])
        for column in columns.tolist():
            gaps = np.diff(np.sort(self.rows[:, column]))
            steps[column] = gaps[gaps > 0].min() if (gaps > 0).any() else 0
        # The cap keeps a column that spans all of float64 from overflowing.
        return np.asarray(np.minimum(steps, 2.0**63) / self._scale)

    def restored(self, trees: Trees, nudge: Array) -> Trees:
        """Return the trees in the user's units, each threshold raised by its column's `nudge`.

        A threshold halfway between two values may be a value too. Raising it a little keeps
        rounding, which depends on the units, from deciding the side of such a row.
        """
        column = trees.column
        origin = self._origin[column]
        distance = trees.threshold / self._scale[column] + nudge[column]
        threshold = origin + distance
        # Between two neighbouring floats, rounding up would put both on one side.
        np.nextafter(threshold, -np.inf, out=threshold, where=threshold - origin > distance)
        return trees._replace(threshold=np.where(column == LEAF, 0.0, threshold))
