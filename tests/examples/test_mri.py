import re
import runpy
from pathlib import Path

import recog

RUN = Path(__file__).parents[2] / "examples" / "mri" / "run.py"


def test_tissue_agrees_with_the_template(capsys, tmp_path):
    runpy.run_path(str(RUN))["main"](["--picture", str(tmp_path / "tissue.png")])
    plain, smoothed, bayes = map(float, re.findall(r"([\d.]+)%\n", capsys.readouterr().out))
    assert 92 < plain < 93 <= smoothed < 96 < bayes
    assert recog.read_image(tmp_path / "tissue.png", colour=True).ndim == 3
