"""The base class of learners that read numbers: from scores to answers and explanations."""

import math
from abc import abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data, first_true, softmax
from recog.core.errors import LimitError
from recog.core.evidence import TIE_TOLERANCE, Evidence
from recog.core.labels import labels_at
from recog.core.member import Learner
from recog.core.reason import Reason
from recog.statistical.moments import BLOCK_CELLS
from recog.statistical.reading import ReadsNumbers

#: How many features or prototypes an explanation lists.
SHOWN = 5
#: The most training rows of a learner whose time to fit grows with their square.
MAX_PAIRED_ROWS = 250_000


class NumericLearner(ReadsNumbers, Learner):
    """A learner over columns of numbers. Subclasses supply `_learn` and `_scores`.

    A gap in a column that had gaps in training is filled with the column's mean. A row with a gap
    in any other column, or with nothing but gaps, gets no answer. Equal probabilities go to the
    first class.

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

        `rows` are finite float64 in the user's units, and at most `_block_rows`. Column-major
        results are the fastest.
        """

    def _row_cells(self) -> int:
        """Return how many numbers `_scores` works with for each row."""
        return self.n_features_in_ + len(self.classes_)

    def _compile(self) -> None:
        #: The classes that have rows. Subclasses know of no others.
        self._seen = np.flatnonzero(self.class_weights_)
        cells, width = self._row_cells(), vars(self).get("n_features_in_", 0)
        # A block should fit the cache, but with many columns its product needs more rows to pay.
        self._block_rows = max(BLOCK_CELLS // cells, min(width, 16 * BLOCK_CELLS // cells), 16)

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

    def _check_paired_rows(self, count: int) -> None:
        """Refuse more training rows than can be compared with each other."""
        if count > MAX_PAIRED_ROWS:
            raise LimitError(
                f"{type(self).__name__} would compare {count:,} rows with each other; the limit is "
                f"{MAX_PAIRED_ROWS:,}. Use a sample of them, or LVQ, RBFNetwork or MLP."
            )

    def evidence(self, X: Data) -> Evidence:
        """Return each class's probability as its support."""
        support = self._answers(X, _softmax)
        abstained = np.isnan(support[:, 0])
        if abstained.any():
            support[abstained] = 0
        return Evidence.telling_apart(self.classes_, support, abstained)

    def predict_proba(self, X: Data) -> Array:
        """Return (n, k) probabilities in the order of `classes_`; uniform without evidence."""
        support = self._answers(X, _softmax)
        if math.isnan(support.item(0) if len(support) == 1 else support[:, 0].sum()):
            support[np.isnan(support[:, 0])] = 1 / len(self.classes_)
        return support

    def predict(self, X: Data) -> Array:
        """Return each row's label, or `reject_label`."""
        codes = self._answers(X, _best)
        answered = len(codes) == 1 and codes.item() >= 0
        return self.classes_.take(codes) if answered else labels_at(self.classes_, codes)

    def _answers(self, X: Data, conclude: Callable[[Array], Array]) -> Array:
        """Apply `conclude` to the scores of one block of rows after another."""
        self._check_fitted()
        if self._is_plain(X) and 0 < len(X) <= self._block_rows:
            return conclude(self._all_scores(0, X))
        count, blocks = self._blocks(X, self._block_rows)
        nothing = conclude(np.empty((0, len(self.classes_))))
        answers = np.empty((count, *nothing.shape[1:]), nothing.dtype, order="F")
        for start, rows in blocks:
            answers[start : start + len(rows)] = conclude(self._all_scores(start, rows))
        return answers

    def _all_scores(self, start: int, rows: Array) -> Array:
        """Return scores for all of `classes_`, with NaN in the rows that get no answer."""
        rows, unknown = self._complete(rows, start)
        scores = self._scores(rows)
        if len(self._seen) < len(self.classes_):
            seen, scores = scores, np.full((len(rows), len(self.classes_)), -np.inf, order="F")
            scores[:, self._seen] = seen
            scores[np.isnan(seen[:, 0])] = np.nan
        if unknown is not None:
            scores[unknown] = np.nan
        return scores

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
        if np.isnan(row).all():
            return [Reason("every column is missing")]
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
        effects = self._effects(row, odds, best, rival)
        names = self._column_names()
        features = [
            Reason(f"{names[at]} = {row[at]:.4g} (mean {mean[at]:.4g})", float(effects[at]))
            for at in np.argsort(-np.abs(effects), kind="stable")[:SHOWN]
            if abs(effects[at]) > 1e-9
        ]
        text = f"log odds of {self._label(best)} against {self._label(rival)}"
        return [Reason(text, float(odds), None, tuple(features))]

    def _effects(self, row: Array, odds: float, best: int, rival: int) -> Array:
        """Return (d,) how far the log `odds` fall when each feature in turn takes its mean."""
        effects, columns = np.empty(len(row)), np.arange(len(row))
        for start in range(0, len(row), self._block_rows):
            part = slice(start, start + self._block_rows)
            scores = self._scores(np.where(columns[part, None] == columns, self._columns.mean, row))
            with np.errstate(invalid="ignore"):  # A prior of 0 makes the odds infinite.
                effects[part] = odds - (scores[:, best] - scores[:, rival])
        return effects

    def _label(self, code: int | np.integer[Any]) -> str:
        return str(self.classes_[self._seen[code]])


def _best(scores: Array) -> Array:
    """Return the first class that ties with the best in each row; -1 in a row with NaN."""
    if len(scores) == 1:
        values = scores[0].tolist()
        least = math.nan if math.isnan(sum(values)) else max(values) - TIE_TOLERANCE
        return np.array([next((code for code, value in enumerate(values) if value >= least), -1)])
    by_class = np.ascontiguousarray(scores.T)
    codes = first_true(by_class >= by_class.max(axis=0) - TIE_TOLERANCE)
    codes[codes == len(by_class)] = -1
    return codes


def _softmax(scores: Array) -> Array:
    if len(scores) != 1:
        return softmax(scores)
    # For one row, Python's max and sum cost a third of NumPy's reductions.
    row = scores[0]
    row -= max(row.tolist())
    np.exp(row, out=row)
    row /= sum(row.tolist())
    return scores
