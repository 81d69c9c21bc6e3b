"""The user's rows as strings or token lists, and their codes in padded blocks."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.cells import cell_text, is_missing
from recog.core.errors import DataTypeError
from recog.core.table import Table
from recog.syntax.alphabets import Alphabet

#: A chunk of rows stays in cache, and gives each NumPy call thousands of rows to work on.
CHUNK_ROWS, CHUNK_SYMBOLS = 8192, 4_000_000

#: Takes (rows, width) padded codes and (rows,) lengths, and gives (rows, columns) values.
Engine: TypeAlias = Callable[[Array, Array], Array]

_SEQUENCES = (list, tuple, np.ndarray)


class Encoded(NamedTuple):
    """Rows end to end. `miscased` says that some symbol is named in its other case only."""

    codes: Array
    lengths: Array
    miscased: bool


class Rows:
    """Cells, one a row, and whether they are read as tokens.

    Attributes
    ----------
    empty : (rows,) whether each row has no symbol; it is filled in as they are encoded
    """

    def __init__(self, cells: Sequence[Any], tokens: bool, separator: str | None = None) -> None:
        self.cells, self.tokens, self._separator = cells, tokens, separator
        self.empty = np.zeros(len(cells), bool)

    @classmethod
    def of(cls, X: Data, separator: str | None) -> "Rows":
        """Read the only column of `X`. A list of strings or of lists is used as it is."""
        listed = type(X) is list and X and isinstance(X[0], str | list)
        cells = X if listed else Table.of(X).cells()
        first = next((cell for cell in cells if not is_missing(cell)), "")
        return cls(cells, separator is not None or isinstance(first, _SEQUENCES), separator)

    @classmethod
    def one(cls, row: Any, separator: str | None) -> "Rows":
        """Read one string, or one sequence of tokens."""
        return cls([row], separator is not None or isinstance(row, _SEQUENCES), separator)

    def take(self, indices: Iterable[int]) -> "Rows":
        """Return some of the rows."""
        return Rows([self.cells[index] for index in indices], self.tokens, self._separator)

    def symbols(self, index: int) -> Sequence[str]:
        """Return one row as a string or as a list of tokens. A missing row is empty."""
        row = self._row(self.cells[index], index)
        return list(map(cell_text, row)) if self.tokens else row

    def run(self, engine: Engine, alphabet: Alphabet) -> tuple[Array, bool]:
        """Return an engine's values for all rows, and whether some symbol seems miscased."""
        values, miscased = None, False
        for start, encoded in self.encoded(alphabet):
            miscased |= encoded.miscased
            self.empty[start : start + len(encoded.lengths)] = encoded.lengths == 0
            for places, codes, lengths in blocks(encoded, alphabet.size):
                part = engine(codes, lengths)
                if len(part) == len(self.cells):
                    return part, miscased
                if values is None:
                    values = np.empty((len(self.cells), part.shape[1]), part.dtype)
                values[start : start + len(encoded.lengths)][places] = part
        if values is None:
            values = engine(np.zeros((1, 0), alphabet.dtype), np.zeros(1, np.intp))[:0]
        return values, miscased

    def encoded(self, alphabet: Alphabet) -> Iterator[tuple[int, Encoded]]:
        """Yield the codes of each chunk of rows, with the number of its first row."""
        for start in range(0, len(self.cells), CHUNK_ROWS):
            chunk = self.cells[start : start + CHUNK_ROWS]
            chunk = chunk.tolist() if isinstance(chunk, np.ndarray) else chunk
            try:
                if self.tokens:
                    chunk = [self._row(cell, index) for index, cell in enumerate(chunk, start)]
                yield from _in_pieces(alphabet, chunk, start, 0)
            except _NotText as error:
                if self.tokens:
                    raise DataTypeError("A token must be text or a number.") from None
                chunk = [self._row(cell, index) for index, cell in enumerate(chunk, start)]
                yield from _in_pieces(alphabet, chunk, start, error.args[0])

    def _row(self, cell: Any, index: int) -> Any:
        if isinstance(cell, _SEQUENCES):
            if self.tokens:
                return cell.tolist() if isinstance(cell, np.ndarray) else cell
        elif not isinstance(cell, dict | set):
            text = cell_text(cell)
            if not self.tokens:
                return text
            if self._separator or not text.strip():
                tokens = text.split((self._separator or "").strip() or None)
                return [token for token in map(str.strip, tokens) if token]
        raise DataTypeError(
            f"Row {index} is of type {type(cell).__name__}. A grammar reads rows that are all "
            "strings, or all lists of tokens."
        )


class _NotText(Exception):
    """Holds the number of the first row in a chunk that has not been encoded."""


def _in_pieces(
    alphabet: Alphabet, chunk: Sequence[Any], offset: int, start: int
) -> Iterator[tuple[int, Encoded]]:
    try:
        lengths = _lengths(chunk)
        ends = lengths.cumsum()
        while start < len(chunk):
            stop = len(chunk)
            if ends[-1] > CHUNK_SYMBOLS:
                stop = int(ends.searchsorted(ends[start] + CHUNK_SYMBOLS, side="right"))
            piece = chunk if stop - start == len(chunk) else chunk[start:stop]
            codes, miscased = alphabet.encode(piece)
            yield offset + start, Encoded(codes, lengths[start:stop], miscased)
            start = stop
    except TypeError:
        raise _NotText(start) from None


def _lengths(rows: Sequence[Any]) -> Array:
    try:
        return np.frombuffer(bytearray(map(len, rows)), np.uint8).astype(np.intp)  # The faster.
    except ValueError:
        return np.fromiter(map(len, rows), np.intp, len(rows))


def blocks(encoded: Encoded, pad: int) -> Iterator[tuple[Array | slice, Array, Array]]:
    """Yield rows of like length: their numbers, (n, width) codes padded with `pad`, and lengths."""
    codes, lengths, _ = encoded
    width = int(lengths.max()) if len(lengths) > 1 else len(codes)
    if len(lengths) * width == len(codes):
        yield slice(None), codes.reshape(len(lengths), width), lengths
        return
    starts = lengths.cumsum() - lengths
    codes = np.concatenate([codes, np.zeros(width + 3, codes.dtype)])
    if len(lengths) * width <= 2 * len(codes):
        yield slice(None), padded(codes, starts, lengths, pad), lengths
        return
    sizes = np.frexp(lengths // 16)[1]
    for size in np.flatnonzero(np.bincount(sizes)):
        rows = np.flatnonzero(sizes == size)
        yield rows, padded(codes, starts[rows], lengths[rows], pad), lengths[rows]


def padded(codes: Array, starts: Array, lengths: Array, pad: int) -> Array:
    """Return rows of `codes` as a block. The codes must run on as far as its width."""
    width = -(-int(lengths.max()) // 4) * 4  # A DFA reads four codes at a time.
    if not width:
        return np.zeros((len(starts), 0), codes.dtype)
    padding = np.repeat(np.array([0, pad], codes.dtype), width)
    block = _windows(codes, starts, width)
    return np.maximum(block, _windows(padding, width - lengths, width), out=block)


def _windows(codes: Array, starts: Array, width: int) -> Array:
    """Return the `width` codes from each start. Seen as one wide item, each is a single copy."""
    item = np.dtype((np.void, width * codes.itemsize))
    every = np.ndarray(len(codes) - width + 1, item, codes, strides=codes.strides)
    return every[starts].view(codes.dtype).reshape(len(starts), width)
