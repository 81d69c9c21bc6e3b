"""String and signal features, the ECG and speech examples, and learned grammars."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Result
from benchmarks.signals import ecg, features, grammars
from benchmarks.signals.ecg import labelled_beats

__all__ = ["labelled_beats", "run"]


def run(reference: Path | None) -> Iterator[Result]:
    if reference and (reference / "mitbih").is_dir():
        yield from ecg.run(reference)
    if reference and (reference / "chromosomes.csv").exists():
        yield from grammars.run(reference / "chromosomes.csv")
    yield from features.string_rows()
    yield from features.signal_rows()
    yield from features.event_rows()
    yield from features.sweep()
