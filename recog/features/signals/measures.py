"""Numbers that describe each signal: statistics, band powers, or its shape at a fixed length."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_choice, check_number, suggest
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.checks import MAX_COLUMNS, check_size, rising_numbers
from recog.features.signals.samples import by_length, signals_of


class _Measures(Extractor):
    """Gives the same measures for each channel, named "channel.measure" if there are several."""

    channels: int | Sequence[str]

    @abstractmethod
    def _measure_names(self) -> Sequence[str]:
        """Check the options, and return the names of one channel's measures."""

    @abstractmethod
    def _measure(self, signals: Array) -> Array:
        """Return (m, measures) for (m, samples)."""

    def _channel_names(self) -> Sequence[object]:
        if isinstance(self.channels, list | tuple) and 0 < len(set(self.channels)) == len(
            self.channels
        ):
            return self.channels
        check_number(
            "channels, unless a list of distinct names,", self.channels, 1, MAX_COLUMNS, whole=True
        )
        return range(self.channels)  # type: ignore[arg-type]

    def _check_parameters(self) -> None:
        self.output_names()

    def output_names(self) -> Sequence[str]:
        measures, channels = self._measure_names(), self._channel_names()
        check_size(type(self).__name__, 0, len(measures) * len(channels), 8)
        if len(channels) == 1:
            return tuple(measures)
        return tuple(f"{channel}.{measure}" for channel in channels for measure in measures)

    def extract(self, X: Data) -> Table:
        names, signals = self.output_names(), signals_of(X)
        check_size(type(self).__name__, len(signals), len(names), 8)
        measures = np.full((len(signals), len(names)), np.nan)
        for rows, block in by_length(signals, len(self._channel_names())):
            measures[rows] = self._measure(block.reshape(-1, block.shape[2])).reshape(len(rows), -1)
        return Table.of_matrix(measures, names)


class _Moments:
    """What several statistics of (m, samples) share, computed on first use."""

    def __init__(self, signals: Array) -> None:
        self.signals, self.length = signals, signals.shape[1]

    @cached_property
    def mean(self) -> Array:
        # Counted from its first sample, a constant signal has exactly no spread.
        first = self.signals[:, :1]
        mean: Array = first[:, 0] + np.einsum("ms->m", self.signals - first) / self.length
        return mean

    @cached_property
    def centred(self) -> Array:
        centred: Array = self.signals - self.mean[:, None]
        return centred

    @cached_property
    def squares(self) -> Array:
        squares: Array = self.centred * self.centred
        return squares

    @cached_property
    def variance(self) -> Array:
        variance: Array = np.einsum("ms->m", self.squares) / self.length
        return variance

    @cached_property
    def ordered(self) -> Array:
        return np.sort(self.signals)

    def quantile(self, share: float) -> Array:
        place, rest = divmod(share * (self.length - 1), 1)
        low, high = self.ordered[:, int(place)], self.ordered[:, int(place) + (rest > 0)]
        quantile: Array = low + (high - low) * rest
        return quantile

    def moment(self, factor: Array, power: float, normal: float) -> Array:
        """Return a standardised moment less that of normal data; 0 for a constant signal."""
        moment = np.einsum("ms,ms->m", self.squares, factor) / self.length
        flat = self.variance == 0
        return np.where(flat, 0, moment / np.where(flat, 1, self.variance) ** power - normal)

    def trend(self) -> Array:
        times = np.arange(self.length) - (self.length - 1) / 2
        trend: Array = self.centred @ times / (times @ times or 1)
        return trend

    def per_step(self, changes: Array) -> Array:
        mean: Array = changes.sum(axis=1) / max(1, self.length - 1)
        return mean


_STATISTICS: dict[str, Callable[[_Moments], Array | int]] = {
    "length": lambda of: of.length,
    "mean": lambda of: of.mean,
    "std": lambda of: np.sqrt(of.variance),
    "rms": lambda of: np.sqrt(of.variance + of.mean**2),
    "min": lambda of: of.signals.min(axis=1),
    "max": lambda of: of.signals.max(axis=1),
    "range": lambda of: np.ptp(of.signals, axis=1),
    "median": lambda of: of.quantile(0.5),
    "iqr": lambda of: of.quantile(0.75) - of.quantile(0.25),
    "skew": lambda of: of.moment(of.centred, 1.5, 0),
    "kurtosis": lambda of: of.moment(of.squares, 2, 3),
    "trend": _Moments.trend,
    "roughness": lambda of: of.per_step(np.abs(np.diff(of.signals))),
    "crossings": lambda of: of.per_step(np.diff(of.centred > 0)),
    "peak_at": lambda of: of.squares.argmax(axis=1) / max(1, of.length - 1),
}


