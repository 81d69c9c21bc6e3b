"""Finding short events in a recording, with a threshold that follows their height.

The energy envelope and the rule against echoes follow Pan and Tompkins, "A real-time QRS detection
algorithm" (1985). The thresholds look both ways in time, so they need no loop over samples.
"""

import numpy as np

from recog.core.arrays import Array

#: In a quiet stretch, a peak this many times the noise passes at half the threshold.
_CLEAR = 8
#: Plain noise has peaks of up to about this many times its lower quartile.
_NOISE = 4.5
#: A peak this much lower than its neighbours may be an echo or an intruder.
_ECHO, _INTRUDER = 0.5, 0.6
#: A peak under this share of the usual height must be this clear, or it is taken for noise.
_SURE, _DROWNED = 0.6, 3


def envelope(signal: Array, width: int) -> Array:
    """Return the root mean square under a triangular window, whose half-height is `width` wide."""
    from scipy.ndimage import uniform_filter1d

    energy = signal * signal
    for _ in range(2):
        energy = uniform_filter1d(energy, width | 1)
    # A running sum can round to just under 0.
    np.sqrt(np.maximum(energy, 0, out=energy), out=energy)
    return energy


def running_quantile(values: Array, size: int, share: float = 0.5) -> Array:
    """Return a quantile, by default the median, of the `size` values round each."""
    from scipy.ndimage import percentile_filter

    size = min(size, (len(values) - 1) | 1)
    quantiles: Array = percentile_filter(values, 100 * share, size, mode="mirror")
    return quantiles


def find_events(energy: Array, min_gap: int, threshold: float, least: float) -> Array:
    """Return the places of the peaks in an envelope that are events, and at least `least` high."""
    from scipy.signal import find_peaks

    peaks: Array = find_peaks(energy, height=least, distance=min_gap)[0]
    if not len(peaks):
        return peaks
    block = min(10 * min_gap, len(energy))
    level, limit = np.take(_levels(energy, block, threshold), peaks // block, axis=1, mode="clip")
    high = energy[peaks] > limit
    peaks, level = peaks[high], level[high]
    peaks = peaks[(energy[peaks] > _SURE * level) | (clarity(energy, peaks, min_gap) >= _DROWNED)]
    if len(peaks) > 1:
        peaks = peaks[~_echoes(peaks, energy[peaks], 2 * min_gap)]
    if len(peaks) > 2:
        peaks = peaks[~_intruders(peaks, energy[peaks])]
    return np.asarray(peaks)


def clarity(energy: Array, peaks: Array, min_gap: int) -> Array:
    """Return how many times higher each peak is than the quiet moments round it, up to 100."""
    min_gap = min(min_gap, len(energy) // 8)
    middles = peaks.clip(4 * min_gap, len(energy) - 4 * min_gap)
    around = energy.take(middles[:, None] + np.arange(-24, 25) * min_gap // 6, mode="clip")
    quiet = np.partition(around, 10, axis=1)[:, 10]
    ratios: Array = energy[peaks] / np.maximum(quiet, energy[peaks] / 100)
    return ratios


def _levels(energy: Array, block: int, threshold: float) -> tuple[Array, Array]:
    """Return, for each block of samples, the usual height of an event and the least."""
    blocks = energy[: len(energy) // block * block].reshape(-1, block)
    level = running_quantile(blocks.max(axis=1), 7)
    noise = running_quantile(np.quantile(blocks[:, :: block // 100 + 1], 0.25, axis=1), 3)
    alive = level > 1e-4 * level.max()
    if np.median(level[alive] > _NOISE * noise[alive]) < 0.5:
        # Most blocks hold only noise, so their peaks say nothing about the height of an event.
        return level, _NOISE * running_quantile(noise, 15) + float(1e-4 * energy.max())
    level = np.maximum(level, np.median(level[alive]) / 4)
    return level, np.clip(_CLEAR * noise, threshold / 2 * level, threshold * level)


def _echoes(peaks: Array, heights: Array, reach: int) -> Array:
    """Mark the peaks that lie close to a much higher one."""
    close = np.diff(peaks) < reach
    echo = np.zeros(len(peaks), dtype=bool)
    echo[1:] = close & (heights[1:] < _ECHO * heights[:-1])
    echo[:-1] |= close & (heights[:-1] < _ECHO * heights[1:])
    return echo


def _intruders(peaks: Array, heights: Array) -> Array:
    """Mark the low peaks that split what would otherwise be an ordinary gap."""
    gaps = np.diff(peaks)
    low = heights[1:-1] < _INTRUDER * np.minimum(heights[2:], heights[:-2])
    return np.pad(low & (gaps[1:] + gaps[:-1] < 1.3 * running_quantile(gaps, 21)[1:]), 1)
