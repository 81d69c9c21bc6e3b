import numpy as np
import pytest

from recog import HOG
from tests.features.images.pictures import ARROW, DART, blobs, polygon


def slow_histograms(image, cells, orientations, period):
    padded = np.pad(image.astype(float), 1, mode="edge")
    histograms = np.zeros((cells, cells, orientations))
    for y, x in np.ndindex(image.shape):
        gradient = complex(
            padded[y + 1, x + 2] - padded[y + 1, x], padded[y, x + 1] - padded[y + 2, x + 1]
        )
        turn = (np.angle(gradient) / period * orientations - np.arange(orientations)) % orientations
        by_angle = np.maximum(1 - np.minimum(turn, orientations - turn), 0)
        down, across = (
            np.maximum(1 - abs((at + 0.5) / side * cells - 0.5 - np.arange(cells)), 0)
            for at, side in zip((y, x), image.shape, strict=True)
        )
        histograms += abs(gradient) * np.einsum("i,j,k", down, across, by_angle)
    return histograms


@pytest.mark.parametrize(("signed", "period"), [(True, 2 * np.pi), (False, np.pi)])
def test_agrees_with_a_loop_over_pixels(signed, period):
    image = np.random.default_rng(0).random((13, 17))
    expected = slow_histograms(image, 3, 7, period)
    whole = HOG(3, 7, signed, background="dark").transform([image])[0]
    np.testing.assert_allclose(whole**2, expected.ravel() / expected.sum(), atol=1e-6)
    blocks = HOG(3, 7, signed, block=2, background="dark").extract([image])
    share = expected[1, 2, 0] / expected[:2, 1:].sum()
    assert blocks.numbers("b1r1c2_0")[0] ** 2 == pytest.approx(share, abs=1e-6)


def test_size_and_polarity_matter_little():
    images = [polygon(DART, 150), 255 - polygon(DART, 150), polygon(DART, 300), polygon(ARROW, 150)]
    plain, inverse, large, other = HOG().transform(images)
    np.testing.assert_allclose(plain, inverse, atol=1e-3)
    assert plain @ large > 0.99 > 0.9 > plain @ other


def test_blank_and_ragged_images():
    features = HOG().transform([np.zeros((5, 5)), *blobs(10)])
    assert np.isnan(features[0]).all() and np.isfinite(features[1:]).all()
