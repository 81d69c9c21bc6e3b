"""Uneven lengths, working memory, and every operation on small and large batches."""

import random
from collections.abc import Callable, Iterator
from typing import Any

import recog
from benchmarks.grammars import workloads as work
from benchmarks.grammars.workloads import strings
from benchmarks.harness import Result, duration, peak_megabytes, timed
from recog import Grammar


def run() -> Iterator[Result]:
    shapes, brackets = Grammar(work.SHAPES, max_edits=2), Grammar(work.BRACKETS)
    outlines = strings(work.outline, 60, 1_000_000, (0, 1))
    yield _uneven("regular", shapes.matches, outlines[:100_000], work.outline)
    yield _uneven("two edits", shapes.distance, outlines[:100_000], work.outline)
    yield _uneven("probabilities", shapes.log_probability, outlines[:100_000], work.outline)
    nests = strings(work.brackets, 60, 100_000, (0, 1))
    yield _uneven("deterministic", brackets.matches, nests, work.brackets)
    folds, noisy = Grammar(work.FOLDS), strings(work.fold, 100, 20_000, (0, 1))
    yield _memory("regular, 1,000,000 x 60", lambda: shapes.matches(outlines))
    yield _memory("ambiguous, 20,000 x 100", lambda: folds.matches(noisy))
    yield _memory(
        "inside, 1 x 1,000", lambda: folds.log_probability(strings(work.fold, 1000, 1, [0]))
    )
    yield from _sweep(shapes, outlines)


def _uneven(name: str, operation: Callable[[Any], Any], rows: list[str], make: Any) -> Result:
    mixed = [*rows[:50_000], make(10_000, random.Random(0)), *rows[50_000:]]
    (even, _), (uneven, _) = timed(lambda: operation(rows)), timed(lambda: operation(mixed))
    what = f"One row of 10,000 among 100,000 of 60: {name}"
    without, ratio = f"without it: {duration(even)}", uneven / even
    return Result(
        what, duration(uneven), without, f"{ratio:.1f}x the time", "2x at most", ratio <= 2
    )


def _memory(name: str, operation: Callable[[], Any]) -> Result:
    peak = peak_megabytes(operation)
    return Result(f"Peak memory: {name}", f"{peak:.0f} MB", target="500 MB", met=peak < 500)


def _sweep(shapes: Grammar, outlines: list[str]) -> Iterator[Result]:
    generator, triples = random.Random(0), recog.load("recog:triples.lark")
    counts = (
        (n, generator.choice([n, n + 1, 2 * n]), generator.choice([n, n + 2, 4 * n]))
        for n in generator.choices(range(1, 30), k=100_000)
    )
    runs = ["a" * a + "b" * b + "c" * c for a, b, c in counts]
    contours = recog.load("recog:shapes.lark")
    squares = strings(lambda _, random: "".join(c * 10 for c in "0246"), 40, 1000, (0, 0, 1))
    operations: dict[str, tuple[Callable[[Any], Any], list[str]]] = {
        "`predict`, two edits": (shapes.predict, outlines),
        "`log_probability`": (shapes.log_probability, outlines[:100_000]),
        "`lengths`": (shapes.lengths, outlines[:100_000]),
        "`find_all`": (Grammar('start: "0" "2"+ "4"').find_all, outlines[:100_000]),
        "`predict`, conditions": (triples.predict, runs),
        "`predict`, conditions, cyclic, one edit": (contours.predict, squares),
        "`explain`": (shapes.explain, outlines[:1000]),
        "`repair`": (lambda rows: list(map(shapes.repair, rows)), outlines[:1000]),
        "`sample`": (lambda rows: shapes.sample("shape0", len(rows)), outlines[:100_000]),
        "`fit_weights`": (
            Grammar(work.BEATS.replace('"d"? ', '"U" "D" | "d"? ')).fit_weights,
            strings(work.beats, 2, 1000, [0]),
        ),
    }
    for name, (operation, rows) in operations.items():
        sizes = sorted({1, 1000, len(rows)})
        times = [timed(lambda f=operation, X=rows[:size]: f(X), repeats=1)[0] for size in sizes]
        what = f"{name}, on {' / '.join(f'{size:,}' for size in sizes)} rows"
        yield Result(what, " / ".join(map(duration, times)))
