"""CSV and its relatives.

Arrow parses each block in which every line is one full row, or empty. Any other block goes to
Python's `csv`, which is slower, but strict about quotes and exact about lines.
"""

import csv
import io
import re
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from recog.core.arrays import Array
from recog.core.errors import LimitError, RecogError
from recog.files.tables.arrow import TEXT, Arrow, number_array, text_array, text_scalar, to_mask
from recog.files.tables.layout import SAMPLE, Layout, Record, find_layout
from recog.files.tables.numerals import Notation, readings
from recog.files.tables.pieces import MAX_COLUMNS, Piece, Reading

MAX_ROW_LENGTH = 16 * 2**20

#: In order of preference: a comma also stands in numbers, and a space in anything.
_SEPARATORS = "\t;|, "
#: The separator of a file that has one column: ASCII's own, which no text holds.
ONE_COLUMN = "\x1f"
_SAMPLE_LENGTH = 2**18
_LONGEST_SAMPLE = 40 * MAX_COLUMNS


def sample_of(text: str, separator: str) -> list[Record]:
    """Return the first records of `text`, read leniently."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_LENGTH))
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    records, line, cells = [], 1, 0
    for row in islice(reader, SAMPLE):
        if separator == " ":  # Neither a trailing space nor the one in "# name" starts a cell.
            row = row[:-1] if row[-1:] == [""] else row
            row = [" ".join(row[:2]), *row[2:]] if row[:1] == ["#"] else row
        records.append((line, row))
        line, cells = reader.line_num + 1, cells + len(row)
        if cells > MAX_COLUMNS:
            break
    return records


def head_of(block: str) -> str:
    """Return enough whole lines to judge a file by."""
    end = 0
    for _ in range(4):
        end = block.find("\n", end) + 1 or len(block)
    return block[: max(end, block.rfind("\n", 0, _SAMPLE_LENGTH) + 1)][:_LONGEST_SAMPLE]


def find_separator(head: str, reading: Reading) -> tuple[str, float]:
    """Return the separator that splits most rows alike, and the share of rows that it does."""
    if told := re.match(r'"?sep=(.)"?\n', head):
        return told[1], 1.0
    best = ONE_COLUMN, 0.0
    for separator in filter(head.__contains__, _SEPARATORS):
        rows = [row for _, row in sample_of(head, separator) if "".join(row).strip()]
        rows = [row for row in rows if not row[0].startswith("#")] or rows or [[""]]
        width, count = Counter(map(len, reversed(rows))).most_common(1)[0]
        share = count / len(rows)
        if width > 1 and share > best[1] and _separates(separator, rows, share, reading):
            best = separator, share
    return best


def _separates(separator: str, rows: Sequence[list[str]], share: float, reading: Reading) -> bool:
    """Rule out a sign that only stands within a single column, as spaces and decimal commas do."""
    one_name = len(rows[0]) == 1
    if separator == " ":
        cells = rows[-1][:SAMPLE]
        numbers = sum(bool(readings(cell)) for cell in cells)
        return not one_name and share > 0.6 and 2 * numbers > len(cells)
    if one_name and reading.expected_among(rows[0]):
        return any(map(reading.expected_among, rows[1:5]))
    return not (one_name and all(readings(separator.join(row)) for row in rows[1:]))


def read_delimited(
    first: str, rest: Iterator[str], separator: str, reading: Reading
) -> Iterator[Piece]:
    """Yield the table in a text, given as its first block and the others."""
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
        raise RecogError(f"The separator must be one ASCII character, not {separator!r}.")
    _check_lengths(first, reading.file)
    sample = sample_of(head_of(first), separator)
    layout = find_layout([r for r in sample if r[1][:1] != ["sep="] or r[0] > 1], reading)
    if separator == ";" and layout.notation.mark == ".":
        layout = replace(layout, notation=Notation(""))  # Here 1,234 is no sure thousand.
    yield layout.empty()
    line = layout.first_line
    body = "".join(first.split("\n", line - 1)[line - 1 :])
    for block in chain([body] if body else [], rest):
        _check_lengths(block, reading.file)
        if columns := _regular_columns(block, separator, layout.width):
            kept, count = _filled_rows(columns), len(columns[0])
            if len(kept) < count:
                columns = [column.take(number_array(kept)) for column in columns]
            yield layout.piece(columns, line + kept)
            line += count
        else:
            records = _Records(block, rest, line, separator, layout)
            yield from layout.pieces(records)
            line = records.line


def _lines(text: str) -> Iterator[str]:
    return iter(io.StringIO(text, newline="\n"))


def _check_lengths(block: str, file: str) -> None:
    if len(block) > MAX_ROW_LENGTH and max(map(len, block.split("\n"))) > MAX_ROW_LENGTH:
        raise LimitError(f"{file}: a row is over the limit of {MAX_ROW_LENGTH:,} characters.")


def _regular_columns(block: str, separator: str, width: int) -> list[Arrow] | None:
    """Parse a block with Arrow, unless it has a ragged or oddly quoted row."""
    if separator == " " and re.search("  |^ | $", block, re.MULTILINE):
        return None
    if width == 1 and '""' in block:  # Arrow reads an empty cell and a blank line alike.
        return None
    if '"' in block:
        mark = f"\\x{ord(separator):02x}"
        regular = rf'^(("([^"\n]|"")*"|[^"\n{mark}]*)[\n{mark}])*$'
        if not pc.match_substring_regex(text_array([block]), regular)[0].as_py():
            return None
    data, names = block.encode(errors="replace"), list(map(str, range(width)))
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data)),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                check_utf8=False, column_types=dict.fromkeys(names, TEXT), null_values=[]
            ),
        )
    except pa.ArrowInvalid:
        return None
    return [c.chunk(0) if c.num_chunks == 1 else c.combine_chunks() for c in table.columns]


def _filled_rows(columns: Sequence[Arrow]) -> Array:
    """Return the indices of the rows that are not blank."""
    blank = np.ones(len(columns[0]), dtype=bool)
    for column in columns:
        blank &= to_mask(pc.equal(pc.utf8_ltrim_whitespace(column), text_scalar("")))
        if not blank.any():
            break
    return np.flatnonzero(~blank)


class _Records:
    """The records that start in a block. The last one may draw on the blocks that follow."""

    def __init__(
        self, block: str, rest: Iterator[str], line: int, separator: str, layout: Layout
    ) -> None:
        self._waiting, self._rest = deque(_lines(block)), rest
        self._separator, self._file = separator, layout.file
        #: The line on which the next record starts.
        self.line = line

    def __iter__(self) -> Iterator[Record]:
        first = self.line
        reader = csv.reader(
            self._feed(), delimiter=self._separator, skipinitialspace=True, strict=True
        )
        while self._waiting:
            try:
                yield self.line, next(reader)
            except csv.Error as error:
                kind = LimitError if "limit" in str(error) else RecogError
                raise kind(
                    f"{self._file}:{self.line}: a quote that opens a cell is not closed at the "
                    f'end of that cell ({error}). Inside quotes, write a quote twice: "".'
                ) from None
            self.line = first + reader.line_num

    def _feed(self) -> Iterator[str]:
        while self._waiting:
            line = self._waiting.popleft()
            yield line if line.strip(" ") != "\n" else "\n"
            if not self._waiting:
                self._waiting.extend(_lines(next(self._rest, "")))
