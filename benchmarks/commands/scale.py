"""Start-up, ten million rows, and threads."""

import timeit
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

import recog
from benchmarks.commands.shell import Run, Shell
from benchmarks.harness import Result, speed

_PANDAS = """
import pandas as pd
rows = pd.read_csv("10000000.csv")
result = {"predicted": rows["species"], "confidence": rows.iloc[:, 0], "cause": ""}
pd.DataFrame(result).to_csv("out.csv", index_label="row")
"""


def _best(run: Callable[[], Run], repeats: int = 4) -> float:
    return min(run().seconds for _ in range(repeats))


def run(shell: Shell) -> Iterator[Result]:
    sklearn = _best(lambda: shell.python("-c", "import sklearn.base"))
    for what, command, target in (
        ("`recog --help`", "--help", 4),
        ("Classify 1,000 rows, saved rules and learner", "classify iris.recog 1000.csv", 1.5),
        ("Classify 1,000 sequences, saved splice model", "classify splice.recog 1000.dna.csv", 1.5),
    ):
        ours = _best(partial(shell.recog, command))
        yield speed(what, ours, "`import sklearn.base`", sklearn, target)

    header, _, rows = (shell.folder / "1000000.csv").read_bytes().partition(b"\n")
    with (shell.folder / "10000000.csv").open("wb") as file:
        file.writelines([header, b"\n", *[rows] * 10])
    small, large = (
        shell.recog(f"classify iris.recog {count}.csv --out out.csv") for count in (10**6, 10**7)
    )
    with (shell.folder / "out.csv").open("rb") as file:
        assert sum(1 for _ in file) == 10**7 + 1
    pandas = shell.python("-c", _PANDAS)
    what = "Classify 10,000,000 rows"
    yield speed(what, large.seconds, "pandas, reading and writing only", pandas.seconds, 0.67)
    memory = f"{large.megabytes:.0f} MB", f"pandas: {pandas.megabytes:.0f} MB"
    yield Result(f"{what}: peak memory", *memory, "", "500 MB", large.megabytes < 500)
    growth = large.seconds / small.seconds / 10
    what += ": cost a row, against 1,000,000"
    yield Result(what, f"{growth:.2f}x", target="1.2x", met=growth <= 1.2)
    yield from _threads()


def _threads() -> Iterator[Result]:
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200_000, 32)), random.integers(5, size=200_000)
    for model in (recog.KNearestNeighbors(), recog.SVM(), recog.GaussianBayes()):
        model.fit(X[:1000], y[:1000])
        assert (recog.scale.predict(model, X, 2) == model.predict(X)).all()
        two, one = (
            min(timeit.repeat(partial(recog.scale.predict, model, X, n_jobs), number=1, repeat=2))
            for n_jobs in (2, 1)
        )
        what = f"{type(model).__name__}, 200,000 x 32, `n_jobs=2` (wall clock)"
        yield speed(what, two, "`n_jobs=1`", one)
