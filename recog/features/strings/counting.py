"""Counts of n-grams, of given motifs and of runs."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import LimitError, RecogError, check_choice, check_number
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.checks import MAX_COLUMNS, check_size, check_symbols
from recog.features.ragged import Ragged
from recog.features.strings.cased import Cased
from recog.features.strings.symbols import Symbols

MAX_GRAM_LENGTH = 32
#: Up to this many possible keys, a table finds an n-gram; beyond it, a binary search does.
_TABLE = 1 << 22
#: Symbols that are worked on at a time, so that the intermediate arrays stay in cache.
_BLOCK = 1 << 16


class NGrams(Extractor):
    """A column for each stretch of `n` symbols that `fit` saw, with its count in each row.

    If those stretches are of one case only, rows are read in that case.

    Parameters
    ----------
    n : int or list of int
        The lengths of the stretches.
    max_features : int
        Keep only so many, the most frequent.
    relative : bool
        Divide each count by the number of stretches of that length in the row.

    Attributes
    ----------
    grams_ : the stretches, each a list of symbols

    Examples
    --------
    >>> pairs = NGrams(2).fit(["abab", "bb"])
    >>> pairs.output_names(), pairs.transform(["ababc"])
    (('ab', 'ba', 'bb'), array([[2., 1., 0.]]))
    """

    _needs_fit = True

    def __init__(
        self, n: int | Sequence[int] = 2, max_features: int = 1024, relative: bool = False
    ) -> None:
        self.n = n
        self.max_features = max_features
        self.relative = relative

    @property
    def _sizes(self) -> Any:
        return self.n if isinstance(self.n, list | tuple) and self.n else [self.n]

    def _check_parameters(self) -> None:
        for size in self._sizes:
            check_number("n", size, 1, MAX_GRAM_LENGTH, whole=True)
        check_number("max_features", self.max_features, 1, MAX_COLUMNS, whole=True)
        check_choice("relative", self.relative, [False, True])

    def fit(self, X: Data, y: Any = None) -> Self:
        """Learn which stretches occur."""
        self._check_parameters()
        self._begin_fit(X)
        symbols = Symbols.of(X)
        alphabet = symbols.alphabet()
        rows = symbols.indices(alphabet)
        found: list[tuple[list[int], int]] = []
        for size in sorted(set(self._sizes)):
            shape = _key_shape(len(alphabet), size)
            keys, counts = np.unique(_keys(rows, shape).values, return_counts=True)
            best = np.sort(np.argsort(-counts, kind="stable")[: self.max_features])
            grams = np.transpose(np.unravel_index(keys[best], shape)).tolist()
            found += zip(grams, counts[best].tolist(), strict=True)
        if not found:
            raise RecogError(f"NGrams cannot be fitted: no row has {min(self._sizes)} symbols.")
        kept = sorted(sorted(range(len(found)), key=lambda at: -found[at][1])[: self.max_features])
        self.grams_ = [[alphabet[index] for index in found[at][0]] for at in kept]
        self._compile()
        return self

    def _compile(self) -> None:
        if self.__sklearn_is_fitted__():
            self._alphabet = sorted({symbol for gram in self.grams_ for symbol in gram})
            joint = "" if all(len(symbol) == 1 for symbol in self._alphabet) else " "
            self._names = tuple(map(joint.join, self.grams_))
            place = {symbol: index for index, symbol in enumerate(self._alphabet)}
            self._finders = [
                _Finder(
                    [[place[s] for s in gram] for gram in self.grams_ if len(gram) == size],
                    len(place),
                )
                for size in sorted(set(map(len, self.grams_)))
            ]

    def output_names(self) -> Sequence[str]:
        self._check_fitted()
        return self._names

    def extract(self, X: Data) -> Table:
        names = self.output_names()
        rows = Symbols.of(X).in_case_of(self._alphabet).indices(self._alphabet)
        check_size("NGrams", len(rows), len(names), 8)
        counts = np.empty((len(rows), len(names)))
        step = max(1, _BLOCK * len(rows) // max(1, len(rows.values), counts.size))
        for first in range(0, len(rows), step):
            part = rows.part(first, first + step)
            blocks = [finder.counts(part, self.relative) for finder in self._finders]
            np.concatenate(blocks, axis=1, out=counts[first : first + step])
        return Table.of_matrix(counts, names)


def _key_shape(symbols: int, size: int) -> tuple[int, ...]:
    """Return the digits of an n-gram's key. Each has one value more, for an unknown symbol."""
    if (symbols + 1) ** size >= 2**63:
        raise LimitError(f"n = {size} is too long for {symbols:,} different symbols. Lower it.")
    return (symbols + 1,) * size


def _keys(rows: Ragged, shape: tuple[int, ...]) -> Ragged:
    """Return each row's n-grams, each as one number."""
    count = max(0, len(rows.values) - len(shape) + 1)
    keys = np.zeros(len(rows.values), dtype=np.min_scalar_type(-(shape[0] ** len(shape))))
    for offset, base in enumerate(shape):
        if offset:
            keys *= base
        keys[:count] += rows.values[offset : offset + count].astype(keys.dtype)
    return rows.holding(keys).window(0, 1 - len(shape) or None)


