"""Learning how far to trust each member, from its opinions on rows that it was not fitted to."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from recog.core.arrays import Array, softmax
from recog.dispatch.combiners import Combiner, Opinions

#: How many rows' worth of belief holds the weights to their prior, and the bias to 0.
WEIGHT_PRIOR, SCALE_PRIOR, BIAS_PRIOR, MIXING_PRIOR = 12.0, 0.1, 10.0, 10.0
#: A member keeps this share of its prior weight, so that it still decides where it alone speaks.
LEAST_SHARE = 0.05


def prior_combiner(method: str, learned: Array, active: Array, classes: int) -> Combiner:
    """Return the weights for use without labels.

    In the pool, written members share a weight of 1 and learned members share another, but have
    no say against unanimous knowledge. The fixed rules weigh all members alike.
    """
    weights = active.astype(np.float64)
    if method not in ("pool", "stacking"):
        return Combiner(method, learned, weights, weights, np.zeros(classes))
    for family in (learned, ~learned):
        weights[family] /= max(1, active[family].sum())
    return Combiner(method, learned, weights, weights * ~learned, np.zeros(classes))


def weigh(prior: Combiner, opinions: Opinions, codes: Array, weights: Array) -> Combiner:
    """Minimise the log loss on labelled rows plus the squared distance from `prior`.

    Only classes that have labels compete, so that having none does not count against a class.
    """
    present, codes = np.unique(codes, return_inverse=True)
    if prior.method not in ("pool", "stacking") or len(present) < 2:
        return prior
    logs = np.log(opinions.probabilities[:, present] * len(prior.bias))
    # A learner has two weights, so it has two inputs: one on unanimous rows, one on the others.
    unanimous, learned = prior.unanimous(opinions), prior.learned
    inputs = np.concatenate([logs, logs[learned] * unanimous])
    inputs[np.flatnonzero(learned)] *= ~unanimous
    start = np.append(prior.weights, prior.overruling[learned])
    # First the pool is made more confident as a whole, which is cheap. Otherwise timid knowledge
    # would be sharpened by whichever member happens to agree with it.
    pooled, count = np.tensordot(start, inputs, 1), len(start)
    (scale,) = _minimise(
        lambda x: x[0] * pooled,
        lambda error: np.array([np.vdot(pooled, error)]),
        start=np.ones(1),
        stiffness=np.array([SCALE_PRIOR]),
        bounds=[(1, None)],
        codes=codes,
        weights=weights,
    )
    fitted = _minimise(
        lambda x: np.tensordot(x[:count], inputs, 1) + x[count:, None],
        lambda error: np.append(np.tensordot(inputs, error, 2), error.sum(axis=1)),
        start=np.append(scale * start, np.zeros(len(present))),
        stiffness=np.repeat([WEIGHT_PRIOR / scale**2, BIAS_PRIOR], [count, len(present)]),
        bounds=[(LEAST_SHARE * weight, None) for weight in start] + [(None, None)] * len(present),
        codes=codes,
        weights=weights,
    )
    overruling, bias = fitted[: len(logs)].copy(), np.zeros(len(prior.bias))
    overruling[learned], bias[present] = fitted[len(logs) : count], fitted[count:]
    pool = replace(prior, weights=fitted[: len(logs)], overruling=overruling, bias=bias)
    if prior.method == "pool":
        return pool
    return _stack(pool, logs * pool.row_weights(opinions)[:, None], present, codes, weights)


def _stack(pool: Combiner, inputs: Array, present: Array, codes: Array, weights: Array) -> Combiner:
    """Let each member's opinion of each class bear on every class, staying near the pool."""
    members, count, _ = inputs.shape
    start = np.tile(np.eye(count), (members, 1, 1))
    fitted = _minimise(
        lambda x: (x.reshape(start.shape) @ inputs).sum(axis=0) + pool.bias[present, None],
        lambda error: (error @ inputs.transpose(0, 2, 1)).ravel(),
        start=start.ravel(),
        stiffness=np.full(start.size, MIXING_PRIOR),
        bounds=None,
        codes=codes,
        weights=weights,
    )
    mixing = np.tile(np.eye(len(pool.bias)), (members, 1, 1))
    mixing[:, present[:, None], present] = fitted.reshape(start.shape)
    return replace(pool, mixing=mixing)


def _minimise(
    scores: Callable[[Array], Array],
    gradient: Callable[[Array], Array],
    start: Array,
    stiffness: Array,
    bounds: Any,
    codes: Array,
    weights: Array,
) -> Array:
    """Fit a softmax whose (k, n) `scores` are linear in the parameters."""
    from scipy.optimize import minimize

    truth = (codes, np.arange(len(codes)))

    def objective(parameters: Array) -> tuple[float, Array]:
        error = softmax(scores(parameters).T).T
        loss = -weights @ np.log(error[truth] + 1e-300)
        error[truth] -= 1
        drift = parameters - start
        return loss + stiffness @ drift**2, gradient(error * weights) + 2 * stiffness * drift

    best: Array = minimize(objective, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return best


def after_corrections(combiner: Combiner, corrected: Array, mistakes: int) -> Combiner:
    """Move the `corrected` learners' weights a twentieth of the way to their share, a mistake.

    Corrections are picked for being wrong, so they cannot measure the members as labels do.
    """
    share, step = corrected / combiner.learned.sum(), 1 - 0.95**mistakes
    weights, overruling = (
        own + step * np.maximum(share - own, 0) for own in (combiner.weights, combiner.overruling)
    )
    return replace(combiner, weights=weights, overruling=overruling)


def log_losses(combiner: Combiner, opinions: Opinions, codes: Array) -> Array:
    """Return each labelled row's log loss."""
    support, _ = combiner.combine(opinions)
    losses: Array = -np.log(np.maximum(support[codes, np.arange(len(codes))], 1e-3))
    return losses
