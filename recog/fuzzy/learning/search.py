"""Growing a rule base greedily: each new rule is the one that a Newton step promises most from."""

from collections.abc import Iterator

import numpy as np

from recog.core.arrays import Array
from recog.core.progress import track
from recog.fuzzy.learning.fitting import WEIGHT_PRIOR, Draft, Examples, Fit, fitted

_BEAM = 8
#: The share of its promise that a rule keeps for each word after the first.
_BREVITY = 0.85
#: The penalised log likelihood that a rule must gain to earn its place.
_WORTH = 0.75


def learn(examples: Examples, max_rules: int, max_conditions: int) -> Fit:
    """Add rules while they earn their place, then drop those that later ones have replaced."""
    fit = Fit([], np.empty(0), *examples.loss(np.zeros_like(examples.truth)))
    # With many classes, a round gives a rule to several, since these hardly affect each other.
    at_once = max(1, min(len(examples.truth) // 3, max_rules // 8))
    for _ in track(range(-(-max_rules // at_once)), "Learning rules"):
        room = min(at_once, max_rules - len(fit.rules))
        added = _promising(examples, fit, max_conditions)[:room]
        if not added:
            break
        before, start = fit.loss, np.append(fit.weights, np.zeros(len(added)))
        fit = fitted(examples, [*fit.rules, *added], start, tune=True, steps=25)
        complete = len({rule.label for rule in fit.rules}) == len(examples.truth)
        if complete and before - fit.loss < _WORTH * len(added):
            break
    if not fit.rules:  # No column tells the classes apart.
        commonest = Draft(int(examples.truth.sum(axis=1).argmax()), ())
        return fitted(examples, [commonest], np.zeros(1), tune=False)
    fit = _pruned(examples, fitted(examples, fit.rules, fit.weights, tune=False))
    fit = fitted(examples, fit.rules, fit.weights, tune=True)
    return fitted(examples, fit.rules, fit.weights, tune=False)  # For the terms as rounded.


def _promising(examples: Examples, fit: Fit, length: int) -> list[Draft]:
    """Return the best new rule for each class that has one, best first."""
    squares = np.square(examples.vocabulary.degrees)
    found = []
    for label in range(len(examples.truth)):
        candidates = _candidates(examples, squares, fit.probabilities[label], label, length)
        new = [(-promise, rule) for promise, rule in candidates if rule not in fit.rules]
        found += sorted(new)[:1]
    return [rule for _, rule in sorted(found)]


def _candidates(
    examples: Examples, squares: Array, chance: Array, label: int, length: int
) -> Iterator[tuple[float, Draft]]:
    """Yield the conjunctions that a beam search finds for one class, after their promise."""
    degrees, owners = examples.vocabulary.degrees, examples.vocabulary.owners
    slope = (examples.truth[label] - chance * examples.weights).astype(np.float32)
    curvature = (chance * (1 - chance) * examples.weights).astype(np.float32)
    beam: list[tuple[int, ...]] = [()]
    firing = np.ones((1, len(chance)), dtype=np.float32)
    for depth in range(length):
        bent = firing * curvature
        gain, level = np.split(np.vstack([firing * slope, bent]) @ degrees.T, 2)
        # Only a rule's variation counts: the other rules can make up for its mean level.
        spread = (bent * firing) @ squares.T - level**2 / (curvature.sum() + 1e-20)
        promise = np.maximum(gain, 0) ** 2 / (np.maximum(spread, 0) + WEIGHT_PRIOR)
        for row, words in zip(promise, beam, strict=True):
            row[np.isin(owners, owners[list(words)])] = 0
        longer: dict[tuple[int, ...], tuple[int, int]] = {}
        for parent, word in _highest(promise, 2 * _BEAM):
            longer.setdefault(tuple(sorted((*beam[parent], word))), (parent, word))
        beam = list(longer)[:_BEAM]
        if not beam:
            return
        for words in beam:
            yield float(promise[longer[words]]) * _BREVITY**depth, Draft(label, words)
        parents, added = np.array([longer[words] for words in beam]).T
        firing = firing[parents] * degrees[added]


def _highest(promise: Array, count: int) -> list[tuple[int, int]]:
    """Return the places of the highest promises. Near ties go by order, not by rounding error."""
    rounded = np.log(promise.ravel() + 1e-30).round(3)
    order = np.argsort(-rounded, kind="stable")[:count]
    return [divmod(at, promise.shape[1]) for at in order.tolist() if promise.flat[at] > 1e-9]


def _pruned(examples: Examples, fit: Fit) -> Fit:
    """Drop the least useful rule for as long as that costs little. Each class keeps one."""
    while True:
        labels = np.array([rule.label for rule in fit.rules])
        spare = np.bincount(labels)[labels] > 1
        if not spare.any():
            return fit
        least = int(np.where(spare, _saliency(examples, fit), np.inf).argmin())
        rest = [rule for index, rule in enumerate(fit.rules) if index != least]
        fewer = fitted(examples, rest, np.delete(fit.weights, least), tune=False)
        if fewer.loss - fit.loss > _WORTH:
            return fit
        fit = fewer


def _saliency(examples: Examples, fit: Fit) -> Array:
    """Estimate the loss from dropping each rule and refitting the rest (Hassibi and Stork, 1993)."""
    labels = np.array([rule.label for rule in fit.rules])
    firing = examples.firing(fit.rules) * np.sqrt(examples.weights)
    expected = firing * fit.probabilities[labels]
    hessian = (expected @ firing.T) * (labels == labels[:, None]) - expected @ expected.T
    variances = np.linalg.inv(hessian + WEIGHT_PRIOR * np.eye(len(labels))).diagonal()
    saliency: Array = fit.weights**2 / variances / 2
    return saliency
