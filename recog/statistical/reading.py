"""Tables as blocks of checked numbers, with their gaps filled."""

from collections.abc import Iterator

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError
from recog.core.estimator import Estimator
from recog.core.table import Table
from recog.statistical.moments import Columns

#: Squares of larger numbers would overflow.
MAX_MAGNITUDE = 1e100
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

    def _weighted_rows(self, table: Table, weights: Array) -> tuple[Array, Array]:
        """Survey the rows whose weight is not 0, and return them without gaps, and the weights."""
        if not weights.all():
            table, weights = table.take(weights > 0), weights[weights > 0]
        return self._filled(self._survey(table, weights)), weights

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
        unknown = np.asarray((gaps & ~self.columns_["had_gaps"]).any(axis=1) | gaps.all(axis=1))
        return np.where(gaps, self.columns_["mean"], rows), unknown

    def _is_plain(self, X: Data) -> bool:
        """Whether `X` is already an array of numbers with the right columns."""
        numbers = type(X) is np.ndarray and X.dtype.kind in "biuf"
        return numbers and X.shape[1:] == (self.__dict__.get("n_features_in_"),)

    def _blocks(self, X: Data, size: int) -> tuple[int, Iterator[tuple[int, Array]]]:
        """Return the number of rows, and blocks of at most `size` with the index of their first."""
        if self._is_plain(X):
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
