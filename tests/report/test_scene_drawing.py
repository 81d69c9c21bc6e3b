import matplotlib
import numpy as np
import pytest

from recog import Decision, RecogError, SceneObjects, read_image
from recog.report.scene_drawing import draw_scene

SCENE = np.tile(np.pad(np.ones((10, 10)), 15), 3)
LABELS = np.array([r"$\bad$", "_<b>"])
DECISION = Decision.of(
    LABELS, np.array([0, 1, 0]), np.full(3, 0.75), {"unknown": np.array([False, False, True])}
)


def test_labels_stay_text(tmp_path):
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        draw_scene(SCENE, SceneObjects().split(SCENE), DECISION, tmp_path / "scene.svg")
    drawn = (tmp_path / "scene.svg").read_text()
    for text in (r"$\bad$ 0.75", "_&lt;b&gt; (1)", ">unknown<", "rejected (1)"):
        assert text in drawn


def test_an_empty_scene_is_drawn(tmp_path):
    empty, none = np.zeros((20, 30)), np.array([], dtype=int)
    draw_scene(
        empty, SceneObjects().split(empty), Decision.of(LABELS, none, none, {}), tmp_path / "a.png"
    )
    height, width = read_image(tmp_path / "a.png").shape
    assert width / height == pytest.approx(1.5, abs=0.05)


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(RecogError, match="suffix"):
        draw_scene(SCENE, SceneObjects().split(SCENE), DECISION, tmp_path / "scene.csv")
