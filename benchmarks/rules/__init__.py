"""Fuzzy inference against pyfuzzylite, C++ fuzzylite and scikit-fuzzy, and other tools' files."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

import recog
from benchmarks.harness import Result, duration, speed, timed
from benchmarks.rules import peers, workloads
from benchmarks.rules.workloads import tipper
from recog import RuleBase

ROWS = 200_000
_SCALED = "set implication = product\n"

#: What, the rules, the target, and whether one row is timed too.
WORKLOADS = (
    ("(a) Mamdani, 3 rules", tipper(), 20, True),
    ("(b) Mamdani, 81 rules", workloads.mamdani_grid(), 100, True),
    ("(c) Sugeno, 81 rules", workloads.sugeno_grid(), 30, True),
    ("(d) 16 inputs, 200 rules, 5 classes", workloads.classifier(), 25, True),
    ("(a) with Gaussian output terms", tipper(curved=True), 3, False),
    ("(b) with Gaussian output terms", workloads.mamdani_grid(curved=True), 3, False),
    ("(a) with product implication", _SCALED + tipper(), 2, False),
    ("(a) by bisector", tipper("defuzzifier = bisector"), 2, False),
    ("(a) by mean of maximum", tipper("defuzzifier = mean_of_maximum"), 2, False),
    ("(a) with aggregation = probor", tipper("aggregation = probor"), 2, False),
    ("(a) with Gaussian terms and product implication", _SCALED + tipper(curved=True), 2, False),
    ("(a) with Gaussian terms, by bisector", tipper("defuzzifier = bisector", True), 2, False),
)


def run(reference: Path | None) -> Iterator[Result]:
    for workload in WORKLOADS:
        yield from _against_peers(*workload)
    yield from _sweep()
    if reference:
        yield from _other_tools(reference / "fuzzy-formats")


def _against_peers(what: str, text: str, target: float, single: bool) -> Iterator[Result]:
    rules = RuleBase(text)
    answer = rules.infer if rules.outputs else rules.predict
    rows = workloads.rows(ROWS, len(rules.columns))
    theirs = {
        "pyfuzzylite": peers.pyfuzzylite(rules, rows[:8000]),
        "C++ fuzzylite": peers.fuzzylite(rules, rows[:2000]),
    }
    if what.startswith("(a) M"):
        theirs["scikit-fuzzy"] = peers.scikit_fuzzy(rules, rows[:500])
    cases = [("batch", f"{what}, a row of a batch", rows, target)]
    cases += [("one", f"{what}, one row", rows[:1], 4)] * single
    for key, name, X, goal in cases:
        seconds = {peer: found[key] for peer, found in theirs.items() if key in found}
        if seconds:
            fastest = min(seconds, key=seconds.get)
            ours = timed(lambda X=X: answer(X), 5)[0] / len(X)
            yield speed(name, ours, fastest, seconds[fastest], goal)


def _sweep() -> Iterator[Result]:
    import pandas as pd

    tipping, fruit = recog.load("recog:tipping.rules"), recog.load("recog:fruit.rules")
    rng = np.random.default_rng(2)
    for rules, method in (
        (tipping, "infer"),
        (fruit, "predict"),
        (fruit, "firing"),
        (fruit, "explain"),
    ):
        sizes = (1, 1000, 10_000 if method == "explain" else 1_000_000)
        frame = pd.DataFrame(
            {one.name: rng.uniform(*one.range, sizes[-1]) for one in rules.model.inputs}
        )
        call = getattr(rules, method)
        times = [timed(lambda X=frame[:size], call=call: call(X))[0] for size in sizes]
        counts = " / ".join(f"{size:,}" for size in sizes)
        yield Result(
            f"{method}, {rules.source}, frames of {counts} rows", " / ".join(map(duration, times))
        )
    for inputs in (5, 8):
        text = workloads.mamdani_grid(inputs=inputs)
        seconds, rules = timed(lambda text=text: RuleBase(text))
        yield Result(
            f"Load {len(rules):,} rules; check them",
            f"{duration(seconds)}; {duration(timed(rules.check)[0])}",
        )
    with tempfile.TemporaryDirectory() as folder:
        meals = Path(folder, "meals.csv")
        np.savetxt(
            meals, workloads.rows(1_000_000, 2), "%.3f", ",", header="service,food", comments=""
        )
        command = [
            "-m",
            "recog",
            "infer",
            "recog:tipping.rules",
            meals,
            "--out",
            Path(folder, "tips.csv"),
        ]
        started = time.perf_counter()
        subprocess.run([sys.executable, *command], check=True)
        yield Result(
            "`recog infer`, 1,000,000 CSV rows, wall time", duration(time.perf_counter() - started)
        )


def _other_tools(folder: Path) -> Iterator[Result]:
    files = sorted(path for path in folder.glob("*/*") if path.suffix in RuleBase.suffixes)
    errors: dict[str, list[float]] = {}
    for path in list(files):
        try:
            rules = RuleBase.read(path)
        except recog.SourceError as error:
            yield Result(f"Refused: {path.name}", error.problems[0].message)
            files.remove(path)
            continue
        if path.with_suffix(".fld").exists():
            table = np.loadtxt(path.with_suffix(".fld"), skiprows=1)
            inferred = rules.infer(table[:, : len(rules.columns)])
            for output, expected in zip(
                rules.model.outputs, table.T[len(rules.columns) :], strict=True
            ):
                error = np.abs(inferred[output.name] - expected) / np.ptp(output.range)
                errors.setdefault(output.defuzzifier, []).append(np.nanmax(error))
    yield Result("Files of fuzzylite, jFuzzyLogic and Octave that load", str(len(files)))
    for method, found in errors.items():
        what = f"Greatest difference from fuzzylite's values, {method}, share of the range"
        yield Result(what, f"{max(found):.1e} over {len(found)} outputs")
