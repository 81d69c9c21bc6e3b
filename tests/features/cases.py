import numpy as np

import recog
from tests.conformance.case import Case


def strings():
    rng = np.random.default_rng(0)
    rows = [start + "".join(rng.choice(list("ACGT"), 8)) for start in ["AAAA", "CCGG"] * 15]
    return rows, np.array(["a", "c"] * 15)


def signals():
    rng = np.random.default_rng(0)
    rows = [np.sin(np.arange(rng.integers(40, 50)) * pace) for pace in [0.2, 1.5] * 15]
    return rows, np.array(["slow", "fast"] * 15)


def traces():
    rng = np.random.default_rng(0)
    rows = [rng.normal(drift, 0.3, (rng.integers(9, 15), 2)).cumsum(0) for drift in [1, -1] * 15]
    return rows, np.array(["up", "down"] * 15)


def recording():
    signal = np.random.default_rng(0).normal(0, 0.01, 3000)
    signal[50::100] += 1
    return signal, np.array(["a", "b"] * 15)


def long_table():
    return {"id": np.arange(90) // 3, "x": np.arange(90.0)}, np.array(["a", "b"] * 15)


CASES = [
    Case(recog.OneHot, strings),
    Case(lambda: recog.Slice(1, 4), strings),
    Case(lambda: recog.Share("AT", stop=6), strings),
    Case(lambda: recog.NGrams([1, 2]), strings),
    Case(lambda: recog.Counts(["AA", "G"]), strings),
    Case(recog.Runs, strings),
    Case(recog.Collapse, strings),
    Case(lambda: recog.Filter(high=0.2), signals),
    Case(recog.Statistics, signals),
    Case(lambda: recog.Spectrum([0, 0.1, 0.5]), signals),
    Case(lambda: recog.Resample(8), signals),
    Case(lambda: recog.Slopes(0.1), signals),
    Case(recog.Levels, signals),
    Case(recog.Directions, traces),
    Case(lambda: recog.Events(5), recording),
    Case(lambda: recog.Windows(100), recording),
    Case(lambda: recog.Bursts(8), recording),
    Case(lambda: recog.Traces("id"), long_table),
]
