"""The skeleton of a shape that is made of strokes: its ends, forks and length."""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import require
from recog.features.images.measures.group import NOTHING, ROTATION, Columns, Group
from recog.features.images.shapes import Shapes, extent

#: Thinning takes a pass for each layer of pixels, so larger shapes are first shrunk to this side.
_LARGEST_SIDE = 128
_ZONES = [f"ends_{row}_{side}" for row in ("top", "middle", "bottom") for side in ("left", "right")]


def _strokes(shapes: Shapes) -> Columns:
    _, _, height, width = shapes.box
    shrink = -(-np.maximum(height, width) // _LARGEST_SIDE)
    thickness = 2 * shapes.area / shapes.perimeter
    skeleton = _skeleton(_shrunk(shapes, shrink))
    length = skeleton.sum(axis=(1, 2)) * shrink
    pixels, branches = _pruned(skeleton, np.rint(0.6 * thickness / shrink))
    owners, y, x = np.unravel_index(pixels, skeleton.shape)
    top, left, _, _ = shapes.box
    y, x = (
        start[owners] + (at - start[owners]) * shrink[owners] for at, start in ((y, top), (x, left))
    )
    y, x = shapes.in_box(owners, y, x)
    zones = 6 * owners + 2 * np.minimum(3 * y, 2).astype(np.intp) + (x > 0.5)
    ends = np.bincount(zones[branches == 1], minlength=6 * len(skeleton)).reshape(-1, 6)
    return {
        "ends": ends.sum(axis=1),
        "forks": np.bincount(owners[branches > 2], minlength=len(skeleton)),
        "stroke_length": length / shapes.radius,
        "stroke_width": thickness / shapes.radius,
    } | dict(zip(_ZONES, ends.T, strict=True))


def _shrunk(shapes: Shapes, factors: Array) -> Array:
    """Shrink each mask towards the top left of its box, keeping every stroke however thin."""
    masks = shapes.masks.copy()
    for index in np.flatnonzero(factors > 1):
        top, left, height, width = (side[index] for side in shapes.box)
        small = shapes.masks[index, top : top + height, left : left + width]
        for axis in (0, 1):
            starts = np.arange(0, small.shape[axis], factors[index])
            small = np.logical_or.reduceat(small, starts, axis=axis)
        masks[index] = False
        masks[index, top : top + small.shape[0], left : left + small.shape[1]] = small
    return masks


def _skeleton(masks: Array) -> Array:
    skeletonize = require("skimage.morphology", "image").skeletonize
    rows, used = masks.any(axis=2), slice(*extent(masks.any(axis=(0, 1))))
    # One tall image holds all the masks: their own rows, and a blank row after each.
    kept = rows | np.roll(rows, 1, axis=1)
    skeleton = np.zeros_like(masks)
    skeleton[kept, used] = skeletonize(masks[kept, used])
    return skeleton


def _pruned(skeleton: Array, spur_lengths: Array) -> tuple[Array, Array]:
    """Wear away spurs. Return the pixels that are left, and the branches that meet at each."""
    flat, width = skeleton.flatten(), skeleton.shape[2]
    around = np.array([1, 1 - width, -width, -1 - width, -1, width - 1, width, width + 1, 1])
    pixels = np.flatnonzero(flat)
    worn = 0
    while True:
        ring = flat[pixels + around[:, None]]
        branches = (ring[1:] > ring[:-1]).sum(axis=0)
        spurs = (branches == 1) & (spur_lengths[pixels // skeleton[0].size] > worn)
        if not spurs.any():
            return pixels, branches
        flat[pixels[spurs]] = False
        pixels, worn = pixels[~spurs], worn + 1


STROKES = Group(
    _strokes,
    dict.fromkeys(("ends", "forks", "stroke_length", "stroke_width"), NOTHING)
    | dict.fromkeys(_ZONES, ROTATION),
)
