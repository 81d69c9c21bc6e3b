"""Finding the table in a grid of cells: its header, the titles above, and its columns' names."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice, pairwise, zip_longest
from typing import Any, TypeAlias

import numpy as np

from recog.core.errors import RecogError
from recog.files.tables.arrow import TEXT, text_array
from recog.files.tables.numerals import MISSING, Notation, readings
from recog.files.tables.pieces import LOG, PIECE_ROWS, Piece, Reading

#: A line number, and the cells that start on that line.
Record: TypeAlias = tuple[int, list[str]]

#: The layout is judged by the start of a file: this many rows, and as many columns.
SAMPLE = 200
_PIECE_CELLS = 1_000_000
_SMALL_ALPHABET = 24
_LONGEST_WORD = 12
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt")


@dataclass(frozen=True)
class Layout:
    """Where a table's data start, and the name of each column that is in use."""

    file: str
    first_line: int
    width: int
    names: dict[int, str]
    named: bool
    notation: Notation

    def piece(self, columns: Sequence[Any], lines: Any) -> Piece:
        """Name all `width` columns of some rows."""
        named = {name: columns[index] for index, name in self.names.items()}
        return Piece(named, lines, self.named, self.notation)

    def empty(self) -> Piece:
        """Return the columns with no rows."""
        return self.piece([text_array([])] * self.width, np.arange(0))

    def pieces(self, records: Iterable[Record]) -> Iterator[Piece]:
        """Gather records into pieces, without the blank ones."""
        kept = (record for record in records if self._is_row(*record))
        while batch := list(islice(kept, min(PIECE_ROWS, _PIECE_CELLS // self.width))):
            lines, rows = zip(*batch, strict=True)
            columns = list(islice(zip_longest(*rows, fillvalue=""), self.width))
            columns += [[""] * len(rows)] * (self.width - len(columns))
            yield self.piece(list(map(text_array, columns)), np.array(lines))

    def _is_row(self, line: int, cells: list[str]) -> bool:
        if not "".join(cells).strip():
            return self.width == 1 and cells == [""]  # In quotes: an empty cell, not a blank line.
        if len(cells) <= max(self.names) or "".join(cells[self.width :]).strip():
            raise RecogError(
                f"{self.file}:{line}: the table has {max(self.names) + 1} columns, but this row "
                f'has {len(cells)}: "{" | ".join(cells[:50])[:80]}". Give each row a cell for each '
                "column, and put quotes around a cell that holds the separator."
            )
        return True


def find_layout(sample: Sequence[Record], reading: Reading) -> Layout:
    """Judge the layout of a table by its first records."""
    records = [(line, [cell.strip() for cell in cells]) for line, cells in sample]
    lines = [line for line, cells in records if any(cells)]
    rows = [cells for _, cells in records if any(cells)]
    if not rows:
        raise RecogError(f"{reading.file} is empty.")
    top = next(
        (at for at in range(len(rows) - 1) if not _is_title(rows, lines, at, reading)),
        len(rows) - 1,
    )
    named = reading.header
    if named is None:
        named = _is_header(rows[top], rows[top + 1 :], reading, lines[top])
        if not named and top and _is_short_header(rows[top - 1]):
            named, top = True, top - 1
    if named:
        heading, body = list(rows[top]), top + 1
        heading[0] = heading[0].lstrip("# ") or heading[0]
    else:
        body = next((at for at in range(top) if readings(rows[at][0])), top)
        heading = [""] * len(rows[top])
    reading.check_width(len(heading))
    first_line = lines[body] if body < len(lines) else sample[-1][0] + 1
    notation = Notation.seen_in(chain.from_iterable(row[:SAMPLE] for row in rows[body:]))
    names = _names(heading, rows[body:], named)
    return Layout(reading.file, first_line, len(heading), names, named, notation)


def _filled(row: Sequence[str]) -> int:
    return len(row) - row.count("")


def _is_title(rows: Sequence[list[str]], lines: Sequence[int], at: int, reading: Reading) -> bool:
    """Whether a row is above the table: a title, a comment, or the names of groups of columns."""
    row, following = rows[at : at + 2]
    usual = Counter(map(_filled, rows[::-1][:20])).most_common(1)[0][0]
    under_index = not row[0] and _filled(row) == usual - 1 == len(row) - 1
    if 2 * _filled(row) <= usual and not under_index:
        return True
    expected = reading.expected_among(following) > reading.expected_among(row)
    names_follow = expected or _heads_numbers(following, rows[at + 2 :])
    if row[0].startswith("#"):  # A comment, unless it is a header as NumPy and genomics write it.
        spaced = row[0].startswith("# ") and not _heads_numbers(row, rows[at + 1 :])
        return names_follow or spaced or len(row) != len(rows[-1])
    return names_follow and (_filled(following) > _filled(row) or lines[at + 1] > lines[at] + 1)


def _is_short_header(row: Sequence[str]) -> bool:
    """Whether a row that is too short for the rows below it still seems to name them."""
    return _filled(row) > 1 and not row[0].startswith("#") and not _values(row)


def _number_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    found = []
    for index, cells in enumerate(islice(zip_longest(*rows[:20], fillvalue=""), SAMPLE)):
        present = [cell for cell in cells if cell.lower() not in MISSING]
        if 2 * sum(bool(readings(cell)) for cell in present) > len(present):
            found.append(index)
    return found


def _heads_numbers(row: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether `row` has words above most of the columns of numbers."""
    cells = [row[index] for index in _number_columns(below) if index < len(row)]
    words = sum(cell.lower() not in MISSING and not readings(cell) for cell in cells)
    return 2 * words > len(cells)


def _is_header(row: list[str], below: Sequence[list[str]], reading: Reading, line: int) -> bool:
    if reading.expected_among(row) or _heads_numbers(row, below):
        return True
    numbers = _values(row)
    if not below:
        return len(row) > 1 and not numbers
    # Columns may be named by numbers, such as positions or wavelengths.
    counted = numbers == list(range(len(numbers))) and len(numbers) > 1
    if (counted or len(numbers) > 7) and _rising(numbers) and not _rising(_values(below[0])):
        return True
    columns = zip(row[:SAMPLE], zip_longest(*below, fillvalue=""), strict=False)
    words = [(c, cells) for c, cells in columns if c.lower() not in MISSING and not readings(c)]
    if not words or any(_is_like(cell, cells, alone=len(row) == 1) for cell, cells in words):
        return False
    if numbers:
        raise RecogError(
            f"{reading.file}:{line}: this row may be the header or the first row of data. "
            "Give --header or --no-header."
        )
    if len(row) == 1 and reading.expect:
        note = '%s: taking "%s" for the header. If it is data, give --no-header.'
        LOG.warning(note, reading.file, row[0][:40])
    return True


def _is_like(cell: str, column: Sequence[str], alone: bool) -> bool:
    """Whether a cell is one of a column's values, or a string in its small alphabet."""
    alphabet = set("".join(other[:SAMPLE] for other in column))
    long = len(cell) > _LONGEST_WORD
    # The letters of a short word such as "name" may all turn up in a few rows by chance.
    small = len(alphabet) <= (_SMALL_ALPHABET if long or not cell.islower() else 4)
    return cell in column or (small and (long or alone) and set(cell[:SAMPLE]) <= alphabet)


def _values(row: Sequence[str]) -> list[float]:
    return [min(found.values()) for found in map(readings, row[:SAMPLE]) if found]


def _rising(numbers: Sequence[float]) -> bool:
    return all(before < after for before, after in pairwise(numbers))


def _names(heading: Sequence[str], body: Sequence[Sequence[str]], named: bool) -> dict[int, str]:
    """Name each column that has a heading or holds something."""
    used = {
        index: name
        for index, name in enumerate(heading)
        if name or any(row[index] for row in body if index < len(row))
    }
    if not named:
        return {index: f"x{place}" for place, index in enumerate(used)}
    counts = Counter(used.values())
    return {
        index: name if name and counts[name] == 1 else f"{name} (column {index + 1})".lstrip()
        for index, name in used.items()
    }


def without_total(pieces: Iterator[Piece], file: str) -> Iterator[Piece]:
    """Leave out a last row that only adds up the others, and say so."""
    last = next(pieces)
    for piece in pieces:
        yield last
        last = piece
    if _ends_in_total(last):
        LOG.warning("%s:%d: leaving out the row of totals.", file, last.lines[-1])
        columns = {name: cells[:-1] for name, cells in last.columns.items()}
        last = replace(last, columns=columns, lines=last.lines[:-1])
    yield last


def _ends_in_total(piece: Piece) -> bool:
    columns = list(piece.columns.values())[:SAMPLE]
    if len(piece.lines) < 3 or any(getattr(cells, "type", None) != TEXT for cells in columns):
        return False
    word, *others = (cells[-1].as_py().strip() for cells in columns)
    return (
        word.lower().rstrip(":") in _TOTALS
        and any(others)
        and all(readings(cell) for cell in others if cell)
        and word not in columns[0][:-1].to_pylist()
    )
