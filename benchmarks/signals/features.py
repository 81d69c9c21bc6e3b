"""String and signal features beside their peers, on generated data."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from scipy import signal, stats
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.preprocessing import OneHotEncoder

import recog
from benchmarks.harness import Result, duration, speed, timed

EXCERPT = Path(__file__).parents[2] / "examples" / "ecg" / "record208_excerpt.csv.gz"


def strings(count: int, length: int = 60) -> list[str]:
    text = np.random.default_rng(0).choice(np.frombuffer(b"ACGT", np.uint8), count * length)
    return text.view(f"S{length}").astype(str).tolist()


def beside(
    what: str, model: Any, rows: Any, peer: str, theirs: Callable[[Any], Any], columns: Any = None
) -> Result:
    our_time, table = timed(partial(model.extract, rows), repeats=2)
    their_time, expected = timed(partial(theirs, rows), repeats=2)
    expected = expected.toarray() if hasattr(expected, "toarray") else expected
    found = table["filtered"] if "filtered" in table else table.matrix(None)[:, :columns]
    assert np.allclose(np.reshape(found, np.shape(expected)), expected), what
    return speed(what, our_time, peer, their_time, 2)


def string_rows() -> Iterator[Result]:
    rows = strings(20_000)
    encoder = OneHotEncoder(sparse_output=False, dtype=np.uint8).fit(list(map(list, rows[:99])))
    counter = CountVectorizer(analyzer="char", ngram_range=(3, 3), lowercase=False).fit(rows[:99])
    run = re.compile("[CT]+")

    def encode(rows: list[str]) -> np.ndarray:
        return encoder.transform(np.array(rows).view("U1").reshape(len(rows), -1))

    def shares(rows: list[str]) -> list[float]:
        return [(row.count("C", 15, 28) + row.count("T", 15, 28)) / 13 for row in rows]

    def counts(rows: list[str]) -> list[tuple[int, ...]]:
        return [(row.count("GT"), row.count("AG"), len(row)) for row in rows]

    def runs(rows: list[str]) -> list[tuple[int, int]]:
        return [(len(found), max(map(len, found))) for found in map(run.findall, rows)]

    one_hot, triples = recog.OneHot().fit(rows[:99]), recog.NGrams(3).fit(rows[:99])
    yield beside("OneHot, 20,000 strings of 60", one_hot, rows, "OneHotEncoder", encode)
    yield beside("NGrams(3), the same", triples, rows, "CountVectorizer", counter.transform)
    yield beside("Share, the same", recog.Share("CT", 15, 28), rows, "str.count", shares)
    yield beside("Counts, the same", recog.Counts(["GT", "AG"]), rows, "str.count", counts)
    yield beside("Runs, the same", recog.Runs("CT"), rows, "re", runs, 2)


def signal_rows() -> Iterator[Result]:
    block = np.random.default_rng(0).normal(size=(10_000, 256))
    ragged = [row[: 200 + number % 57] for number, row in enumerate(block[:2000])]
    functions = np.mean, np.std, np.median, stats.iqr, stats.skew, stats.kurtosis
    statistics = recog.Statistics([function.__name__ for function in functions])
    sections = signal.butter(2, (5, 40), "bandpass", fs=256, output="sos")

    def described(rows: np.ndarray) -> np.ndarray:
        return np.transpose([function(rows, axis=-1) for function in functions])

    def bands(rows: np.ndarray) -> np.ndarray:
        return np.add.reduceat(signal.periodogram(rows, 256, "hann")[1], [0, 8, 30], axis=1)

    def filtered(rows: np.ndarray) -> np.ndarray:
        return signal.sosfiltfilt(sections, rows, padtype="even", padlen=51)

    spectrum, band_pass = recog.Spectrum([0, 8, 30, 129], 256), recog.Filter(5, 40, 256)
    yield beside("Six statistics, 10,000 signals of 256", statistics, block, "SciPy", described)
    yield beside("Spectrum, the same", spectrum, block, "SciPy", bands, 3)
    yield beside("Filter, the same", band_pass, block, "SciPy", filtered)
    what = "Six statistics, 2,000 signals of unequal length"
    yield beside(what, statistics, ragged, "SciPy", lambda rows: list(map(described, rows)))


def event_rows() -> Iterator[Result]:
    millivolts = np.tile(recog.read_table(EXCERPT).numbers("mv"), 6)
    events = recog.load(EXCERPT.with_name("ecg.toml")).segmenter
    events.split(millivolts[:5000])
    ours, beats = timed(partial(events.split, millivolts))
    what = "Events, 30 minutes of ECG"
    if find_spec("sleepecg"):
        from sleepecg import detect_heartbeats

        theirs, places = timed(partial(detect_heartbeats, millivolts, 360))
        assert np.mean(np.abs(places[:, None] - beats["sample"]).min(axis=1) < 54) > 0.99
        yield speed(what, ours, "SleepECG, which only finds the beats", theirs, 2)
    day = np.tile(millivolts, 48)
    yield Result("Events, 24 hours of ECG", duration(timed(partial(events.split, day), 1)[0]))


def sweep() -> Iterator[Result]:
    rng = np.random.default_rng(0)
    words, waves = strings(1_000_000, 20), rng.normal(size=(1_000_000, 20))
    of_words = (
        *(recog.OneHot(), recog.Slice(3, 9), recog.Share("CT"), recog.NGrams(2)),
        *(recog.Counts(["GT"]), recog.Runs(), recog.Collapse()),
    )
    of_waves = (
        *(recog.Filter(high=0.2), recog.Statistics(), recog.Spectrum([0, 0.1, 0.5])),
        *(recog.Resample(5), recog.Slopes(0.5), recog.Levels()),
    )
    jobs = [(model, words) for model in of_words] + [(model, waves) for model in of_waves]
    jobs.append((recog.Directions(length=10), waves.reshape(-1, 10, 2)))
    for model, rows in jobs:
        model.fit(rows[:1000])
        times = [timed(partial(model.extract, rows[:n]), 1)[0] for n in (1, 1000, len(rows))]
        what = f"{type(model).__name__}: 1; 1,000; 1,000,000 rows of 20"
        yield Result(what, "; ".join(map(duration, times)))
    for model in recog.Windows(100, 50), recog.Bursts(20), recog.Traces("id"):
        raw = recog.Table.of({"id": np.arange(len(waves)) // 50, "x": waves[:, 0].copy()})
        times = [timed(partial(model.split, raw.take(slice(n))), 1)[0] for n in (1, 1000, len(raw))]
        what = f"{type(model).__name__}: 1; 1,000; 1,000,000 samples"
        yield Result(what, "; ".join(map(duration, times)))
