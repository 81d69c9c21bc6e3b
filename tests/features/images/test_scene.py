import numpy as np
import pytest
from skimage import data, measure

from recog import LimitError, SceneObjects
from recog.features.images import scene as scene_module
from tests.features.images.pictures import DART, blobs, polygon, speckled


def test_objects_agree_with_regionprops():
    for mask in blobs(20):
        objects = SceneObjects(min_area=1, denoise=0).split(mask)
        regions = measure.regionprops(measure.label(mask))
        places = objects.select(["top", "left", "bottom", "right", "y", "x"]).matrix()
        np.testing.assert_allclose(places, [(*r.bbox, *r.centroid) for r in regions])
        for ours, image, region in zip(objects["mask"], objects["image"], regions, strict=True):
            assert (ours == np.pad(region.image, 2)).all() and (image == 255 * ours).all()


def test_a_speckled_scene_needs_no_options():
    scene = np.pad(np.tile(polygon(DART, 25), (2, 3)), 100)
    assert len(SceneObjects().split(speckled(scene))) == 6
    assert len(SceneObjects().split(-speckled(scene))) == 6


@pytest.mark.parametrize("sign", [1, -1])
def test_one_small_object_in_much_noise(sign):
    scene = np.random.default_rng(0).normal(size=(700, 700))
    scene[100:112, 300:312] += 2 * sign
    assert SceneObjects().split(scene).numbers("x") == pytest.approx([305.5], abs=2)


def test_coins_in_uneven_light():
    assert len(SceneObjects(min_area=300, flatten=75).split(data.coins())) == 24


def test_choosing_and_joining_objects():
    scene = np.zeros((30, 60), dtype=bool)
    scene[:5, :5] = scene[10:20, 10:20] = scene[10:20, 23:26] = scene[25, 50] = True

    def areas(**options):
        return [mask.sum() for mask in SceneObjects(**options).split(scene)["mask"]]

    assert areas() == areas(gap=2) == [25, 100, 30]
    assert areas(gap=3) == [25, 130]
    assert areas(min_area=1, max_area=50, keep_border=False) == [30, 1]


def test_an_empty_scene_has_no_rows():
    objects = SceneObjects().split(np.zeros((20, 20)))
    assert len(objects) == 0 and "mask" in objects


@pytest.mark.parametrize("limit", ["MAX_OBJECTS", "MAX_BOXED_PIXELS"])
def test_limits(monkeypatch, limit):
    monkeypatch.setattr(scene_module, limit, 3)
    with pytest.raises(LimitError, match="limit of 3"):
        SceneObjects().split(np.tile(polygon(DART, 10), (2, 2)))


@pytest.mark.parametrize("noise", [0, 3])
def test_faint_objects_are_found_beside_strong_ones_but_a_shadow_is_not(noise):
    y, x = np.mgrid[:120, :400]
    scene = 200 - 50 * np.exp(-((x - 340) ** 2 + (y - 60) ** 2) / 600)
    for left, level in (20, 0), (80, 10), (140, 150), (200, 165), (260, 245):
        scene[40:70, left : left + 30] = level
    scene += np.random.default_rng(0).normal(0, noise, scene.shape)
    objects = SceneObjects().split(scene)
    assert objects["left"].tolist() == [20, 80, 140, 200, 260]
    assert [mask.sum() for mask in objects["mask"]] == [900] * 5
    assert len(SceneObjects(faint=1).split(scene)) == 2
