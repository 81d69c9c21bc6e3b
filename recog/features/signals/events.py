"""A row for each short event in a recording: a heartbeat, a step, a spike or a knock."""

from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError, check_number, quoted
from recog.core.extractor import Segmenter
from recog.core.table import Table
from recog.features.checks import check_size
from recog.features.signals.detection import clarity, envelope, find_events
from recog.features.signals.filtering import band_pass, bridged, check_band
from recog.features.signals.samples import recording_of
from recog.features.signals.usual import best_shifts, comparison, rhythm, usual_waves

#: Waves are aligned in so many shifts each way, which together span 0.4 of an event's duration.
_SHIFTS = 12


class Events(Segmenter):
    """Finds peaks of energy, cuts a wave round each, and compares it with the usual one.

    The usual event is taken from the same recording, so the comparisons do not depend on the
    subject, the sensor's gain or its polarity. Times are in seconds and frequencies in hertz.

    Parameters
    ----------
    duration : float
        How long an event lasts, roughly.
    rate : float
        Samples a second.
    band : (low, high), optional
        The frequencies in which events stand out.
    min_gap : float, optional
        The least time between events; 2.5 durations by default.
    threshold : float
        The least height of an event, as a share of the height of those nearby.
    min_height : float
        The least root mean square of an event within `band`, in the signal's units.
    before, after : float, optional
        The extent of each wave; 2 durations by default.
    step : float, optional
        The time between the samples of a wave. Set it to get the same columns at any `rate`.
    wave_band : (low, high), optional
        The frequencies that are kept in the waves.
    column : str, optional
        The column to read, where the recording has several.

    Notes
    -----
    The columns are `sample` and `time`, of the largest deflection; `clarity`, its height over the
    noise round it; `interval`, the time since the last event; `gap_before` and `gap_after`, in
    usual gaps; `likeness`, the correlation with the usual wave; `novelty`, the distance from it,
    where 1 is ordinary scatter; `size` and `width`, where 1 is usual; and the arrays `wave`,
    `usual` and `departure`. The last is the difference of the other two, brought to one size, in
    units of the usual wave's range.

    Examples
    --------
    >>> signal = np.zeros(600)
    >>> signal[[100, 200, 260, 400, 500]] = [1, 1, 2, 1, 1]
    >>> events = Events(duration=5).split(signal)
    >>> events["sample"], events["size"].round(1)
    (array([100, 200, 260, 400, 500]), array([1., 1., 2., 1., 1.]))
    """

    def __init__(
        self,
        duration: float,
        rate: float = 1.0,
        band: tuple[float, float] | None = None,
        min_gap: float | None = None,
        threshold: float = 0.3,
        min_height: float = 0.0,
        before: float | None = None,
        after: float | None = None,
        step: float | None = None,
        wave_band: tuple[float, float] | None = None,
        column: str | None = None,
    ) -> None:
        self.duration = duration
        self.rate = rate
        self.band = band
        self.min_gap = min_gap
        self.threshold = threshold
        self.min_height = min_height
        self.before = before
        self.after = after
        self.step = step
        self.wave_band = wave_band
        self.column = column

    def split(self, raw: Any) -> Table:
        self._check_parameters()
        signal = self._signal(raw)
        peaks, clear = self._peaks(signal)
        if len(peaks):
            signal = band_pass(signal, self.wave_band, self.rate)
        offsets, core = self._offsets(len(peaks))
        gaps, unhurried = rhythm(peaks / self.rate)
        usual = usual_waves(_read(signal, peaks, offsets), unhurried)
        waves = _read(signal, self._aligned(signal, peaks, usual[:, core], offsets[core]), offsets)
        samples = self._deflections(signal, peaks)
        places = {"sample": samples, "time": samples / self.rate, "clarity": clear}
        likeness = comparison(waves, usual, core, unhurried)
        return Table.of(places | gaps | likeness | {"wave": waves, "usual": usual})

    def _check_parameters(self) -> None:
        check_number("rate", self.rate, 0, 1e12, above=True)
        check_number("duration", self.duration, 0, 1e12, above=True)
        if self.duration * self.rate < 1:
            raise RecogError(
                f"duration, {self.duration:g} s, is less than one sample at {self.rate:g} "
                'samples a second. Is "rate" right?'
            )
        check_number("threshold", self.threshold, 0, 1)
        check_number("min_height", self.min_height)
        for name in ("min_gap", "before", "after", "step"):
            if (given := getattr(self, name)) is not None:
                longest = self.duration if name == "step" else 1e12
                check_number(name, given, 0, longest, above=name != "before")
        check_band("band", self.band, self.rate)
        check_band("wave_band", self.wave_band, self.rate)

    def _signal(self, raw: Any) -> Array:
        samples = recording_of(raw, self.column)
        if samples.shape[1] != 1:
            names = quoted(Table.of(raw).names)
            raise RecogError(f'Events reads one signal. Set "column" to one of {names}.')
        return bridged(samples[:, 0])

    def _peaks(self, signal: Array) -> tuple[Array, Array]:
        """Return the places of the events, and how clear each is."""
        width = round(self.duration * self.rate)
        if len(signal) <= width:
            return np.empty(0, dtype=np.intp), np.empty(0)
        centred = signal - np.median(signal[:: len(signal) // 10_000 + 1])
        energy = envelope(band_pass(centred, self.band, self.rate), width)
        min_gap = max(1, round((self.min_gap or 2.5 * self.duration) * self.rate))
        peaks = find_events(energy, min_gap, self.threshold, self.min_height)
        return peaks, clarity(energy, peaks, min_gap)

    def _offsets(self, count: int) -> tuple[Array, slice]:
        """Return the places of a wave's samples about its peak, and those of the event itself."""
        step = self.step or 1 / self.rate
        before, after = (
            round((2 * self.duration if extent is None else extent) / step)
            for extent in (self.before, self.after)
        )
        after, reach = max(after, 1), round(1.4 * self.duration / step)
        check_size("Events", 3 * count, before + after + 1, 8)
        core = slice(max(0, before - reach), before + reach + 1)
        return np.arange(-before, after + 1) * (step * self.rate), core

    def _aligned(self, signal: Array, peaks: Array, usual: Array, offsets: Array) -> Array:
        """Return the peaks, moved to where their waves are most like the usual ones."""
        step, reach = offsets[1] - offsets[0], 0.4 * self.duration * self.rate
        stride = max(1, round(step * _SHIFTS / reach))
        shift = step / stride
        hop = max(1, round(reach / shift / _SHIFTS))
        count = hop * round(reach / shift / hop)
        fine = offsets[0] + shift * np.arange(-count, (len(offsets) - 1) * stride + count + 1)
        best = best_shifts(_read(signal, peaks, fine), usual, stride, hop)
        aligned: Array = peaks + (best - count) * shift
        return aligned

    def _deflections(self, signal: Array, peaks: Array) -> Array:
        """Return the sample near each peak that lies farthest from the level round the event."""
        half = round(self.duration * self.rate / 2)
        level = np.median(_read(signal, peaks, np.linspace(-4 * half, 4 * half, 17)), axis=1)
        near = (peaks[:, None] + np.arange(-half, half + 1)).clip(0, len(signal) - 1)
        farthest = np.abs(signal[near] - level[:, None]).argmax(axis=1)
        samples: Array = near[np.arange(len(peaks)), farthest]
        return samples


def _read(signal: Array, centres: Array, offsets: Array) -> Array:
    """Return (n, d) values between samples; beyond its ends, the signal keeps its last value."""
    places = centres[:, None] + offsets
    below = np.floor(places)
    index = below.astype(np.intp)
    left = signal.take(index, mode="clip")
    values: Array = left + (signal.take(index + 1, mode="clip") - left) * (places - below)
    return values
