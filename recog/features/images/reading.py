"""Image files and arrays, as 2-D arrays of brightness."""

import os
import warnings
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.disk import PathLike, existing
from recog.core.errors import DataTypeError, LimitError, RecogError, require

MAX_IMAGE_PIXELS = 80_000_000

_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PPM")
_LUMA = np.array([0.299, 0.587, 0.114], dtype=np.float32)


def read_image(image: Any, colour: bool = False) -> Array:
    """Return an image as a (height, width) array of brightness, in its own units.

    A photograph is turned the right way up. Transparent parts become background.

    Parameters
    ----------
    image : path, array or Pillow image
        An array is (height, width), or has RGB or RGBA channels last.
    colour : bool
        Give (height, width, 3) for an image in colour.

    Examples
    --------
    >>> read_image([[[255, 255, 255], [255, 0, 0]]]).round()
    array([[255.,  76.]])
    """
    if isinstance(image, str | os.PathLike):
        pixels = _read_file(image)
    else:
        pixels = _decoded(image) if hasattr(image, "getbands") else _numbers(image)
    if pixels.ndim == 2:
        return pixels
    if pixels.shape[2] in (2, 4):
        pixels = _on_backdrop(pixels[..., :-1], pixels[..., -1])
    if (pixels[..., 1:] == pixels[..., :-1]).all():
        return pixels[..., 0]
    return pixels if colour else _brightness(pixels)


def check_size(height: int, width: int, name: object = "The image") -> None:
    """Refuse an image that is empty or too large."""
    if height * width > MAX_IMAGE_PIXELS:
        raise LimitError(
            f"{name} is {width} x {height}, over the limit of {MAX_IMAGE_PIXELS:,} pixels."
        )
    if not height * width:
        raise RecogError(f"{name} has no pixels.")


def border(images: Array) -> Array:
    """Return the pixels along the four sides of (..., height, width) images."""
    sides = images[..., 0, :], images[..., -1, :], images[..., :, 0], images[..., :, -1]
    return np.concatenate(sides, axis=-1)


def _numbers(image: Any) -> Array:
    try:
        pixels = np.asarray(image)
    except ValueError:
        raise DataTypeError("The rows of the image differ in length.") from None
    if pixels.dtype.kind not in "biuf" or not pixels.ndim:
        raise DataTypeError(f"An image is a file path or an array of numbers, not {image!r:.40}.")
    if pixels.ndim != 2 and (pixels.ndim != 3 or not 1 <= pixels.shape[2] <= 4):
        raise RecogError(
            f"An image has the shape (height, width) or (height, width, 3), not {pixels.shape}. "
            "Put a single image in a list, and reshape flat rows to (n, height, width)."
        )
    check_size(*pixels.shape[:2])
    return pixels


def _read_file(path: PathLike) -> Array:
    pillow = require("PIL.Image", "image")
    try:
        with warnings.catch_warnings(action="ignore", category=pillow.DecompressionBombWarning):
            picture = pillow.open(existing(path), formats=_FORMATS)
        with picture:
            check_size(picture.height, picture.width, path)
            # Cameras add previews to a JPEG, which Pillow reports as the frames of an MPO.
            if getattr(picture, "is_animated", False) and picture.format != "MPO":
                raise RecogError(f"{path} holds several frames. Save each as a file of its own.")
            return _decoded(picture)
    except RecogError:
        raise
    except pillow.DecompressionBombError:
        raise LimitError(f"{path} is over the limit of {MAX_IMAGE_PIXELS:,} pixels.") from None
    except pillow.UnidentifiedImageError:
        raise RecogError(f"{path} is not an image in any of {', '.join(_FORMATS)}.") from None
    except Exception as error:  # Pillow's decoders raise many kinds of error for a damaged file.
        raise RecogError(f"Cannot read the image {path}: {error}") from error


def _decoded(picture: Any) -> Array:
    picture = require("PIL.ImageOps", "image").exif_transpose(picture)
    if picture.mode[0] in "IF":
        return np.asarray(picture)
    mode = "L" if picture.mode in ("1", "L", "LA") else "RGB"
    return np.asarray(picture.convert(mode + "A" if picture.has_transparency_data else mode))


def _brightness(channels: Array) -> Array:
    # einsum casts as it goes, where a matrix product would first copy all channels as floats.
    weights = _LUMA if channels.shape[-1] == 3 else np.ones(1, dtype=np.float32)
    brightness: Array = np.einsum("...c,c", channels, weights)
    return brightness


def _on_backdrop(channels: Array, alpha: Array) -> Array:
    """Lay an image on its own background if it has one, or else on one that contrasts with it."""
    full = alpha.max()
    if alpha.min() == full:
        return channels
    solid, brightness = alpha > full / 2, _brightness(channels)
    if border(solid).mean() > 0.5:
        backdrop = np.median(border(brightness)[border(solid)])
    else:
        backdrop = full if brightness.mean(where=solid) < full / 3 else 0
    laid = channels.astype(np.float32)
    laid -= backdrop
    laid *= (alpha / np.float32(full))[..., None]
    laid += backdrop
    return laid
