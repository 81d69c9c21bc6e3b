"""Training of weight vectors: multinomial logistic regression and the averaged perceptron.

Both work on (k, d + 1) weights over scaled and centred columns, with the intercept last.
"""

from collections.abc import Callable

import numpy as np

from recog.core.arrays import Array
from recog.statistical.moments import BLOCK_CELLS, shuffled_batches, slices

#: Past this many cells, single precision halves the time and memory, and is accurate enough.
_DOUBLE_CELLS = 1 << 16
_INTERCEPT_PENALTY = 1e-3


class Design:
    """Training rows in blocks, as scaled and centred columns with a 1 appended.

    Bytes, such as one-hot columns, are kept as they are and converted a block at a time.
    """

    def __init__(self, rows: Array, center: Array, gain: Array) -> None:
        self._type = np.float64 if rows.size <= _DOUBLE_CELLS else np.float32
        self.parts = list(slices(len(rows), rows.shape[1] // 2, least=64))
        if rows.itemsize == 1 and rows.size > 64 * BLOCK_CELLS:
            self._blocks = [rows[part] for part in self.parts]
            self._center, self._gain = center, gain
        else:
            scaled = ((rows[part] - center) * gain for part in self.parts)
            self._blocks = [block.astype(self._type, copy=False) for block in scaled]
            self._center, self._gain = np.zeros(len(gain)), np.ones(len(gain))

    def gradient(self, vectors: Array, residuals: Callable[[slice, Array], Array]) -> Array:
        """Sum `residuals(part, scores) @ rows` over the blocks; both have the shape (k, n)."""
        slopes = vectors[:, :-1] * self._gain
        offsets = (vectors[:, -1] - slopes @ self._center)[:, None].astype(self._type)
        slopes = slopes.astype(self._type)
        total = np.zeros_like(vectors)
        for part, stored in zip(self.parts, self._blocks, strict=True):
            block = stored.astype(self._type, copy=False)
            residual = residuals(part, slopes @ block.T + offsets)
            total[:, :-1] += residual @ block
            total[:, -1] += residual.sum(axis=1)
        total[:, :-1] = (total[:, :-1] - total[:, -1:] * self._center) * self._gain
        return total


def logistic(
    design: Design,
    targets: Array,
    prior: Array,
    penalty: float,
    covariance: Array | None,
    max_iter: int,
) -> tuple[Array, int]:
    """Minimise cross-entropy plus `penalty` / 2 times the squared distance from `prior`.

    `targets` is (k, n): each row's weight, shared among its classes. The `covariance` of the
    scaled columns, if it is known, makes correlated columns converge as fast as any others.
    Returns the weights and the number of iterations.
    """
    weights = targets.sum(axis=0)
    total = float(weights.sum())
    penalties = np.append(np.full(prior.shape[1] - 1, penalty), _INTERCEPT_PENALTY)

    def objective(vectors: Array) -> tuple[float, Array]:
        pull = (vectors - prior) * penalties
        losses = [float(np.vdot(pull, vectors - prior)) / 2]

        def residuals(part: slice, scores: Array) -> Array:
            scores -= scores.max(axis=0)
            fit = np.einsum("kn,kn->", targets[:, part], scores)
            # The floor keeps slow subnormal numbers out of the products.
            np.exp(np.maximum(scores, -40, out=scores), out=scores)
            sums = scores.sum(axis=0, dtype=np.float64)
            losses.append(weights[part] @ np.log(sums) - fit)
            scores *= (weights[part] / sums).astype(scores.dtype)
            scores -= targets[:, part]
            return scores

        gradient = design.gradient(vectors, residuals) + pull
        return sum(losses) / total, gradient / total

    inverse = None
    if covariance is not None:
        curvature = np.diag(penalties / total * 10 * len(targets))
        curvature[:-1, :-1] += covariance
        curvature[-1, -1] += 1
        inverse = np.linalg.inv(curvature)
    return _minimize(objective, prior, inverse, max_iter)


def _minimize(
    objective: Callable[[Array], tuple[float, Array]],
    point: Array,
    inverse: Array | None,
    max_iter: int,
) -> tuple[Array, int]:
    """Run L-BFGS on a convex function, from a guess at the `inverse` Hessian of each row.

    SciPy's takes no such guess, and importing it takes longer than most fits.
    """
    value, gradient = objective(point)
    history: list[tuple[Array, Array, float]] = []
    for iteration in range(1, max_iter + 1):
        step = -_newton_step(gradient, history, inverse)
        slope = float(np.vdot(gradient, step))
        if -slope < 2e-6 * value + 1e-9:
            return point, iteration
        for length in 0.3 ** np.arange(12):
            next_value, next_gradient = objective(point + length * step)
            if next_value <= value + 1e-4 * length * slope:
                break
        else:
            return point, iteration
        step, change = length * step, next_gradient - gradient
        if (bend := float(np.vdot(step, change))) > 0:
            history = [*history[-9:], (step, change, bend)]
        point, value, gradient = point + step, next_value, next_gradient
    return point, max_iter


def _newton_step(
    gradient: Array, history: list[tuple[Array, Array, float]], inverse: Array | None
) -> Array:
    """Multiply by the inverse Hessian that `history` implies (Nocedal's two loops)."""

    def guess(vectors: Array) -> Array:
        return vectors if inverse is None else vectors @ inverse

    step, shares = gradient, []
    for moved, change, bend in reversed(history):
        shares.append(np.vdot(moved, step) / bend)
        step = step - shares[-1] * change
    step = guess(step)
    if history:
        _, change, bend = history[-1]
        step = step * (bend / np.vdot(change, guess(change)))
    for moved, change, bend in history:
        step = step + (shares.pop() - np.vdot(change, step) / bend) * moved
    return step


def perceptron(
    rows: Array, codes: Array, weights: Array, start: Array, max_iter: int, seed: int | None
) -> tuple[Array, int]:
    """Correct the weights at each mistake on scaled `rows`, a few rows at a time.

    Returns the weights that make no mistake if any are found, otherwise the average of all those
    tried, and the number of passes.
    """
    lifted = np.column_stack([rows, np.ones(len(rows))])
    weights, vectors, total, steps = weights / weights.mean(), start.copy(), 0 * start, 0
    random, fewest, stalled = np.random.default_rng(seed), np.inf, 0
    for passes in range(1, max_iter + 1):
        mistakes = 0
        for batch in shuffled_batches(len(rows), random):
            block, truth, index = lifted[batch], codes[batch], np.arange(len(batch))
            scores = block @ vectors.T
            own = scores[index, truth]
            scores[index, truth] = -np.inf
            rival = scores.argmax(axis=1)
            wrong = own <= scores[index, rival]
            corrections = np.zeros_like(scores)
            corrections[index, truth] = pull = wrong * weights[batch]
            corrections[index, rival] -= pull
            vectors += corrections.T @ block
            total += vectors
            mistakes, steps = mistakes + int(wrong.sum()), steps + 1
        if not mistakes:
            return vectors, passes
        fewest, stalled = (mistakes, 0) if mistakes < 0.98 * fewest else (fewest, stalled + 1)
        if stalled >= 5 and steps >= 500:
            break
    return total / steps, passes
