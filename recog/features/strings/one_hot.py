"""A 0-or-1 column for each position and symbol, or for each category."""

from collections.abc import Sequence
from itertools import chain
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.categories import category
from recog.core.cells import as_strings
from recog.core.errors import RecogError, check_choice, check_number
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.checks import check_size
from recog.features.strings.symbols import Symbols


class OneHot(Extractor):
    """A column for each position and each symbol that `fit` saw there.

    The column "30=G" is 1 where `row[30]` is G. Anything that `fit` did not see gives zeros. If it
    saw strings of one case only, later strings are read in that case.

    Parameters
    ----------
    length : int, optional
        Read only so many symbols of each row.
    categories : bool
        Take each cell whole, as a category. Several named columns are always read so, and give
        names such as "colour=red". An empty cell is no category.

    Attributes
    ----------
    alphabet_ : the symbols or categories, sorted
    positions_, symbols_ : (d,) each output's position or column, and its place in `alphabet_`
    columns_ : the names of the category columns, where there are several

    Examples
    --------
    >>> bases = OneHot().fit(["AC", "AG"])
    >>> bases.output_names()
    ('0=A', '1=C', '1=G')
    >>> bases.transform(["TG"])
    array([[0., 0., 1.]])
    >>> OneHot(categories=True).fit(["red", "green", "red"]).output_names()
    ('green', 'red')
    """

    _needs_fit = True

    def __init__(self, length: int | None = None, categories: bool = False) -> None:
        self.length = length
        self.categories = categories

    def _check_parameters(self) -> None:
        check_choice("categories", self.categories, [False, True])
        if self.length is not None:
            check_number("length", self.length, 1, whole=True)

    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn which symbols occur at each position."""
        self._check_parameters()
        table = self._begin_fit(X)
        several = len(table.names) > 1 and (table.named or self.categories)
        columns = list(table.names) if several else []
        symbols = self._symbols(X, columns).window(0, self.length)
        alphabet = [name for name in symbols.alphabet() if name]
        rows = symbols.indices(alphabet)
        pairs = rows.positions() * len(alphabet) + rows.values
        pairs = np.unique(pairs[rows.values < len(alphabet)])
        if not len(pairs):
            raise RecogError("OneHot cannot be fitted: every cell is empty.")
        check_size("OneHot", 0, len(pairs), 1)
        self.alphabet_, self.columns_ = alphabet, columns
        self.positions_, self.symbols_ = np.divmod(pairs, len(alphabet))
        self._compile()
        return self

    def _compile(self) -> None:
        if not self.__sklearn_is_fitted__():
            return
        places: Sequence[Any] = self.columns_ or range(self.positions_[-1] + 1)
        bare = self.categories and not self.columns_
        self._names = tuple(
            self.alphabet_[symbol] if bare else f"{places[position]}={self.alphabet_[symbol]}"
            for position, symbol in zip(
                self.positions_.tolist(), self.symbols_.tolist(), strict=True
            )
        )

    def output_names(self) -> Sequence[str]:
        self._check_fitted()
        return self._names

    def extract(self, X: Data) -> Table:
        names = self.output_names()
        rows = self._symbols(X, self.columns_).in_case_of(self.alphabet_).indices(self.alphabet_)
        check_size("OneHot", len(rows), len(names), 1)
        grid = rows.padded(self.positions_[-1] + 1, len(self.alphabet_))
        return Table.of_matrix(_marks(grid, self.positions_, self.symbols_), names)

    def _symbols(self, X: Data, columns: Sequence[str]) -> Symbols:
        """Return the rows as symbols. Categories are tokens, one for each column."""
        if not (columns or self.categories):
            return Symbols.of(X)
        table = Table.of(X)
        if columns:
            bound = table.bind(columns, "OneHot")
            words = list(chain.from_iterable(zip(*map(bound.strings, columns), strict=True)))
        else:
            words = as_strings(table.cells())
        lengths = np.full(len(table), len(columns) or 1)
        spelled = {word: category(word) for word in set(words)}
        return Symbols.of_tokens(list(map(spelled.__getitem__, words)), lengths)


def _marks(grid: Array, positions: Array, symbols: Array) -> Array:
    """Return (n, d) uint8: whether `grid[:, positions]` holds `symbols`.

    It is built a column at a time, where copying and comparing run over whole cache lines.
    """
    by_position = np.ascontiguousarray(grid.T)
    marks = np.empty((len(positions), len(grid)), dtype=bool)
    wanted = symbols.astype(grid.dtype)[:, None]
    step = max(1, 2**17 // max(1, len(grid)))
    for first in range(0, len(positions), step):
        block = slice(first, first + step)
        np.equal(by_position[positions[block]], wanted[block], out=marks[block])
    return marks.view(np.uint8).T
