"""The outer boundary of every mask in a stack, traced all at once."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from recog.core.arrays import Array
from recog.features.images.regions import Regions


@dataclass(frozen=True)
class Outlines:
    """Closed paths through boundary pixels: anticlockwise, from the top row's leftmost pixel.

    Attributes
    ----------
    points : (total,) x + iy with y upward; each path ends with its first point again
    starts : (n + 1,) where each path begins in `points`
    """

    points: Array
    starts: Array

    @classmethod
    def of(cls, regions: Regions) -> Self:
        """Trace the largest region of each mask, none of which is empty."""
        masks = regions.labels == regions.largest[:, None, None]
        count, height, width = masks.shape
        pixels, successors, first = _edges(masks)
        walk, on_path = _walked(successors, first)
        visited = pixels[walk]
        on_path[:, 1:] &= visited[:, 1:] != visited[:, :-1]
        y, x = np.divmod(visited[on_path] % (height * width), width)
        starts = np.zeros(count + 1, dtype=np.intp)
        on_path.sum(axis=1).cumsum(out=starts[1:])
        return cls(x - 1j * y, starts)

    def resampled(self, count: int) -> Array:
        """Return (n, count) points at equal distances along each path, from its start."""
        steps = np.abs(np.diff(self.points))
        steps[self.starts[1:-1] - 1] = 1
        # Whole numbers add exactly, so a path's points do not depend on the paths before it.
        along = np.concatenate([[0], np.rint(steps * 4096).astype(np.int64).cumsum()])
        first, last = along[self.starts[:-1], None], along[self.starts[1:] - 1, None]
        points: Array = np.interp(
            first + (last - first) * np.arange(count) // count, along, self.points
        )
        return points

    def at_equal_steps(self, count: int) -> "Outlines":
        """Return the paths as `count` steps each."""
        points = self.resampled(count)
        closed = np.concatenate([points, points[:, :1]], axis=1)
        return Outlines(closed.ravel(), np.arange(len(self.starts)) * (count + 1))

    def distances_from_middle(self) -> Array:
        """Return each point's distance from the middle of its path."""
        middles = np.repeat(self.resampled(256).mean(axis=1), np.diff(self.starts))
        distances: Array = abs(self.points - middles).round(6)
        return distances

    def from_highest(self, scores: Array) -> "Outlines":
        """Begin each path at the first of its points with the highest score."""
        lengths = np.diff(self.starts)
        owners = np.repeat(np.arange(len(lengths)), lengths)
        highest = np.flatnonzero(scores == np.maximum.reduceat(scores, self.starts[:-1])[owners])
        chosen = highest[highest.searchsorted(self.starts[:-1])]
        first, laps = self.starts[owners], np.maximum(lengths - 1, 1)[owners]
        ahead = np.arange(len(owners)) + chosen[owners] - 2 * first
        return Outlines(self.points[first + ahead % laps], self.starts)

    def without_diagonals(self) -> "Outlines":
        """Make two straight steps of each diagonal one, by way of its inner side."""
        steps = np.diff(self.points)
        steps[self.starts[1:-1] - 1] = 0
        diagonal = np.flatnonzero(abs(steps) > 1.2)
        corners = self.points[diagonal] + steps[diagonal] * (1 + 1j) / 2
        points = np.insert(self.points, diagonal + 1, corners)
        return Outlines(points, self.starts + diagonal.searchsorted(self.starts))

    def steps(self) -> tuple[Array, Array]:
        """Return all the paths' steps, and where each path's begin among them."""
        steps = np.delete(np.diff(self.points), self.starts[1:-1] - 1)
        return steps, self.starts - np.arange(len(self.starts))


def _edges(masks: Array) -> tuple[Array, Array, Array]:
    """Return the pixel inside each edge between object and background, the edge that follows it,
    and each mask's first edge.

    Edges are numbered 4 * pixel + side, and are walked with the object on the left.
    """
    flat, width = masks.ravel(), masks.shape[2]
    outward = np.array([-width, -1, width, 1])
    body = flat[width:-width]
    edges = np.concatenate(
        [
            4 * (np.flatnonzero(body > flat[width + step : len(flat) - width + step]) + width)
            + side
            for side, step in enumerate(outward)
        ]
    )
    edges.sort(kind="stable")
    pixels, sides = edges >> 2, edges & 3
    ahead = pixels + outward[(sides + 1) & 3]
    corner = ahead + outward[sides]
    following = np.where(flat[ahead], 4 * ahead + sides, 4 * pixels + ((sides + 1) & 3))
    following = np.where(flat[corner], 4 * corner + ((sides - 1) & 3), following)
    first = pixels.searchsorted(np.arange(len(masks)) * masks[0].size)
    return pixels, edges.searchsorted(following), first


def _walked(successors: Array, first: Array) -> tuple[Array, Array]:
    """Follow each cycle from `first` back to it; return the edges, and which are within one lap.

    Each round doubles the walk, so even a long outline takes few NumPy calls.
    """
    walk = first[:, None]
    while not (home := walk[:, 1:] == first[:, None]).any(axis=1).all():
        walk = np.concatenate([walk, successors[walk]], axis=1)
        successors = successors[successors]
    lengths = home.argmax(axis=1) + 2
    return walk[:, : lengths.max()], np.arange(lengths.max()) < lengths[:, None]
