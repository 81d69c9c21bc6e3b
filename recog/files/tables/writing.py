"""Writing results, a piece at a time."""

import gzip
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import PurePath
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from recog.core.cells import as_strings
from recog.core.disk import PathLike, replacing
from recog.core.errors import RecogError
from recog.files.tables.arrow import (
    TEXT,
    Arrow,
    has_any,
    number_array,
    text_array,
    text_scalar,
    to_bytes,
)

Columns: TypeAlias = Mapping[str, Any]

_FORMULA = r"^\s*[=+@\-\x{ff1d}\x{ff0b}\x{ff20}\x{ff0d}]"
#: What starts like a formula, but does nothing: a number, or signs alone.
_HARMLESS = r"^([+-][0-9.,]+([eE][+-]?[0-9]+)?|[+-]+|[=@]|-inf)$"
_OTHER_FORMATS = (".xlsx", ".xls", ".ods", ".json", ".jsonl", ".recog")


def write_table(path: PathLike | None, pieces: Columns | Iterable[Columns]) -> None:
    """Write columns as CSV, or as TSV or Parquet if `path` ends that way; `.gz` packs text.

    A file is written atomically. Text that a spreadsheet would run as a formula gets an
    apostrophe in front.

    Parameters
    ----------
    path : the file, or None or "-" for standard output
    pieces : a dict of equally long columns, or a series of such dicts. NaN is an empty cell.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "out.csv"
    >>> write_table(path, {"row": np.arange(2), "note": ["a, b", "=1+1"]})
    >>> print(path.read_text())
    row,note
    0,"a, b"
    1,'=1+1
    """
    series = [pieces] if isinstance(pieces, Mapping) else pieces
    arrays = ({name: _array(cells) for name, cells in piece.items()} for piece in series)
    if path is None or path == "-":
        sys.stdout.flush()
        _write_text(sys.stdout.buffer, arrays, ",")
        return
    name = str(path).lower()
    suffix = PurePath(name.removesuffix(".gz")).suffix
    if suffix in _OTHER_FORMATS:
        raise RecogError(f"Cannot write {path}: results are written as .csv, .tsv or .parquet.")
    with replacing(path) as scratch, ExitStack() as stack:
        file: Any = stack.enter_context(scratch.open("wb"))
        if name.endswith(".gz"):
            file = stack.enter_context(gzip.GzipFile("", "wb", 1, file, mtime=0))
        if suffix == ".parquet":
            _write_parquet(file, arrays)
        else:
            _write_text(file, arrays, "\t" if suffix == ".tsv" else ",")


def _array(cells: Any) -> Arrow:
    if isinstance(cells, np.ndarray) and cells.dtype.kind in "iuf":
        return number_array(cells)
    return text_array(as_strings(cells))


def _write_parquet(file: Any, pieces: Iterator[Columns]) -> None:
    from pyarrow.parquet import ParquetWriter

    with ExitStack() as stack:
        writer = None
        for piece in pieces:
            table = pa.table(piece)
            writer = writer or stack.enter_context(ParquetWriter(file, table.schema))
            writer.write_table(table.cast(writer.schema))


def _write_text(file: Any, pieces: Iterator[Columns], separator: str) -> None:
    for number, piece in enumerate(pieces):
        if not number:
            file.write(_lines([text_array([name]) for name in piece], separator))
        file.write(_lines(list(piece.values()), separator))
        file.flush()


def _lines(columns: list[Arrow], separator: str) -> Any:
    cells = [_escaped(cells) if cells.type == TEXT else cells.cast(TEXT) for cells in columns]
    empty = text_scalar("")
    if len(cells) == 1:  # A blank line would be no row at all.
        cells = [pc.replace_substring_regex(cells[0].fill_null(empty), "^$", '""')]
    cells[-1] = _join(cells[-1], empty, text_scalar("\n"))
    return to_bytes(_join(*cells, text_scalar(separator)))


def _join(*parts: Arrow) -> Arrow:
    """Join the strings of each row, with the last argument between them."""
    return pc.binary_join_element_wise(*parts, null_handling="replace")


def _escaped(text: Arrow) -> Arrow:
    """Disarm formulas, and quote the cells that need it."""
    if has_any(text, b"=+@-\xef"):
        formula = pc.and_not(*(pc.match_substring_regex(text, p) for p in (_FORMULA, _HARMLESS)))
        text = pc.if_else(formula, _join(text_scalar(""), text, text_scalar("'")), text)
    if has_any(text, b',;\t"\r\n'):
        empty, doubled = text_scalar(""), pc.replace_substring(text, '"', '""')
        quoted = _join(empty, doubled, empty, text_scalar('"'))
        text = pc.if_else(pc.match_substring_regex(text, '[,;\t"\r\n]'), quoted, text)
    return text
