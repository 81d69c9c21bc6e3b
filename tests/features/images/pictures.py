"""Generated images for the tests."""

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

ARROW = np.array([-0.9j, 0.7 + 0.2j, 0.2 + 0.1j, 0.3 + 0.9j, -0.2 + 0.9j, -0.2 + 0.1j, -0.5 + 0.3j])
DART = np.array([-1j, 0.6 + 0.8j, 0.4j, -0.6 + 0.8j])


def polygon(corners, scale=40, degrees=0):
    """Draw corners (x + iy within the unit circle), turned anticlockwise, as 0 and 255."""
    points = scale * (corners * np.exp(-1j * np.radians(degrees)) + 1.2 + 1.2j)
    picture = Image.new("L", (int(2.4 * scale),) * 2)
    ImageDraw.Draw(picture).polygon(list(zip(points.real, points.imag, strict=True)), fill=255)
    return np.array(picture)


def sketch(text):
    """Make a mask of rows of # and dots."""
    return np.array([[symbol == "#" for symbol in row] for row in text.split()])


def blobs(count, seed=0):
    """Ragged masks of many sizes, with holes, thin necks and several pieces."""
    rng = np.random.default_rng(seed)
    masks = []
    for _ in range(count):
        field = ndimage.gaussian_filter(rng.normal(size=rng.integers(2, 45, 2)), rng.uniform(0, 2))
        masks.append(field >= np.quantile(field, rng.uniform(0.2, 0.8)))
    return masks


def largest_piece(mask):
    labels, _ = ndimage.label(mask, np.ones((3, 3)))
    return labels == 1 + np.bincount(labels.ravel())[1:].argmax()


def speckled(image, seed=0, looks=4):
    """Radar's noise: a dim ground and a bright object, times gamma noise."""
    return (0.2 + 0.8 * (image > 0)) * np.random.default_rng(seed).gamma(looks, 1, image.shape)
