"""The other engines. Each gives its seconds a row, after its answers have been checked."""

import json
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.harness import timed
from recog import RuleBase

ROOT = Path(__file__).parents[2]
PEER_PYTHON = ROOT / ".venv-peers" / "bin" / "python"
#: The points at which peers sample a centroid. fuzzylite's own default is 100, pyfuzzylite's 1000.
RESOLUTION = 100


def _agree(rules: RuleBase, rows: np.ndarray, theirs: np.ndarray) -> None:
    if rules.outputs:
        # A sampled centroid is off by a few per cent of the range on the odd row.
        error = np.abs(rules.infer(rows)["y"] - theirs) / 25
        assert np.quantile(error, 0.9) < 0.01, error.max()
    else:
        decision = rules.decide(rows)
        assert ((decision.labels == rules.classes_[theirs.astype(int)]) | decision.rejected).all()


def _fll(rules: RuleBase) -> str:
    return rules.to_text(".fll").replace(" 1000\n", f" {RESOLUTION}\n")


def pyfuzzylite(rules: RuleBase, rows: np.ndarray) -> dict[str, float]:
    """Return the seconds a row under "batch", and for a single row under "one"."""
    if not PEER_PYTHON.exists():
        return {}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "engine.fll").write_text(_fll(rules))
        np.save(Path(folder, "rows.npy"), rows)
        command = [PEER_PYTHON, "-m", "benchmarks.pyfuzzylite_peer", folder]
        printed = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
        _agree(rules, rows, np.load(Path(folder, "answers.npy")))
    return json.loads(printed)


def fuzzylite(rules: RuleBase, rows: np.ndarray) -> dict[str, float]:
    """Time the C++ engine by its own benchmark, which leaves out reading the rows."""
    if not shutil.which("fuzzylite"):
        return {}
    text = _fll(rules)
    if not rules.outputs:  # Its way to classify: the strongest rule alone gives a constant.
        text = text.replace("General", "Highest 1").replace(
            f"MeanOfMaximum {RESOLUTION}", "WeightedAverage"
        )
        for at in range(len(rules.classes_)):
            text = text.replace(
                f"c{at} Triangle {at - 0.5} {at} {at + 0.5}", f"c{at} Constant {at}"
            )
    with tempfile.TemporaryDirectory() as name:
        engine, data, out = (str(Path(name, file)) for file in ("engine.fll", "rows.fld", "out"))
        Path(engine).write_text(text)
        np.savetxt(data, rows, "%.6f", header=" ".join(rules.columns), comments="")
        options = ["-i", engine, "-of", "fld", "-d", data, "-o", out, "-decimals", "6"]
        subprocess.run(["fuzzylite", *options], check=True, capture_output=True)
        _agree(rules, rows, np.loadtxt(out, skiprows=1)[:, -1])
        subprocess.run(
            ["fuzzylite", "benchmark", engine, data, "3", out], check=True, capture_output=True
        )
        nanoseconds = Path(out).read_text().split()[-3:]
    return {"batch": min(map(float, nanoseconds)) / 1e9 / len(rows)}


def scikit_fuzzy(rules: RuleBase, rows: np.ndarray) -> dict[str, float]:
    """Time a ControlSystemSimulation on arrays, and on one row."""
    from skfuzzy import control

    system = rules.to_skfuzzy(RESOLUTION)

    def answers(simulation, columns):
        simulation.inputs(dict(zip(rules.columns, columns, strict=True)))
        simulation.compute()
        return simulation.output["y"]

    batch, single = (control.ControlSystemSimulation(system, cache=False) for _ in range(2))
    seconds, theirs = timed(lambda: answers(batch, rows.T), 1)
    _agree(rules, rows, theirs)
    return {"batch": seconds / len(rows), "one": timed(lambda: answers(single, rows[0]), 1)[0]}
