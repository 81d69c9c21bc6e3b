"""Signals and pen traces as strings of primitives, for grammars to read."""

from abc import abstractmethod
from collections.abc import Sequence
from statistics import NormalDist
from string import ascii_lowercase

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_choice, check_number
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.checks import MAX_COLUMNS, check_size, rising_numbers
from recog.features.ragged import Ragged
from recog.features.signals.samples import each_signal, signals_of

#: The symbol for a missing sample.
MISSING = "?"


class _Quantiser(Extractor):
    """Spells values of one channel, by the edges that they lie between."""

    step: int
    channel: int | None

    @abstractmethod
    def _scale(self) -> tuple[Array, str]:
        """Return the checked edges, and the symbols between them."""

    @abstractmethod
    def _values(self, signals: Array) -> Array:
        """Return a value for each symbol, from (m, samples)."""

    def _check_parameters(self) -> None:
        check_number("step", self.step, 1, whole=True)
        self._scale()

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        return Table.of({self.output_names()[0]: each_signal(signals_of(X), None, self._spell, "")})

    def _spell(self, block: Array) -> list[str]:
        if self.channel is not None or block.shape[1] > 1:
            check_number("channel", self.channel, 0, block.shape[1] - 1, whole=True)
        values, (edges, symbols) = self._values(block[:, self.channel or 0]), self._scale()
        codes = np.zeros(values.shape, dtype=np.uint8)
        for edge in edges:
            codes += values > edge
        codes[np.isnan(values)] = len(symbols)
        return _strings(Ragged.of_grid(codes), symbols + MISSING)


class Slopes(_Quantiser):
    """A symbol for each rise or fall: d, f and u for down, flat and up; D and U where steep.

    Parameters
    ----------
    thresholds : float or list of float
        The changes from one symbol to the next up to which the signal is flat, and gentle.
    step : int
        The number of samples that are averaged for each symbol.
    symbols : str, optional
        The symbols, from the steepest fall to the steepest rise.
    channel : int, optional
        The channel to read, where there are several.

    Examples
    --------
    >>> Slopes([0.5, 2]).extract([[0, 0, 1, 5, 0, 0]])["slopes"]
    ['fuUDf']
    """

    def __init__(
        self,
        thresholds: float | Sequence[float] = 0.0,
        step: int = 1,
        symbols: str | None = None,
        channel: int | None = None,
    ) -> None:
        self.thresholds = thresholds
        self.step = step
        self.symbols = symbols
        self.channel = channel

    def output_names(self) -> Sequence[str]:
        return ("slopes",)

    def _scale(self) -> tuple[Array, str]:
        limits = rising_numbers("thresholds", self.thresholds, low=0)
        usual = {1: "dfu", 2: "DdfuU"}.get(len(limits), "")
        symbols = _checked_symbols(self.symbols or usual, 2 * len(limits) + 1)
        # A change that equals a threshold, but for rounding, takes the gentler symbol either way.
        limits *= 1 + 1e-9
        return np.concatenate([np.nextafter(-limits[::-1], -np.inf), limits]), symbols

    def _values(self, signals: Array) -> Array:
        return np.diff(_means(signals, self.step))


class Levels(_Quantiser):
    """A symbol for each sample's level: a for the lowest, then b and so on.

    Parameters
    ----------
    levels : int or list of float
        The thresholds between levels, in the signal's units. Or their number: then each signal is
        standardised, and cut into levels that are equally likely for normal data (as in SAX).
    step, symbols, channel
        As for `Slopes`.

    Examples
    --------
    >>> Levels([1, 4]).extract([[0, 2, 5, 5, 1]])["levels"]
    ['abcca']
    >>> Levels(2, step=2).extract([[10, 12, 30, 32, 11, 10]])["levels"]
    ['aba']
    """

    def __init__(
        self,
        levels: int | Sequence[float] = 4,
        step: int = 1,
        symbols: str | None = None,
        channel: int | None = None,
    ) -> None:
        self.levels = levels
        self.step = step
        self.symbols = symbols
        self.channel = channel

    def output_names(self) -> Sequence[str]:
        return ("levels",)

    def _scale(self) -> tuple[Array, str]:
        if isinstance(self.levels, Sequence | np.ndarray):
            edges = rising_numbers("levels", self.levels)
        else:
            check_number("levels", self.levels, 2, 200, whole=True)
            edges = np.array(
                [NormalDist().inv_cdf(at / self.levels) for at in range(1, self.levels)]
            )
        count = len(edges) + 1
        return edges, _checked_symbols(self.symbols or ascii_lowercase[:count], count)

    def _values(self, signals: Array) -> Array:
        return _means(signals if np.ndim(self.levels) else _standardised(signals), self.step)


