"""The statistical members: published error rates, and speed beside scikit-learn."""

import warnings
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Result


def run(reference: Path | None) -> Iterator[Result]:
    from benchmarks.statistical import accuracy, speed

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="sklearn")
        if reference:
            yield from accuracy.run(reference)
        yield from speed.run(reference)
