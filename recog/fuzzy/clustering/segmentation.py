"""Segmenting images and volumes by clustering the values of their pixels."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, Literal

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError, check_number
from recog.fuzzy.clustering.cmeans import FuzzyCMeans
from recog.fuzzy.clustering.palette import Palette

#: In pixels.
MAX_SMOOTHING = 100


class Segmentation:
    """What `segment_image` found.

    Attributes
    ----------
    labels : the image's shape without channels; each pixel's cluster, or -1 outside the mask
    centers : (k, channels) in the image's units
    model : the fitted `FuzzyCMeans`
    """

    def __init__(
        self,
        model: FuzzyCMeans,
        palette: Palette,
        shape: tuple[int, ...],
        mask: Array | None,
        smoothing: Array,
    ) -> None:
        self.model, self.centers = model, model.cluster_centers_
        self._palette, self._shape, self._mask, self._smoothing = palette, shape, mask, smoothing
        kind = np.min_scalar_type(-len(self.centers))
        if not smoothing.any():
            self.labels = self._spread(palette.paint(model.labels_.astype(kind)), -1)
            return
        self.labels, best = np.full(shape, -1, kind), np.zeros(shape, np.float32)
        for cluster, layer in enumerate(self._layers(np.float32)):
            np.copyto(self.labels, cluster, where=layer > best)
            np.maximum(best, layer, out=best)

    @cached_property
    def memberships(self) -> Array:
        """The shape of `labels`, then k. They sum to 1, or to 0 outside the mask."""
        layers = np.empty((len(self.centers), *self._shape))
        for cluster, layer in enumerate(self._layers(np.float64)):
            layers[cluster] = layer
        if self._smoothing.any():
            layers /= np.maximum(layers.sum(axis=0), 1e-300)
        return np.moveaxis(layers, 0, -1)

    def __repr__(self) -> str:
        return (
            f"<Segmentation of {' x '.join(map(str, self._shape))}, {len(self.centers)} clusters>"
        )

    def _layers(self, dtype: type) -> Iterator[Array]:
        """Yield each cluster's memberships as an image, blurred but not yet scaled to sum to 1."""
        for memberships in self.model.memberships(self._palette.values).T:
            layer = self._spread(self._palette.paint(memberships.astype(dtype)), 0)
            if self._smoothing.any():
                from scipy.ndimage import gaussian_filter

                layer = gaussian_filter(layer, self._smoothing, mode="constant", truncate=3)
                if self._mask is not None:
                    layer *= self._mask
            yield layer

    def _spread(self, values: Array, outside: int) -> Array:
        if self._mask is None:
            return values.reshape(self._shape)
        image = np.full(self._shape, outside, values.dtype)
        image[self._mask] = values
        return image


def segment_image(
    image: Any,
    n_clusters: int | str = 3,
    *,
    mask: Any = None,
    smoothing: float | Sequence[float] = 0,
    channel_axis: int | Literal["auto"] | None = "auto",
    **options: Any,
) -> Segmentation:
    """Divide an image or a volume into regions of like value, by fuzzy C-means.

    Clusters are numbered from the darkest, by the first channel.

    Parameters
    ----------
    image : an array of grey, colour or multi-channel pixels
    mask : true for the pixels to segment. The others are ignored and labelled -1.
    smoothing : the standard deviation, in pixels, of a Gaussian over which memberships are
        averaged: one number, or one for each axis. About 1 suits a noisy image.
    channel_axis : the axis that holds the channels, or None for a grey image or volume. "auto" is
        the last axis if there are four, or if there are three and it has at most 4 entries.
    options : passed to `FuzzyCMeans`

    Examples
    --------
    >>> found = segment_image([[10, 12, 200], [11, 198, 202]], n_clusters=2)
    >>> found.labels.tolist()
    [[0, 0, 1], [0, 1, 1]]
    >>> found.centers.round().tolist()
    [[11.0], [200.0]]
    """
    image = channels_last(np.asarray(image), channel_axis)
    shape = image.shape[:-1]
    widths = _widths(smoothing, len(shape))
    if mask is None:
        pixels = image.reshape(-1, image.shape[-1])
    else:
        mask = np.array(mask, dtype=bool)
        if mask.shape != shape:
            raise RecogError(f"The mask has the shape {mask.shape}, but the image has {shape}.")
        pixels = image[mask]
    if not pixels.size:
        raise RecogError("There is no pixel to segment: the image or its mask is empty.")
    if pixels.dtype.kind == "f" and not np.isfinite(pixels).all():
        raise RecogError("The image holds NaN or infinity. Leave those pixels out with a mask.")
    palette = Palette.of(pixels)
    model = FuzzyCMeans(n_clusters, **options).fit(palette.values, sample_weight=palette.counts)
    return Segmentation(model, palette, shape, mask, widths)


def channels_last(image: Array, channel_axis: int | str | None) -> Array:
    """Return an image with its channels, even if there is only one, along its last axis."""
    if image.dtype.kind not in "biuf" or not 2 <= image.ndim <= 4:
        raise RecogError(
            "An image is an array of numbers with 2 to 4 axes, "
            f"not one of {image.dtype.name} with the shape {image.shape}."
        )
    if channel_axis == "auto":
        channel_axis = -1 if image.ndim == 4 or (image.ndim == 3 and image.shape[2] <= 4) else None
    if channel_axis is None:
        return image[..., None]
    check_number("channel_axis", channel_axis, -image.ndim, image.ndim - 1, whole=True)
    return np.moveaxis(image, int(channel_axis), -1)


def _widths(smoothing: float | Sequence[float], axes: int) -> Array:
    widths = np.ravel(smoothing)
    if len(widths) not in (1, axes):
        raise RecogError(f"smoothing needs one number, or one for each of the {axes} axes.")
    for width in widths.tolist():
        check_number("smoothing", width, 0, MAX_SMOOTHING)
    return np.broadcast_to(widths, axes)
