"""Fitting the weights of additive rules, and the ramps that they use, by penalised likelihood.

A class's score is the sum of its rules' weights times their firing, and scores become
probabilities by softmax.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recog.core.arrays import Array
from recog.fuzzy.learning.vocabulary import Vocabulary

#: The precision of the prior on a rule's weight, and on a ramp's shift and log stretch.
WEIGHT_PRIOR = 0.2
RAMP_PRIOR = np.array([40.0, 15.0])
#: How far a ramp may shift, in starting widths, and the bounds on its log stretch.
_RAMP_BOUNDS = ((-3.0, 3.0), (-5.0, 1.5))


@dataclass(frozen=True, order=True)
class Draft:
    """A rule: the index of its class, and those of its words. With no word it always holds."""

    label: int
    words: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Examples:
    """The training rows.

    Attributes
    ----------
    truth : (classes, n) each row's weight under its class, and 0 elsewhere
    weights : (n,)
    """

    vocabulary: Vocabulary
    truth: Array
    weights: Array

    def firing(self, rules: Sequence[Draft]) -> Array:
        """Return (rules, n) degrees, under the vocabulary as it now stands."""
        firing = np.empty((len(rules), len(self.weights)))
        for row, rule in zip(firing, rules, strict=True):
            self.vocabulary.degrees[list(rule.words)].prod(axis=0, out=row)
        return firing

    def loss(self, scores: Array) -> tuple[float, Array]:
        """Return the negative log likelihood of (classes, n) scores, and their probabilities."""
        shifted = scores - scores.max(axis=0)
        fit = np.vdot(shifted, self.truth)
        probabilities = np.exp(shifted, out=shifted)
        total = probabilities.sum(axis=0)
        probabilities /= total
        return float(np.log(total) @ self.weights - fit), probabilities


@dataclass(frozen=True, eq=False)
class Fit:
    """Rules with their weights, the penalised loss, and (classes, n) probabilities."""

    rules: Sequence[Draft]
    weights: Array
    loss: float
    probabilities: Array


class _Ramps:
    """The factors of some rules: each ramp in each sense that is used, and then the crisp words."""

    def __init__(self, vocabulary: Vocabulary, rules: Sequence[Draft]) -> None:
        words = {index: vocabulary.words[index] for rule in rules for index in rule.words}
        fuzzy = [(index, ramp) for index, word in words.items() for ramp in word.ramps]
        crisp = [index for index, word in words.items() if not word.ramps]
        owners = np.array([index for index, _ in fuzzy] + crisp, dtype=int)
        self.used, self._which = np.unique(
            np.array([ramp for _, ramp in fuzzy], dtype=int), return_inverse=True
        )
        uses = np.array([np.isin(owners, rule.words) for rule in rules])
        self._of_rule = [np.flatnonzero(row) for row in uses]
        self._uses = 1.0 * uses.T[: len(fuzzy)]
        self._signs = np.array([1.0 - 2 * words[index].negated for index, _ in fuzzy])
        self._factors = vocabulary.degrees[owners].astype(np.float64)
        self._offsets = np.empty((len(fuzzy), vocabulary.degrees.shape[1]))
        for row, sign, (index, ramp) in zip(self._offsets, self._signs, fuzzy, strict=True):
            # A missing value lies far below the foot, whichever way the factor faces.
            row[:] = np.nan_to_num(sign * vocabulary.offsets(words[index], ramp), nan=-1e9)

    def firing(self, moves: Array) -> Array:
        """Return (rules, n) degrees with the used ramps at `moves`."""
        shift, stretch = moves[self._which].T
        lines = np.subtract(
            self._offsets, (self._signs * shift)[:, None], out=self._factors[: len(shift)]
        )
        lines *= np.exp(-stretch)[:, None]
        lines += 0.5
        lines.clip(0, 1, out=lines)
        firing = np.ones((len(self._of_rule), self._factors.shape[1]))
        for row, factors in zip(firing, self._of_rule, strict=True):
            for factor in factors:
                row *= self._factors[factor]
        return firing

    def gradient(self, moves: Array, by_log_firing: Array) -> Array:
        """Carry a (rules, n) gradient by the logarithm of the last `firing` back to `moves`."""
        lines = self._factors[: len(self._which)]
        # Where a factor is 0 so is the firing, and where it is 1 the ramp is flat.
        by_line = self._uses @ by_log_firing
        by_line *= lines < 1
        times_line = by_line.sum(axis=1)
        by_line /= lines + 1e-300
        total = by_line.sum(axis=1)
        by_shift = -total * self._signs * np.exp(-moves[self._which, 1])
        gradient = np.zeros_like(moves)
        np.add.at(gradient, self._which, np.column_stack([by_shift, total / 2 - times_line]))
        return gradient


def fitted(
    examples: Examples, rules: Sequence[Draft], start: Array, tune: bool, steps: int = 100
) -> Fit:
    """Fit the weights from `start`. With `tune`, also move the ramps in the vocabulary."""
    from scipy.optimize import minimize

    vocabulary, count = examples.vocabulary, len(rules)
    labels = np.array([rule.label for rule in rules])
    concludes = labels == np.arange(len(examples.truth))[:, None]
    ramps = _Ramps(vocabulary, rules) if tune else None
    used = ramps.used if ramps else np.empty(0, dtype=int)
    still = examples.firing(rules)
    prior = np.append(np.full(count, WEIGHT_PRIOR), np.tile(RAMP_PRIOR, len(used)))
    idle = float((np.square(np.delete(vocabulary.moves, used, axis=0)) @ RAMP_PRIOR).sum()) / 2
    # Steps are taken in units of roughly one standard error, which L-BFGS needs far fewer of.
    _, probabilities = examples.loss((concludes * start) @ still)
    variances = probabilities * (1 - probabilities) * examples.weights
    curvature = (np.square(still) * variances[labels]).sum(axis=1)
    typical = np.median(curvature * start**2)
    unit = 1 / np.sqrt(prior + np.append(curvature, np.full(2 * len(used), typical)))

    def objective(scaled: Array) -> tuple[float, Array]:
        values = scaled * unit
        weights, moves = values[:count], values[count:].reshape(-1, 2)
        firing = ramps.firing(moves) if ramps else still
        loss, probabilities = examples.loss((concludes * weights) @ firing)
        by_weight = (probabilities * examples.weights - examples.truth)[labels]
        by_weight *= firing
        gradient = prior * values
        gradient[:count] += by_weight.sum(axis=1)
        if ramps:
            by_weight *= weights[:, None]
            gradient[count:] += ramps.gradient(moves, by_weight).ravel()
        return loss + float(prior @ values**2) / 2 + idle, gradient * unit

    bounds = np.array([*[(0, np.inf)] * count, *_RAMP_BOUNDS * len(used)]) / unit[:, None]
    first = np.append(start, vocabulary.moves[used]) / unit
    options = {"maxiter": steps, "maxfun": 2 * steps, "ftol": 1e-4}
    result = minimize(objective, first, jac=True, method="L-BFGS-B", bounds=bounds, options=options)
    values = result.x * unit
    vocabulary.move(used, values[count:].reshape(-1, 2))
    _, probabilities = examples.loss((concludes * values[:count]) @ examples.firing(rules))
    return Fit(rules, values[:count], float(result.fun), probabilities)
