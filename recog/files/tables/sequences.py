"""Files of strings: FASTA, and one string a line."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from recog.core.errors import RecogError
from recog.files.tables.arrow import number_array, text_array, text_scalar, to_mask
from recog.files.tables.numerals import Notation, readings
from recog.files.tables.pieces import Piece, Reading
from recog.files.tables.text import check_length

_NOT_SYMBOLS = str.maketrans("", "", " \t\n\u00a0")


def read_lines(blocks: Iterable[str], reading: Reading) -> Iterator[Piece]:
    """Yield one column, with a row for each line that is not blank."""
    line, name, notation = 1, None, None
    for block in blocks:
        cells = pc.utf8_trim_whitespace(pc.split_pattern(text_array([block[:-1]]), "\n").values)
        kept = np.flatnonzero(to_mask(pc.not_equal(cells, text_scalar(""))))
        lines, line, cells = kept + line, line + len(cells), cells.take(number_array(kept))
        if not len(cells):
            continue
        if notation is None:
            sample = pc.utf8_slice_codeunits(cells[:200], 0, 200).to_pylist()
            notation = Notation.seen_in(sample)
            if _has_header(sample, reading):
                name, cells, lines = sample[0], cells[1:], lines[1:]
        yield Piece({name or "x0": cells}, lines, name is not None, notation)


def _has_header(sample: list[str], reading: Reading) -> bool:
    if reading.header is not None:
        return reading.header
    first, *others = sample
    above_measures = any("." in cell for cell in others) and all(map(readings, others))
    return bool(reading.expected_among([first])) or (above_measures and not readings(first))


def read_fasta(blocks: Iterable[str], reading: Reading) -> Iterator[Piece]:
    """Yield the columns id, description and sequence."""
    line = 1
    for text in _whole_records(blocks, reading.file):
        before, *records = re.split(r"^[ \t]*>", text, flags=re.MULTILINE)
        if _symbols(before):
            raise RecogError(f'{reading.file}:{line}: a FASTA record must start with ">".')
        spans = [part.count("\n") for part in (before, *records)]
        lines, line = line + np.cumsum(spans)[:-1], line + sum(spans)
        parts = [record.partition("\n") for record in records]
        titles = [[*title.split(None, 1), "", ""] for title, _, _ in parts]
        columns = {
            "id": [title[0] for title in titles],
            "description": [title[1] for title in titles],
            "sequence": [_symbols(body) for _, _, body in parts],
        }
        yield Piece({name: text_array(cells) for name, cells in columns.items()}, lines)


def _symbols(body: str) -> str:
    if ";" in body or "#" in body:
        body = re.sub(r"(?m)^[;#].*", "", body)
    body = body.replace("\n", "")
    return body if body.isalpha() else body.translate(_NOT_SYMBOLS)


def _whole_records(blocks: Iterable[str], file: str) -> Iterator[str]:
    """Cut the text again, before the last ">" of each block."""
    unfinished: list[str] = []
    for block in blocks:
        cut = block.rfind("\n>") + 1
        if cut or block.startswith(">"):
            yield "".join([*unfinished, block[:cut]])
            unfinished = []
        unfinished.append(block[cut:])
        check_length(sum(map(len, unfinished)), f"{file}: a sequence")
    yield "".join(unfinished)
