"""A part of each string, and what it is made of."""

from collections.abc import Sequence

import numpy as np

from recog.core.arrays import Data
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.checks import check_symbols, check_window
from recog.features.strings.symbols import Symbols, sequences_of


class Slice(Extractor):
    """The part `row[start:stop]` of each string or list, by Python's rules.

    Examples
    --------
    >>> Slice(2, 4).extract(["CAGTAA", "CAG"])["slice"]
    ['GT', 'G']
    """

    def __init__(self, start: int | None = None, stop: int | None = None) -> None:
        self.start = start
        self.stop = stop

    def output_names(self) -> Sequence[str]:
        return ("slice",)

    def _check_parameters(self) -> None:
        check_window(self.start, self.stop)

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        part = slice(self.start, self.stop)
        return Table.of({"slice": [row[part] for row in sequences_of(X)]})


class Share(Extractor):
    """The share of `row[start:stop]` that is one of `symbols`; missing where that part is empty.

    Examples
    --------
    >>> Share("CT", stop=4).transform(["CTTAGG", "AG"])
    array([[0.75],
           [0.  ]])
    """

    def __init__(
        self, symbols: str | Sequence[str], start: int | None = None, stop: int | None = None
    ) -> None:
        self.symbols = symbols
        self.start = start
        self.stop = stop

    def output_names(self) -> Sequence[str]:
        return ("share",)

    def _check_parameters(self) -> None:
        check_symbols("symbols", self.symbols)
        check_window(self.start, self.stop)

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        hits = Symbols.of(X).window(self.start, self.stop).among(self.symbols)
        with np.errstate(invalid="ignore"):
            return Table.of({"share": hits.count() / hits.lengths})
