"""The connected regions in a stack of masks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from recog.core.arrays import Array


def framed(masks: Array) -> Array:
    """Put one pixel of background round each mask, so that neighbours in a stack never touch."""
    count, height, width = masks.shape
    frames = np.zeros((count, height + 2, width + 2), dtype=masks.dtype)
    frames[:, 1:-1, 1:-1] = masks
    return frames


@dataclass(frozen=True)
class Regions:
    """Connected regions, numbered from 1 in the order of the stack. Number 0 is all the rest.

    Attributes
    ----------
    labels : (n, height, width) each pixel's region
    owners : (regions + 1,) the mask that each region lies in
    areas : (regions + 1,) pixels, with 0 for number 0
    """

    labels: Array
    owners: Array
    areas: Array

    @classmethod
    def of(cls, masks: Array, diagonal: bool = True) -> Self:
        """Find the regions of framed masks. Objects join at corners, and background does not."""
        from scipy import ndimage

        count, _, width = masks.shape
        joins = np.ones((3, 3), dtype=bool) if diagonal else None
        labels, regions = ndimage.label(masks.reshape(-1, width), joins)
        labels = labels.reshape(masks.shape)
        owners = np.maximum.accumulate(labels.reshape(count, -1).max(axis=1)).searchsorted(
            np.arange(regions + 1)
        )
        return cls(labels, owners, np.bincount(labels[masks], minlength=regions + 1))

    @classmethod
    def holes_in(cls, masks: Array) -> Self:
        """Find the background that framed masks enclose."""
        from scipy import ndimage

        # The frames touch, so everything outside is the first region.
        outside_first = ndimage.label(~masks.reshape(-1, masks.shape[2]))[0].reshape(masks.shape)
        enclosed = outside_first > 1
        labels = (outside_first - 1) * enclosed
        found = labels[enclosed]
        areas = np.bincount(found, minlength=1)
        owners = np.zeros(len(areas), dtype=np.intp)
        owners[found] = np.flatnonzero(enclosed) // masks[0].size
        return cls(labels, owners, areas)

    def total(self, values: Array) -> Array:
        """Sum a value of each region over each mask."""
        return np.bincount(self.owners[1:], values[1:], len(self.labels))

    def pixels(self, chosen: Array) -> Array:
        """Return masks of the regions that are `chosen`."""
        masks: Array = (chosen & (self.areas > 0)).take(self.labels)
        return masks

    def at_least(self, share: float) -> Array:
        """Which regions have at least this share of the area of the largest in their mask."""
        large: Array = self.areas >= share * self.areas[self.largest][self.owners]
        return large

    @cached_property
    def largest(self) -> Array:
        """(n,) the number of each mask's largest region, the first of equals; 0 without one."""
        order = np.argsort(-self.areas, kind="stable")[::-1]
        largest = np.zeros(len(self.labels), dtype=np.intp)
        largest[self.owners[order]] = order  # The last assignment to a place stands.
        return largest
