"""The course of a dispatcher's fit: judge the knowledge, teach the learners, weigh them all."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from recog.core.arrays import Array
from recog.core.labels import UNLABELLED
from recog.dispatch.combiners import FLOOR, Combiner, Voice, gather
from recog.dispatch.judging import Verdict, fair_rows, judge
from recog.dispatch.seats import Seat
from recog.dispatch.teaching import teach
from recog.dispatch.tempering import temper
from recog.dispatch.training import Lesson, Training
from recog.dispatch.weighing import log_losses, prior_combiner, weigh

#: Teaching is undone if the labels alone do better by this many standard errors.
DOUBT = 2.0
#: With this many labels a class, an untaught learner has half its say beside the knowledge.
HALF_SAY = 20


@dataclass(frozen=True, eq=False)
class Fit:
    """Fitted members and their weights.

    Attributes
    ----------
    losses : the log loss on each labelled row that was held out
    taught : how many unlabelled rows the learners trained on
    """

    seats: Sequence[Seat]
    combiner: Combiner
    losses: Array
    taught: int = 0

    def beats(self, other: "Fit") -> bool:
        """Whether the loss is clearly the lower, on the same rows."""
        gains = other.losses - self.losses
        return len(gains) > 1 and bool(gains.mean() > DOUBT * gains.std(ddof=1) / len(gains) ** 0.5)


def fit_pool(
    training: Training, voices: Sequence[Voice | None], method: str, teaching: bool, folds: int
) -> tuple[Fit, Verdict]:
    """Fit to the labels alone, then with teaching, and keep the second unless it is worse."""
    classes, count = len(training.classes), len(training.table)
    learned = np.isin(np.arange(len(voices)), training.learners)
    ready = np.array([seat.ready for seat in training.seats])
    fair = fair_rows(training, prior_combiner("pool", learned, ready, classes))
    verdict = judge(training, voices, fair)
    if verdict.dropped or verdict.swapped:
        training = replace(training, knowledge=gather(verdict.voices, classes, slice(None), count))

    def fitted(lesson: Lesson, taught: int = 0) -> Fit:
        seats = training.fit_learners(lesson)
        active = np.array([seat.ready for seat in seats])
        active[verdict.dropped] = False
        prior = prior_combiner(method, learned, active, classes)
        if taught:
            prior = temper(training, lesson, prior)
        elif prior.weights[~learned].any():
            each = fair.sum() / classes
            prior = prior.scaled(np.where(learned, max(each / (each + HALF_SAY), FLOOR), 1))
        return Fit(seats, *_weighed(training, lesson, prior, fair, folds), taught)

    plain = fitted(training.labels)
    unlabelled = np.flatnonzero(~training.labelled)
    if not (teaching and training.learners and len(unlabelled) and classes > 1):
        return plain, verdict
    first, _ = plain.combiner.combine(training.opinions(plain.seats, unlabelled))
    lesson = teach(training, first, plain.combiner)
    rows = int((lesson.codes[unlabelled] != UNLABELLED).sum())
    taught = fitted(lesson, rows) if rows else plain
    return plain if plain.beats(taught) else taught, verdict


def _weighed(
    training: Training, lesson: Lesson, prior: Combiner, fair: Array, folds: int
) -> tuple[Combiner, Array]:
    """Weigh the members on the `fair` rows, each held out in turn. Return their losses too."""
    # A lone member with nothing to be taught from has no one to be weighed against.
    if not fair.any() or (len(training.seats) == 1 and training.labelled.all()):
        return prior, np.zeros(0)
    rows, opinions = training.held_out(lesson, fair, folds)
    codes, weights = training.labels.codes[rows], training.labels.weights[rows]
    weights = weights * _class_weights(training, prior)[codes]
    combiner = weigh(prior, opinions, codes, weights / weights.mean())
    return combiner, log_losses(combiner, opinions, codes)


def _class_weights(training: Training, prior: Combiner) -> Array:
    """Return how many rows each label of a class stands for, going by the knowledge.

    People label a rare class about as often as a common one, which would make it seem common.
    """
    support, silent = prior.scaled(~prior.learned).combine(
        training.knowledge.take(~training.labelled)
    )
    classes = len(training.classes)
    labels = np.bincount(training.labels.codes[training.labelled], minlength=classes)
    others = np.bincount(support.argmax(axis=0)[~silent], minlength=classes)
    weights: Array = 1 + others / np.maximum(labels, 1)
    return weights
