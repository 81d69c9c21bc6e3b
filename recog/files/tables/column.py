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
    has_any,
    number_array,
    parse_floats,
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
        text = pc.replace_substring(text, "\u00a0", " ") if has_any(text, b"\xa0") else text
        return pc.utf8_trim(text, _PADDING)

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
        if kind == TEXT and not self.cells.null_count:
            with suppress(pa.ArrowInvalid):
                padded = has_any(self.cells[:100], b" ")
                cells = pc.ascii_trim_whitespace(self.cells) if padded else self.cells
                return parse_floats(cells, self.notation.mark)
        return self._irregular_numbers(self.text())

    def _irregular_numbers(self, text: Arrow) -> Array:
        """Leave to Python only the cells that are neither missing nor plain."""
        mark = self.notation.mark or "."
        numbers = np.full(len(text), np.nan)
        present = ~to_mask(pc.is_in(pc.ascii_lower(text), text_array(MISSING)))
        pattern = rf"^-?[0-9]+([{mark}][0-9]+)?([eE][+-]?[0-9]+)?$"
        plain = to_mask(pc.match_substring_regex(text, pattern))
        numbers[plain] = parse_floats(text.take(number_array(np.flatnonzero(plain))), mark)
        for row in np.flatnonzero(present & ~plain).tolist():
            numbers[row] = self._number(text[row].as_py(), row)
        return numbers

    def _number(self, cell: str, index: int) -> float:
        try:
            return self.notation.value(cell)
        except ValueError as error:
            row, line = self.places[index]
            place = f"{self.file}:{line}" if line else self.file
            raise CellError(
                f'{place}: column "{self.name}", row {row}: "{cell[:40]}" {error}'
            ) from None
