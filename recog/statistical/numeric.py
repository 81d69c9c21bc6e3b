"""The base classes of learners that read numbers: gaps, scaling, blocks and explanations."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data, softmax
from recog.core.errors import RecogError
from recog.core.estimator import Estimator, clone
from recog.core.evidence import TIE_TOLERANCE, Evidence
from recog.core.labels import UNLABELLED, common_type, encode_labels, labels_at, match_labels
from recog.core.member import Learner
from recog.core.reason import Reason
from recog.core.table import Table
from recog.statistical.moments import BLOCK_CELLS, Columns, placed, slices

#: Squares of larger numbers would overflow.
MAX_MAGNITUDE = 1e100
#: How many features or prototypes an explanation lists.
SHOWN = 5
#: Tables are turned into numbers this many cells at a time.
_TABLE_CELLS = 1 << 22


class ReadsNumbers(Estimator):
    """An estimator that remembers each column's mean and spread, and which ones had gaps."""

    _accepts_missing = True

    columns_: dict[str, Array]

    @property
    def _columns(self) -> Columns:
        return Columns(**self.columns_)

    def _survey(self, table: Table, weights: Array) -> Array:
        """Return a training table as checked (n, d) numbers, and note its columns."""
        rows = table.matrix(dtype=None)
        self._has_gaps(rows, 0)
        self.columns_ = vars(Columns.of(rows, weights))
        return rows

    def _has_gaps(self, rows: Array, start: int) -> bool:
        """Whether any cell is NaN. Infinity is refused, counting rows from `start`."""
        if rows.dtype.kind != "f":
            return False
        cells = rows.ravel("K")
        if float(np.vdot(cells, cells)) < MAX_MAGNITUDE**2:
            return False
        for row, column in np.argwhere(np.abs(rows) > np.float64(MAX_MAGNITUDE))[:1]:
            value = rows[row, column]
            found = "infinity" if np.isinf(value) else f"{value:g}, beyond {MAX_MAGNITUDE:g}"
            name = self._column_names()[column]
            raise RecogError(f'Column "{name}", row {start + row}: the value is {found}.')
        return True

    def _filled(self, rows: Array) -> Array:
        """Put the mean in each gap of the columns that had gaps in training."""
        had_gaps = self.columns_["had_gaps"]
        if not had_gaps.any():
            return rows
        return np.where(np.isnan(rows) & had_gaps, self.columns_["mean"], rows)

    def _complete(self, rows: Array, start: int) -> tuple[Array, Array | None]:
        """Return a block as finite float64, and a mask of the rows that get no answer."""
        if not self._has_gaps(rows, start):
            return rows.astype(np.float64, copy=False), None
        gaps = np.isnan(rows)
        unknown = (gaps & ~self.columns_["had_gaps"]).any(axis=1)
        return np.where(gaps, self.columns_["mean"], rows), unknown

    def _blocks(self, X: Data, size: int) -> tuple[int, Iterator[tuple[int, Array]]]:
        """Return the number of rows, and blocks of at most `size` with the index of their first."""
        plain = type(X) is np.ndarray and X.dtype.kind in "biuf"
        if plain and X.shape[1:] == (self.n_features_in_,):
            return len(X), ((at, X[at : at + size]) for at in range(0, len(X), size))
        table = self._bound(X)
        return len(table), _table_blocks(table, size)


