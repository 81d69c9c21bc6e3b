"""How each event differs from the usual event of its own recording."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from recog.core.arrays import Array
from recog.features.signals.detection import running_quantile

#: The usual wave is the median of so many unhurried events, and is renewed after so many events.
_MODELS, _RENEWAL = 255, 128
#: The number of events over which the usual gap, and the scatter about the usual wave, are taken.
_NEARBY = 31


def rhythm(times: Array) -> tuple[dict[str, Array], Array]:
    """Return the columns on gaps, and the numbers of the events that did not come early.

    Those stand for the usual event, even where every other event is an early, odd one.
    """
    gaps = np.pad(np.diff(times), 1, constant_values=np.nan)[: len(times) + 1]
    before, after = gaps[: len(times)], gaps[1:]
    if len(times) < 3:
        usual, unhurried = np.full(len(times), gaps[len(gaps) // 2]), np.arange(len(times))
    else:
        # Taking gaps in pairs keeps the median steady where short and long ones alternate.
        usual = np.pad(running_quantile((before + after)[1:-1] / 2, _NEARBY), 1, mode="edge")
        unhurried = 1 + np.flatnonzero(before[1:] >= running_quantile(before[1:], _NEARBY))
    columns = {"interval": before, "gap_before": before / usual, "gap_after": after / usual}
    return columns, unhurried


def usual_waves(waves: Array, unhurried: Array) -> Array:
    """Return, for each of (n, d) waves, the median of the unhurried ones round it."""
    usual = np.empty_like(waves)
    for first in range(0, len(waves), _RENEWAL):
        middle = int(np.searchsorted(unhurried, first + _RENEWAL // 2))
        start = max(0, min(middle - _MODELS // 2, len(unhurried) - _MODELS))
        models = waves[unhurried[start : start + _MODELS]]
        usual[first : first + _RENEWAL] = np.median(models, axis=0)
    return usual


def best_shifts(fine: Array, usual: Array, stride: int, hop: int) -> Array:
    """Return where `usual` fits best in each row of `fine`, which is `stride` times as dense.

    Every `hop`th place is tried.
    """
    length = usual.shape[1]
    shifted = sliding_window_view(_centred(fine), (length - 1) * stride + 1, axis=1)
    shifted = shifted[:, ::hop, ::stride]
    products = np.einsum("nsd,nd->ns", shifted, _centred(usual))
    spread = np.einsum("nsd,nsd->ns", shifted, shifted) - shifted.sum(axis=2) ** 2 / length
    best: Array = _ratio(products, np.sqrt(np.abs(spread))).argmax(axis=1) * hop
    return best


def comparison(waves: Array, usual: Array, core: slice, unhurried: Array) -> dict[str, Array]:
    """Return the columns that compare (n, d) waves with their usual ones, over the `core` part."""
    ours, theirs = _centred(waves[:, core]), _centred(usual[:, core])
    our_size, their_size = _norm(ours), _norm(theirs)
    size = _ratio(our_size, their_size)
    likeness = _ratio(np.einsum("nd,nd->n", ours, theirs), our_size * their_size).clip(-1, 1)
    departure = _ratio(_centred(waves), size[:, None]) - _centred(usual)
    return {
        "likeness": likeness,
        "novelty": _novelty(np.sqrt(2 - 2 * likeness), unhurried),
        "size": size,
        "width": size * _ratio(_norm(np.diff(theirs)), _norm(np.diff(ours))),
        "departure": _ratio(departure, np.ptp(theirs, axis=1, keepdims=True)),
    }


def _novelty(distances: Array, unhurried: Array) -> Array:
    """Measure distances from the usual wave against the scatter of the events nearby."""
    if not len(distances):
        return distances
    ordinary = distances[unhurried]
    # A noisy stretch raises the scatter; the cap keeps a run of odd events from doing the same.
    cap = 3 * running_quantile(ordinary, _MODELS, 0.25)
    scatter = np.minimum(running_quantile(ordinary, _NEARBY), cap)
    novelty: Array = distances / np.interp(range(len(distances)), unhurried, scatter).clip(0.02)
    return novelty


def _centred(waves: Array) -> Array:
    centred: Array = waves - waves.mean(axis=1, keepdims=True)
    return centred


def _norm(waves: Array) -> Array:
    norms: Array = np.sqrt(np.einsum("nd,nd->n", waves, waves))
    return norms


def _ratio(above: Array, below: Array) -> Array:
    """Divide, with 0 for a flat wave."""
    ratio: Array = above / np.where(below > 0, below, np.inf)
    return ratio
