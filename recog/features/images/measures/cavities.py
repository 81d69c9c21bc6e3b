"""The background in and around a shape: holes, concavities, bays and the gaps at its sides."""

import numpy as np

from recog.core.arrays import Array
from recog.features.images.measures.group import NOTHING, ROTATION, Columns, Group
from recog.features.images.regions import Regions
from recog.features.images.shapes import Shapes, extent

#: A concavity is counted from this share of the hull's area.
_LEAST_CONCAVITY = 0.02
_BANDS = ("top", "upper", "middle", "lower", "bottom")
_OPENINGS = ("left", "right", "up", "down")


def _holes(shapes: Shapes) -> Columns:
    holes = shapes.holes
    counted = shapes.is_hole & (holes.areas > 0)
    has_hole = counted[holes.largest]
    largest = holes.labels == np.where(has_hole, holes.largest, -1)[:, None, None]
    y, x = _place(shapes, largest)
    _, _, height, width = shapes.box
    area = holes.total(holes.areas * counted)
    return {
        "holes": holes.total(counted),
        "hole_area": area / (area + shapes.area),
        "hole_x": x,
        "hole_y": y,
        "hole_width": largest.any(axis=1).sum(axis=1) / width,
        "hole_height": largest.any(axis=2).sum(axis=1) / height,
    }


def _concavities(shapes: Shapes) -> Columns:
    first, after = shapes.hull
    hull_area = (after - first).sum(axis=1)
    dents = Regions.of(_between(first, after, shapes.masks.shape[2]) & ~shapes.filled, False)
    shares = dents.areas / hull_area[dents.owners]
    return {
        "solidity": shapes.area / hull_area,
        "concavities": dents.total(shares >= _LEAST_CONCAVITY),
        "concavity_area": shares[dents.largest],
    }


def _bays(shapes: Shapes) -> Columns:
    """Background with the shape on three sides of it, named for the side that is open."""
    masks = shapes.masks
    walls = {
        "left": _walled(masks, 2, 1),
        "right": _walled(masks, 2, -1),
        "up": _walled(masks, 1, 1),
        "down": _walled(masks, 1, -1),
    }
    sides = sum(wall.view(np.uint8) for wall in walls.values())
    top, _, height, width = shapes.box
    below = np.clip(np.arange(masks.shape[1]) + 1 - (top + height / 2)[:, None], 0, 1)
    columns = {}
    for side, wall in walls.items():
        by_row = ((sides == 3) & ~wall).sum(axis=2) / (height * width)[:, None]
        columns[f"bay_{side}_top"] = (by_row * (1 - below)).sum(axis=1)
        columns[f"bay_{side}_bottom"] = (by_row * below).sum(axis=1)
    return columns


def _sides(shapes: Shapes) -> Columns:
    """In five bands: the gaps between the shape and its box, and the strokes that a row crosses."""
    present, first, after = shapes.row_ends
    top, left, height, width = (side[:, None] for side in shapes.box)
    by_row = {
        "left": np.where(present, (first - left) / width, 0.5),
        "right": np.where(present, (left + width - after) / width, 0.5),
        "crossings": (shapes.masks[:, :, 1:] > shapes.masks[:, :, :-1]).sum(axis=2),
    }
    by_row["breadth"] = 1 - by_row["left"] - by_row["right"]
    cuts = top + height * np.linspace(0, 1, len(_BANDS) + 1)
    above_cut = np.clip(cuts[:, :, None] - np.arange(present.shape[1]), 0, 1)
    weights = np.diff(above_cut, axis=1) * (len(_BANDS) / height)[:, :, None]
    return {
        f"{name}_{band}": column
        for name, values in by_row.items()
        for band, column in zip(_BANDS, np.einsum("nbh,nh->bn", weights, values), strict=True)
    }


def _walled(masks: Array, axis: int, direction: int) -> Array:
    """Mark the pixels from the first of the shape onward, along each row or column."""
    along = np.moveaxis(masks, axis, -1)
    first, after = extent(along)
    length, present = along.shape[-1], along.any(axis=-1)
    start, stop = (first, length * present) if direction > 0 else (0 * first, after * present)
    return np.moveaxis(_between(start, stop, length), -1, axis)


def _between(first: Array, after: Array, length: int) -> Array:
    places = np.arange(length, dtype=np.int32)
    first, after = first.astype(np.int32)[..., None], after.astype(np.int32)[..., None]
    inside: Array = (places >= first) & (places < after)
    return inside


def _place(shapes: Shapes, parts: Array) -> tuple[Array, Array]:
    """Return the centroids of `parts` as shares of the box, and its middle where there is none."""
    by_row, by_column = parts.sum(axis=2), parts.sum(axis=1)
    area = by_row.sum(axis=1)
    y, x = (sums @ np.arange(sums.shape[1]) / np.maximum(area, 1) for sums in (by_row, by_column))
    y, x = shapes.in_box(np.arange(len(parts)), y, x)
    return np.where(area, y, 0.5), np.where(area, x, 0.5)


HOLES = Group(
    _holes,
    dict.fromkeys(("holes", "hole_area"), NOTHING)
    | dict.fromkeys(("hole_x", "hole_y", "hole_width", "hole_height"), ROTATION),
)
CONCAVITIES = Group(
    _concavities, dict.fromkeys(("solidity", "concavities", "concavity_area"), NOTHING)
)
BAYS = Group(
    _bays, {f"bay_{side}_{half}": ROTATION for side in _OPENINGS for half in ("top", "bottom")}
)
SIDES = Group(
    _sides,
    {
        f"{name}_{band}": ROTATION
        for name in ("left", "right", "breadth", "crossings")
        for band in _BANDS
    },
)