def _table_blocks(table: Table, size: int) -> Iterator[tuple[int, Array]]:
    step = max(size, _TABLE_CELLS // len(table.names))
    for start in range(0, len(table), step):
        part = table if len(table) <= step else table.take(slice(start, start + step))
        try:
            rows = part.matrix(dtype=None)
        except RecogError:
            for name in table.names:
                table.numbers(name)  # The same error, with the row counted from the table's top.
            raise
        yield from ((start + at, rows[at : at + size]) for at in range(0, len(rows), size))


class NumericLearner(ReadsNumbers, Learner):
    """A learner over columns of numbers. Subclasses supply `_learn` and `_scores`.

    A gap in a column that had gaps in training is filled with the column's mean. A row with a gap
    in any other column gets no answer. Equal probabilities go to the first class.

    Attributes
    ----------
    class_weights_ : (k,) the total weight of the rows seen of each class
    columns_ : the weight, mean, sum of squares and range of each column, and whether it had gaps
    """

    class_weights_: Array

    @abstractmethod
    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        """Set the fitted state from (n, d) rows without gaps, of any numeric type."""

    @abstractmethod
    def _scores(self, rows: Array) -> Array:
        """Return new (n, k) log probabilities, up to a constant a row; NaN in a row to abstain.

        `rows` are finite float64 in the user's units. Column-major results are the fastest.
        """

    def _check_parameters(self) -> None:
        """Refuse bad parameters, before anything is fitted."""

    def _row_cells(self) -> int:
        """Return how many numbers `_scores` works with for each row."""
        return self.n_features_in_ + len(self.classes_)

    def _compile(self) -> None:
        #: The classes that have rows. Subclasses know of no others.
        self._seen = np.flatnonzero(self.class_weights_)
        self._block_rows = max(16, BLOCK_CELLS // self._row_cells())

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from the labelled rows. A weight of 2 counts as the row given twice."""
        self._check_parameters()
        try:
            rows, codes, weights = self._read_examples(X, y, sample_weight)
            self._learn(self._filled(rows), codes, weights)
            self._compile()
        except BaseException:
            vars(self).pop("classes_", None)
            raise
        return self

    def _read_examples(self, X: Data, y: Any, sample_weight: Any) -> tuple[Array, Array, Array]:
        table, codes, weights = self._examples(X, y, sample_weight)
        self.class_weights_ = np.bincount(codes, weights)
        self._seen = np.arange(len(self.classes_))
        return self._survey(table, weights), codes, weights

    def evidence(self, X: Data) -> Evidence:
        """Return each class's probability as its support."""
        support = self._posteriors(X)
        abstained = np.isnan(support[:, 0])
        if abstained.any():
            support[abstained] = 0
        return Evidence.telling_apart(self.classes_, support, abstained)

    def predict_proba(self, X: Data) -> Array:
        """Return (n, k) probabilities in the order of `classes_`; uniform without evidence."""
        support = self._posteriors(X)
        if math.isnan(support.item(0) if len(support) == 1 else support[:, 0].sum()):
            support[np.isnan(support[:, 0])] = 1 / len(self.classes_)
        return support

    def predict(self, X: Data) -> Array:
        """Return each row's label, or `reject_label`."""
        support = self._posteriors(X)
        if len(support) == 1 and not math.isnan(support.item(0)):
            values = support[0].tolist()
            least = max(values) * (1 - TIE_TOLERANCE)
            best = next(code for code, value in enumerate(values) if value >= least)
            return self.classes_[best : best + 1].copy()
        codes = np.empty(len(support), dtype=np.intp)
        for part in slices(*support.shape):
            top = support[part].max(axis=1, keepdims=True)
            leading = support[part] >= top * (1 - TIE_TOLERANCE)
            codes[part] = np.where(np.isnan(top[:, 0]), -1, leading.argmax(axis=1))
        return labels_at(self.classes_, codes)

    def _posteriors(self, X: Data) -> Array:
        """Return (n, k) probabilities, with NaN in the rows that get no answer."""
        self._check_fitted()
        count, blocks = self._blocks(X, self._block_rows)
        if 0 < count <= self._block_rows:
            return self._block_posteriors(*next(blocks))
        support = np.empty((count, len(self.classes_)), order="F")
        for start, rows in blocks:
            support[start : start + len(rows)] = self._block_posteriors(start, rows)
        return support

    def _block_posteriors(self, start: int, rows: Array) -> Array:
        rows, unknown = self._complete(rows, start)
        support = _softmax(self._scores(rows))
        if len(self._seen) < len(self.classes_):
            silent = np.isnan(support[:, 0])
            support = placed(support.T, self._seen, len(self.classes_)).T
            support[silent] = np.nan
        if unknown is not None:
            support[unknown] = np.nan
        return support

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        reasons = []
        for start, given in self._blocks(X, self._block_rows)[1]:
            rows, unknown = self._complete(given, start)
            for index, scores in enumerate(self._scores(rows)):
                notes = self._gap_reasons(given[index])
                if unknown is None or not unknown[index]:
                    notes = [*self._why(rows[index], scores), *notes]
                reasons.append(notes)
        return reasons

    def _gap_reasons(self, row: Array) -> list[Reason]:
        names, columns = self._column_names(), self._columns
        return [
            Reason(f"{names[at]} is missing, and taken as its mean, {columns.mean[at]:.4g}")
            if columns.had_gaps[at]
            else Reason(f"{names[at]} is missing, and never was in training")
            for at in np.flatnonzero(np.isnan(row))
        ]

    def _why(self, row: Array, scores: Array) -> list[Reason]:
        """Explain one row by how far each feature, against its mean, moves the leading log odds."""
        if len(scores) == 1:
            return [Reason("no other class was seen in training")]
        best, rival = np.argsort(-scores, kind="stable")[:2]
        odds, mean = scores[best] - scores[rival], self.columns_["mean"]
        effects = np.empty(len(row))
        for part in slices(len(row), self._row_cells()):
            changed = np.arange(len(row))[part, None] == np.arange(len(row))
            without = self._scores(np.where(changed, mean, row))
            with np.errstate(invalid="ignore"):  # A prior of 0 makes the odds infinite.
                effects[part] = odds - (without[:, best] - without[:, rival])
        names = self._column_names()
        features = [
            Reason(f"{names[at]} = {row[at]:.4g} (mean {mean[at]:.4g})", float(effects[at]))
            for at in np.argsort(-np.abs(effects), kind="stable")[:SHOWN]
            if abs(effects[at]) > 1e-9
        ]
        text = f"log odds of {self._label(best)} against {self._label(rival)}"
        return [Reason(text, float(odds), None, tuple(features))]

    def _label(self, code: int | np.integer[Any]) -> str:
        return str(self.classes_[self._seen[code]])


def _softmax(scores: Array) -> Array:
    if len(scores) > 1:
        return softmax(scores)
    # For one row, Python's max and sum cost a third of NumPy's reductions.
    row = scores[0]
    row -= max(row.tolist())
    np.exp(row, out=row)
    row /= sum(row.tolist())
    return scores


class OnlineLearner(NumericLearner):
    """A numeric learner that can also be trained on the fly. Subclasses add two methods."""

    @abstractmethod
    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        """Learn from more rows. The classes seen before now have the codes `moved`."""

    @abstractmethod
    def _locations(self) -> list[Array]:
        """Return the fitted (m, d) arrays that hold points, in the user's units."""

    def partial_fit(
        self, X: Data, y: Any = None, classes: Any = None, sample_weight: Any = None
    ) -> Self:
        """Learn from more rows, and keep what was learned before.

        A class may first appear in any batch. Naming it early, in `classes`, only gives it a
        column in `predict_proba`, with probability 0.
        """
        if not self.__sklearn_is_fitted__():
            self.fit(X, y, sample_weight)
        elif y is None or (encode_labels(y)[1] != UNLABELLED).any():
            batch = clone(self)
            rows, codes, weights = batch._read_examples(self._bound(X), y, sample_weight)
            moved, theirs = self._take_in(batch)
            self._update(self._filled(rows), theirs[codes], weights, moved)
        if classes is not None:
            self._declare(encode_labels(classes)[0])
        self._compile()
        return self

    def _declare(self, classes: Array) -> Array:
        """Add `classes` to `classes_`, and return where each of the earlier ones has gone."""
        new = classes[match_labels(classes, self.classes_) < 0]
        if not len(new):
            return np.arange(len(self.classes_))
        kinds = {"f" if labels.dtype.kind in "biuf" else "U" for labels in (self.classes_, new)}
        union = (
            np.concatenate([self.classes_, new])
            if len(kinds) == 1
            else common_type([*self.classes_, *new], self.classes_.dtype.kind in "iuf")
        )
        order = np.argsort(union, kind="stable")
        places = np.argsort(order)[: len(self.classes_)]
        self.class_weights_ = placed(self.class_weights_, places, len(union))
        self.classes_ = union[order]
        return places

    def _take_in(self, other: Self) -> tuple[Array, Array]:
        """Add the classes and columns of `other`; return the new codes of our classes and its."""
        ours = self._declare(other.classes_)[self._seen]
        theirs = match_labels(other.classes_, self.classes_)
        weights = self.class_weights_.copy()
        np.add.at(weights, theirs, other.class_weights_)
        self.class_weights_, self._seen = weights, np.flatnonzero(weights)
        self._take_in_columns(other)
        return np.searchsorted(self._seen, ours), np.searchsorted(self._seen, theirs[other._seen])

    def _take_in_columns(self, other: Self) -> None:
        blank = self.columns_["weight"] == 0
        self.columns_ = vars(self._columns + other._columns)
        self._fill_in(blank, self.columns_["mean"])

    def _fill_in(self, blank: Array, mean: Array) -> None:
        """Give the columns that had no value at all so far the mean that is now known."""
        if blank.any():
            for points in self._locations():
                points[:, blank] = mean[blank]