class _Finder:
    """Counts the given n-grams, which are sorted and of one length."""

    def __init__(self, grams: list[list[int]], symbols: int) -> None:
        self.shape = _key_shape(symbols, len(grams[0]))
        self.keys = np.ravel_multi_index(tuple(np.transpose(grams)), self.shape)
        self.table = None
        if (size := self.shape[0] ** len(self.shape)) <= _TABLE:
            self.table = np.full(size, len(grams), dtype=np.int32)
            self.table[self.keys] = range(len(grams))

    def counts(self, rows: Ragged, relative: bool) -> Array:
        keys, unknown = _keys(rows, self.shape), len(self.keys)
        if self.table is not None:
            columns = self.table.take(keys.values)
        else:
            columns = np.searchsorted(self.keys, keys.values)
            columns[self.keys.take(columns, mode="clip") != keys.values] = unknown
        cells = keys.spread(np.arange(len(rows)) * (unknown + 1)) + columns
        counts = np.bincount(cells, minlength=len(rows) * (unknown + 1))
        counts = counts.reshape(len(rows), unknown + 1)[:, :unknown]
        return counts / keys.lengths.clip(1)[:, None] if relative else counts


class Counts(Cased):
    """How often each motif occurs in each row, overlaps included, and the row's `length`.

    Parameters
    ----------
    motifs : list of str
        Symbols or stretches of them. In a motif of tokens, spaces stand between the tokens.
    ignore_case : bool, optional
        If it is not set, rows whose result depends on a slip of case are an error.

    Examples
    --------
    >>> counts = Counts(["G", "AA"])
    >>> counts.output_names(), counts.transform(["GAAAG"])
    (('G', 'AA', 'length'), array([[2., 2., 5.]]))
    """

    def __init__(self, motifs: Sequence[str] = (), *, ignore_case: bool | None = None) -> None:
        self.motifs = motifs
        self.ignore_case = ignore_case

    def _check_parameters(self) -> None:
        super()._check_parameters()
        self.output_names()

    def output_names(self) -> Sequence[str]:
        motifs = [self.motifs] if isinstance(self.motifs, str) else self.motifs
        for motif in motifs:
            if not isinstance(motif, str) or motif in ("", "length"):
                raise RecogError(f'motifs must be text, not empty and not "length": {motif!r}.')
        return (*dict.fromkeys(motifs), "length")

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        names, symbols = self.output_names(), Symbols.of(X)
        motifs = list(map(symbols.split, names[:-1]))
        return Table.of_matrix(self._measured(symbols, motifs, _counts).T, names)


def _counts(symbols: Symbols, motifs: Sequence[Sequence[str]]) -> Array:
    alphabet = sorted({symbol for motif in motifs for symbol in motif})
    rows = symbols.indices(alphabet)
    counts = [_occurrences(rows, list(map(alphabet.index, motif))) for motif in motifs]
    return np.array([*counts, rows.lengths])


def _occurrences(rows: Ragged, motif: list[int]) -> Array:
    count = max(0, len(rows.values) - len(motif) + 1)
    begins = np.ones(len(rows.values), dtype=bool)
    for offset, symbol in enumerate(motif):
        begins[:count] &= rows.values[offset : offset + count] == symbol
    return rows.holding(begins).window(0, 1 - len(motif) or None).count()


class Runs(Cased):
    """The number of `runs` in each row, and the lengths of the `longest_run` and the `mean_run`.

    Parameters
    ----------
    symbols : str or list, optional
        A run is an unbroken stretch of any of these. By default it is one symbol, repeated.
    ignore_case : bool, optional
        If it is not set, rows whose result depends on a slip of case are an error.

    Examples
    --------
    >>> Runs("CT").transform(["CTTCAGTC"])
    array([[2., 4., 3.]])
    >>> Runs().transform(["aaab"])
    array([[2., 3., 2.]])
    """

    def __init__(
        self, symbols: str | Sequence[str] | None = None, *, ignore_case: bool | None = None
    ) -> None:
        self.symbols = symbols
        self.ignore_case = ignore_case

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.symbols is not None:
            check_symbols("symbols", self.symbols)

    def output_names(self) -> Sequence[str]:
        return ("runs", "longest_run", "mean_run")

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        symbols = Symbols.of(X)
        named = [] if self.symbols is None else [symbols.split(self.symbols)]
        return Table.of_matrix(self._measured(symbols, named, _runs).T, self.output_names())


def _runs(symbols: Symbols, named: Sequence[Sequence[str]]) -> Array:
    if named:
        wanted, lengths = symbols.among(named[0]).runs()
        lengths = lengths.where(wanted.values)
    else:
        _, lengths = symbols.rows.runs()
    mean = lengths.reduce(np.add, 0) / lengths.lengths.clip(1)
    return np.array([lengths.lengths, lengths.reduce(np.maximum, 0), mean])


class Collapse(Cased):
    """Each row with one symbol for each run, which frees a grammar from durations.

    Parameters
    ----------
    min_run : int
        Shorter runs are dropped first, as noise.
    ignore_case : bool, optional
        Read the rows, and give them, in upper case.

    Examples
    --------
    >>> Collapse(min_run=2).extract(["uuufuuddd"])["collapsed"]
    ['ud']
    """

    def __init__(self, min_run: int = 1, *, ignore_case: bool | None = None) -> None:
        self.min_run = min_run
        self.ignore_case = ignore_case

    def output_names(self) -> Sequence[str]:
        return ("collapsed",)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("min_run", self.min_run, 1, whole=True)

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        symbols = Symbols.of(X).upper() if self.ignore_case else Symbols.of(X)
        heads, lengths = symbols.rows.runs()
        if self.min_run > 1:
            heads, _ = heads.where(lengths.values >= self.min_run).runs()
        return Table.of({"collapsed": Symbols(heads, symbols.tokens).sequences()})
