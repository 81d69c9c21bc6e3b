"""Timing, and the rows of the result tables."""

import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Result:
    """One row of a table in docs/benchmarks/. `met` is None where there is no target."""

    what: str
    ours: str
    peer: str = ""
    ratio: str = ""
    target: str = ""
    met: bool | None = None


def timed(function: Callable[[], Any], repeats: int = 3, least: float = 0.05) -> tuple[float, Any]:
    """Return the best CPU time of a call, and its result. A slow call runs only once."""
    best = float("inf")
    for _ in range(repeats):
        calls, batch, started = 0, 1, time.process_time()
        while (spent := time.process_time() - started) < least or not calls:
            for _ in range(batch):
                result = function()
            calls, batch = calls + batch, batch * 2
        best = min(best, spent / calls)
        if best > 2:
            break
    return best, result


def peak_megabytes(function: Callable[[], Any]) -> float:
    """Return the most memory that Python and NumPy allocate during a call."""
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


def duration(seconds: float) -> str:
    """Spell a time in a unit that suits it."""
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds * 1e9:.3g} ns"


def speed(what: str, ours: float, peer: str, theirs: float, target: float | None = None) -> Result:
    """Compare the seconds that recog and a peer take for the same work."""
    ratio = theirs / ours
    return Result(
        what,
        duration(ours),
        f"{peer}: {duration(theirs)}",
        f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.2g}x" if ratio < 1 else f"{ratio:.1f}x",
        f"{target:,g}x" if target else "",
        ratio >= target if target else None,
    )
