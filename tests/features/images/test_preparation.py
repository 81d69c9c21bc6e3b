import numpy as np
import pytest
from scipy import ndimage
from skimage import data, filters

from recog import DenoiseImage, NormalizeImage, RecogError, ThresholdImage
from tests.features.images.pictures import ARROW, polygon, speckled

SHAPE = polygon(ARROW, 60) > 0


def made(step, image):
    return step.extract([image])["image"][0]


def test_threshold_is_otsus():
    coins = data.coins()
    mask = made(ThresholdImage(background="dark", denoise=0), coins)
    assert (mask == (coins > filters.threshold_otsu(coins))).mean() > 0.995


@pytest.mark.parametrize(
    "image",
    [
        SHAPE,
        SHAPE * 1e-9,
        SHAPE + 1e9,
        ~SHAPE * np.uint8(255),
        SHAPE * np.uint16(900) + np.uint16(40_000),
        np.where(SHAPE, 100, -100).astype(np.int8),
    ],
)
def test_units_and_polarity_make_no_difference(image):
    assert (made(ThresholdImage(), image) == SHAPE).all()


@pytest.mark.parametrize(
    "image",
    [
        speckled(SHAPE),
        speckled(SHAPE, looks=1),
        SHAPE ^ (np.random.default_rng(0).random(SHAPE.shape) < 0.1),
        np.random.default_rng(0).normal(~SHAPE, 0.6),
    ],
)
def test_noise_is_removed_by_default(image):
    assert (made(ThresholdImage(), image) != SHAPE).mean() < 0.02
    assert (made(ThresholdImage(denoise=0), image) != SHAPE).mean() > 0.04


@pytest.mark.parametrize("sign", [1, -1])
def test_sloping_light_is_removed_by_default_but_an_edge_is_not(sign):
    y, x = np.indices(SHAPE.shape) / 50
    assert (made(ThresholdImage(), sign * (SHAPE + y - 0.5 * x)) == SHAPE).all()
    assert (made(ThresholdImage(), sign * 1.0 * (x > 1.5)) == (x > 1.5)).all()


def test_hot_pixels_do_not_take_the_place_of_the_object():
    image = (100 + 60 * SHAPE).astype(np.uint16)
    image[3, 4] = image[90, 7] = 65535
    assert (made(ThresholdImage(), image) != SHAPE).sum() == 2


def test_noise_alone_holds_no_object():
    assert not made(ThresholdImage(), np.random.default_rng(0).normal(size=(200, 200))).any()


@pytest.mark.parametrize("sign", [1, -1])
def test_flatten_removes_uneven_light(sign):
    lines = np.zeros((90, 200), dtype=bool)
    lines[10:80:10, 10:190] = True
    page = sign * (3 * np.linspace(-1, 1, 200) ** 2 + lines)
    assert (made(ThresholdImage(flatten=9), page) == lines).all()
    assert (made(ThresholdImage(), page) != lines).mean() > 0.2


@pytest.mark.parametrize("method", ["gaussian", "median", "lee"])
def test_denoising_comes_nearer_the_truth(method):
    truth, noisy = 4 * (0.2 + 0.8 * SHAPE), speckled(SHAPE)
    assert (made(DenoiseImage(method, 2), noisy) - truth).std() < 0.6 * (noisy - truth).std()


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (131, 64)])
@pytest.mark.parametrize("sigma", [0.1, 1.4, 9])
def test_blur_agrees_with_scipy(shape, sigma):
    image = np.random.default_rng(0).random(shape)
    expected = ndimage.gaussian_filter(image, sigma, truncate=3)
    np.testing.assert_allclose(made(DenoiseImage(radius=sigma), image), expected)


def test_normalizing_undoes_place_size_and_slant():
    bar = np.pad(np.ones((60, 14)), 40)
    slanted = ndimage.affine_transform(bar, [[1, 0], [0.4, 1]], offset=(0, -28), order=1)
    far = np.pad(np.kron(bar, np.ones((5, 5))), [(0, 200), (90, 0)])
    far[3, 3] = 1
    expected = made(NormalizeImage(), bar)
    assert expected.shape == (32, 32) and expected.max() == pytest.approx(255)
    for image in (slanted, 1 - far):
        assert abs(made(NormalizeImage(deskew=True), image) - expected).mean() < 4
    assert abs(made(NormalizeImage(), slanted) - expected).mean() > 10


def test_normalizing_keeps_thin_strokes_and_blanks():
    ring = np.pad(np.pad(np.zeros((300, 300)), 1, constant_values=1), 50)
    mask = made(ThresholdImage(0.3), made(NormalizeImage(), ring))
    assert ndimage.binary_fill_holes(mask)[16, 16] and not mask[16, 16]
    assert not made(NormalizeImage(deskew=True), np.ones((9, 9))).any()


@pytest.mark.parametrize(
    "step",
    [
        DenoiseImage("mean"),
        DenoiseImage("median", 1.5),
        NormalizeImage(size=0),
        ThresholdImage(denoise="yes"),
    ],
)
def test_bad_options(step):
    with pytest.raises(RecogError, match="must be"):
        step.extract([SHAPE])
