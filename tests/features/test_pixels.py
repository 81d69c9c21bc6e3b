import numpy as np
import pytest
from PIL import Image

from recog import Pixels, RecogError

COLOUR = np.random.default_rng(0).integers(0, 3, (5, 7, 3), dtype=np.uint8)


def test_a_colour_file_gives_a_row_for_each_pixel(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.png")
    rows = Pixels().split(tmp_path / "a.png")
    assert rows.names == ("x", "y", "red", "green", "blue")
    assert (rows["green"] == COLOUR[rows["y"], rows["x"], 1]).all()
    assert (
        Pixels.paint(rows, rows.select(["red", "green", "blue"]).matrix(), (5, 7)) == COLOUR
    ).all()


def test_a_volume_has_a_third_axis():
    rows = Pixels(["t1"], background=0).split(COLOUR)
    assert len(rows) == np.count_nonzero(COLOUR)
    assert (Pixels.paint(rows, rows["t1"], COLOUR.shape) == COLOUR).all()


def test_a_dict_carries_labels_that_do_not_count_as_foreground():
    labels = np.full((5, 7), "bone")
    raw = {"t1": COLOUR[..., 0], "t2": COLOUR[..., 1], "label": labels}
    rows = Pixels(["t1", "t2"], background=0).split(raw)
    assert rows.strings("label") == ["bone"] * COLOUR[..., :2].any(axis=2).sum()


@pytest.mark.parametrize(
    ("channels", "raw", "message"),
    [
        (["t1", "t2"], COLOUR, "last axis must hold"),
        (["t1", "t2"], {"t1": np.eye(2)}, 'lacks "t2"'),
        (None, {"a": np.eye(2), "b": np.eye(3)}, "one shape"),
        (None, {"x": np.eye(2)}, "pixel's place"),
        (None, [1, 2, 3], "images or volumes"),
    ],
)
def test_mistakes_name_their_cause(channels, raw, message):
    with pytest.raises(RecogError, match=message):
        Pixels(channels).split(raw)
