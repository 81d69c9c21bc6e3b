"""The least error that any classifier can make on normal classes, and upper bounds on it.

Each function takes (k, d) `means`; `covariances` that are (k, d, d), or (d, d) for all classes;
and `priors`, which are equal by default. In one dimension, lists of means and variances will do.
For a fitted `GaussianBayes`, pass `*model.distributions()`.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.statistical.covariance import whitener
from recog.statistical.gaussian import GaussianBayes
from recog.statistical.moments import slices
from recog.statistical.normals import checked_normals, class_priors

#: With more than two classes, the Bayes error is averaged over about this many points.
_SAMPLES = 1 << 18


@dataclass(frozen=True)
class _Pair:
    """Two classes, along axes on which the first is standard normal and the second independent."""

    offsets: Array
    variances: Array
    log_priors: Array

    def log_overlap(self, power: Any) -> Array:
        """Return log ∫ (P₁ f₁)^s (P₂ f₂)^(1 - s), for an array of real or complex powers s."""
        s = np.asarray(power)[..., None]
        mixed = s * self.variances + 1 - s
        terms = s * (1 - s) * self.offsets**2 / mixed + np.log(mixed) - s * np.log(self.variances)
        priors = power * self.log_priors[0] + (1 - power) * self.log_priors[1]
        overlap: Array = priors - terms.sum(axis=-1) / 2
        return overlap

    def best_power(self) -> float:
        """Return the s from 0 to 1 with the least overlap, which is convex in s."""
        low, high = 0.0, 1.0
        for _ in range(8):
            powers = np.linspace(low, high, 33)
            best = int(self.log_overlap(powers).argmin())
            low, high = powers[max(best - 1, 0)], powers[min(best + 1, 32)]
        return float(powers[best])

    def error(self) -> float:
        """Return ∫ min(P₁ f₁, P₂ f₂).

        min(1, u) is the inverse Mellin transform of 1 / (s (1 - s)), so the integral over all
        dimensions becomes one along a vertical line in the complex plane.
        """
        real, step, total = float(np.clip(self.best_power(), 0.05, 0.95)), 2e-4, 0.0
        for start in range(0, 100_000, 2000):
            places = (np.arange(start, start + 2000) + 0.5) * step
            s = real + 1j * np.sinh(places)
            terms = np.exp(self.log_overlap(s)) / (s * (1 - s)) * np.cosh(places)
            total += terms.real.sum() * step / np.pi
            if abs(terms[-1]) <= 1e-10 * total:
                break
        return float(np.clip(total, 0, np.exp(self.log_priors.min())))


def bhattacharyya_distance(means: Any, covariances: Any) -> float:
    """Return the Bhattacharyya distance between two normal distributions.

    >>> round(bhattacharyya_distance([0, 2], [1, 1]), 4)
    0.5
    """
    means, covariances, priors = _checked(means, covariances, None)
    if len(means) != 2:
        raise RecogError(f"A distance needs 2 distributions, not {len(means)}.")
    pair = next(_pairs(means, covariances, priors))
    return max(float(np.log(0.5) - pair.log_overlap(0.5)), 0.0)


def bhattacharyya_bound(means: Any, covariances: Any, priors: Any = None) -> float:
    """Return Bhattacharyya's upper bound on the Bayes error, summed over the pairs of classes.

    >>> round(bhattacharyya_bound([0, 2], [1, 4]), 4)
    0.3661
    """
    pairs = _pairs(*_checked(means, covariances, priors))
    return min(float(sum(np.exp(pair.log_overlap(0.5)) for pair in pairs)), 1.0)


def chernoff_bound(means: Any, covariances: Any, priors: Any = None) -> float:
    """Return Chernoff's upper bound, which is Bhattacharyya's with the best power for each pair.

    >>> round(chernoff_bound([0, 2], [1, 4]), 4)
    0.3565
    """
    pairs = _pairs(*_checked(means, covariances, priors))
    return min(float(sum(np.exp(pair.log_overlap(pair.best_power())) for pair in pairs)), 1.0)


def bayes_error(means: Any, covariances: Any, priors: Any = None) -> float:
    """Return the error of the best possible classifier.

    For two classes it is accurate to about six decimals in any dimension, and to several digits
    however small it is. For more it is a quasi-Monte Carlo estimate, good to about three decimals.

    >>> round(bayes_error([0, 2], [1, 1]), 6)
    0.158655
    """
    means, covariances, priors = _checked(means, covariances, priors)
    if len(means) <= 2:
        return float(sum(pair.error() for pair in _pairs(means, covariances, priors)))
    from scipy.stats.qmc import MultivariateNormalQMC

    model = GaussianBayes.from_parameters(means, covariances, priors)
    each, width = max(_SAMPLES >> (len(means) - 1).bit_length(), 1024), means.shape[1]
    noise = MultivariateNormalQMC(np.zeros(width), seed=0).random(each)
    error = 0.0
    for mean, root, prior in zip(means, np.linalg.cholesky(covariances), priors, strict=True):
        for part in slices(each, width, least=1024):
            posteriors = model.predict_proba(mean + noise[part] @ root.T)
            error += prior * (1 - posteriors.max(axis=1)).sum() / each
    return float(error)


def _checked(means: Any, covariances: Any, priors: Any) -> tuple[Array, Array, Array]:
    """Return the means, covariances and priors of the classes whose prior is not 0."""
    means, covariances = checked_normals(means, covariances)
    shares = class_priors(priors, np.arange(len(means)), np.ones(len(means)))
    covariances = np.broadcast_to(covariances, (len(means), *covariances.shape[1:]))
    return means[shares > 0], covariances[shares > 0], shares[shares > 0]


def _pairs(means: Array, covariances: Array, priors: Array) -> Iterator[_Pair]:
    whiteners = [whitener(covariance)[0] for covariance in covariances]
    for first, second in combinations(range(len(means)), 2):
        whiten = whiteners[first]
        axes, spreads, _ = np.linalg.svd(whiten @ np.linalg.cholesky(covariances[second]))
        offsets = axes.T @ whiten @ (means[second] - means[first])
        yield _Pair(offsets, spreads**2, np.log(priors[[first, second]]))