class Statistics(_Measures):
    """Statistics of each signal. All are missing where one of its samples is.

    Parameters
    ----------
    measures : list of str, optional
        Some of length, mean, std, rms, min, max, range, median, iqr, skew, kurtosis (0 for normal
        data), trend (the fitted change a sample), roughness (the mean absolute change), crossings
        (of the mean, a sample) and peak_at (where it is farthest from the mean, from 0 to 1).
        All by default.
    channels : int or list of str
        The number or the names of the channels.

    Examples
    --------
    >>> Statistics(["mean", "range", "trend"]).transform([[1, 2, 3], [4, 0]])
    array([[ 2.,  2.,  1.],
           [ 2.,  4., -4.]])
    """

    def __init__(
        self, measures: Sequence[str] | None = None, channels: int | Sequence[str] = 1
    ) -> None:
        self.measures = measures
        self.channels = channels

    def _measure_names(self) -> Sequence[str]:
        names = [self.measures] if isinstance(self.measures, str) else self.measures or _STATISTICS
        for name in names:
            if name not in _STATISTICS:
                raise RecogError(f'measures cannot hold "{name}".{suggest(str(name), _STATISTICS)}')
        return list(dict.fromkeys(names))

    def _measure(self, signals: Array) -> Array:
        moments, names = _Moments(signals), self._measure_names()
        measures = np.empty((len(names), len(signals)))
        for index, name in enumerate(names):
            measures[index] = _STATISTICS[name](moments)
        measures[:, np.isnan(moments.mean)] = np.nan
        return measures.T


class Spectrum(_Measures):
    """The power in each band of frequencies, and the `peak` and `centroid` frequencies.

    It is read from a periodogram under a Hann window, without the signal's mean.

    Parameters
    ----------
    edges : list of float, optional
        Where the bands meet, in hertz. The column "4-8" runs from 4 up to 8. A band that ends at
        half the rate includes that frequency. Without edges there are no bands.
    rate : float
        Samples a second.
    relative : bool
        Give each band's share of all the power.
    channels : int or list of str
        The number or the names of the channels.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 10 * np.arange(200) / 100)
    >>> Spectrum([0, 5, 20], rate=100).transform([tone]).round(2)
    array([[ 0. ,  0.5, 10. , 10. ]])
    """

    def __init__(
        self,
        edges: Sequence[float] | None = None,
        rate: float = 1.0,
        relative: bool = False,
        channels: int | Sequence[str] = 1,
    ) -> None:
        self.edges = edges
        self.rate = rate
        self.relative = relative
        self.channels = channels

    def _measure_names(self) -> Sequence[str]:
        check_number("rate", self.rate, above=True)
        check_choice("relative", self.relative, [False, True])
        if self.edges is None:
            return ["peak", "centroid"]
        edges = rising_numbers("edges", self.edges, low=0)
        if len(edges) < 2 or edges[-2] >= self.rate / 2:
            raise RecogError(
                "edges must be two frequencies or more, and each band must begin below half the "
                f"rate, which is {self.rate / 2:g} Hz. Is rate set to the samples a second?"
            )
        return [*(f"{low:g}-{high:g}" for low, high in pairwise(edges)), "peak", "centroid"]

    def _measure(self, signals: Array) -> Array:
        length = signals.shape[1]
        window = np.hanning(length + 1)[:-1] if length > 1 else np.ones(1)
        spectrum = np.fft.rfft(_Moments(signals).centred * window)
        power = (spectrum.real**2 + spectrum.imag**2) / (length * (window @ window))
        power[:, 1 : (length + 1) // 2] *= 2
        frequencies = np.arange(power.shape[1]) * self.rate / length
        total = power.sum(axis=1)
        divisor = np.where(total == 0, 1, total)
        edges = () if self.edges is None else self.edges
        bounds = np.searchsorted(frequencies, edges)
        if len(edges) and edges[-1] == self.rate / 2:
            bounds[-1] = len(frequencies)
        bands = [power[:, low:high].sum(axis=1) for low, high in pairwise(bounds)]
        if self.relative:
            bands = [band / divisor for band in bands]
        measures = np.array(
            [*bands, frequencies[power.argmax(axis=1)], power @ frequencies / divisor]
        )
        measures[:, np.isnan(total)] = np.nan
        return measures.T


class Resample(_Measures):
    """Each signal as `length` numbers: the means of its parts, or interpolated if it is shorter.

    Parameters
    ----------
    length : int
    channels : int or list of str
        The number or the names of the channels.

    Examples
    --------
    >>> Resample(3).transform([[1, 3, 5, 5, 0, 2], [0, 4]])
    array([[2., 5., 1.],
           [0., 2., 4.]])
    """

    def __init__(self, length: int, channels: int | Sequence[str] = 1) -> None:
        self.length = length
        self.channels = channels

    def _measure_names(self) -> Sequence[str]:
        check_number("length", self.length, 1, MAX_COLUMNS, whole=True)
        return [f"t{part}" for part in range(self.length)]

    def _measure(self, signals: Array) -> Array:
        length = signals.shape[1]
        if length >= self.length:
            bounds = np.arange(self.length + 1) * length // self.length
            means: Array = np.add.reduceat(signals, bounds[:-1], axis=1) / np.diff(bounds)
            return means
        places = np.linspace(0, length - 1, self.length)
        below, above = (signals[:, end(places).astype(np.intp)] for end in (np.floor, np.ceil))
        between: Array = below + (above - below) * (places % 1)
        return between
