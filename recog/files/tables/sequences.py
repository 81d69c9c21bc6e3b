"""Files of strings: FASTA, and one string a line."""

import re
from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow.compute as pc

from recog.core.errors import RecogError
from recog.files.tables.arrow import (
    Arrow,
    has_any,
    number_array,
    text_array,
    text_scalar,
    to_floats,
    to_mask,
)
from recog.files.tables.numerals import Notation, readings
from recog.files.tables.pieces import Piece, Reading
from recog.files.tables.text import check_length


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
    telling = len(others) > 9 or not all(map(str.isdigit, others))
    above_numbers = telling and all(map(readings, others)) and not readings(first)
    return above_numbers or bool(reading.expected_among([first]))


def read_fasta(blocks: Iterable[str], reading: Reading) -> Iterator[Piece]:
    """Yield the columns id, description and sequence."""
    line = 1
    for text in _whole_records(blocks, reading.file):
        if " >" in text or "\t>" in text:
            text = re.sub(r"(?m)^[ \t]+>", ">", text)
        # Each part ends in a line end. The first is whatever stands before the first title.
        parts = pc.split_pattern(text_array([f"\n{text}".replace("\n>", "\n\n>")]), "\n>").values
        ends = line - 1 + np.cumsum(to_floats(pc.count_substring(parts, "\n")).astype(np.intp))
        titles, bodies = _pairs(pc.split_pattern(parts, "\n", max_splits=1))
        if has_any(bodies, b";# \t\xa0"):
            bodies = pc.replace_substring_regex(bodies, r"(?m)^[;#].*|[ \t\x{a0}]", "")
        sequences = pc.replace_substring(bodies, "\n", "")
        if sequences[0].as_py():
            raise RecogError(f'{reading.file}:{line}: a FASTA record must start with ">".')
        spaced = pc.binary_join_element_wise(
            pc.ascii_ltrim_whitespace(titles), text_scalar(""), text_scalar(" ")
        )
        ids, descriptions = _pairs(pc.ascii_split_whitespace(spaced, max_splits=1))
        columns = {"id": ids[1:], "description": descriptions[1:], "sequence": sequences[1:]}
        yield Piece(columns, ends[:-1])
        line = ends[-1]


def _pairs(lists: Arrow) -> tuple[Arrow, Arrow]:
    """Return the first and the second strings of lists of two."""
    firsts = 2 * np.arange(len(lists))
    return lists.values.take(number_array(firsts)), lists.values.take(number_array(firsts + 1))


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
