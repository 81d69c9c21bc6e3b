import re

import pandas as pd
from click.testing import CliRunner

import recog
from examples.speech import run


def test_run_on_three_digits(tmp_path):
    frames = pd.read_csv(run.HERE / "spoken_digits.csv.gz").query("label < 3 and id < 900")
    frames.to_csv(tmp_path / "frames.csv", index=False)
    arguments = [tmp_path / "frames.csv", "--folds", 2, "--picture", tmp_path / "confusions.png"]
    result = CliRunner().invoke(run.main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    assert float(re.search(r"([\d.]+)%", result.output)[1]) > 90
    assert recog.read_image(tmp_path / "confusions.png").std() > 0
