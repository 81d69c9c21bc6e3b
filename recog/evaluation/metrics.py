"""Measures of a model's decisions on labelled rows. Rejected rows are always counted."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.labels import class_place
from recog.core.reason import Reason
from recog.evaluation.display import Displayed, Grid, percent, ratio

REJECTED = -1


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation(Displayed):
    """A model's answers on n labelled rows, and the measures that follow from them.

    Attributes
    ----------
    classes : (k,) those of the labels and of the model
    rows : (n,) where each row is in the data
    truth, predicted : (n,) indices into `classes`; a rejection is -1
    confidence, cause : (n,) as in a Decision
    probabilities : (n, k)
    method : how the answers were obtained, in words
    explain : gives the reasons for rows of the data, from the model that decided each
    """

    classes: Array
    rows: Array
    truth: Array
    predicted: Array
    confidence: Array
    cause: Array
    probabilities: Array
    method: str
    explain: Callable[[Array], list[Reason]]

    @property
    def accuracy(self) -> float:
        """The share of all rows that are right. With `error` and `rejection` it makes 1."""
        return float(np.mean(self.predicted == self.truth))

    @property
    def rejection(self) -> float:
        """The share of all rows that are rejected."""
        return float(np.mean(self.predicted == REJECTED))

    @property
    def error(self) -> float:
        """The share of all rows that are answered wrongly."""
        return float(np.mean((self.predicted != self.truth) & (self.predicted != REJECTED)))

    @property
    def balanced_accuracy(self) -> float:
        """The mean recall of the classes that have rows."""
        return float(np.mean([c["recall"] for c in self.by_class() if c["rows"]]))

    @property
    def confusion(self) -> Array:
        """(k, k + 1) counts: a row for each true class, and a last column for rejections."""
        counts = np.zeros((len(self.classes), len(self.classes) + 1), dtype=np.int64)
        np.add.at(counts, (self.truth, self.predicted), 1)
        return counts

    @property
    def calibration_error(self) -> float:
        """The mean gap between confidence and accuracy, over the bins of `calibration`."""
        confidence, accuracy, counts = self.calibration()
        return ratio(counts @ np.abs(confidence - accuracy), counts.sum()) or 0.0

    def by_class(self) -> list[dict[str, Any]]:
        """Return each class's rows, recall, precision and area under the ROC curve."""
        confusion, measures = self.confusion, []
        for code, label in enumerate(self.classes.tolist()):
            rows, right = int(confusion[code].sum()), confusion[code, code]
            false_alarms, detections = self._roc(code)
            contested = 0 < rows < len(self.truth)
            measures.append({
                "class": label,
                "rows": rows,
                "recall": ratio(right, rows),
                "precision": ratio(right, confusion[:, code].sum()),
                "auc": float(np.trapezoid(detections, false_alarms)) if contested else None,
            })  # fmt: skip
        return measures

    def roc(self, label: Any) -> tuple[Array, Array]:
        """Return one class's false-alarm and detection rates, as its threshold falls."""
        return self._roc(class_place(label, self.classes))

    def _roc(self, code: int) -> tuple[Array, Array]:
        positive = self.truth == code
        _, taken, hits = _sweep(self.probabilities[:, code], positive)
        return (taken - hits) / max(1, (~positive).sum()), hits / max(1, positive.sum())

    def error_against_rejection(self) -> tuple[Array, Array, Array]:
        """Return thresholds on confidence, the share rejected at each, and the error left."""
        answered = self.predicted != REJECTED
        wrong = self.predicted[answered] != self.truth[answered]
        thresholds, taken, errors = _sweep(self.confidence[answered], wrong)
        return thresholds[1:], 1 - taken[1:] / len(self.truth), errors[1:] / taken[1:]

    def calibration(self, bins: int = 10) -> tuple[Array, Array, Array]:
        """Return mean confidence, accuracy and count, in equally wide bins of the answered rows."""
        answered = self.predicted != REJECTED
        confidence, right = self.confidence[answered], (self.predicted == self.truth)[answered]
        bin_of = np.unique(
            np.minimum(confidence * bins, bins - 1).astype(int), return_inverse=True
        )[1]
        counts = np.bincount(bin_of)
        return np.bincount(bin_of, confidence) / counts, np.bincount(bin_of, right) / counts, counts

    def to_dict(self) -> dict[str, Any]:
        return {
            "method": self.method,
            "rows": len(self.truth),
            "accuracy": self.accuracy,
            "error": self.error,
            "rejection": self.rejection,
            "balanced_accuracy": self.balanced_accuracy,
            "calibration_error": self.calibration_error,
            "causes": dict(Counter(self.cause[self.predicted == REJECTED])),
            "classes": self.classes.tolist(),
            "confusion": self.confusion.tolist(),
            "by_class": self.by_class(),
        }

    def grids(self) -> list[Grid]:
        figures, names = self.to_dict(), [str(label) for label in self.classes]
        shares = ("accuracy", "error", "rejection", "balanced_accuracy", "calibration_error")
        summary = [[name.replace("_", " "), percent(figures[name])] for name in shares]
        summary[3:3] = [
            [f"  {cause}", percent(count / len(self.truth))]
            for cause, count in figures["causes"].items()
        ]
        confusion = [
            [name, *map(str, row)] for name, row in zip(names, figures["confusion"], strict=True)
        ]
        by_class = [
            [
                str(own["class"]), str(own["rows"]), percent(own["recall"]),
                percent(own["precision"]), "-" if own["auc"] is None else f"{own['auc']:.3f}",
            ]
            for own in figures["by_class"]
        ]  # fmt: skip
        return [
            Grid(
                f"{len(self.truth):,} labelled rows, {self.method}", ["measure", "share"], summary
            ),
            Grid("Confusion", ["true \\ decided", *names, "(rejected)"], confusion),
            Grid("By class", ["class", "rows", "recall", "precision", "AUC"], by_class),
        ]


def _sweep(scores: Array, marked: Array) -> tuple[Array, Array, Array]:
    """Lower a threshold from infinity. Return it, the rows at or above it, and the marked ones."""
    negated, level = np.unique(-scores, return_inverse=True)
    taken, hits = np.bincount(level).cumsum(), np.bincount(level, marked).cumsum()
    return np.append(np.inf, -negated), np.append(0, taken), np.append(0, hits)
