"""Spectra of a shape: along its outline, and round rings about its centroid."""

import numpy as np

from recog.core.arrays import Array
from recog.features.images.measures.group import NOTHING, Columns, Group
from recog.features.images.shapes import Shapes

_OUTLINE_POINTS = 128
_FREQUENCIES = (-1, 2, -2, 3, -3, 4, -4, 5, -5)
_RINGS = 8
_HARMONICS = 9
#: The distance between rings, in units of the shape's root mean square radius.
_RING_SPACING = 0.27
_TABLE_STEPS = 256
_EDGES_AT_ONCE = 2**16


def _ring_integrals() -> Array:
    """Tabulate the integral of each ring's triangular weight times r, from the centre outward."""
    radii = (np.arange((_RINGS + 1) * _TABLE_STEPS) + 0.5) / _TABLE_STEPS
    weights = np.maximum(1 - abs(radii[:, None] - np.arange(1, _RINGS + 1)), 0)
    table: Array = (weights * radii[:, None]).cumsum(axis=0) / _TABLE_STEPS
    return table.astype(np.float32)


_RING_INTEGRALS = _ring_integrals()


def polar_spectrum(shapes: Shapes) -> Array:
    """Return (n, rings, harmonics): the mean over each shape of ring(r) * exp(i * m * angle).

    Green's theorem turns the sum over an area into one along its boundary, which is far shorter.
    """
    middles, steps = shapes.boundary
    spacing = shapes.radius * _RING_SPACING
    spectrum = np.zeros((len(middles), _RINGS, 2 * _HARMONICS))
    for start in range(0, middles.shape[1], _EDGES_AT_ONCE):
        middle, step = (part[:, start : start + _EDGES_AT_ONCE] for part in (middles, steps))
        distance = np.maximum(abs(middle), 1e-6)
        waves = np.empty((_HARMONICS, *middle.shape), dtype=np.complex64)
        waves[0] = np.angle((middle + step / 2) * (middle - step / 2).conj())
        direction = middle / distance
        for order in range(1, _HARMONICS):
            np.multiply(waves[order - 1], direction, out=waves[order])
        places = (distance * (_TABLE_STEPS / spacing)[:, None]).astype(np.intp)
        rings = _RING_INTEGRALS.take(places, axis=0, mode="clip")
        waves = np.ascontiguousarray(waves.transpose(1, 2, 0))
        spectrum += rings.transpose(0, 2, 1) @ waves.view(np.float32)
    scaled: Array = spectrum.view(np.complex128) * (spacing**2 / shapes.area)[:, None, None]
    return scaled


def _polar(shapes: Shapes) -> Columns:
    sizes = abs(polar_spectrum(shapes)).reshape(len(shapes.masks), -1)
    return dict(zip(POLAR.changes_with, sizes.T, strict=True))


def _fourier(shapes: Shapes) -> Columns:
    spectrum = abs(np.fft.fft(shapes.outlines.resampled(_OUTLINE_POINTS)))[:, 1:]
    total = np.maximum(np.linalg.norm(spectrum, axis=1), 1e-9)
    columns = (spectrum[:, f - 1 if f > 0 else f] / total for f in _FREQUENCIES)
    return dict(zip(FOURIER.changes_with, columns, strict=True))


FOURIER = Group(
    _fourier, {f"fourier_{'back_' if f < 0 else ''}{abs(f)}": NOTHING for f in _FREQUENCIES}
)
POLAR = Group(
    _polar,
    {f"ring{ring + 1}_{order}": NOTHING for ring in range(_RINGS) for order in range(_HARMONICS)},
)
