"""Excel workbooks and Parquet files."""

import shutil
import tempfile
import unicodedata
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from recog.core.cells import cell_text
from recog.core.errors import LimitError, RecogError, quoted, suggest
from recog.core.progress import track
from recog.files.tables.arrow import TEXT, Arrow, text_array
from recog.files.tables.layout import SAMPLE, Record, find_layout
from recog.files.tables.numerals import Notation
from recog.files.tables.pieces import LOG, PIECE_ROWS, Piece, Reading

MAX_WORKBOOK_BYTES = 2**30


@contextmanager
def _seekable(stream: Any, reading: Reading, kind: str) -> Iterator[Any]:
    """Yield a stream that can be read in any order, and report a failure to read it."""
    with tempfile.SpooledTemporaryFile(2**24) as copy:
        if not stream.seekable():
            shutil.copyfileobj(stream, copy)
            stream = copy
        try:
            yield stream
        except (RecogError, MemoryError):
            raise
        except Exception as error:  # Both libraries raise all sorts for a damaged file.
            raise RecogError(f"{reading.file} cannot be read as {kind}: {error}") from None


def read_parquet(stream: Any, reading: Reading) -> Iterator[Piece]:
    """Yield the columns in their own types."""
    from pyarrow.parquet import ParquetFile

    with _seekable(stream, reading, "Parquet") as source:
        file = ParquetFile(source, pre_buffer=False, buffer_size=2**20)
        schema = file.schema_arrow
        reading.check_width(len(schema))
        names = [name for name in schema.names if not name.startswith("__index_level_")]
        empty = {name: _plain(pa.nulls(0, schema.field(name).type)) for name in names}
        yield Piece(empty, np.arange(0))
        size = max(256, min(PIECE_ROWS, 4_000_000 // len(schema)))
        batches = file.iter_batches(size, use_threads=False)
        for batch in track(batches, reading.file, file.metadata.num_rows // size + 1):
            columns = {name: _plain(batch[name]) for name in names}
            yield Piece(columns, np.zeros(len(batch), dtype=np.intp))


def _plain(cells: Arrow) -> Any:
    if pa.types.is_nested(cells.type):
        return cells.to_pylist()
    if "binary" in str(cells.type):
        return text_array([(cell or b"").decode(errors="replace") for cell in cells.to_pylist()])
    return cells if pa.types.is_primitive(cells.type) else cells.cast(TEXT)


def read_workbook(stream: Any, reading: Reading) -> Iterator[Piece]:
    """Yield the table on one sheet."""
    import openpyxl

    with _seekable(stream, reading, "an .xlsx workbook") as source:
        if sum(part.file_size for part in zipfile.ZipFile(source).infolist()) > MAX_WORKBOOK_BYTES:
            raise LimitError(
                f"{reading.file} unpacks to over the limit of {MAX_WORKBOOK_BYTES >> 20:,} MB. "
                "Save it as CSV."
            )
        with warnings.catch_warnings(action="ignore"):  # They are about styles.
            book = openpyxl.load_workbook(source, read_only=True, data_only=True)
        with closing(book):
            records = track(_records(_sheet(book, reading)), reading.file)
            sample = list(islice(records, SAMPLE))
            width = max((len(cells) for _, cells in sample), default=0)
            padded = ((n, row + [""] * (width - len(row))) for n, row in chain(sample, records))
            sample = list(islice(padded, SAMPLE))
            layout = replace(find_layout(sample, reading), notation=Notation(""))
            yield layout.empty()
            yield from layout.pieces(r for r in chain(sample, padded) if r[0] >= layout.first_line)


def _sheet(book: Any, reading: Reading) -> Any:
    """Choose the named sheet, or else the first that best looks like the table."""
    sheets = {sheet.title: sheet for sheet in book.worksheets}
    if reading.sheet is not None:
        if reading.sheet not in sheets:
            hint = suggest(reading.sheet, sheets)
            raise RecogError(f'{reading.file} has no sheet "{reading.sheet}".{hint}')
        return sheets[reading.sheet]
    ranks = {}
    for title, sheet in sheets.items():
        if rows := [cells for _, cells in islice(_records(sheet), 20)]:
            tabular = sum(sum(map(bool, row)) > 1 for row in rows) > 1
            expected = max(map(reading.expected_among, rows))
            ranks[title] = (sheet.sheet_state == "visible", expected, tabular)
    if not ranks:
        raise RecogError(f"{reading.file} is empty.")
    chosen = max(ranks, key=ranks.__getitem__)
    if others := [title for title in ranks if title != chosen]:
        note = '%s: reading the sheet "%s", not %s. Choose another with --sheet.'
        LOG.warning(note, reading.file, chosen, quoted(others))
    return sheets[chosen]


def _records(sheet: Any) -> Iterator[Record]:
    sheet.reset_dimensions()  # Some programs state too small a range, which would drop rows.
    for line, values in enumerate(sheet.iter_rows(values_only=True), 1):
        cells = [unicodedata.normalize("NFC", cell_text(value)) for value in values]
        if any(cells):
            yield line, cells
