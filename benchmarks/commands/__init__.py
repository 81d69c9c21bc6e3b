"""The commands as a user runs them: start-up, scale, and how soon each limit refuses."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.commands import limits, scale, sweep
from benchmarks.commands.shell import Shell
from benchmarks.harness import Result


def run(reference: Path | None) -> Iterator[Result]:
    with tempfile.TemporaryDirectory() as folder:
        shell = Shell(Path(folder))
        sweep.prepare(shell)
        yield from scale.run(shell)
        yield from sweep.run(shell)
        yield from limits.run(shell)
