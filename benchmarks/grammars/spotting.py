"""Finding a motif in ten million random bases."""

import re
from collections.abc import Iterator

import numpy as np

from benchmarks.grammars.workloads import peer
from benchmarks.harness import Result, speed, timed
from recog import Grammar

SIZE = 10_000_000
MOTIF, LONG_MOTIF = "[AC]AGGT[AG]AGT", "TTGAC[AT]GCTAGCTCAGT"


def run() -> Iterator[Result]:
    bases = np.frombuffer(b"ACGT", np.uint8)
    data = bases[np.random.default_rng(0).integers(4, size=SIZE)].tobytes()
    yield from _exact(data.decode(), data)
    yield from _approximate(data.decode(), data)


def _hyperscan_ends(pattern: str, edits: int, data: bytes) -> tuple[float, set[int]] | None:
    if not (hyperscan := peer("hyperscan")):
        return None
    database, ends = hyperscan.Database(), set()
    flag = hyperscan.HS_EXT_FLAG_EDIT_DISTANCE * (edits > 0)
    database.compile([pattern.encode()], ext=[hyperscan.ExpressionExt(flag, 0, 0, 0, edits, 0)])
    seconds, _ = timed(lambda: database.scan(data, lambda _, start, end, *rest: ends.add(end)))
    return seconds, ends


def _exact(text: str, data: bytes) -> Iterator[Result]:
    what, grammar = "Spotting an exact motif in 1e7 symbols", Grammar(f"start: /{MOTIF}/")
    seconds, found = timed(lambda: grammar.find(text))
    for name, module, target in (("`re`", re, 2), ("RE2", peer("re2"), None)):
        if module:
            pattern = module.compile(MOTIF.encode())
            theirs, spans = timed(lambda p=pattern: [match.span() for match in p.finditer(data)])
            assert spans == [(match.start, match.end) for match in found]
            yield speed(what, seconds, name, theirs, target)
    if scanned := _hyperscan_ends(MOTIF, 0, data):
        assert {match.end for match in found} <= scanned[1]
        yield speed(what, seconds, "Hyperscan, ends only", scanned[0])


def _approximate(text: str, data: bytes) -> Iterator[Result]:
    what = "Spotting a motif with two edits in 1e7 symbols"
    grammar = Grammar(f"start: /{LONG_MOTIF}/", max_edits=2)
    seconds, found = timed(lambda: grammar.find(text))
    assert found
    if regex := peer("regex"):
        pattern, part = regex.compile(f"(?:{LONG_MOTIF}){{e<=2}}"), text[: SIZE // 10]
        theirs, ends = timed(lambda: [match.end() for match in pattern.finditer(part)], repeats=1)
        ours = [match.end for match in found if match.end <= len(part)]
        np.testing.assert_allclose(ours, ends, atol=4)
        yield speed(what, seconds, "`regex`, from a tenth of the text", theirs * 10, 10)
    if scanned := _hyperscan_ends(LONG_MOTIF, 2, data):
        assert {match.end for match in found} <= scanned[1]
        yield speed(what, seconds, "Hyperscan, ends only", scanned[0])
