"""Band-pass filtering that moves nothing in time."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import RecogError, check_number
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.features.signals.samples import each_signal, signals_of

MAX_ORDER = 16


class Filter(Extractor):
    """Keeps the frequencies from `low` to `high`, by a Butterworth filter run both ways.

    Missing samples stay missing, and do not spread.

    Parameters
    ----------
    low, high : float, optional
        The cut-off frequencies, in hertz.
    rate : float
        Samples a second.
    order : int
        How steeply the filter falls off.
    median : int
        First replace each sample by the median of so many, which removes spikes.

    Examples
    --------
    >>> Filter(median=3).extract([[1, 1, 9, 1, 2, 2]])["filtered"]
    [array([1., 1., 1., 2., 2., 2.])]
    """

    def __init__(
        self,
        low: float | None = None,
        high: float | None = None,
        rate: float = 1.0,
        order: int = 2,
        median: int = 1,
    ) -> None:
        self.low = low
        self.high = high
        self.rate = rate
        self.order = order
        self.median = median

    def output_names(self) -> Sequence[str]:
        return ("filtered",)

    def _check_parameters(self) -> None:
        check_number("rate", self.rate, above=True)
        check_number("order", self.order, 1, MAX_ORDER, whole=True)
        check_number("median", self.median, 1, 1001, whole=True)
        check_band("low to high", (self.low, self.high), self.rate)

    def extract(self, X: Data) -> Table:
        self._check_parameters()
        return Table.of({"filtered": each_signal(signals_of(X), None, self._filter, np.empty(0))})

    def _filter(self, block: Array) -> list[Array]:
        smooth = bridged(block)
        if self.median > 1:
            from scipy.ndimage import median_filter

            smooth = median_filter(smooth, (1, 1, self.median), mode="nearest")
        smooth = band_pass(smooth, (self.low, self.high), self.rate, self.order)
        smooth = np.where(np.isnan(block), np.nan, smooth)
        return list(smooth[:, 0] if block.shape[1] == 1 else smooth.swapaxes(1, 2))


def check_band(parameter: str, band: object, rate: float) -> None:
    """Refuse anything but None or two rising frequencies that a signal at `rate` can hold."""
    if band is None:
        return
    if not isinstance(band, list | tuple) or len(band) != 2:
        raise RecogError(f"{parameter} must be two frequencies, low and high, not {band!r}.")
    low, high = (0 if band[0] is None else band[0]), band[1]
    check_number(f"{parameter}: the low end", low)
    if high is not None:
        check_number(f"{parameter}: the high end", high, low, above=True)
    if 0 < (low or high or 0) < 1e-7 * rate:
        raise RecogError(f"{parameter} is too low to filter at {rate:g} samples a second.")
    if low >= rate / 2 or (high is not None and high > rate == 1):
        raise RecogError(
            f"{parameter} is {list(band)} Hz, but {rate:g} samples a second hold only "
            f'frequencies below {rate / 2:g} Hz. Is "rate" right?'
        )


def bridged(signals: Array) -> Array:
    """Return (..., samples) with straight lines across the missing stretches."""
    missing = np.isnan(signals)
    if not missing.any():
        return signals
    whole = signals.copy()
    for row in map(tuple, np.argwhere(missing.any(axis=-1))):
        known = np.flatnonzero(~missing[row])
        places = np.arange(signals.shape[-1])
        whole[row] = np.interp(places, known, signals[row][known]) if len(known) else 0
    return whole


def band_pass(
    signals: Array, band: Sequence[float | None] | None, rate: float, order: int = 2
) -> Array:
    """Filter (..., samples) forwards and backwards. A high end past Nyquist's cuts nothing."""
    low, high = (2 * (end or 0) / rate for end in band or (0, 0))
    high = high if high < 1 else 0
    if not (low or high):
        return signals
    length = signals.shape[-1]
    if length * length > signals.size:
        return _both_ways(signals, low, high, order)
    # The filter is linear, so for many short signals it is one matrix product.
    product: Array = signals.reshape(-1, length) @ _responses(length, low, high, order)
    return product.reshape(signals.shape)


def _both_ways(signals: Array, low: float, high: float, order: int) -> Array:
    from scipy.signal import sosfiltfilt

    # Mirroring for a period of the slowest frequency lets the filter settle before the signal.
    margin = min(signals.shape[-1] - 1, int(2 / (low or high)))
    filtered: Array = sosfiltfilt(
        _sections(low, high, order), signals, padtype="even" if low else "odd", padlen=margin
    )
    return filtered


@lru_cache(maxsize=8)
def _responses(length: int, low: float, high: float, order: int) -> Array:
    return np.ascontiguousarray(_both_ways(np.eye(length), low, high, order))


@lru_cache(maxsize=32)
def _sections(low: float, high: float, order: int) -> Array:
    from scipy.signal import butter

    kind = "bandpass" if low and high else "highpass" if low else "lowpass"
    sections: Array = butter(
        order, (low, high) if low and high else low or high, kind, output="sos"
    )
    return sections
