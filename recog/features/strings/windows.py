"""A part of each string, and what it is made of."""

from collections.abc import Sequence

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.table import Table
from recog.features.checks import check_symbols, check_window
from recog.features.strings.cased import Cased
from recog.features.strings.symbols import Symbols, sequences_of


class Slice(Cased):
    """The part `row[start:stop]` of each string or list, by Python's rules.

    With `ignore_case`, it is given in upper case.

    Examples
    --------
    >>> Slice(2, 4).extract(["CAGTAA", "CAG"])["slice"]
    ['GT', 'G']
    """

    def __init__(
        self, start: int | None = None, stop: int | None = None, *, ignore_case: bool | None = None
    ) -> None:
        self.start = start
        self.stop = stop
        self.ignore_case = ignore_case

    def output_names(self) -> Sequence[str]:
        return ("slice",)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_window(self.start, self.stop)

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        if self.ignore_case:
            parts = Symbols.of(X).window(self.start, self.stop).upper()
            return Table.of({"slice": parts.sequences()})
        part = slice(self.start, self.stop)
        return Table.of({"slice": [row[part] for row in sequences_of(X)]})


class Share(Cased):
    """The share of `row[start:stop]` that is one of `symbols`; missing where that part is empty.

    Unless `ignore_case` is set, one of `symbols` in the other case is an error.

    Examples
    --------
    >>> Share("CT", stop=4).transform(["CTTAGG", "AG"])
    array([[0.75],
           [0.  ]])
    """

    def __init__(
        self,
        symbols: str | Sequence[str],
        start: int | None = None,
        stop: int | None = None,
        *,
        ignore_case: bool | None = None,
    ) -> None:
        self.symbols = symbols
        self.start = start
        self.stop = stop
        self.ignore_case = ignore_case

    def output_names(self) -> Sequence[str]:
        return ("share",)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_symbols("symbols", self.symbols)
        check_window(self.start, self.stop)

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        parts = Symbols.of(X).window(self.start, self.stop)
        return Table.of({"share": self._measured(parts, [parts.split(self.symbols)], _shares)})


def _shares(symbols: Symbols, named: Sequence[Sequence[str]]) -> Array:
    hits = symbols.among(named[0])
    with np.errstate(invalid="ignore"):
        return np.asarray(hits.count() / hits.lengths)
