"""The base classes of learners that keep prototypes: labelled points, in the user's units."""

from typing import Any, ClassVar, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import check_choice
from recog.core.reason import Reason
from recog.statistical import covariance as estimates
from recog.statistical.codebook import cell_means, split_into_cells
from recog.statistical.distances import Metric, Points, VectorPoints, as_objects
from recog.statistical.moments import Moments, class_rows
from recog.statistical.numeric import SHOWN, NumericLearner
from recog.statistical.online import OnlineLearner

#: The norm that each metric applies. scikit-learn's and SciPy's names are accepted too.
_NORMS = {
    "euclidean": "euclidean",
    "cityblock": "cityblock",
    "manhattan": "cityblock",
    "maximum": "chebyshev",
    "chebyshev": "chebyshev",
    "standardized": "euclidean",
    "standardised": "euclidean",
    "seuclidean": "euclidean",
    "mahalanobis": "euclidean",
}
_ALWAYS_SCALED = ("standardized", "standardised", "seuclidean")


class PrototypeLearner(NumericLearner):
    """A learner that compares rows with stored points, under one of several metrics.

    Attributes
    ----------
    prototypes_ : (m, d)
    prototype_codes_ : (m,) the class of each, counted among the classes that have rows
    prototype_weights_ : (m,) the weight of the training rows that each stands for
    """

    _metrics: ClassVar[tuple[str, ...]] = tuple(_NORMS)
    #: What explanations call a prototype.
    _noun: ClassVar[str] = "prototype"

    metric: str
    scale: bool
    prototypes_: Any
    prototype_codes_: Array
    prototype_weights_: Array
    moments_: dict[str, Array]

    @property
    def prototype_labels(self) -> Array:
        """The class label of each prototype."""
        self._check_fitted()
        labels: Array = self.classes_[self._seen[self.prototype_codes_]]
        return labels

    def _check_parameters(self) -> None:
        check_choice("metric", self.metric, self._metrics)

    def _read_examples(self, X: Data, y: Any, sample_weight: Any) -> tuple[Array, Array, Array]:
        rows, codes, weights = super()._read_examples(X, y, sample_weight)
        if self.metric == "mahalanobis":
            estimates.check_matrices(1, rows.shape[1], "Use another metric, or PCA.")
            filled = self._filled(rows)
            self.moments_ = vars(Moments.of(filled, codes, weights, len(self._seen), "pooled"))
        return rows, codes, weights

    def _metric(self) -> Metric:
        columns = self._columns
        if self.metric != "mahalanobis":
            gain = columns.gain(self.scale or self.metric in _ALWAYS_SCALED)
            return Metric(columns.mean, gain, _NORMS[self.metric])
        gain = columns.gain()
        whiten = estimates.whitener(estimates.pooled_covariance(Moments(**self.moments_), gain))[0]
        return Metric(columns.mean, estimates.widened(whiten, gain))

    def _measured(self) -> Points:
        """Return the prototypes, ready to be measured against."""
        return VectorPoints(self.prototypes_, self._metric())

    def _keep(self, prototypes: Array, codes: Array, weights: Array) -> None:
        self.prototypes_ = np.array(prototypes, dtype=np.float64, order="C")
        self.prototype_codes_, self.prototype_weights_ = codes, weights

    def _codebooks(
        self, rows: Array, codes: Array, weights: Array, sizes: Array
    ) -> tuple[Array, Array, Array]:
        """Return up to `sizes[code]` points for each class in turn, their codes and weights."""
        books = [
            (code, *self._codebook(rows[members], weights[members], int(sizes[code])))
            for code, members in class_rows(codes)
        ]
        owners, points, totals = zip(*books, strict=True)
        owned = np.repeat(owners, list(map(len, totals)))
        return np.concatenate(points), owned, np.concatenate(totals)

    def _codebook(self, rows: Array, weights: Array, size: int) -> tuple[Array, Array]:
        points = rows if size == 1 else self._metric().embed(rows)
        return cell_means(rows, weights, split_into_cells(points, weights, size))

    def _row_cells(self) -> int:
        return super()._row_cells() + len(self.prototypes_) // 2

    def _compile(self) -> None:
        super()._compile()
        self._points = self._measured()

    def _why(self, row: Array, scores: Array) -> list[Reason]:
        distances = self._points.distances(batch_of(row))[0]
        nearest = np.argsort(distances, kind="stable")[:SHOWN]
        return [
            self._listing(f"nearest {self._noun}s, with distances", nearest, distances[nearest])
        ]

    def _listing(self, text: str, indices: Array, values: Array) -> Reason:
        listed = [
            Reason(f"{self._label(self.prototype_codes_[at])}: {self._describe(at)}", float(value))
            for at, value in zip(indices, values, strict=True)
        ]
        return Reason(text, children=tuple(listed))

    def _describe(self, index: int) -> str:
        point = self.prototypes_[index]
        shown = ", ".join(f"{value:.4g}" for value in point[:6]) + ", ..." * (len(point) > 6)
        return f"{self._noun} {index} ({shown})"


class Voters:
    """Prototypes in the order of their classes, so that each class's votes lie side by side."""

    def __init__(self, codes: Array, weights: Array) -> None:
        self.order = np.concatenate([members for _, members in class_rows(codes)])
        self._starts = np.flatnonzero(np.diff(codes[self.order], prepend=-1))
        self._weights = None if np.ptp(weights) == 0 else weights[self.order] / weights.mean()

    def tally(self, votes: Array) -> Array:
        """Sum (n, m) votes by class, with weights that average 1."""
        weighted = votes if self._weights is None else votes * self._weights
        return np.add.reduceat(weighted, self._starts, axis=1, dtype=np.result_type(weighted, "f4"))


def batch_of(row: Any) -> Array:
    """Return one vector or string as a batch."""
    return row[None] if isinstance(row, np.ndarray) else as_objects([row])


class OnlinePrototypeLearner(PrototypeLearner, OnlineLearner):
    """A prototype learner that can be trained on the fly."""

    def _locations(self) -> list[Array]:
        return [self.prototypes_, *([self.moments_["means"]] if "moments_" in vars(self) else [])]

    def _take_in(self, other: Self) -> tuple[Array, Array]:
        moved, theirs = super()._take_in(other)
        self.prototype_codes_ = moved[self.prototype_codes_]
        if self.metric == "mahalanobis":
            count = len(self._seen)
            batch = Moments(**other.moments_).filled(other._columns.blank, self._columns.mean)
            earlier = Moments(**self.moments_).spread_over(moved, count, "pooled")
            self.moments_ = vars(earlier + batch.spread_over(theirs, count, "pooled"))
        return moved, theirs

    def _with_prototypes(
        self, rows: Array, codes: Array, weights: Array
    ) -> tuple[Array, Array, Array]:
        """Return the prototypes, their codes and weights, each followed by those given."""
        return (
            np.concatenate([self._points.points, rows]),
            np.concatenate([self.prototype_codes_, codes]),
            np.concatenate([self.prototype_weights_, weights]),
        )
