"""A shape measured along its best mirror axis, from the narrower end to the broader."""

import numpy as np

from recog.core.arrays import Array
from recog.features.images.measures.group import NOTHING, ROTATION, SIZE, Columns, Group
from recog.features.images.measures.harmonics import polar_spectrum
from recog.features.images.shapes import Shapes

_ANGLES = 720
_SLICES = 8
_GRID = 48


def _mirror(shapes: Shapes) -> Columns:
    # Reflection in the angle a conjugates harmonic m and turns it by 2ma, so one FFT scores all a.
    agreement = np.fft.fft((polar_spectrum(shapes) ** 2).sum(axis=1), _ANGLES).real
    axis = np.exp(1j * np.pi * agreement.argmax(axis=1) / _ANGLES)
    points = shapes.boundary[0] / axis[:, None]
    length, span = np.ptp(points.real, axis=1), np.ptp(points.imag, axis=1)
    along = (points.real - points.real.min(axis=1, keepdims=True)) / length[:, None]
    reach = np.minimum(2 * abs(points.imag) / span[:, None], 1)
    spans = np.zeros((len(points), _SLICES))
    slices = np.minimum(along * _SLICES, _SLICES - 1).astype(np.intp)
    np.maximum.at(
        spans.ravel(), (slices + _SLICES * np.arange(len(points))[:, None]).ravel(), reach.ravel()
    )
    tips = reach**16
    widest_at = (along * tips).sum(axis=1) / tips.sum(axis=1)
    backward = spans[:, 0] > spans[:, -1]
    spans[backward] = spans[backward, ::-1]
    return {
        "length": length,
        "span": span,
        "heading": np.degrees(-np.angle(np.where(backward, axis, -axis))) % 360,
        "symmetry": _overlap_with_reflection(shapes, axis),
        "span_ratio": span / length,
        "widest_at": np.where(backward, 1 - widest_at, widest_at),
    } | {f"span_{number}": column for number, column in enumerate(spans.T, 1)}


def _overlap_with_reflection(shapes: Shapes, axis: Array) -> Array:
    """Return the share of each shape that its mirror image covers, on a grid over its box."""
    top, left, height, width = (side[:, None, None] for side in shapes.box)
    steps = (np.arange(_GRID) + 0.5) / _GRID
    grid = left - 0.5 + width * steps + 1j * (top - 0.5 + height * steps[:, None])
    centre = shapes.centre[:, None, None]
    inside = _covered(shapes.masks, grid)
    both = inside & _covered(
        shapes.masks, centre + (grid - centre).conj() * axis[:, None, None] ** 2
    )
    share: Array = both.sum(axis=(1, 2)) / np.maximum(inside.sum(axis=(1, 2)), 1)
    return share


def _covered(masks: Array, points: Array) -> Array:
    y = np.clip(np.rint(points.imag), 0, masks.shape[1] - 1).astype(np.intp)
    x = np.clip(np.rint(points.real), 0, masks.shape[2] - 1).astype(np.intp)
    covered: Array = masks[np.arange(len(masks))[:, None, None], y, x]
    return covered


MIRROR = Group(
    _mirror,
    {"length": SIZE, "span": SIZE, "heading": ROTATION}
    | dict.fromkeys(("symmetry", "span_ratio", "widest_at"), NOTHING)
    | {f"span_{number}": NOTHING for number in range(1, _SLICES + 1)},
)
