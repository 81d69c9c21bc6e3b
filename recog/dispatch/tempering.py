"""How far a taught learner may overrule the knowledge that taught it, judged without labels.

Where the two differ, either may be right. A learner is trusted only if the differences look like
slips of the knowledge, and not like limits of the learner.
"""

from dataclasses import dataclass

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError
from recog.core.estimator import columns_read
from recog.core.labels import UNLABELLED
from recog.core.table import Table
from recog.dispatch.combiners import FLOOR, Combiner
from recog.dispatch.novelty import standardised, without_gaps
from recog.dispatch.teaching import margins
from recog.dispatch.training import Lesson, Training

#: A learner that reproduces less of any class, where the knowledge is unanimous, is not trusted.
LEAST_RECALL = 0.9
#: Nor is one that contradicts the knowledge's surer half this much more than the other way round.
MOST_EXCESS = 0.05
#: Nor one that contradicts it on this share of rows whose neighbours all bear the knowledge out.
MOST_MISFIT = 0.05
_NEIGHBOURS, _MOST_PROBED = 10, 1000


@dataclass(frozen=True, eq=False)
class _Claims:
    """Someone's best class for each row, and its lead over the second."""

    best: Array
    lead: Array

    @classmethod
    def of(cls, support: Array) -> "_Claims":
        return cls(support.argmax(axis=0), margins(support))

    def contradicted(self, others: Array) -> float:
        """Return the share of the surer half of each class on which `others` differ."""
        surer = np.zeros(len(self.best), dtype=bool)
        for own in (self.best == code for code in np.unique(self.best)):
            surer |= own & (self.lead >= np.median(self.lead[own]))
        return float(np.mean((self.best != others)[surer]))


def temper(training: Training, lesson: Lesson, combiner: Combiner) -> Combiner:
    """Lower each learner's weights by how it does on groups of rows that it has not seen.

    Its strongest vote is held to the log odds of its reproducing the lesson, on its worst class.
    One that is not trusted only breaks ties and fills gaps, until labels say otherwise.
    """
    support = combiner.scaled(~combiner.learned).combine(training.knowledge)[0]
    spoken, taught = margins(support) > 1e-9, lesson.codes != UNLABELLED
    rows, opinions = training.held_out(lesson, taught | spoken, folds=3, enough=_MOST_PROBED)
    spoken, taught, unanimous = spoken[rows], taught[rows], combiner.unanimous(opinions)
    classes, shares = len(training.classes), np.ones(len(combiner.weights))
    said = support.argmax(axis=0)[rows][unanimous]
    probed = np.flatnonzero(spoken)[:: 1 + spoken.sum() // (2 * _MOST_PROBED)]
    knowledge = _Claims.of(support[:, rows[probed]])
    written = [seat for place, seat in enumerate(training.seats) if place not in training.learners]
    read = [name for seat in written for name in columns_read(seat.member, seat.columns)]
    for place in training.learners:
        own = opinions.probabilities[place]
        recall = _worst_recall(own.argmax(axis=0)[taught], lesson.codes[rows][taught])
        odds = max(recall * (classes - 1) / max(1 - recall, 1e-9), 1)
        view = training.seats[place].view(training.table.take(rows[probed]))
        misses = _worst_recall(own.argmax(axis=0)[unanimous], said) < LEAST_RECALL
        trusted = not (misses or _is_weaker(_Claims.of(own[:, probed]), knowledge, view, read))
        shares[place] = trusted * min(np.log(odds) / np.log(classes / FLOOR), 1)
    return combiner.scaled(np.maximum(shares, FLOOR))


def _worst_recall(answers: Array, codes: Array) -> float:
    if not len(codes):
        return 1.0
    right, codes = answers == codes, np.unique(codes, return_inverse=True)[1]
    # Ten rows' worth of the overall rate keep a class with few rows from deciding alone.
    hits = np.bincount(codes, right) + 10 * right.mean()
    return float(np.min(hits / (np.bincount(codes) + 10)))


def _is_weaker(learner: _Claims, knowledge: _Claims, view: Table, read: list[str]) -> bool:
    """Whether the learner's columns are too poor, or its form too stiff, to better the knowledge.

    Each side is seldom wrong on its own surer half, so what the other contradicts there is the
    other's error. The neighbours' vote stands in for a learner that is equally sure of every row,
    unless it would only echo the columns that the knowledge has `read`.
    """
    if len(view) <= _NEIGHBOURS:
        return False
    slips, misfit = learner.contradicted(knowledge.best), 0.0
    if (votes := _neighbours_votes(view, knowledge.best)) is not None:
        if not any(name in view for name in read):
            slips = min(slips, _Claims.of(votes).contradicted(knowledge.best))
        borne_out = votes[knowledge.best, np.arange(len(view))] == _NEIGHBOURS
        misfit = float(np.mean(borne_out & (learner.best != knowledge.best)))
    return knowledge.contradicted(learner.best) - slips > MOST_EXCESS or misfit > MOST_MISFIT


def _neighbours_votes(view: Table, codes: Array) -> Array | None:
    """Return (k, n) counts of the codes among each row's neighbours; None if it is not numbers."""
    try:
        rows = without_gaps(view.matrix())
    except RecogError:
        return None
    squares = standardised(rows).squares(rows)
    np.fill_diagonal(squares, np.inf)
    near = codes[np.argpartition(squares, _NEIGHBOURS, axis=1)[:, :_NEIGHBOURS]]
    return np.array([(near == code).sum(axis=1) for code in range(codes.max() + 1)])