class Directions(Extractor):
    """The compass directions along a pen trace of (x, y) points, whatever the pen's speed.

    The digit 0 is to the right, and the others follow anticlockwise. A missing point lifts the
    pen: the jump across it is left out. A pen that never moves gives an empty string.

    Parameters
    ----------
    directions : 4, 8 or 16
        Beyond 9, the symbols are a to f.
    length : int
        The number of symbols, which makes the string independent of the trace's size.
    step : float, optional
        The distance for each symbol, in place of `length`.
    y_down : bool
        Whether y grows downward, as on a screen.

    Examples
    --------
    >>> Directions(length=6).extract([[(0, 2), (0, 0), (1, 0)]])["directions"]
    ['666600']
    """

    def __init__(
        self, directions: int = 8, length: int = 32, step: float | None = None, y_down: bool = False
    ) -> None:
        self.directions = directions
        self.length = length
        self.step = step
        self.y_down = y_down

    def output_names(self) -> Sequence[str]:
        return ("directions",)

    def _check_parameters(self) -> None:
        check_choice("directions", self.directions, [4, 8, 16])
        check_choice("y_down", self.y_down, [False, True])
        check_number("length", self.length, 1, MAX_COLUMNS, whole=True)
        if self.step is not None:
            check_number("step", self.step, above=True)

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        return Table.of({"directions": each_signal(signals_of(X), 2, self._spell, "")})

    def _spell(self, block: Array) -> list[str]:
        # Points as complex numbers, and all traces of the block as one path.
        moves = np.nan_to_num(np.diff(block[:, 0] + (-1j if self.y_down else 1j) * block[:, 1]))
        totals = np.abs(moves).sum(axis=1)
        counts = self.length if self.step is None else np.maximum(1, (totals / self.step).round())
        counts = np.where(totals > 0, counts, 0)
        check_size("Directions", len(block), int(counts.max()), 32)
        # Scaled so that each symbol covers a distance of 1.
        moves *= (counts / np.where(totals > 0, totals, 1))[:, None]
        path = np.append(0, moves)
        marks = np.interp(np.arange(counts.sum() + 1), np.abs(path).cumsum(), path.cumsum())
        # Rounding first settles a tie between two directions in the same way for every symbol.
        turns = (np.angle(np.diff(marks).round(9)) * (self.directions / (2 * np.pi))).round(6)
        codes = np.floor(turns + 0.5).astype(np.intp) % self.directions
        return _strings(Ragged(codes, counts.astype(np.intp)), "0123456789abcdef")


def _checked_symbols(symbols: str, count: int) -> str:
    if not isinstance(symbols, str) or len(symbols) != count or count > 255:
        raise RecogError(f"symbols must be text of {count} characters, not {symbols!r}.")
    return symbols


def _standardised(signals: Array) -> Array:
    known = ~np.isnan(signals)
    count = known.sum(axis=1, keepdims=True).clip(1)
    # Counted from a sample of its own, a constant signal is exactly 0.
    centred = signals - np.fmin.reduce(signals, axis=1, keepdims=True)
    centred -= centred.sum(axis=1, keepdims=True, where=known) / count
    spread = np.sqrt(np.square(centred).sum(axis=1, keepdims=True, where=known) / count)
    standardised: Array = centred / np.where(spread > 0, spread, 1)
    return standardised


def _means(signals: Array, step: int) -> Array:
    """Average (m, samples) in groups of `step`. A shorter rest is left out."""
    if step == 1:
        return signals
    count = signals.shape[1] // step
    groups = signals[:, : count * step].reshape(len(signals), count, min(step, signals.shape[1]))
    means: Array = np.einsum("mgs->mg", groups) / step
    return means


def _strings(codes: Ragged, symbols: str) -> list[str]:
    text = codes.values.astype(np.uint8).tobytes().decode("latin-1")
    return codes.cut(text.translate(dict(enumerate(symbols))))
