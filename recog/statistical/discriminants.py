"""Linear and quadratic discriminant functions, computed class by class for quick reductions."""

import numpy as np

from recog.core.arrays import Array

#: Triangular matrices are cut into strips of this height, to skip most of their zeros.
_STRIP = 48


class LinearScores:
    """The (n, k) scores `rows @ slopes.T + offsets`, up to a constant for each row."""

    def __init__(self, slopes: Array, offsets: Array) -> None:
        self._slopes, self._offsets = slopes, offsets[:, None]
        # Between two classes only the difference counts, and a vector product is quicker.
        self._difference = slopes[1] - slopes[0] if len(slopes) == 2 else None

    def __call__(self, rows: Array) -> Array:
        if self._difference is None:
            scores = self._slopes @ rows.T
        else:
            scores = np.zeros((2, len(rows)))
            np.matmul(rows, self._difference, out=scores[1])
        scores += self._offsets
        by_row: Array = scores.T
        return by_row


class QuadraticScores:
    """The (n, k) scores `offsets - |whiten @ (row - mean)|²`, for each class's mean and whitener.

    `whiten` is (k, e, d) and lower triangular, but for columns of zeros.
    """

    def __init__(self, whiten: Array, means: Array, center: Array, offsets: Array) -> None:
        self._center, self._offsets = center, offsets[:, None]
        # One product whitens a row, with a 1 before it, about every class's mean.
        affine = np.concatenate([-(whiten @ (means - center)[:, :, None]), whiten], axis=2)
        self._strips = []
        for strip in np.array_split(affine, max(round(affine.shape[1] / _STRIP), 1), axis=1):
            width = np.flatnonzero(strip.any(axis=(0, 1))).max(initial=0) + 1
            self._strips.append(strip[:, :, :width].reshape(-1, width))

    def __call__(self, rows: Array) -> Array:
        lifted = np.empty((len(rows), rows.shape[1] + 1), order="F" if rows.flags.fnc else "C")
        lifted[:, 0] = 1
        np.subtract(rows, self._center, out=lifted[:, 1:])
        scores = self._offsets
        for strip in self._strips:
            white = (strip @ lifted.T[: strip.shape[1]]).reshape(len(scores), -1, len(rows))
            scores = scores - np.einsum("kdn,kdn->kn", white, white)
        return scores.T


class DiagonalScores:
    """The (n, k) scores `offsets - (row - mean)² @ precision`, for each class's own of both."""

    def __init__(self, precision: Array, means: Array, center: Array, offsets: Array) -> None:
        means = means - center
        self._center, self._precision, self._slopes = center, precision, 2 * precision * means
        self._offsets = (offsets - np.vecdot(precision, means**2))[:, None]

    def __call__(self, rows: Array) -> Array:
        centred = (rows - self._center).T
        scores: Array = self._slopes @ centred
        centred *= centred
        scores -= self._precision @ centred
        scores += self._offsets
        return scores.T
