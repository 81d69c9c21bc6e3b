"""What string features do about upper and lower case."""

from collections.abc import Callable, Sequence

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import check_choice
from recog.core.extractor import Extractor
from recog.core.letter_case import CaseWarning
from recog.features.strings.symbols import Symbols, upper


class Cased(Extractor):
    """A feature with the option `ignore_case`, as a grammar has it."""

    ignore_case: bool | None

    def _check_parameters(self) -> None:
        check_choice("ignore_case", self.ignore_case, [None, False, True])

    def _measured(
        self,
        symbols: Symbols,
        named: Sequence[Sequence[str]],
        measure: Callable[[Symbols, Sequence[Sequence[str]]], Array],
    ) -> Array:
        """Return `measure` of rows and lists of symbols, unless a slip of case would change it."""

        def folded() -> Array:
            return measure(symbols.upper(), [list(map(upper, names)) for names in named])

        if self.ignore_case:
            return folded()
        values = measure(symbols, named)
        slip = self.ignore_case is None and symbols.miscased({s for each in named for s in each})
        if slip and not np.array_equal(values, folded(), equal_nan=True):
            raise CaseWarning(
                f'{self!r} and the data differ in upper and lower case: the data has "{slip}". To '
                "fold case, give the option ignore_case (--set ignore_case=true). If case matters, "
                "make it false."
            )
        return values
