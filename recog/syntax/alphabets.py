"""Symbols as small numbers. Symbols that a grammar never tells apart share one code."""

import itertools
import string
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.cells import cell_text
from recog.core.errors import LimitError, RecogError
from recog.syntax.lowering import Atom
from recog.syntax.text.model import Characters, Literal, Ranges
from recog.syntax.text.regexes import CODE_POINTS

MAX_SET_PIECES = 5_000_000

_FAVOURITES = string.ascii_uppercase + string.ascii_lowercase + string.digits + string.punctuation


class Alphabet(ABC):
    """Codes from 0 to `size - 1`. The code `size` marks the end of a row."""

    #: A symbol for each code.
    examples: list[str]

    @property
    def size(self) -> int:
        return len(self.examples)

    @cached_property
    def dtype(self) -> Any:
        return np.min_scalar_type(self.size + 1)

    @abstractmethod
    def encode(self, rows: Sequence[Any]) -> tuple[Array, bool]:
        """Return the codes of rows, end to end, and whether one is named in the other case only."""

    @abstractmethod
    def code(self, symbol: str) -> int:
        """Return the code of one symbol."""

    @abstractmethod
    def chances(self, atom: Atom) -> dict[int, float]:
        """Return the codes that an atom takes, each with the chance of one symbol of that code."""

    @abstractmethod
    def members(self, code: int) -> Sequence[str]:
        """Return the symbols of a code, or the plainest of them."""

    @abstractmethod
    def row(self, symbols: Iterable[str]) -> Any:
        """Return symbols as a row: a string or a list."""


class CharacterAlphabet(Alphabet):
    """The coarsest division of Unicode that keeps apart all of a grammar's sets."""

    def __init__(self, atoms: Iterable[Atom], ignore_case: bool) -> None:
        sets = list(dict.fromkeys(atom.ranges for atom in atoms if isinstance(atom, Characters)))
        edges = {edge for ranges in sets for span in ranges for edge in span}
        self._bounds = sorted({0, CODE_POINTS, *edges})
        self._ignore_case = ignore_case
        signatures = self._signatures(sets)
        numbers = {signature: code for code, signature in enumerate(dict.fromkeys(signatures))}
        self._piece_codes = [numbers[signature] for signature in signatures]
        self._spans: list[list[range]] = [[] for _ in numbers]
        for piece, code in enumerate(self._piece_codes):
            self._spans[code].append(range(*self._bounds[piece : piece + 2]))
        self._shown: list[list[str]] = [[] for _ in numbers]
        for symbol in _FAVOURITES + " ":
            self._shown[self.code(symbol)].append(symbol)
        self.examples = [self.members(code)[0] for code in range(len(numbers))]
        self._table = self._lookup_table(list(numbers))
        self._ascii = self._table[:128].tobytes() * 2 if self.dtype == np.uint8 else None

    def _pieces(self, ranges: Ranges) -> Iterable[range]:
        bounds = self._bounds
        return (range(bisect_left(bounds, low), bisect_left(bounds, high)) for low, high in ranges)

    def _signatures(self, sets: list[Ranges]) -> list[tuple[int, ...]]:
        signatures: list[list[int]] = [[] for _ in self._bounds[1:]]
        if sum(len(run) for ranges in sets for run in self._pieces(ranges)) > MAX_SET_PIECES:
            raise LimitError("The grammar has too many overlapping sets of characters.")
        for number, ranges in enumerate(sets):
            for run in self._pieces(ranges):
                for piece in run:
                    signatures[piece].append(number)
        return [tuple(signature) for signature in signatures]

    def _lookup_table(self, signatures: list[tuple[int, ...]]) -> Array:
        """Return the code of each code point, up to one that stands for all that follow.

        If the grammar names letters of one case only, their counterparts get the mark `size + 1`.
        """
        ends = np.minimum(self._bounds, max(self._bounds[-2], 128) + 1)
        table = np.repeat(np.array(self._piece_codes, self.dtype), np.diff(ends))
        foreign = self._piece_codes[-1]
        for letters in (string.ascii_lowercase, string.ascii_uppercase):
            if all(self.code(letter) == foreign for letter in letters):
                for letter in letters:
                    if set(signatures[self.code(letter.swapcase())]) > set(signatures[foreign]):
                        table[ord(letter)] = self.size + 1
        return table

    def encode(self, rows: Sequence[Any]) -> tuple[Array, bool]:
        text = "".join(rows)
        if self._ascii and text.isascii():
            data = bytearray(text, "ascii").translate(self._ascii)
            codes = np.frombuffer(data, np.uint8)
            if self.size + 1 not in data:
                return codes, False
        else:
            points = np.frombuffer(text.encode("utf-32-le", "surrogatepass"), "<u4")
            codes = self._table.take(points, mode="clip")
        marked = codes > self.size
        foreign = self.dtype.type(self._piece_codes[-1])
        return np.where(marked, foreign, codes), bool(marked.any())

    def code(self, symbol: str) -> int:
        if len(symbol) != 1:
            raise RecogError(f'"{symbol}" is not one character, and these rows are not tokens.')
        return self._piece_codes[bisect_right(self._bounds, ord(symbol)) - 1]

    def chances(self, atom: Atom) -> dict[int, float]:
        assert isinstance(atom, Characters)
        count = sum(high - low for low, high in atom.ranges)
        if self._ignore_case:  # Both cases of a letter are then one symbol.
            count -= sum(max(min(high, 123) - max(low, 97), 0) for low, high in atom.ranges)
        codes = (self._piece_codes[piece] for run in self._pieces(atom.ranges) for piece in run)
        return dict.fromkeys(codes, 1 / max(count, 1))

    def members(self, code: int) -> Sequence[str]:
        points = itertools.islice(itertools.chain(*self._spans[code]), 100)
        return self._shown[code] or list(map(chr, points))

    def row(self, symbols: Iterable[str]) -> str:
        return "".join(symbols)


