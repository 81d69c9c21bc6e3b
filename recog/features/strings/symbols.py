"""A column of strings or token lists as one array of symbol codes."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.cells import as_strings, is_missing
from recog.core.errors import DataTypeError, RecogError
from recog.core.table import Table
from recog.features.ragged import Ragged, lengths_of

_LISTS = (list, tuple, np.ndarray)


def sequences_of(X: Data) -> list[Any]:
    """Return the one column of `X` as strings, or as lists of tokens. A missing cell is empty."""
    cells = X if isinstance(X, list) and X and isinstance(X[0], list) else Table.of(X).cells()
    rows = cells.tolist() if isinstance(cells, np.ndarray) else cells
    if not isinstance(next((row for row in rows if not is_missing(row)), ""), _LISTS):
        return as_strings(rows)
    for number, row in enumerate(rows):
        if not (isinstance(row, _LISTS) or is_missing(row)):
            raise DataTypeError(f"Row {number} is not a list of tokens, as the rows above it are.")
    return [row if isinstance(row, _LISTS) else [] for row in rows]


def upper(symbol: str) -> str:
    """Return a symbol in upper case. One character stays one character."""
    return symbol if len(symbol) == 1 < len(symbol.upper()) else symbol.upper()


@dataclass(frozen=True, eq=False)
class Symbols:
    """Rows of codes: of characters their code points, and of tokens their places in `tokens`."""

    rows: Ragged
    tokens: dict[str, int] | None = None

    @classmethod
    def of(cls, X: Data) -> Self:
        """Encode the one column of `X`."""
        sequences = sequences_of(X)
        lengths = lengths_of(sequences)
        if sequences and not isinstance(sequences[0], str):
            return cls.of_tokens(as_strings(list(chain.from_iterable(sequences))), lengths)
        text = "".join(sequences)
        if text.isascii():
            return cls(Ragged(np.frombuffer(text.encode(), np.uint8), lengths))
        return cls(Ragged(np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4"), lengths))

    @classmethod
    def of_tokens(cls, words: Sequence[str], lengths: Array) -> Self:
        """Encode the tokens of all rows, given end to end."""
        tokens = {word: code for code, word in enumerate(dict.fromkeys(words))}
        codes = np.fromiter(map(tokens.__getitem__, words), np.uint32, len(words))
        return cls(Ragged(codes, lengths), tokens)

    def sequences(self) -> list[Any]:
        """Return the rows as strings, or as lists of tokens."""
        values = self.rows.values
        if self.tokens is not None:
            return self.rows.cut(np.array(list(self.tokens), dtype=object)[values].tolist())
        encoding = "ascii" if values.itemsize == 1 else "utf-32-le"
        return self.rows.cut(values.tobytes().decode(encoding, "surrogatepass"))

    def window(self, start: int | None, stop: int | None) -> "Symbols":
        """Return `row[start:stop]` of each row."""
        return Symbols(self.rows.window(start, stop), self.tokens)

    def alphabet(self) -> list[str]:
        """Return the symbols that occur, sorted."""
        present = np.flatnonzero(np.bincount(self.rows.values)).tolist()
        name = chr if self.tokens is None else list(self.tokens).__getitem__
        return sorted(map(name, present))

    def split(self, text: str | Sequence[Any]) -> list[str]:
        """Read an option as symbols. Text is characters, or tokens with spaces between them."""
        if isinstance(text, str):
            return list(text) if self.tokens is None else text.split()
        symbols = as_strings(text)
        if self.tokens is None and (long := [name for name in symbols if len(name) != 1]):
            raise RecogError(f'The rows are strings, but "{long[0]}" is not one character.')
        return symbols

    def indices(self, alphabet: Sequence[str]) -> Ragged:
        """Return the rows as places in `alphabet`, with its length for any other symbol."""
        values, other = self.rows.values, len(alphabet)
        codes = self.tokens
        if codes is None:
            codes = {name: ord(name) for name in alphabet if len(name) == 1}
        size = max(256, max(codes.values(), default=0) + 2)
        table = np.full(size, other, np.min_scalar_type(other))
        for index, name in enumerate(alphabet):
            if name in codes:
                table[codes[name]] = index
        if values.itemsize == table.itemsize == 1:
            # Three times as fast as `take`, which first widens every index to eight bytes.
            translated = values.tobytes().translate(table[:256].tobytes())
            return self.rows.holding(np.frombuffer(translated, np.uint8))
        return self.rows.holding(table.take(values, mode="clip"))

    def upper(self) -> "Symbols":
        """Return the rows with each symbol in upper case."""
        values = self.rows.values
        if self.tokens is not None:
            return self._respelled(list(map(upper, self.tokens)))
        if values.itemsize == 1:
            return Symbols(self.rows.holding(np.frombuffer(values.tobytes().upper(), np.uint8)))
        table = np.arange(values.max(initial=0) + 1, dtype=values.dtype)
        for name in self.alphabet():
            table[ord(name)] = ord(upper(name))
        return Symbols(self.rows.holding(table[values]))

    def _respelled(self, words: Sequence[str]) -> "Symbols":
        """Return the rows with a new word for each of `tokens`. Equal words become one token."""
        distinct = self.of_tokens(words, np.array([len(words)]))
        return Symbols(self.rows.holding(distinct.rows.values[self.rows.values]), distinct.tokens)

    def miscased(self, named: Set[str]) -> str | None:
        """Return a symbol of the rows that is not named, but would be in another case."""
        if self.rows.values.itemsize == 1:  # A search of the bytes is far faster than a census.
            text = self.rows.values.tobytes().decode("ascii")
            others = {name.swapcase() for name in named} - named
            return min((name for name in others if name in text), default=None)
        folded = set(map(upper, named))
        return next((s for s in self.alphabet() if s not in named and upper(s) in folded), None)

    def in_case_of(self, alphabet: Sequence[str]) -> "Symbols":
        """Return tokens, or the ASCII letters of strings, in the one case of `alphabet`."""
        letters, values = "".join(alphabet), self.rows.values
        if letters.isupper() == letters.islower():
            return self
        if self.tokens is not None:
            return self._respelled(
                list(map(upper if letters.isupper() else str.lower, self.tokens))
            )
        other, own = map(ord, "aA" if letters.isupper() else "Aa")
        miscased = values - other < 26  # Codes are unsigned, so those below wrap round.
        if not miscased.any():
            return self
        return Symbols(self.rows.holding(np.where(miscased, values - other + own, values)))

    def among(self, symbols: str | Sequence[Any]) -> Ragged:
        """Return rows that are true at the given symbols."""
        names = self.split(symbols)
        return self.rows.holding(self.indices(names).values < len(names))
