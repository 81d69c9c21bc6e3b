import numpy as np
import pytest
from scipy import ndimage
from skimage import measure

from recog import RecogError, ShapeFeatures
from recog.features.images.measures import GROUPS
from tests.features.images.pictures import ARROW, DART, blobs, polygon, sketch, speckled

AS_THEY_ARE = {"invariance": [], "denoise": 0, "min_part": 0, "min_hole": 0}


def measured(image, *measures, **options):
    table = ShapeFeatures(measures=measures, **AS_THEY_ARE | options).extract([image])
    return dict(zip(table.names, table.matrix()[0], strict=True))


def test_measures_agree_with_regionprops():
    masks = blobs(120)
    ours = ShapeFeatures(measures=["geometry", "moments", "topology", "hull"], **AS_THEY_ARE)
    table = ours.extract(masks)
    for row, mask in enumerate(masks):
        (region,) = measure.regionprops(mask.astype(int))
        expected = {
            "area": region.area,
            "perimeter": region.perimeter_crofton,
            "centroid_y": region.centroid[0],
            "centroid_x": region.centroid[1],
            "major_axis": region.axis_major_length,
            "minor_axis": region.axis_minor_length,
            "extent": region.extent,
            "solidity": region.solidity,
            "holes": measure.label(mask).max() - region.euler_number,
            "moment_x1y2": region.moments_normalized[2, 1],
        } | {f"hu_{number}": value for number, value in enumerate(region.moments_hu, 1)}
        found = {name: table.numbers(name)[row] for name in expected}
        assert found == pytest.approx(expected, abs=1e-6)


def test_polar_spectrum_is_the_sum_over_pixels():
    mask = polygon(ARROW, 60, 20) > 0
    y, x = np.nonzero(mask)
    points = x + 1j * y - (x + 1j * y).mean()
    radii = abs(points) / (0.27 * np.sqrt((abs(points) ** 2).mean()))
    for name, value in measured(mask, "polar").items():
        ring, order = map(int, name.removeprefix("ring").split("_"))
        terms = np.maximum(1 - abs(radii - ring), 0) * np.exp(1j * order * np.angle(points))
        assert value == pytest.approx(abs(terms.mean()), abs=3e-4)


def test_a_row_does_not_depend_on_its_batch():
    images = [*blobs(25, seed=1), speckled(polygon(DART)), polygon(ARROW, 100)]
    features = ShapeFeatures([], list(GROUPS))
    alone = np.concatenate([features.transform([image]) for image in images])
    np.testing.assert_allclose(features.transform(images), alone, atol=1e-5)
    assert np.isfinite(alone[-2:]).all()


@pytest.mark.parametrize("mask", ["#", "#####", "# # #", "#. .#", "## ##"])
def test_tiny_shapes_have_finite_measures(mask):
    assert np.isfinite(list(measured(sketch(mask), *GROUPS).values())).all()


def test_the_default_ignores_pose_size_and_speckle():
    features = ShapeFeatures()
    arrow, dart = features.transform([polygon(ARROW, 120), polygon(DART, 120)])
    posed = [polygon(ARROW, scale, angle) for scale, angle in [(50, 33), (90, 170), (200, 281)]]
    posed += [np.pad(posed[0], [(0, 90), (40, 3)]), speckled(posed[1]), 255 - posed[0]]
    steady = [name != "concavities" for name in features.output_names()]
    assert abs(features.transform(posed) - arrow)[:, steady].max() < 0.06
    assert abs(dart - arrow)[steady].max() > 0.15


@pytest.mark.parametrize(
    ("change", "alter"),
    [
        ("position", lambda mask: np.pad(mask, [(9, 0), (4, 0)])),
        ("size", lambda mask: polygon(ARROW, 240)),
        ("rotation", np.rot90),
    ],
)
def test_each_invariance_holds_and_is_needed(change, alter):
    pair = [polygon(ARROW, 120), alter(polygon(ARROW, 120))]
    first, second = ShapeFeatures([change], list(GROUPS)[:-1]).transform(pair)
    np.testing.assert_allclose(first, second, rtol=0.04, atol=0.04)
    first, second = ShapeFeatures([]).transform(pair)
    assert abs(first - second).max() > 1


def test_holes_bays_and_sides_of_a_six():
    six = sketch("##### #.... #.... #.... #.... ##### #...# #...# #...# #####")
    found = measured(six, "topology", "bays", "sides")
    assert (found["holes"], found["hole_x"], found["hole_y"]) == (1, 0.5, 0.75)
    assert (found["hole_width"], found["hole_height"]) == (0.6, 0.3)
    assert {name: v for name, v in found.items() if "bay" in name and v} == {
        "bay_right_top": pytest.approx(16 / 50)
    }
    bands = found["right_upper"], found["left_upper"], found["crossings_lower"]
    assert bands == pytest.approx((0.8, 0, 2))


@pytest.mark.parametrize("scale", [3, 60])
def test_stroke_ends_and_forks(scale):
    tee = np.kron(sketch("####### " + "...#... " * 6), np.ones((scale, scale), dtype=bool))
    found = measured(tee, "strokes")
    assert (found["ends"], found["forks"]) == (3, 1)
    assert found["ends_top_left"] == found["ends_top_right"] == 1


@pytest.mark.parametrize("degrees", [0, 37, 200])
def test_mirror_axis_points_to_the_narrow_end(degrees):
    found = measured(polygon(DART, 100, degrees), "mirror")
    assert found["heading"] == pytest.approx(90 + degrees, abs=1.5)
    assert (found["length"], found["span"]) == pytest.approx((180, 120), abs=4)
    assert found["symmetry"] > 0.93 > measured(polygon(ARROW, 100), "symmetry")["symmetry"]
    assert found["widest_at"] > 0.9


def test_dirt_and_pinholes_are_ignored():
    clean = ndimage.binary_dilation(polygon(DART) > 0)
    dirty = clean.copy()
    dirty[2, 2], dirty[48, 48] = True, False
    first, second = ShapeFeatures([]).transform([clean, dirty])
    np.testing.assert_allclose(first, second, atol=1e-6)


def test_blank_images_give_nan_and_no_images_give_no_rows():
    found = ShapeFeatures().transform([np.full((9, 9), 255), polygon(DART)])
    assert np.isnan(found[0]).all() and np.isfinite(found[1]).all()
    assert ShapeFeatures().transform([]).shape == (0, found.shape[1])


@pytest.mark.parametrize(
    ("options", "images", "message"),
    [
        ({"measures": ["solidty"]}, [], 'Did you mean "solidity"'),
        ({"measures": ["bays"]}, [], "holds nothing"),
        ({"invariance": ["tilt"]}, [], "invariance must be one of"),
        ({"threshold": 128}, [], "share of the contrast"),
        ({}, np.zeros((3, 784)), "reshape flat rows"),
        ({}, [np.eye(3), None], "Row 1: An image is a file path"),
        ({}, [np.eye(3), ""], "Row 1"),
        ({}, [np.full((3, 3), np.nan)], "NaN"),
        ({}, ["absent.png"], "absent.png: no such file"),
    ],
)
def test_mistakes_are_named(options, images, message):
    with pytest.raises(RecogError, match=message):
        ShapeFeatures(**options).transform(images)
