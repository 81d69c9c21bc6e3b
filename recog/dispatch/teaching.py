"""Teaching: the pool labels the unlabelled rows, and the learners train on the surest of them."""

from dataclasses import replace

import numpy as np

from recog.core.arrays import Array
from recog.core.labels import UNLABELLED
from recog.core.progress import track
from recog.dispatch.combiners import FLOOR, Combiner
from recog.dispatch.training import Lesson, Training

#: The share of each class's rows, surest first, that the learners train on in each round.
SHARES = (0.7, 0.75, 0.8, 0.85, 0.9)
#: A real label counts as much as this many taught ones.
REAL_WEIGHT = 10.0
#: A learner that misses more of the rows on which the knowledge is unanimous cannot be trusted
#: with the harder ones. It only breaks ties and fills gaps.
LEAST_RECALL = 0.9


def teach(training: Training, first: Array, combiner: Combiner) -> Lesson:
    """Return the last round's lesson.

    `first` is (k, u) support for the unlabelled rows, from `combiner` before any teaching. In
    later rounds the knowledge keeps those weights, and the taught learners share a weight of 1.
    """
    learned = combiner.learned
    weights = np.where(learned, 1 / learned.sum(), combiner.weights)
    combiner = Combiner("pool", learned, weights, weights * ~learned, 0 * combiner.bias)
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
    """Lower the weight of a learner that cannot reproduce the lesson on groups it has not seen.

    Such a learner has only memorised it, and would spoil the knowledge on new rows. So its
    strongest vote is held to the log odds of its being right on its worst class.
    """
    rows, opinions = training.held_out(lesson, lesson.codes != UNLABELLED, folds=3, enough=300)
    codes, classes = lesson.codes[rows], len(training.classes)
    right, sure = opinions.probabilities.argmax(axis=1) == codes, combiner.unanimous(opinions)
    shares = np.ones(len(right))
    for place in training.learners:
        recall = _worst_recall(right[place], codes)
        odds = recall * (classes - 1) / max(1 - recall, 1e-9)
        shares[place] = min(np.log(max(odds, 1)) / np.log(classes / FLOOR), 1)
        if sure.any() and _worst_recall(right[place, sure], codes[sure]) < LEAST_RECALL:
            shares[place] *= FLOOR
    weights, overruling = combiner.weights * shares, combiner.overruling * shares
    return replace(combiner, weights=weights, overruling=overruling)


def _worst_recall(right: Array, codes: Array) -> float:
    # Ten rows' worth of the overall rate keep a class with few rows from deciding alone.
    codes = np.unique(codes, return_inverse=True)[1]
    return float(
        np.min((np.bincount(codes, right) + 10 * right.mean()) / (np.bincount(codes) + 10))
    )
