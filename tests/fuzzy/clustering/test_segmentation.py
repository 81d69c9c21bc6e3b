import numpy as np
import pytest

from recog import FuzzyCMeans, RecogError, segment_image


def bands(shape, noise, channels=()):
    """Three bands along the first axis, at 60, 120 and 180."""
    truth = np.indices(shape)[0] * 3 // shape[0]
    level = (60 + 60 * truth).reshape(shape + (1,) * len(channels))
    return level + np.random.default_rng(0).normal(0, noise, shape + channels), truth


@pytest.mark.parametrize(
    ("shape", "channels", "dtype", "offset"),
    [
        ((30, 20), (), np.uint8, 0),
        ((301, 223), (), np.uint8, 0),
        ((301, 223), (), np.uint16, 40_000),
        ((30, 20), (), np.int16, -1000),
        ((30, 20), (), np.int8, -120),
        ((30, 20), (), np.uint64, 2**40),
        ((30, 20), (), np.float32, 0),
        ((301, 223), (3,), np.uint8, 0),
        ((30, 20), (2,), np.int64, -7),
        ((30, 20), (4,), np.uint8, 0),
        ((9, 8, 7), (), np.uint8, 0),
        ((9, 8, 7), (6,), np.uint16, 0),
    ],
)
def test_equals_clustering_every_pixel(shape, channels, dtype, offset):
    image = (bands(shape, 12, channels)[0].clip(0, 240) + offset).astype(dtype)
    pixels = image.reshape(np.prod(shape), -1)
    start = np.outer([50, 100, 200], np.ones(pixels.shape[1])) + offset
    found = segment_image(image, init=start, max_iter=5, tol=0)
    model = FuzzyCMeans(init=start, max_iter=5, tol=0).fit(pixels)
    np.testing.assert_allclose(found.centers, model.cluster_centers_)
    assert (found.labels == model.labels_.reshape(shape)).all()
    expected = model.memberships(pixels).reshape(*shape, 3)
    np.testing.assert_allclose(found.memberships, expected, atol=1e-4)


def test_channels_may_lie_on_any_axis_and_clusters_rise():
    image, truth = bands((30, 20), 5, (6,))
    assert (segment_image(np.moveaxis(image, 2, 0), channel_axis=0).labels == truth).all()
    assert segment_image(image[..., :3], channel_axis=None).labels.shape == (30, 20, 3)


@pytest.mark.parametrize("smoothing", [0, 1])
def test_pixels_outside_the_mask_have_no_effect(smoothing):
    image, truth = bands((30, 20), 3)
    mask = np.indices(truth.shape)[1] >= 4
    image[~mask] = np.nan
    found = segment_image(image, mask=mask, smoothing=smoothing)
    assert (found.labels == np.where(mask, truth, -1)).all()
    np.testing.assert_allclose(found.memberships.sum(axis=2), mask)
    assert (found.memberships.argmax(axis=2) == truth)[mask].all()


def test_smoothing_removes_speckle():
    image, truth = bands((90, 60), 25)
    assert (segment_image(image).labels == truth).mean() < 0.87
    assert (segment_image(image, smoothing=1.5).labels == truth).mean() > 0.98


def test_later_changes_to_the_image_do_not_reach_the_result():
    image = bands((30, 20), 5)[0].astype(np.uint8)
    found = segment_image(image)
    image[:] = 0
    assert (found.memberships.argmax(axis=2) == found.labels).all()


@pytest.mark.parametrize(
    ("image", "options", "message"),
    [
        ("scan.png", {}, "An image is an array of numbers"),
        (np.eye(4), {}, "3 clusters need as many distinct"),
        (np.eye(4), {"mask": np.ones((2, 2))}, "The mask has the shape"),
        (np.eye(4), {"mask": np.zeros((4, 4))}, "no pixel"),
        (np.full((4, 4), np.nan), {}, "with a mask"),
        (np.eye(4), {"smoothing": -1}, "smoothing must be"),
        (np.eye(4), {"smoothing": (1, 1, 1)}, "each of the 2 axes"),
        (np.eye(4), {"channel_axis": 2}, "channel_axis must be"),
    ],
)
def test_mistakes_name_their_cause(image, options, message):
    with pytest.raises(RecogError, match=message):
        segment_image(image, **options)
