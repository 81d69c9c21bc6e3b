"""The base class of learners that scikit-learn grows and the kernel runs."""

import warnings
from abc import abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Self, TypeAlias

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.categories import category, column_values
from recog.core.errors import RecogError, check_choice, check_number
from recog.core.estimator import check_finite
from recog.core.letter_case import CaseWarning
from recog.core.member import Learner
from recog.core.reason import Reason
from recog.core.table import Table
from recog.core.trees.arrays import LEAF, Trees
from recog.core.trees.kernel import TreeKernel

#: A column and, unless it holds numbers, one of its categories.
Feature: TypeAlias = tuple[str, str | None]

#: Only this many of a column's categories, the most frequent, can be tested.
MAX_CATEGORIES = 128
#: Among more than a few categories, one in fewer rows than this only identifies them.
FEW_CATEGORIES, LEAST_ROWS = 10, 3
#: A table is turned into numbers this many cells at a time.
_BLOCK_CELLS = 2**22


class TreeMember(Learner):
    """Learns over *features*: each column of numbers, and a 0 or 1 for each category of the others.

    Attributes
    ----------
    categories_ : for each column, the categories that can be tested, or None for numbers
    had_gaps_ : (features,) whether a value was ever missing in training
    trees_ : the fields of `Trees`, with thresholds in the user's units
    """

    _reads = "mixed"
    _accepts_missing = True

    criterion: str
    max_depth: int | None
    min_samples_leaf: int
    categories_: list[list[str] | None]
    had_gaps_: Array
    trees_: dict[str, Array]

    @abstractmethod
    def _grow(self, rows: Array, codes: Array, weights: Array | None) -> Trees:
        """Return trees grown on (n, features) float64, with NaN but no infinity."""

    def _check_parameters(self) -> None:
        check_choice("criterion", self.criterion, ("gini", "entropy"))
        check_number("min_samples_leaf", self.min_samples_leaf, 1, whole=True)
        if self.max_depth is not None:
            check_number("max_depth", self.max_depth, 1, whole=True)

    def _growing_options(self) -> dict[str, Any]:
        """Return the parameters, with a seed that keeps scikit-learn off the global state."""
        options = self.get_params()
        if options["random_state"] is None:
            options["random_state"] = np.random.default_rng().integers(2**31)
        return options

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from the labelled rows. Columns may hold numbers or categories, and have gaps."""
        self._check_parameters()
        try:
            table, codes, weights = self._examples(X, y, sample_weight)
            rows = self._survey(table)
            uneven = None if (weights == 1).all() else weights
            self.trees_ = self._grow(rows, codes, uneven)._asdict()
        except BaseException:
            vars(self).pop("classes_", None)
            raise
        self._compile()
        return self

    def _survey(self, table: Table) -> Array:
        """Note each column's categories and gaps, and return the features."""
        self.categories_ = [None] * len(table.names)
        try:
            rows = table.matrix()
        except RecogError:
            self.categories_ = [_frequent(column_values(table, name)) for name in table.names]
            if not self._features():
                message = (
                    "There is nothing to learn from: every column is text that hardly repeats."
                )
                raise RecogError(message) from None
            rows = self._encoded(table)
        self.had_gaps_ = np.zeros(rows.shape[1], dtype=bool)
        if not np.isfinite(rows).all():
            check_finite(rows, [name for name, _ in self._features()], allow_missing=True)
            self.had_gaps_[:] = np.isnan(rows).any(axis=0)
        return rows

    @property
    def _all_numbers(self) -> bool:
        return all(known is None for known in self.categories_)

    def _features(self) -> list[Feature]:
        """Return the features, in the order of the trees' columns."""
        columns = zip(self._column_names(), self.categories_, strict=True)
        return [(name, one) for name, known in columns for one in _tested(known)]

    def _compile(self) -> None:
        trees = Trees(**self.trees_)
        forks = np.flatnonzero(trees.column != LEAF)
        if (trees.children[forks] <= forks[:, None]).any():
            raise RecogError("The trees of this model are damaged: they have a cycle.")
        self._kernel = TreeKernel(trees)
        #: The shape of a row of a bare array that the kernel can read as it is.
        self._plain_row = (self.n_features_in_,) if self._all_numbers else None

    def _encoded(self, table: Table) -> Array:
        if self._all_numbers:
            return table.matrix(dtype=None)
        parts = [
            table.numbers(name) if known is None else _indicators(table.strings(name), known)
            for name, known in zip(table.names, self.categories_, strict=True)
        ]
        return np.vstack(parts).T

    @staticmethod
    def _blank(rows: Array) -> Array:
        """Return the numbers of the rows that are nothing but gaps, which get no answer."""
        doubted = np.flatnonzero(np.isnan(rows[:, 0]))
        return np.asarray(doubted[np.isnan(rows[doubted]).all(axis=1)])

    def _each_row(self, function: Callable[[Array], Array], X: Data) -> Array:
        """Apply a function of (n, features) rows to `X`, with bounded working memory."""
        plain = self.__dict__.get("_plain_row")
        if type(X) is np.ndarray and X.shape[1:] == plain and X.dtype.kind in "fiub":
            return function(X)
        table = self._bound(X)
        results = list(map(function, self._blocks(table, _BLOCK_CELLS // len(self.had_gaps_) + 1)))
        return results[0] if len(results) == 1 else np.concatenate(results)

    def _blocks(self, table: Table, size: int) -> Iterator[Array]:
        for start in range(0, len(table) or 1, size):
            try:
                part = table if len(table) <= size else table.take(slice(start, start + size))
                yield self._encoded(part)
            except RecogError:
                for name, known in zip(table.names, self.categories_, strict=True):
                    if known is None:
                        table.numbers(name)  # The same error, counting from the top row.
                raise


#: Why a row that is nothing but gaps gets no answer.
ALL_MISSING = Reason("every value is missing")


def reading(feature: Feature, value: float) -> str:
    """Spell the value of a feature."""
    column, category = feature
    if value != value:
        return f"{column} is missing"
    if category is None:
        return f"{column} = {value:.15g}"
    return f'{column} {"==" if value else "!="} "{category}"'


def _tested(known: list[str] | None) -> Sequence[str | None]:
    return [None] if known is None else known


def _frequent(values: Array) -> list[str] | None:
    if values.dtype != object:
        return None
    counts = Counter(filter(None, values.tolist()))
    least = LEAST_ROWS if len(counts) > FEW_CATEGORIES else 1
    repeated = (value for value, count in counts.items() if count >= least)
    return sorted(repeated, key=lambda value: (-counts[value], value))[:MAX_CATEGORIES]


def _indicators(cells: list[str], known: list[str]) -> Array:
    """Return (categories, n): 1 or 0, and NaN for an empty cell."""
    codes = {value: code for code, value in enumerate(known)} | {"": -1}
    code_of = {cell: codes.get(category(cell), len(known)) for cell in set(cells)}
    if unknown := [category(cell) for cell, code in code_of.items() if code == len(known)]:
        learned = {value.casefold(): value for value in known}
        if slip := min((text for text in unknown if text.casefold() in learned), default=None):
            message = f'The trees test for "{learned[slip.casefold()]}", but the data has "{slip}".'
            warnings.warn(CaseWarning(f"{message} Case matters: spell them alike."), stacklevel=2)
    columns = np.eye(len(known), len(known) + 2)
    columns[:, -1] = np.nan
    return columns.take(np.fromiter(map(code_of.__getitem__, cells), np.intp, len(cells)), 1)
