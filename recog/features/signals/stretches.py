"""A row for each stretch of a recording: sliding windows, bursts of activity, or marked traces."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recog.core.arrays import Array
from recog.core.errors import RecogError, check_number
from recog.core.extractor import Segmenter
from recog.core.table import Table
from recog.features.checks import check_size
from recog.features.ragged import Ragged
from recog.features.signals.detection import envelope
from recog.features.signals.filtering import bridged
from recog.features.signals.samples import recording_of


class Windows(Segmenter):
    """Cuts a recording into windows of one length. A shorter rest at its end is left out.

    The columns are `sample` and `time`, where a window starts, and `wave`.

    Parameters
    ----------
    length, step : float
        In seconds. By default the windows do not overlap.
    rate : float
        Samples a second.
    columns : list of str, optional
        The channels; by default all columns but those in `keep`.
    keep : list of str
        Columns, such as a label, to take from the middle of each window.

    Examples
    --------
    >>> Windows(3, step=2).split([0, 1, 2, 3, 4, 5])["wave"]
    array([[0., 1., 2.],
           [2., 3., 4.]])
    """

    def __init__(
        self,
        length: float,
        step: float | None = None,
        rate: float = 1.0,
        columns: Sequence[str] | None = None,
        keep: Sequence[str] = (),
    ) -> None:
        self.length = length
        self.step = step
        self.rate = rate
        self.columns = columns
        self.keep = keep

    def _check_parameters(self) -> None:
        _check_time("length", self.length, self.rate, 2)
        if self.step is not None:
            _check_time("step", self.step, self.rate, 1)

    def split(self, raw: Any) -> Table:
        self._check_parameters()
        length = round(self.length * self.rate)
        step = length if self.step is None else round(self.step * self.rate, 6)
        samples, kept = _channels(raw, self.columns, self.keep)
        # Rounding each start, and not the step, keeps the windows from drifting.
        starts = np.arange(0, len(samples) - length + 0.5, step).round().astype(np.intp)
        check_size("Windows", len(starts) * samples[:1].size, length, 8)
        waves = np.empty((0, length, *samples.shape[1:]))
        if len(starts):
            windows = np.moveaxis(sliding_window_view(samples, length, axis=0), -1, 1)
            waves = windows[:: int(step)] if step == int(step) else windows[starts]
        places = {"sample": starts, "time": starts / self.rate, "wave": waves}
        return _rows(places, kept, starts + length // 2)


class Bursts(Segmenter):
    """Finds the stretches where a recording is active, such as words or gestures between pauses.

    The columns are `sample` and `time`, where a burst starts, its `duration`, and `wave`.

    Parameters
    ----------
    min_gap : float
        A pause of fewer seconds does not end a burst.
    min_duration : float
        A burst of fewer seconds is left out.
    threshold : float, optional
        The root mean square about the median above which the recording is active. By default it
        lies between those of the quietest tenth of the recording and of its loudest part.
    rate, columns, keep
        As for `Windows`.

    Examples
    --------
    >>> bursts = Bursts(min_gap=4).split([0] * 9 + [3, -3, 0, 3] + [0] * 9 + [2, -2, 0])
    >>> bursts["sample"], bursts["duration"]
    (array([ 9, 22]), array([4., 2.]))
    """

    def __init__(
        self,
        min_gap: float,
        min_duration: float = 0.0,
        threshold: float | None = None,
        rate: float = 1.0,
        columns: Sequence[str] | None = None,
        keep: Sequence[str] = (),
    ) -> None:
        self.min_gap = min_gap
        self.min_duration = min_duration
        self.threshold = threshold
        self.rate = rate
        self.columns = columns
        self.keep = keep

    def _check_parameters(self) -> None:
        _check_time("min_gap", self.min_gap, self.rate, 1)
        _check_time("min_duration", self.min_duration, self.rate, 0)
        if self.threshold is not None:
            check_number("threshold", self.threshold)

    def split(self, raw: Any) -> Table:
        self._check_parameters()
        min_gap, shortest = (
            round(time * self.rate, 6) for time in (self.min_gap, self.min_duration)
        )
        samples, kept = _channels(raw, self.columns, self.keep)
        active = self._active(samples, min_gap) if len(samples) else np.empty(0, dtype=np.intp)
        starts = active[np.diff(active, prepend=-np.inf) > min_gap]
        stops = active[np.diff(active, append=np.inf) > min_gap] + 1
        starts, stops = starts[stops - starts >= shortest], stops[stops - starts >= shortest]
        columns = {
            "sample": starts,
            "time": starts / self.rate,
            "duration": (stops - starts) / self.rate,
            "wave": [samples[start:stop] for start, stop in zip(starts, stops, strict=True)],
        }
        return _rows(columns, kept, (starts + stops) // 2)

    def _active(self, samples: Array, min_gap: float) -> Array:
        channels = bridged(np.atleast_2d(samples.T))
        swing = np.linalg.norm(channels - np.median(channels, axis=1, keepdims=True), axis=0)
        energy = envelope(swing, min(int(min_gap / 4), len(swing)))
        quiet, loud = np.quantile(energy, 0.1), energy.max()
        usual = max(3 * quiet, np.sqrt(quiet * loud), loud / 100)
        return np.flatnonzero(energy > (usual if self.threshold is None else self.threshold))


class Traces(Segmenter):
    """Gathers the rows of a long table that share a key: the points of a stroke, or frames.

    Traces come in the order of their first rows. The columns are the key and `wave`.

    Parameters
    ----------
    by : str or list of str
        The column that says which trace a row belongs to.
    columns, keep
        As for `Windows`.

    Examples
    --------
    >>> pen = {"id": ["a", "a", "b"], "x": [0, 1, 5], "y": [0, 2, 5]}
    >>> [trace.tolist() for trace in Traces("id").split(pen)["wave"]]
    [[[0.0, 0.0], [1.0, 2.0]], [[5.0, 5.0]]]
    """

    def __init__(
        self,
        by: str | Sequence[str],
        columns: Sequence[str] | None = None,
        keep: Sequence[str] = (),
    ) -> None:
        self.by = by
        self.columns = columns
        self.keep = keep

    def split(self, raw: Any) -> Table:
        keys = Table.of(raw).select(_listed(self.by))
        if not keys.names:
            raise RecogError("by must name at least one column.")
        traces = _first_rows(keys)
        samples, kept = _channels(raw, self.columns, [*keys.names, *_listed(self.keep)])
        firsts, lengths = np.unique(traces, return_counts=True)
        ordered = Ragged(samples[np.argsort(traces, kind="stable")], lengths)
        return _rows({"wave": ordered.cut(ordered.values)}, kept, firsts)


def _first_rows(keys: Table) -> Array:
    """Return, for each row, the number of the first row with the same keys."""
    firsts = np.zeros(len(keys), dtype=np.intp)
    for name in keys.names:
        cells = keys[name]
        if not (isinstance(cells, np.ndarray) and cells.dtype.kind in "iu"):
            cells = np.array(keys.strings(name), dtype=str)
            if len(empty := np.flatnonzero(cells == "")):
                raise RecogError(f'Column "{name}", row {empty[0]}: the key of the trace is empty.')
        pairs = firsts * len(keys) + np.unique(cells, return_inverse=True)[1]
        _, places, inverse = np.unique(pairs, return_index=True, return_inverse=True)
        firsts = places[inverse]
    return firsts


def _listed(names: str | Sequence[str]) -> Sequence[str]:
    return [names] if isinstance(names, str) else names


def _check_time(parameter: str, seconds: float, rate: float, least: int) -> None:
    check_number("rate", rate, 0, 1e12, above=True)
    check_number(f"{parameter}, at {rate:g} samples a second,", seconds, least / rate, 1e12)


def _channels(raw: Any, columns: Sequence[str] | None, keep: Sequence[str]) -> tuple[Array, Table]:
    """Return the signal, (samples,) or (samples, channels), and the columns of `keep` it has.

    A label that is kept for fitting is absent from the data that is to be classified.
    """
    table = Table.of(raw)
    kept = [name for name in _listed(keep) if name in table]
    samples = recording_of(table.without(kept) if columns is None else table, columns)
    if not samples.shape[1]:
        raise RecogError("The recording has no column of samples.")
    return samples[:, 0] if samples.shape[1] == 1 else samples, table.select(kept)


def _rows(columns: dict[str, Any], kept: Table, places: Array) -> Table:
    """Add the kept columns, at `places`. One called `time` or `sample` replaces the made one."""
    taken = kept.take(places)
    return Table.of(columns | {name: taken[name] for name in taken.names})
