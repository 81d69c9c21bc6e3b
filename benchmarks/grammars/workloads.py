"""Generated grammars and strings, and the comparison of a peer that is timed on fewer rows."""

import importlib
import random
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import Any

import numpy as np

from benchmarks.harness import Result, speed, timed

OUTLINES = ["0246", "0642", "1357", "035", "025", "013457", "01234567", "024246", "0136", "0257"]
SHAPES = "start: " + " | ".join(f"shape{index}" for index in range(10)) + "\n"
SHAPES += "".join(
    f"shape{index}: " + " ".join(f'"{step}"+' for step in outline) + "\n"
    for index, outline in enumerate(OUTLINES)
)

BEATS = """
start: ("f"+ "ud" "f"+ qrs "f"+ "u"+ "d"+)+
qrs: "d"? "U"+ "D"+ "u"?
"""
BEATS_REGEX = "(?:f+udf+d?U+D+u?f+u+d+)+"

#: The alternatives of an ambiguous grammar of RNA folds. Capitals stand for the rule itself.
FOLD_RULES = {"SS": 0.2, "aSu": 0.15, "uSa": 0.15, "gSc": 0.15, "cSg": 0.15, "a": 0.1, "ga": 0.1}
FOLDS = "start: s\ns: " + "\n | ".join(
    " ".join("s" if part == "S" else f'"{part}"' for part in body) + f"  //! p={weight}"
    for body, weight in FOLD_RULES.items()
)

BRACKETS = 'start: item+\nitem: "(" item* ")" | "[" item* "]" | "x"\n'
BRACKETS_REGEX = r"((?:\((?1)?+\)|\[(?1)?+\]|x)++)"


def outline(size: int, generator: random.Random, steps: str | None = None) -> str:
    steps = steps or generator.choice(OUTLINES)
    cuts = [0, *sorted(generator.sample(range(1, size), len(steps) - 1)), size]
    return "".join(step * (cuts[at + 1] - cuts[at]) for at, step in enumerate(steps))


def beats(count: int, generator: random.Random) -> str:
    runs = [("f", 1, 2), ("ud", 1, 1), ("f", 1, 2), ("d", 0, 1), ("U", 1, 2), ("D", 1, 2)]
    runs += [("u", 0, 1), ("f", 1, 2), ("u", 1, 3), ("d", 1, 3)]
    return "".join(text * generator.randint(*counts) for text, *counts in runs * count)


def nested(size: int, generator: random.Random, pairs: Sequence[str], cores: Sequence[str]) -> str:
    if size < len(cores):
        return cores[size]
    if generator.random() < 0.4:
        cut = generator.randrange(1, size)
        return nested(cut, generator, pairs, cores) + nested(size - cut, generator, pairs, cores)
    opening, closing = generator.choice(pairs)
    return opening + nested(size - 2, generator, pairs, cores) + closing


def fold(size: int, generator: random.Random) -> str:
    return nested(size, generator, ["au", "ua", "gc", "cg"], ["", "a", "ga"])


def brackets(size: int, generator: random.Random) -> str:
    return nested(size, generator, ["()", "[]"], ["", "x"])


def strings(
    make: Callable[[int, random.Random], str], size: int, count: int, edits: Sequence[int]
) -> list[str]:
    """Return strings that have, in turn, each number of random `edits`. Up to 2,000 differ."""
    generator, distinct = random.Random(0), []
    for index in range(min(count, 2000, 200_000 // size)):
        symbols = list(clean := make(size, generator))
        for _ in range(edits[index % len(edits)]):
            place, kind = generator.randrange(len(symbols)), generator.randrange(3)
            symbols[place : place + (kind > 0)] = generator.choices(clean, k=kind < 2)
        distinct.append(symbols)
    return ["".join(distinct[index % len(distinct)]) for index in range(count)]


def peer(name: str) -> ModuleType | None:
    try:
        return importlib.import_module(name)
    except ImportError:
        return None


def versus(
    what: str,
    ours: tuple[float, Any],
    name: str,
    answer: Callable[[str], Any],
    rows: list[str],
    target: float | None = None,
) -> Result:
    """Compare the time a row. The peer answers `rows`, the first of those that recog answered."""
    seconds, answers = ours
    theirs, their_answers = timed(lambda: list(map(answer, rows)), repeats=2)
    np.testing.assert_allclose(np.ravel(answers)[: len(rows)], their_answers, err_msg=name)
    return speed(f"{what}, a row", seconds / len(answers), name, theirs / len(rows), target)
