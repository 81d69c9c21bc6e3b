"""Membership and edit distance, of batches and of one string."""

import math
import re
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from lark import Lark, UnexpectedInput

from benchmarks.grammars import workloads as work
from benchmarks.grammars.workloads import peer, strings, versus
from benchmarks.harness import Result, speed, timed
from recog import Grammar

MOSTLY_CLEAN, NOISY = (0, 0, 0, 1), (0, 1, 2, 3, 4)


def run() -> Iterator[Result]:
    yield from _regular()
    yield from _ambiguous()
    yield from _deterministic()
    square = 'start: "0"+ "2"+ "4"+ "6"+', "0+2+4+6+"
    outlines = strings(lambda n, random: work.outline(n, random, "0246"), 60, 100_000, NOISY)
    yield from _noisy("an outline", *square, outlines)
    yield from _noisy("beats", work.BEATS, work.BEATS_REGEX, strings(work.beats, 4, 100_000, NOISY))
    yield from _one_string()


def _parsed(parser: Lark, row: str) -> Any:
    try:
        return parser.parse(row)
    except UnexpectedInput:
        return None


def _accepts(text: str, **options: Any) -> Callable[[str], bool]:
    parser = Lark(text, **options)
    return lambda row: _parsed(parser, row) is not None


def _regular() -> Iterator[Result]:
    what, rows = (
        "10 regular classes, 100,000 x 60",
        strings(work.outline, 60, 100_000, MOSTLY_CLEAN),
    )
    grammar = Grammar(work.SHAPES)
    seconds, matches = timed(lambda: grammar.matches(rows))
    ours = (seconds, matches @ np.arange(1, 11))
    groups = ("(" + "".join(f"{step}++" for step in outline) + ")" for outline in work.OUTLINES)
    fullmatch, parser = re.compile("|".join(groups)).fullmatch, Lark(work.SHAPES, parser="lalr")

    def by_lark(row: str) -> int:
        return int(tree.children[0].data[-1]) + 1 if (tree := _parsed(parser, row)) else 0

    theirs, found = timed(lambda: [m.lastindex if m else 0 for m in map(fullmatch, rows)])
    assert found == ours[1].tolist()
    yield speed(
        f"{what}, a row", seconds / len(rows), "one `re` alternation", theirs / len(rows), 2
    )
    yield versus(what, ours, "Lark LALR", by_lark, rows[:500], 1000)


def _ambiguous() -> Iterator[Result]:
    rows, earley = (
        strings(work.fold, 100, 10_000, MOSTLY_CLEAN),
        _accepts(work.FOLDS, lexer="basic"),
    )
    grammar = Grammar(work.FOLDS, max_edits=3)
    ours = timed(lambda: grammar.matches(rows))
    yield versus(
        "Ambiguous context-free, 10,000 x 100", ours, "Lark Earley", earley, rows[:20], 2000
    )
    noisy = [row for row, matched in zip(rows, ours[1], strict=True) if not matched][:1000]
    seconds, distances = timed(lambda: grammar.distance(noisy))
    assert (distances == 1).all()
    clean = rows[:3] + rows[4:7]
    theirs, _ = timed(lambda: list(map(earley, clean)))
    what = "Edit distance, context-free, 1,000 x 100, none exact, a row"
    yield speed(what, seconds / len(noisy), "Lark Earley's exact parse", theirs / len(clean), 200)


def _deterministic() -> Iterator[Result]:
    if not (regex := peer("regex")):
        return
    grammar, fullmatch = Grammar(work.BRACKETS), regex.compile(work.BRACKETS_REGEX).fullmatch
    for size, count in ((100, 20_000), (2000, 2000)):
        rows = strings(work.brackets, size, count, MOSTLY_CLEAN)
        ours = timed(lambda rows=rows: grammar.matches(rows))
        what = f"Deterministic, {count:,} x {size:,}"
        yield versus(what, ours, "recursive `regex`", lambda r: bool(fullmatch(r)), rows[:2000], 3)


def _noisy(name: str, text: str, pattern: str, rows: list[str]) -> Iterator[Result]:
    what, grammar = f"Edit distance up to 3 from {name}, 100,000 x 60", Grammar(text, max_edits=3)
    ours = timed(lambda: grammar.distance(rows))
    if regex := peer("regex"):
        levels = [regex.compile(f"(?:{pattern}){{e<={edits}}}").fullmatch for edits in range(4)]
        levels[0] = regex.compile(pattern).fullmatch

        def by_regex(row: str) -> float:
            return next((edits for edits, level in enumerate(levels) if level(row)), math.inf)

        yield versus(what, ours, "`regex`", by_regex, rows[:100], 50)
    if hyperscan := peer("hyperscan"):
        database = hyperscan.Database()
        extensions = [
            hyperscan.ExpressionExt(hyperscan.HS_EXT_FLAG_EDIT_DISTANCE * (n > 0), 0, 0, 0, n, 0)
            for n in range(4)
        ]
        database.compile([f"^{pattern}\\z".encode()] * 4, ids=[0, 1, 2, 3], ext=extensions)

        def by_hyperscan(row: str) -> float:
            found = [math.inf]
            database.scan(row.encode(), lambda edits, *_: found.append(edits))
            return min(found)

        yield versus(what, ours, "Hyperscan", by_hyperscan, rows[:20_000], 4)


def _one_string() -> Iterator[Result]:
    for name, text, row, options in (
        ("regular, 60", work.SHAPES, strings(work.outline, 60, 1, [0])[0], {"parser": "lalr"}),
        (
            "deterministic, 100",
            work.BRACKETS,
            strings(work.brackets, 100, 1, [0])[0],
            {"parser": "lalr"},
        ),
        ("ambiguous, 100", work.FOLDS, strings(work.fold, 100, 1, [0])[0], {"lexer": "basic"}),
    ):
        yield from _one(name, Grammar(text), Lark(text, **options), row)


def _one(name: str, grammar: Grammar, parser: Lark, row: str) -> Iterator[Result]:
    lark = f"Lark {'LALR' if parser.options.parser == 'lalr' else 'Earley'}"
    theirs, _ = timed(lambda: parser.parse(row))
    seconds, matches = timed(lambda: grammar.matches([row]))
    assert matches.any()
    yield speed(f"One string, {name}: `matches`", seconds, lark, theirs, 3)
    yield speed(f"One string, {name}: `parse`", timed(lambda: grammar.parse(row))[0], lark, theirs)
