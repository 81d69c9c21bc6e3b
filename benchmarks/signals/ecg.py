"""The ECG example on eight records of the MIT-BIH Arrhythmia Database."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import recog
from benchmarks.harness import Result

RECOGNIZER = Path(__file__).parents[2] / "examples" / "ecg" / "ecg.toml"
RATE = 360
#: A found beat matches an annotated one within this many seconds, as in ANSI/AAMI EC57.
TOLERANCE = 0.15
#: Fusion and unclassifiable beats, which are not scored.
LEFT_OUT = ["F", "Q", "f", "/"]


def records(reference: Path) -> Iterator[tuple[int, np.ndarray, pd.DataFrame]]:
    """Yield each patient's number, signal in millivolts and annotated beats."""
    notes = pd.read_csv(reference / "mitbih" / "annotations.csv.gz").query("is_beat == 1")
    for patient, beats in notes.groupby("record"):
        counts = pd.read_csv(reference / "mitbih" / f"{patient}.csv.gz")["mlii"].to_numpy()
        yield patient, (counts - 1024) / 200, beats


def matched(found: np.ndarray, annotated: pd.DataFrame) -> np.ndarray:
    """Return the annotation of each found beat, or "" where it is not a beat. Times in seconds."""
    times = annotated["sample"].to_numpy() / RATE
    nearest = np.searchsorted((found[1:] + found[:-1]) / 2, times)
    close = np.abs(found[nearest] - times) <= TOLERANCE
    notes = np.full(len(found), "")
    notes[nearest[close]] = annotated["label"].to_numpy()[close]
    return notes


def labelled_beats(reference: Path) -> tuple[recog.Table, np.ndarray, np.ndarray]:
    """Return the rows for ecg.toml of all scored beats, their labels (N or V) and patients."""
    model, tables, labels, patients = recog.load(RECOGNIZER), [], [], []
    for patient, signal, annotated in records(reference):
        beats = model.segment(signal)
        notes = matched(beats["time"], annotated)
        scored = ~np.isin(notes, ["", *LEFT_OUT])
        tables.append(beats.take(scored))
        labels += np.where(np.isin(notes[scored], ["V", "E"]), "V", "N").tolist()
        patients += [patient] * scored.sum()
    names = dict.fromkeys(name.partition(".")[0] for name in tables[0].names)
    rows = {name: np.concatenate([table[name] for table in tables]) for name in names}
    return recog.Table.of(rows), np.array(labels), np.array(patients)


def tally(signal: np.ndarray, annotated: pd.DataFrame, rate: float = RATE) -> pd.Series:
    """Do what run.py does, and count. A missed V counts against recall, a false beat called V
    against precision.
    """
    model = recog.load(RECOGNIZER).set_params(segmenter__rate=rate)
    beats = model.segment(signal)
    notes = matched(beats["time"], annotated)
    counts = {
        "beats": len(annotated),
        "found": (notes != "").sum(),
        "false": (notes == "").sum(),
        "ventricular": annotated["label"].isin(["V", "E"]).sum(),
    }
    for stage, labels in (
        ("knowledge", model.predict(beats)),
        ("taught", model.fit(beats).predict(beats)),
    ):
        called = (labels == "V") & ~np.isin(notes, LEFT_OUT)
        counts |= {
            f"{stage} called": called.sum(),
            f"{stage} right": np.isin(notes[called], ["V", "E"]).sum(),
        }
    return pd.Series(counts)


def _found(counts: pd.Series) -> str:
    return f"{counts['found'] / counts['beats']:.2%} found, {counts['false']} false"


def _scores(counts: pd.Series, stage: str = "taught") -> tuple[str, bool]:
    right, called, real = counts[f"{stage} right"], counts[f"{stage} called"], counts["ventricular"]
    if not (real and called):
        return f"{called} called V, of {real}", called == real
    return f"recall {right / real:.1%}, precision {right / called:.1%}", right >= 0.9 * max(
        real, called
    )


def run(reference: Path) -> Iterator[Result]:
    from scipy.signal import resample_poly

    data = list(records(reference))
    patients = {patient: tally(signal, annotated) for patient, signal, annotated in data}
    total = sum(patients.values())
    enough = total["found"] >= 0.99 * total["beats"]
    yield Result(f"ECG, {total['beats']:,} beats", _found(total), target="99% found", met=enough)
    scores, met = _scores(total)
    yield Result(
        f"ECG, {total['ventricular']:,} V beats, taught", scores, target="90% each", met=met
    )
    yield Result("The same, knowledge alone", _scores(total, "knowledge")[0])
    for patient, counts in patients.items():
        what = f"Record {patient}, {counts['ventricular']} V beats"
        yield Result(what, f"{_found(counts)}; {_scores(counts)[0]}")
    noise = np.random.default_rng(0).normal(0, 0.2, len(data[0][1]))
    for what, rate, change in (
        ("resampled to 128 Hz", 128, lambda signal: resample_poly(signal, 16, 45)),
        ("resampled to 1,000 Hz, upside down", 1000, lambda signal: -resample_poly(signal, 25, 9)),
        ("with 0.2 mV of generated white noise", RATE, lambda signal: signal + noise),
    ):
        total = sum(tally(change(signal), annotated, rate) for _, signal, annotated in data)
        yield Result(f"All records, {what}", f"{_found(total)}; {_scores(total)[0]}")
