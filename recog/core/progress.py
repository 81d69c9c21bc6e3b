"""A progress bar for long work, shown on a terminal only."""

import sys
import threading
import time
from collections.abc import Iterable, Iterator, Sized
from typing import TypeVar

Step = TypeVar("Step")

QUIET_SECONDS = 1.0
_showing = threading.Lock()


def track(steps: Iterable[Step], description: str, total: int | None = None) -> Iterator[Step]:
    """Yield `steps`, with a bar on standard error once they have taken a second.

    Loops inside a tracked loop show no bar of their own.
    """
    if not (sys.stderr and sys.stderr.isatty() and _showing.acquire(blocking=False)):
        yield from steps
        return
    try:
        remaining, started = iter(steps), time.monotonic()
        for done, step in enumerate(remaining, 1):
            yield step
            if time.monotonic() - started > QUIET_SECONDS:
                total = len(steps) if isinstance(steps, Sized) else total
                yield from _with_bar(remaining, description, done, total)
    finally:
        _showing.release()


def _with_bar(
    steps: Iterator[Step], description: str, done: int, total: int | None
) -> Iterator[Step]:
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(description), total=total, completed=done)
        for step in steps:
            yield step
            bar.advance(task)
