"""A column of a data file, held by Arrow until it is asked for."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recog.core.arrays import Array
from recog.core.cells import FileColumn, Rows
from recog.core.errors import RecogError
from recog.files.tables.arrow import (
    TEXT,
    Arrow,
    number_array,
    text_array,
    text_scalar,
    to_floats,
    to_mask,
)
from recog.files.tables.numerals import MISSING, Notation

_PADDING = " \t\r\n\0\u2009\u200b\u202f\u3000\ufeff"


class CellError(RecogError):
    """A cell that cannot be read."""

    #: The message counts rows from the start of the file, whichever piece was being read.
    counts_in_file = True


@dataclass(frozen=True, eq=False)
class ArrowColumn(FileColumn):
    """Cells as the file holds them: text or, from Parquet, typed values.

    Attributes
    ----------
    places : (n, 2) each cell's row among the data, from 0, and its line in the file, or 0
    """

    cells: Arrow
    name: str
    file: str
    places: Array
    notation: Notation

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, rows: Rows) -> Self:
        if isinstance(rows, slice) and rows.step in (None, 1):
            return replace(self, cells=self.cells[rows], places=self.places[rows])
        indices = np.arange(len(self))[rows]
        cells = self.cells.take(number_array(indices))
        return replace(self, cells=cells, places=self.places[indices])

    def text(self) -> Arrow:
        """Return each cell's text, without the spaces around it and with plain ones within."""
        text = self.cells.cast(TEXT)
        text = text.fill_null(text_scalar("")) if text.null_count else text
        return pc.utf8_trim(pc.replace_substring(text, "\u00a0", " "), _PADDING)

    def strings(self) -> list[str]:
        strings: list[str] = self.text().to_pylist()
        return strings

    def numbers(self) -> Array:
        return self._numbers

    @cached_property
    def _numbers(self) -> Array:
        kind = self.cells.type
        if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_boolean(kind):
            return to_floats(self.cells)
        if kind == TEXT and self.notation.mark != ",":
            with suppress(pa.ArrowInvalid):
                return to_floats(self.cells)
        text = self.text()
        numbers = np.full(len(text), np.nan)
        present = ~to_mask(pc.is_in(pc.ascii_lower(text), text_array(MISSING)))
        plain = present & to_mask(pc.match_substring_regex(text, self._plain_number()))
        pointed = pc.replace_substring(text.take(number_array(np.flatnonzero(plain))), ",", ".")
        numbers[plain] = to_floats(pointed)
        for row in np.flatnonzero(present & ~plain).tolist():
            numbers[row] = self._number(text[row].as_py(), row)
        return numbers

    def _plain_number(self) -> str:
        """Return the pattern of the cells that Arrow can read in bulk."""
        return rf"^-?[0-9]+([{self.notation.mark or '.'}][0-9]+)?([eE][+-]?[0-9]+)?$"

    def _number(self, cell: str, index: int) -> float:
        try:
            return self.notation.value(cell)
        except ValueError as error:
            row, line = self.places[index]
            place = f"{self.file}:{line}" if line else self.file
            raise CellError(
                f'{place}: column "{self.name}", row {row}: "{cell[:40]}" {error}'
            ) from None
