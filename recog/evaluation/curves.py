"""The learning curve: what labels buy, with and without the knowledge."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError
from recog.core.estimator import clone
from recog.core.folds import group_codes
from recog.core.labels import UNLABELLED, labels_or_none
from recog.core.member import Member
from recog.core.progress import track
from recog.core.table import Table
from recog.evaluation.display import Displayed, Grid, percent
from recog.evaluation.validation import fitted_on, in_context, labelled_codes, prepared, splits

MODEL, KNOWLEDGE = "whole model", "knowledge alone"


@dataclass(frozen=True, repr=False)
class LearningCurve(Displayed):
    """Accuracy against the number of labels a class.

    Attributes
    ----------
    sizes : labels a class; None means all
    accuracy : for the whole model, its knowledge alone and each learner alone, a figure for each
        size, or None where it cannot answer
    """

    sizes: Sequence[int | None]
    accuracy: dict[str, list[float | None]]

    @property
    def size_names(self) -> list[str]:
        """The sizes, in words."""
        return ["all" if size is None else str(size) for size in self.sizes]

    def to_dict(self) -> dict[str, Any]:
        return {"labels_a_class": list(self.sizes), "accuracy": self.accuracy}

    def grids(self) -> list[Grid]:
        rows = [[name, *map(percent, figures)] for name, figures in self.accuracy.items()]
        return [Grid("Accuracy by labels a class", ["", *self.size_names], rows)]


def learning_curve(
    model: Member,
    X: Data,
    y: Any,
    sizes: Sequence[int | None] = (0, 2, 5, 10, 50, None),
    folds: int = 5,
    groups: Any = None,
    random_state: int | None = 0,
) -> LearningCurve:
    """Cross-validate with all but a few labels hidden, beside each learner alone.

    The model is fitted to all training rows, the hidden ones as unlabelled. A learner alone gets
    the same features and the same few labels. Sizes that hide no label are left out.

    Examples
    --------
    >>> import recog
    >>> from sklearn.datasets import load_iris
    >>> iris = load_iris(as_frame=True)
    >>> rules = recog.load("recog:iris.rules")
    >>> model = recog.Dispatcher({"rules": rules, "linear": recog.Linear()})
    >>> curve = learning_curve(model, iris.data, iris.target_names[iris.target], sizes=[0, 2])
    >>> list(curve.accuracy)
    ['whole model', 'knowledge alone', 'linear alone']
    """
    model, table = prepared(model, X)
    found, codes = labelled_codes(y, len(table))
    grouped = None if groups is None else group_codes(groups, len(table))
    most = np.bincount(codes[codes != UNLABELLED]).max() * (1 - 1 / max(folds, 2))
    sizes = [size for size in sizes if size is None or size < most]
    random = np.random.default_rng(random_state)
    right: dict[str, Array] = {}
    trials = list(product(splits(codes, grouped, folds, random_state), enumerate(sizes)))
    for (train, test), (place, size) in track(trials, "Learning curve"):
        shown = keep_labels(codes[train], size, random)
        scores = _scores(model, table, (train, test), found, (shown, codes[test]), grouped)
        for name, score in scores.items():
            right.setdefault(name, np.full(len(sizes), np.nan))
            right[name][place] = np.nan_to_num(right[name][place]) + score * len(test)
    count = (codes != UNLABELLED).sum()
    accuracy = {
        name: [None if np.isnan(total) else float(total / count) for total in totals]
        for name, totals in right.items()
    }
    return LearningCurve(sizes, accuracy)


def keep_labels(codes: Array, size: int | None, random: np.random.Generator) -> Array:
    """Return the codes with all but `size` random rows of each class unlabelled."""
    if size is None:
        return codes
    kept = np.full(len(codes), UNLABELLED)
    for code in np.unique(codes[codes != UNLABELLED]):
        kept[random.permutation(np.flatnonzero(codes == code))[:size]] = code
    return kept


def _scores(
    model: Member,
    table: Table,
    rows: tuple[Array, Array],
    found: Array,
    codes: tuple[Array, Array],
    groups: Array | None,
) -> dict[str, float]:
    """Score one fold at one size. `rows` and `codes` are for training and for testing."""
    (train, test), (shown, truth) = rows, codes
    y, answers = labels_or_none(found, shown), found[truth]
    try:
        fitted = fitted_on(model, table, train, found, shown, groups)
    except RecogError:
        if (shown != UNLABELLED).all():
            raise
        return {}  # This model needs more labels.
    scores = {MODEL: _accuracy(fitted, table, test, answers)}
    parts = fitted.parts(table)
    if len(parts) == 1:
        return scores
    # Either may be unable to answer: rules can read a learned feature, and a learner needs labels.
    with suppress(RecogError):
        scores[KNOWLEDGE] = _accuracy(model, table, test, answers)
    for (name, member, own), given in zip(parts, model.parts(table), strict=True):
        with suppress(RecogError):
            if given.member._learns:
                alone = clone(member).fit(own.take(train), y)
                scores[f"{name} alone"] = _accuracy(alone, own, test, answers)
    return scores


def _accuracy(model: Member, table: Table, rows: Array, answers: Array) -> float:
    asked, places = in_context(model, table, rows)
    y = np.full(len(asked), None)
    y[places] = answers.tolist()
    return model.score(asked, y)
