"""Teaching: the pool labels the unlabelled rows, and the learners train on the surest of them."""

import numpy as np

from recog.core.arrays import Array
from recog.core.progress import track
from recog.dispatch.combiners import Combiner
from recog.dispatch.training import Lesson, Training

#: The share of each class's rows, surest first, that the learners train on in each round.
SHARES = (0.7, 0.75, 0.8, 0.85, 0.9)
#: A real label counts as much as this many taught ones.
REAL_WEIGHT = 10.0


def teach(training: Training, first: Array, combiner: Combiner) -> Lesson:
    """Return the last round's lesson.

    `first` is (k, u) support for the unlabelled rows, from `combiner` before any teaching.
    """
    combiner, unlabelled = with_taught_learners(combiner), np.flatnonzero(~training.labelled)
    lesson = lesson_from(training, unlabelled, first, SHARES[0])
    for share in track(SHARES[1:], "Teaching"):
        opinions = training.opinions(training.fit_learners(lesson), unlabelled)
        lesson = lesson_from(training, unlabelled, combiner.combine(opinions)[0], share)
    return lesson


def with_taught_learners(combiner: Combiner) -> Combiner:
    """Return a pool in which the knowledge keeps its weights, and the learners share one of 1."""
    learned = combiner.learned
    weights = np.where(learned, 1 / learned.sum(), combiner.weights)
    return Combiner("pool", learned, weights, weights * ~learned, 0 * combiner.bias)


def lesson_from(training: Training, rows: Array, support: Array, share: float) -> Lesson:
    """Add the surest `share` of each class to the real labels.

    Classes are balanced halfway: a rare one is heard, but does not come to seem common.
    """
    codes, weights = training.labels.codes.copy(), training.labels.weights * REAL_WEIGHT
    best, margin = support.argmax(axis=0), margins(support)
    # Written members give few distinct confidences; equals are drawn at random, not by file order.
    order = np.lexsort((np.random.default_rng(training.seed).random(len(rows)), -margin))
    order = order[margin[order] > 1e-9]
    taught = np.unique(best[order])
    if len(order) and (real := training.labelled).any():
        seen, known = (np.bincount(c, minlength=len(support)) for c in (best[order], codes[real]))
        excess = (known / known.sum()) / ((seen + known) / (seen + known).sum()).clip(1e-9)
        weights[real] /= np.maximum(excess, 1)[codes[real]]
    for code in taught:
        own = order[best[order] == code]
        own = rows[own[: int(np.ceil(share * len(own)))]]
        balance = min(share * len(order) / len(taught) / len(own), REAL_WEIGHT) ** 0.5
        codes[own], weights[own] = code, training.labels.weights[own] * balance
    return Lesson(codes, weights)


def margins(support: Array) -> Array:
    """Return the lead of the best class over the second, from (..., k, n) support."""
    ordered = np.sort(support, axis=-2)
    lead: Array = ordered[..., -1, :] - ordered[..., max(-2, -ordered.shape[-2]), :]
    return lead
