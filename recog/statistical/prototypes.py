"""The base classes of learners that keep prototypes: labelled points, in the user's units."""

from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.cells import as_strings, is_missing
from recog.core.errors import check_choice
from recog.core.reason import Reason
from recog.core.table import Table
from recog.statistical import covariance as estimates
from recog.statistical.codebook import cell_means, split_into_cells
from recog.statistical.distances import Metric, Points, StringPoints, VectorPoints, as_objects
from recog.statistical.moments import Moments, class_rows
from recog.statistical.numeric import SHOWN, NumericLearner, OnlineLearner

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
            count, batch = len(self._seen), Moments(**other.moments_)
            blank = other.columns_["weight"] == 0
            batch.means[:, blank] = self.columns_["mean"][blank]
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


class StringPrototypeLearner(OnlinePrototypeLearner):
    """A prototype learner that, with `metric="edit"`, reads one column of strings instead."""

    _metrics = (*_NORMS, "edit")

    @property
    def _reads(self) -> str:  # type: ignore[override]
        return "strings" if self.metric == "edit" else "numbers"

    def _survey(self, table: Table, weights: Array) -> Array:
        if self.metric != "edit":
            return super()._survey(table, weights)
        self.string_column_ = table.names[0] if table.named else ""
        return _strings(table)

    def _bound(self, X: Data) -> Table:
        if self.metric != "edit":
            return super()._bound(X)
        table = Table.of(X)
        chosen = table.named and len(table.names) > 1 and self.string_column_
        return table.select([self.string_column_]) if chosen else table

    def _blocks(self, X: Data, size: int) -> tuple[int, Iterator[tuple[int, Array]]]:
        if self.metric != "edit":
            return super()._blocks(X, size)
        strings = _strings(self._bound(X))
        return len(strings), ((at, strings[at : at + size]) for at in range(0, len(strings), size))

    def _complete(self, rows: Array, start: int) -> tuple[Array, Array | None]:
        if self.metric != "edit":
            return super()._complete(rows, start)
        missing = np.array([row is None for row in rows])
        return self._filled(rows), missing if missing.any() else None

    def _filled(self, rows: Array) -> Array:
        if self.metric != "edit":
            return super()._filled(rows)
        return as_objects([row or "" for row in rows])

    def _gap_reasons(self, row: Array | None) -> list[Reason]:
        if row is None:
            return [Reason("the string is missing")]
        return [] if self.metric == "edit" else super()._gap_reasons(row)

    def _take_in_columns(self, other: Self) -> None:
        if self.metric != "edit":
            super()._take_in_columns(other)

    def _measured(self) -> Points:
        return StringPoints(self.prototypes_) if self.metric == "edit" else super()._measured()

    def _keep(self, prototypes: Array, codes: Array, weights: Array) -> None:
        if self.metric != "edit":
            return super()._keep(prototypes, codes, weights)
        self.prototypes_ = prototypes.tolist()
        self.prototype_codes_, self.prototype_weights_ = codes, weights
        return None

    def _row_cells(self) -> int:
        return len(self.prototypes_) // 8 + 1 if self.metric == "edit" else super()._row_cells()

    def _describe(self, index: int) -> str:
        if self.metric != "edit":
            return super()._describe(index)
        point = self.prototypes_[index]
        text = point if isinstance(point, str) else " ".join(point)
        return f'{self._noun} {index} "{text[:60]}{"..." * (len(text) > 60)}"'


def _strings(table: Table) -> Array:
    """Return each row's text or list of tokens, and None where the cell is missing."""

    def read(cell: Any) -> str | list[str] | None:
        if isinstance(cell, list | tuple | np.ndarray):
            return as_strings(cell)
        return as_strings([cell])[0] if isinstance(cell, str) or not is_missing(cell) else None

    return as_objects([cell if type(cell) is str else read(cell) for cell in table.cells()])
