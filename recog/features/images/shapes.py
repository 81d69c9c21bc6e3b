"""A stack of silhouettes, and the geometry that several measures share."""

from functools import cached_property
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.features.images.outlines import Outlines
from recog.features.images.regions import Regions, framed


def central_moments(weights: Array, order: int) -> tuple[Array, Array, Array]:
    """Return the centroids' y and x, and the moments about them, indexed [n, y power, x power]."""
    weights = weights.astype(np.float64)
    by_row, by_column = weights.sum(axis=2), weights.sum(axis=1)
    total = np.maximum(by_row.sum(axis=1), 1e-300)
    centres, powers = [], []
    for profile in (by_row, by_column):
        places = np.arange(profile.shape[1], dtype=np.float64)
        centres.append(profile @ places / total)
        offsets = (places - centres[-1][:, None]).ravel()
        powers.append(np.vander(offsets, order + 1, increasing=True).reshape(*profile.shape, -1))
    return centres[0], centres[1], powers[0].transpose(0, 2, 1) @ weights @ powers[1]


def extent(present: Any) -> tuple[Array, Array]:
    """Return the first True along the last axis, and the place after the last."""
    return present.argmax(axis=-1), present.shape[-1] - present[..., ::-1].argmax(axis=-1)


class Shapes:
    """One object in each mask, without its stray specks and pinholes.

    Attributes
    ----------
    masks : (n, height, width) framed, so coordinates are 1 more than in the images
    pieces, holes : the regions before cleaning
    is_hole : which of those holes are not filled
    """

    def __init__(self, masks: Array, min_part: float, min_hole: float) -> None:
        masks = framed(masks)
        self.pieces = pieces = Regions.of(masks)
        if not (is_part := pieces.at_least(min_part))[1:].all():
            masks = pieces.pixels(is_part)
        self.holes = holes = Regions.holes_in(masks)
        self.is_hole = holes.areas >= min_hole * masks.sum(axis=(1, 2))[holes.owners]
        self.masks = masks if self.is_hole[1:].all() else masks | holes.pixels(~self.is_hole)

    @cached_property
    def _moments(self) -> tuple[Array, Array, Array]:
        return central_moments(self.masks, 3)

    @property
    def moments(self) -> Array:
        """(n, 4, 4) central moments, by the power of y and of x."""
        return self._moments[2]

    @property
    def centre(self) -> Array:
        """(n,) the centroid, as x + iy with y downward."""
        centre: Array = self._moments[1] + 1j * self._moments[0]
        return centre

    @property
    def area(self) -> Array:
        """(n,) pixels."""
        return self.moments[:, 0, 0]

    @cached_property
    def radius(self) -> Array:
        """(n,) the root mean square distance from the centroid, with pixels taken as squares."""
        radius: Array = np.sqrt((self.moments[:, 2, 0] + self.moments[:, 0, 2]) / self.area + 1 / 6)
        return radius

    @cached_property
    def box(self) -> tuple[Array, Array, Array, Array]:
        """The bounding box's top, left, height and width."""
        top, bottom = extent(self.masks.any(axis=2))
        left, right = extent(self.masks.any(axis=1))
        return top, left, bottom - top, right - left

    def in_box(self, owners: Array, y: Array, x: Array) -> tuple[Array, Array]:
        """Turn pixels' coordinates into shares of their bounding box, from its top left."""
        top, left, height, width = (side[owners] for side in self.box)
        return (y + 0.5 - top) / height, (x + 0.5 - left) / width

    @cached_property
    def row_ends(self) -> tuple[Array, Array, Array]:
        """(n, height) whether a row holds any of the object, its first column and its last + 1."""
        return np.asarray(self.masks.any(axis=2)), *extent(self.masks)

    @cached_property
    def filled(self) -> Array:
        """The masks with their holes filled."""
        filled: Array = self.masks | (self.holes.labels > 0)
        return filled

    @cached_property
    def perimeter(self) -> Array:
        """(n,) the length of all boundaries, by Crofton's formula over four directions."""
        count, _, width = self.masks.shape
        flat = self.masks.reshape(count, -1)
        spacings = {1: 1.0, width: 1.0, width - 1: 0.5**0.5, width + 1: 0.5**0.5}
        crossings = [
            (flat[:, step:] != flat[:, :-step]).sum(axis=1) * spacing
            for step, spacing in spacings.items()
        ]
        perimeter: Array = np.sum(crossings, axis=0) * np.pi / 8
        return perimeter

    @cached_property
    def boundary(self) -> tuple[Array, Array]:
        """The middle of each pixel edge on a boundary, from the centroid, and its step.

        Both are (n, most edges) complex, padded with steps of 0.
        """
        count, height, width = self.masks.shape
        flat = self.masks.ravel()
        changes = np.zeros((len(flat), 2), dtype=bool)
        changes[:-1, 0], changes[:-width, 1] = flat[1:] != flat[:-1], flat[width:] != flat[:-width]
        edges = np.flatnonzero(changes)
        pixels, outward = edges >> 1, np.array([1, 1j], dtype=np.complex64)[edges & 1]
        owners, within = np.divmod(pixels, height * width)
        y, x = np.divmod(within, width)
        lengths = np.bincount(owners, minlength=count)
        used = np.arange(lengths.max()) < lengths[:, None]
        middles, steps = np.zeros((2, *used.shape), dtype=np.complex64)
        middles[used] = x + 1j * y + outward / 2 - self.centre[owners]
        steps[used] = outward * np.where(flat[pixels], 1j, -1j)
        return middles, steps

    @cached_property
    def outlines(self) -> Outlines:
        """The outer boundary of each object's largest piece."""
        return Outlines.of(self.pieces)

    @cached_property
    def hull(self) -> tuple[Array, Array]:
        """(n, height) the first column inside the convex hull, and the last + 1."""
        present, first, after = self.row_ends
        top, _, height, _ = self.box
        rows = np.arange(present.shape[1]) - top[:, None]
        inside = (rows >= 0) & (rows < height[:, None])
        left = np.ceil(_convex_side(present, first) - 1e-7)
        right = 1 - np.ceil(_convex_side(present, 1 - after) - 1e-7)
        return left * inside, right * inside


def _convex_side(present: Array, first: Array) -> Array:
    """Return the convex hull's least x in each row, given the object's least.

    As in scikit-image, the hull passes through the middles of the pixels' sides.
    """
    count, height = present.shape
    least = np.where(present, first, np.inf)
    sides = np.stack([np.minimum(least, np.roll(least, 1, axis=1)), least - 0.5], axis=2).ravel()
    y = np.flatnonzero(np.isfinite(sides))
    x = sides[y]
    while True:
        dx, dy, owners = np.diff(x), np.diff(y), y // (2 * height)
        dented = (dx[:-1] * dy[1:] >= dx[1:] * dy[:-1]) & (owners[:-2] == owners[2:])
        if not dented.any():
            side: Array = np.interp(np.arange(1, len(sides), 2), y, x).reshape(count, height)
            return side
        kept = np.concatenate([[True], ~dented, [True]])
        x, y = x[kept], y[kept]
