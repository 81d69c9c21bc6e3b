"""Teaching: the pool labels the unlabelled rows, and the learners train on the surest of them."""

from dataclasses import replace

import numpy as np

from recog.core.arrays import Array
from recog.core.labels import UNLABELLED
from recog.core.progress import track
from recog.dispatch.combiners import Combiner, Opinions
from recog.dispatch.training import Lesson, Training
from recog.dispatch.weighing import weigh

#: The share of each class's rows, surest first, that the learners train on in each round.
SHARES = (0.7, 0.75, 0.8, 0.85, 0.9)
#: A real label counts as much as this many taught ones.
REAL_WEIGHT = 10.0


def teach(training: Training, first: Array, combiner: Combiner) -> Lesson:
    """Return the last round's lesson.

    `first` is (k, u) support for the unlabelled rows, from the pool before any teaching, and
    `combiner` pools the taught learners with the knowledge in later rounds.
    """
    unlabelled = np.flatnonzero(~training.labelled)
    lesson = _lesson(training, unlabelled, first, SHARES[0])
    for share in track(SHARES[1:], "Teaching"):
        opinions = training.opinions(training.fit_learners(lesson), unlabelled)
        lesson = _lesson(training, unlabelled, combiner.combine(opinions)[0], share)
    return lesson


def _lesson(training: Training, rows: Array, support: Array, share: float) -> Lesson:
    """Add the surest `share` of each class to the real labels, with the classes balanced."""
    codes, weights = training.labels.codes.copy(), training.labels.weights * REAL_WEIGHT
    best, ordered = support.argmax(axis=0), np.sort(support, axis=0)
    margin = ordered[-1] - ordered[-2]
    # Written members give few distinct confidences; equals are drawn at random, not by file order.
    order = np.lexsort((np.random.default_rng(training.seed).random(len(rows)), -margin))
    order = order[margin[order] > 1e-9]
    taught = np.unique(best[order])
    for code in taught:
        own = order[best[order] == code]
        own = rows[own[: int(np.ceil(share * len(own)))]]
        balance = min(share * len(order) / len(taught) / len(own), REAL_WEIGHT)
        codes[own], weights[own] = code, training.labels.weights[own] * balance
    return Lesson(codes, weights)


def temper(training: Training, lesson: Lesson, combiner: Combiner) -> Combiner:
    """Lower the weight of a learner that cannot reproduce the lesson on rows it has not seen.

    Such a learner has only memorised it, and would spoil the knowledge on new rows.
    """
    rows, opinions = training.held_out(lesson, lesson.codes != UNLABELLED, folds=3, enough=300)
    weights = combiner.weights.copy()
    alone = Combiner("pool", np.ones(1), np.zeros(len(training.classes)))
    for place in training.learners:
        own = Opinions(opinions.probabilities[[place]], opinions.silent[[place]])
        earned = weigh(alone, own, lesson.codes[rows], np.ones(len(rows))).weights[0]
        weights[place] *= min(earned, 1)
    return replace(combiner, weights=weights)
