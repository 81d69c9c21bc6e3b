from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.cli.running import column, refusal, run
from tests.cli.running import folder as folder

LABELS = np.arange(48).reshape(6, 8) // 16
GREY = (LABELS * 100).astype(np.uint8)


@pytest.fixture(autouse=True)
def pictures(folder):
    Image.fromarray(GREY).save("a.png")
    Image.fromarray(GREY.T).save("tall.png")
    np.save("volume.npy", np.array([GREY] * 5, dtype=float))


@pytest.mark.parametrize("out", ["labels.png", "labels.TIF"])
def test_the_values_of_the_picture_are_the_labels(out):
    result = run(f"segment a.png --out {out} --memberships u.npy")
    assert (np.array(Image.open(out)) == LABELS).all()
    assert (np.load("u.npy").argmax(axis=2) == LABELS).all()
    assert column(result, "pixels") == ["16"] * 3
    assert list(map(float, column(result, "centre_0"))) == pytest.approx([0, 100, 200], abs=1e-6)


@pytest.mark.parametrize("option", ["--background 0", "--mask a.png"])
def test_several_files_are_channels_and_a_mask_leaves_pixels_out(option):
    result = run(f"segment a.png a.png -k 2 {option} --out labels.npy")
    assert (np.load("labels.npy") == LABELS - 1).all()
    assert list(map(float, column(result, "centre_1"))) == [100, 200]


def test_a_volume():
    run("segment volume.npy --smoothing 0.5 --out labels.npy")
    assert (np.load("labels.npy") == [LABELS] * 5).all()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.png tall.png", "tall.png has the size"),
        ("a.png --mask tall.png", "tall.png has the size"),
        ("a.png --out labels.jpg", "must end in"),
        ("a.png --out a.png", "a.png"),
        ("a.png --set nrom=1", 'Did you mean "norm"'),
        ("volume.npy --out labels.png", "need a .npy file"),
        ("objects.npy", "Cannot read objects.npy"),
        ("short.npy", "Cannot read short.npy"),
    ],
)
def test_mistakes(arguments, message):
    np.save("objects.npy", np.array([[{}]]))
    Path("short.npy").write_bytes(Path("volume.npy").read_bytes()[:200])
    assert message in refusal(f"segment {arguments}")
    assert (np.array(Image.open("a.png")) == GREY).all()
