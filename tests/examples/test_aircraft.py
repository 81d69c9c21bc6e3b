import re
import runpy
from pathlib import Path

import pytest
from PIL import Image

import recog
from examples.aircraft import airfield

FOLDER = Path(airfield.__file__).parent


@pytest.fixture
def main(monkeypatch):
    monkeypatch.syspath_prepend(FOLDER)
    return runpy.run_path(str(FOLDER / "run.py"))["main"]


def test_generated_scenes(main, capsys, tmp_path):
    main(["--scenes", "3", "--picture", str(tmp_path / "tagged.png")])
    printed = capsys.readouterr().out
    assert "clutter as clutter" in printed and float(re.findall(r"([\d.]+)%", printed)[0]) >= 95
    assert recog.read_image(tmp_path / "tagged.png", colour=True).ndim == 3


def test_an_image_of_ones_own_dark_on_light(main, capsys, tmp_path):
    scene, kinds = airfield.generate(500, (2, 3))
    Image.fromarray(65535 - scene).save(tmp_path / "mine.png")
    main([str(tmp_path / "mine.png")])
    tags = [
        line.split()[0].replace("reject", "clutter")
        for line in capsys.readouterr().out.splitlines()
    ]
    assert sorted(tags) == sorted(kinds.ravel())
