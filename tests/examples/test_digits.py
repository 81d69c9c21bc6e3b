import re

import numpy as np
import pytest
from PIL import Image

import recog
from examples.digits import run


@pytest.fixture(scope="module")
def digits():
    return run.load()


def test_run_meets_its_floors_on_a_sample(digits, monkeypatch, capsys, tmp_path):
    monkeypatch.setattr(run, "load", lambda: digits)
    run.main(["--every", "9", "--folds", "2", "--picture", str(tmp_path / "digits.png")])
    scores = re.findall(r"(?:alone|images|labels): ([\d.]+)%", capsys.readouterr().out)
    assert len(scores) == 3 and min(map(float, scores)) > 88
    assert recog.read_image(tmp_path / "digits.png").std() > 0


def test_large_dark_on_light_files_read_like_arrays(digits, tmp_path):
    images = digits[0][::100]
    paths = [tmp_path / f"{number}.jpg" for number in range(len(images))]
    for image, path in zip(images, paths, strict=True):
        page = np.pad(230 - 0.7 * image, [(2, 9), (14, 0)], constant_values=230).astype(np.uint8)
        Image.fromarray(page).resize((210, 195), Image.BICUBIC).save(path)
    model = recog.load(run.HERE / "digits.toml")
    assert np.mean(model.predict({"image": paths}) == model.predict({"image": images})) > 0.9


def test_a_blank_image_is_rejected_before_and_after_fitting(digits):
    model, blank = recog.load(run.HERE / "digits.toml"), np.zeros((1, 28, 28))
    assert model.decide({"image": blank}).rejected.all()
    model.fit({"image": digits[0][::50]}, digits[1][::50])
    assert model.decide({"image": blank}).rejected.all()
