"""Growing a rule base greedily: each new rule is the one that a Newton step promises most from."""

from collections.abc import Iterator

import numpy as np

from recog.core.arrays import Array
from recog.core.progress import track
from recog.fuzzy.learning.fitting import WEIGHT_PRIOR, Draft, Examples, Fit, fitted

_BEAM = 8
#: The share of its promise that a rule keeps for each word, and for each "not" in it.
_BREVITY, _PLAINNESS = 0.75, 0.6
#: The penalised log likelihood that a rule, or a word in one, must gain to earn its place.
_WORTH = 0.5
#: A loss beyond which no refitting could make a shorter rule good enough.
_GLANCE = 10.0


def learn(examples: Examples, max_rules: int, max_conditions: int) -> Fit:
    """Add rules while they earn their place, and drop those that later ones have replaced."""
    fit = _grown(examples, max_rules, max_conditions)
    if not fit.rules:  # No column tells the classes apart.
        commonest = Draft(int(examples.truth.sum(axis=1).argmax()), ())
        return fitted(examples, [commonest], np.zeros(1), tune=False)
    fit = fitted(examples, fit.rules, fit.weights, tune=False)
    fit = _pruned(examples, _shortened(examples, _pruned(examples, fit)))
    fit = fitted(examples, fit.rules, fit.weights, tune=True)
    return fitted(examples, fit.rules, fit.weights, tune=False)  # For the terms as rounded.


def _grown(examples: Examples, max_rules: int, length: int) -> Fit:
    """Add rules in rounds, until there is no room or a round gains too little."""
    fit = Fit([], np.empty(0), *examples.loss(np.zeros_like(examples.truth)))
    classes = len(examples.truth)
    # With many classes, a round gives a rule to several, since these hardly affect each other.
    at_once = max(1, min(classes // 3, max_rules // 8))
    for count in track(range(0, max_rules, at_once), "Learning rules"):
        added = _promising(examples, fit, length)[: min(at_once, max_rules - count)]
        if not added:
            break
        before, start = fit.loss, np.append(fit.weights, np.zeros(len(added)))
        fit = fitted(examples, [*fit.rules, *added], start, tune=True, steps=25)
        complete = len({rule.label for rule in fit.rules}) == classes
        if complete and before - fit.loss < _WORTH * len(added):
            break
    return fit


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
    total = curvature.sum() + 1e-20
    appeal = _BREVITY * _PLAINNESS**examples.vocabulary.negated
    beam: list[tuple[int, ...]] = [()]
    firing = np.ones((1, len(chance)), dtype=np.float32)
    for _ in range(length):
        bent = firing * curvature
        gain, level = np.split(np.vstack([firing * slope, bent]) @ degrees.T, 2)
        # Only a rule's variation counts: the other rules can make up for its mean level.
        spread = (bent * firing) @ squares.T - level**2 / total
        gain = gain - level * max(slope.sum(), 0) / total
        promise = np.maximum(gain, 0) ** 2 / (np.maximum(spread, 0) + WEIGHT_PRIOR)
        promise *= appeal
        for row, words in zip(promise, beam, strict=True):
            row *= appeal[list(words)].prod()
            row[np.isin(owners, owners[list(words)])] = 0
        longer: dict[tuple[int, ...], tuple[int, int]] = {}
        for parent, word in _highest(promise, 2 * _BEAM):
            longer.setdefault(tuple(sorted((*beam[parent], word))), (parent, word))
        beam = list(longer)[:_BEAM]
        if not beam:
            return
        for words in beam:
            yield float(promise[longer[words]]), Draft(label, words)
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


def _shortened(examples: Examples, fit: Fit) -> Fit:
    """Drop each word that its rule does almost as well without."""
    for index in track(range(len(fit.rules)), "Shortening rules"):
        for word in fit.rules[index].words:
            rule = fit.rules[index]
            shorter = Draft(rule.label, tuple(other for other in rule.words if other != word))
            if not shorter.words or shorter in fit.rules:
                continue
            rules = [*fit.rules[:index], shorter, *fit.rules[index + 1 :]]
            # A glance with all the weights as they are spares most of the refitting.
            longer_firing, shorter_firing = examples.firing([rule, shorter])
            scores = np.log(fit.probabilities + 1e-300)
            before, _ = examples.loss(scores)
            scores[rule.label] += fit.weights[index] * (shorter_firing - longer_firing)
            if examples.loss(scores)[0] - before < _GLANCE:
                trial = fitted(examples, rules, fit.weights, tune=False)
                fit = trial if trial.loss - fit.loss < _WORTH else fit
    return fit


def _saliency(examples: Examples, fit: Fit) -> Array:
    """Estimate the loss from dropping each rule and refitting (Hassibi and Stork, 1993)."""
    labels = np.array([rule.label for rule in fit.rules])
    firing = examples.firing(fit.rules) * np.sqrt(examples.weights)
    expected = firing * fit.probabilities[labels]
    hessian = (expected @ firing.T) * (labels == labels[:, None]) - expected @ expected.T
    variances = np.linalg.inv(hessian + WEIGHT_PRIOR * np.eye(len(labels))).diagonal()
    saliency: Array = fit.weights**2 / variances / 2
    return saliency
