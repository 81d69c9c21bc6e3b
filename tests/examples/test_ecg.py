import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.signal import resample_poly

import recog
from examples.ecg import run


@pytest.fixture(scope="module")
def millivolts():
    return pd.read_csv(run.HERE / "record208_excerpt.csv.gz")["mv"].to_numpy()


def labelled(folder, table, *options, **saving):
    pd.DataFrame(table).to_csv(folder / "signal.csv", index=False, **saving)
    arguments = [folder / "signal.csv", "--out", folder / "beats.csv", *options]
    result = CliRunner().invoke(run.main, list(map(str, arguments)))
    assert result.exit_code == 0, result.output
    return pd.read_csv(folder / "beats.csv")


def test_the_excerpt_gives_the_same_beats_at_another_rate(millivolts, tmp_path):
    beats = labelled(tmp_path, {"mv": millivolts}, "--picture", tmp_path / "beats.png")
    assert list(beats.columns) == ["sample", "label"] and set(beats["label"]) == {"N", "V"}
    assert 490 < len(beats) < 515 and 85 < (beats["label"] == "V").sum() < 150
    assert recog.read_image(tmp_path / "beats.png").std() > 0
    slow = labelled(tmp_path, {"mv": resample_poly(millivolts, 1, 2)}, "--rate", 180, header=False)
    nearest = np.abs(2 * slow["sample"].to_numpy() - beats[["sample"]].to_numpy()).argmin(axis=1)
    assert abs(len(slow) - len(beats)) < 4
    assert np.mean(slow["label"].to_numpy()[nearest] == beats["label"]) > 0.97


@pytest.mark.parametrize("count", [1, 2, 60])
def test_a_regular_heart_has_no_ventricular_beat(millivolts, tmp_path, count):
    signal = np.tile(millivolts[250:460] - np.linspace(*millivolts[[250, 460]], 210), count)
    signal += np.random.default_rng(0).normal(0, 0.02, len(signal))
    beats = labelled(tmp_path, {"time": range(len(signal)), "II": signal}, "--column", "II")
    assert beats["label"].tolist() == ["N"] * count


def test_a_flat_line_gets_a_message(tmp_path):
    (tmp_path / "flat.csv").write_text("mv\n" + "0.0\n" * 2000)
    result = CliRunner().invoke(run.main, [str(tmp_path / "flat.csv")])
    assert result.exit_code == 1 and "found no beats" in result.output
