"""Probabilities from scores that only rank the classes."""

import numpy as np

from recog.core.arrays import Array, softmax

#: Calibration and the choice of widths look at no more rows than this.
SAMPLE_ROWS = 1000


def sample(count: int, most: int = SAMPLE_ROWS) -> Array:
    """Return the indices of all `count` rows, or of a fixed random choice of `most`."""
    if count <= most:
        return np.arange(count)
    return np.sort(np.random.default_rng(0).choice(count, most, replace=False))


def soft_targets(codes: Array, class_weights: Array) -> Array:
    """Return (n, k) targets that doubt each label by 1 / (class size + 2), as Platt proposed."""
    count = len(class_weights)
    doubt = 1 / (np.maximum(class_weights, 1)[codes] + 2)
    targets: Array = np.repeat(doubt[:, None] / max(count - 1, 1), count, axis=1)
    targets[np.arange(len(codes)), codes] = 1 - doubt
    return targets


def sharpness(scores: Array, codes: Array, weights: Array, class_weights: Array) -> float:
    """Return the factor on (n, k) scores whose softmax fits the labels best."""
    scores = np.asfortranarray(scores - scores.max(axis=1, keepdims=True))
    typical = -np.average(scores.mean(axis=1), weights=weights)
    if not typical > 0:
        return 1.0
    wanted = weights @ (soft_targets(codes, class_weights) * scores).sum(axis=1)
    # The expected score rises with the factor, so bisect on its logarithm.
    low, high = np.log(0.1 / typical), np.log(1e4 / typical)
    for _ in range(12):
        middle = (low + high) / 2
        expected = (softmax(np.maximum(scores * np.exp(middle), -600)) * scores).sum(axis=1)
        low, high = (middle, high) if weights @ expected < wanted else (low, middle)
    return float(np.exp((low + high) / 2))
