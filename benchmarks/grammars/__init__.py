"""Grammars beside Lark, `re`, `regex`, RE2, Hyperscan, NLTK and genlm-grammar."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.grammars import matching, probabilities, scale, spotting
from benchmarks.harness import Result


def run(reference: Path | None) -> Iterator[Result]:
    for part in (matching, probabilities, spotting, scale):
        yield from part.run()