class TokenAlphabet(Alphabet):
    """A code for each token that a grammar spells out, and for each kind of token that it matches.

    Parameters
    ----------
    words : the tokens that are spelt out
    kinds : an example of each kind, with the patterns that match it
    kind_of : gives the kinds of some tokens
    """

    def __init__(
        self,
        words: Iterable[str],
        kinds: Sequence[tuple[str, set[Atom]]],
        kind_of: Callable[[list[str]], list[int]],
        ignore_case: bool,
    ) -> None:
        self._fold = str.lower if ignore_case else str
        spelt = {self._fold(word): word for word in words}
        self._codes = {word: code for code, word in enumerate(spelt, len(kinds))}
        self._folded = {word.lower() for word in spelt}
        self.examples = [example for example, _ in kinds] + list(spelt.values())
        every_kind = [*range(len(kinds)), *kind_of(list(spelt.values()))]
        self._patterns = [kinds[kind][1] for kind in every_kind]
        self._kind_of = kind_of

    def encode(self, rows: Sequence[Any]) -> tuple[Array, bool]:
        tokens = [token for row in rows for token in row]
        distinct = list(dict.fromkeys(tokens))
        spelt = list(map(cell_text, distinct))
        numbers = self._numbers(spelt)
        code_of = dict(zip(distinct, numbers, strict=True))
        miscased = any(
            self._fold(token) not in self._codes and token.lower() in self._folded
            for token in spelt
        )
        codes = np.fromiter(map(code_of.__getitem__, tokens), self.dtype, len(tokens))
        return codes, miscased

    def _numbers(self, tokens: list[str]) -> list[int]:
        kinds = self._kind_of(tokens)
        return [self._codes.get(self._fold(t), kind) for t, kind in zip(tokens, kinds, strict=True)]

    def code(self, symbol: str) -> int:
        return self._numbers([symbol])[0]

    def chances(self, atom: Atom) -> dict[int, float]:
        if isinstance(atom, Literal):
            return {self._codes[self._fold(atom.text)]: 1.0}
        codes = [code for code, patterns in enumerate(self._patterns) if atom in patterns]
        return dict.fromkeys(codes, 1 / max(len(codes), 1))

    def members(self, code: int) -> Sequence[str]:
        return [self.examples[code]]

    def row(self, symbols: Iterable[str]) -> list[str]:
        return list(symbols)
