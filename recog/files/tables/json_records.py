"""JSON Lines, and a JSON array of the same objects."""

import json
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np

from recog.core.errors import LimitError, RecogError
from recog.files.tables.arrow import text_array
from recog.files.tables.pieces import Piece, Reading

#: An array is parsed whole. JSON Lines has no such limit.
MAX_JSON_ARRAY_LENGTH = 128 * 2**20

# Numbers stay text, as in any other table.
_decode = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str).decode
_SPELLINGS = {None: "", True: "true", False: "false"}


def read_json(first: str, rest: Iterator[str], reading: Reading) -> Iterator[Piece]:
    """Yield a column for each key."""
    names: dict[str, None] = {}
    batches = _array if first.lstrip().startswith("[") else _lines
    for lines, records in batches(chain([first], rest), reading.file):
        for line, record in zip(lines, records, strict=True):
            if not isinstance(record, dict):
                place = f"{reading.file}:{line}" if line else reading.file
                raise RecogError(f'{place}: each row must be a JSON object, such as {{"x": 1}}.')
        names |= dict.fromkeys(chain.from_iterable(records))
        reading.check_width(len(names))
        columns = {name: _column([record.get(name) for record in records]) for name in names}
        yield Piece(columns, np.array(lines, dtype=np.intp))


def _lines(blocks: Iterable[str], file: str) -> Iterator[tuple[list[int], list[Any]]]:
    line = 1
    for block in blocks:
        texts = {at: text for at, text in enumerate(block.split("\n"), line) if text.strip()}
        line += block.count("\n")
        yield list(texts), [_parsed(text, file, at) for at, text in texts.items()]


def _array(blocks: Iterable[str], file: str) -> Iterator[tuple[list[int], list[Any]]]:
    parts = []
    for block in blocks:
        parts.append(block)
        if sum(map(len, parts)) > MAX_JSON_ARRAY_LENGTH:
            raise LimitError(
                f"{file} is over the limit of {MAX_JSON_ARRAY_LENGTH >> 20} MB for a JSON array. "
                "Save it as JSON Lines."
            )
    records = _parsed("".join(parts), file, 1)
    yield [0] * len(records), records


def _parsed(text: str, file: str, line: int) -> Any:
    try:
        return _decode(text)
    except json.JSONDecodeError as error:
        raise RecogError(
            f"{file}:{line + error.lineno - 1}: this is not JSON ({error.msg}, column "
            f"{error.colno}). Write one object on each line, or one array of objects."
        ) from None
    except RecursionError:
        raise LimitError(f"{file}:{line}: the JSON is nested too deeply.") from None


def _column(cells: Sequence[Any]) -> Any:
    kinds = set(map(type, cells))
    if list in kinds:
        return list(cells)
    if kinds != {str}:
        cells = [json.dumps(c) if type(c) is dict else _SPELLINGS.get(c, c) for c in cells]
    if not all(map(str.isascii, cells)):
        cells = [unicodedata.normalize("NFC", cell) for cell in cells]
    return text_array(cells)
