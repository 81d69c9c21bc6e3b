"""Reading a data file of any format, whole or in pieces."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import PurePath
from typing import Any

import numpy as np
import pyarrow as pa

from recog.core.disk import PathLike
from recog.core.errors import RecogError
from recog.core.table import Table
from recog.files.tables import delimited
from recog.files.tables.arrow import text_array
from recog.files.tables.column import ArrowColumn
from recog.files.tables.json_records import read_json
from recog.files.tables.layout import without_total
from recog.files.tables.numerals import Notation, readings
from recog.files.tables.pieces import PIECE_ROWS, Piece, Reading
from recog.files.tables.sequences import read_fasta, read_lines
from recog.files.tables.text import STANDARD_INPUT, blocks, opened

_SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1\x15": "parquet"}
_OLD_WORKBOOK = b"\xd0\xcf\x11\xe0"
_SUFFIXES = {
    "csv": (".csv", ".tsv", ".tab"),
    "json": (".json", ".jsonl", ".ndjson"),
    "fasta": (".fasta", ".fa", ".fna", ".faa", ".fas"),
}


def read_table(path: PathLike, **options: Any) -> Table:
    """Read a data file: CSV, TSV, xlsx, Parquet, JSON Lines, FASTA or plain lines.

    Cells stay text until they are asked for as numbers, so "0012" and "NA" are kept as written.
    The options are seldom needed: all but `expect` are otherwise found from the file.

    Parameters
    ----------
    path : the file, which may be gzipped, or "-" for standard input
    format : "csv", "xlsx", "parquet", "json", "fasta" or "lines"
    separator, decimal, encoding : such as ";", "," and "cp1252"
    header : whether the first row names the columns. Without names they bind by position.
    sheet : the name of a sheet of a workbook
    expect : names that the header may hold, which help to find it and its sheet

    Examples
    --------
    >>> path = getfixture("tmp_path") / "shapes.csv"
    >>> _ = path.write_text("Survey\\n\\nwidth;chain\\n1,5;0012\\n")
    >>> table = read_table(path)
    >>> table.numbers("width"), table.strings("chain")
    (array([1.5]), ['0012'])
    """
    reading = _reading(path, options)
    pieces = list(_pieces(path, reading))
    names = dict.fromkeys(name for piece in pieces for name in piece.columns)
    columns = {name: _joined(pieces, name) for name in names}
    lines = np.concatenate([piece.lines for piece in pieces])
    return _table(Piece(columns, lines, pieces[0].named, pieces[0].notation), 0, reading)


def stream_table(path: PathLike, **options: Any) -> Iterator[Table]:
    """Read a data file as a series of tables, in constant memory. The options are `read_table`'s.

    A file with a header and no rows gives one empty table.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "reads.fasta"
    >>> _ = path.write_text(">one\\nACG\\nTT\\n>two\\nGGA\\n")
    >>> [row for table in stream_table(path) for row in table.strings("sequence")]
    ['ACGTT', 'GGA']
    """
    reading, first_row = _reading(path, options), 0
    for piece in _pieces(path, reading):
        table = _table(piece, first_row, reading)
        for start in range(0, len(table), PIECE_ROWS):
            yield table.take(slice(start, start + PIECE_ROWS))
        first_row += len(table)
    if not first_row:
        yield table


def _reading(path: PathLike, options: dict[str, Any]) -> Reading:
    return Reading("standard input" if path == STANDARD_INPUT else str(path), **options)


def _pieces(path: PathLike, reading: Reading) -> Iterator[Piece]:
    """Yield at least one piece, which may have no rows."""
    with opened(path) as stream:
        signature = stream.peek(8)
        if signature.startswith(_OLD_WORKBOOK):
            raise RecogError(f"{reading.file} is an .xls or locked workbook. Save it as .xlsx.")
        kind = reading.format or next(
            (k for s, k in _SIGNATURES.items() if signature.startswith(s)), None
        )
        if kind in _SIGNATURES.values():
            from recog.files.tables.binary import read_parquet, read_workbook

            pieces = (read_parquet if kind == "parquet" else read_workbook)(stream, reading)
        else:
            pieces = _text_pieces(blocks(stream, reading), reading)
        yield from without_total(pieces, reading.file)


def _text_pieces(rest: Iterator[str], reading: Reading) -> Iterator[Piece]:
    first = next((block for block in rest if not block.isspace()), None)
    if first is None:
        raise RecogError(f"{reading.file} is empty.")
    head = delimited.head_of(first)
    kind = reading.format or ("csv" if reading.separator else _named_format(reading.file, head))
    if kind in ("csv", None):
        separator, share = delimited.find_separator(head, reading)
        if kind or _is_table(head, separator, share, reading):
            return delimited.read_delimited(first, rest, reading.separator or separator, reading)
    if kind == "json":
        return read_json(first, rest, reading)
    return (read_fasta if kind == "fasta" else read_lines)(chain([first], rest), reading)


def _named_format(file: str, head: str) -> str | None:
    """Tell a format by the file's ending, or by how its text begins."""
    suffix = PurePath(file.lower().removesuffix(".gz")).suffix
    for kind, suffixes in _SUFFIXES.items():
        if suffix in suffixes:
            return kind
    if re.match(r"@.*\n[A-Za-z]+\n\+", head):
        raise RecogError(f"{file} is FASTQ, which recog does not read. Convert it to FASTA.")
    if re.match(r'\s*(\[\s*)?\{\s*"', head):
        return "json"
    return "fasta" if re.match(r"\s*>.*\s+[A-Za-z*-]", head) else None


def _is_table(head: str, separator: str, share: float, reading: Reading) -> bool:
    """Tell a table from lines of strings that happen to hold a separator."""
    rows = [row for _, row in delimited.sample_of(head, separator)]
    if separator == delimited.ONE_COLUMN or share < 0.5:
        return False
    if separator == "\t" or any(map(reading.expected_among, rows[:10])):
        return True
    return any(
        len(row) > 1 and all(readings(cell) or _is_name(cell) for cell in row[:50])
        for row in rows[:3]
    )


def _is_name(cell: str) -> bool:
    return re.fullmatch(r"\s*|[\w .%/-]+( \([^()]*\))?", cell[:200]) is not None


def _joined(pieces: Sequence[Piece], name: str) -> Any:
    parts = [
        piece.columns[name] if name in piece.columns else text_array([""] * len(piece.lines))
        for piece in pieces
    ]
    if any(isinstance(part, list) for part in parts):
        return [c for part in parts for c in (part if isinstance(part, list) else part.to_pylist())]
    return pa.concat_arrays(parts)


def _table(piece: Piece, first_row: int, reading: Reading) -> Table:
    places = np.column_stack([first_row + np.arange(len(piece.lines)), piece.lines])
    notation = Notation(reading.decimal, stated=True) if reading.decimal else piece.notation
    table = Table.of(
        {
            name: cells
            if isinstance(cells, list)
            else ArrowColumn(cells, name, reading.file, places, notation)
            for name, cells in piece.columns.items()
        }
    )
    return table if piece.named else table.unnamed()
