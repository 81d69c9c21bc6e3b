"""Prototype learners over strings, under the edit distance."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.cells import as_strings, is_missing
from recog.core.reason import Reason
from recog.core.table import Table
from recog.statistical.distances import Points, StringPoints, as_objects
from recog.statistical.prototypes import OnlinePrototypeLearner, PrototypeLearner


class StringPrototypeLearner(OnlinePrototypeLearner):
    """A prototype learner that, with `metric="edit"`, reads one column of strings instead."""

    _metrics = (*PrototypeLearner._metrics, "edit")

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
        if isinstance(self.prototypes_[0], list):  # Lists of one token look like a column of text.
            strings = as_objects(
                [[row] if row and isinstance(row, str) else row for row in strings]
            )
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
