"""How many symbols each rule covers in a row's best parse."""

from collections.abc import Sequence

import numpy as np

from recog.core.arrays import Array
from recog.syntax.compiled import Compiled
from recog.syntax.derivations import Node, derive
from recog.syntax.engines.tracing import build_tracer
from recog.syntax.rows import Rows
from recog.syntax.scoring import Scorer


def measurable(compiled: Compiled) -> list[str]:
    """Return the names of the rules under `start`, and of the terminals whose length varies."""
    plain = compiled.plain
    names = {
        rule.name
        for number in plain.under(plain.roots)
        if (rule := plain.symbols[number].rule) and rule.name != "start"
        if plain.symbols[number].kind == "rule" or plain.shortest[number] < plain.longest[number]
    }
    hidden = {name for name in names if name.startswith("_") or "__" in name}
    return [name for name in compiled.syntax.rules if name in names and name not in hidden]


def lengths(scorer: Scorer, rows: Rows, names: Sequence[str]) -> Array:
    """Return (rows, names) lengths under each row's best class, and NaN where it has none."""
    compiled, support = scorer.compiled(rows.tokens), scorer.scores(rows).support
    best = np.where(support.any(axis=1), support.argmax(axis=1), -1)
    measured = np.full((len(best), len(names)), np.nan)
    for column in range(len(compiled.labels)):
        if len(own := np.flatnonzero(best == column)):
            engine = compiled.built(_Spans, column, tuple(names))
            measured[own], _ = rows.take(own.tolist()).run(engine, compiled.alphabet)
    return measured


class _Spans:
    """Measures one class: a block at a time if it is plainly regular, and else row by row."""

    def __init__(self, compiled: Compiled, column: int, names: tuple[str, ...]) -> None:
        self._compiled, self._column, self._count = compiled, column, len(names)
        places = {name: place for place, name in enumerate(names)}
        self._tags = {
            number: places[symbol.rule.name]
            for number, symbol in enumerate(compiled.plain.symbols)
            if symbol.rule and symbol.rule.name in places
        }
        self._tracer = None
        if not (
            compiled.syntax.weighted or compiled.options.cyclic or column in compiled.conditioned
        ):
            costs, root = compiled.costs(compiled.options.max_edits), compiled.plain.roots[column]
            self._tracer = build_tracer(
                compiled.plain.trimmed(), root, self._tags, len(names), costs
            )

    def __call__(self, codes: Array, lengths: Array) -> Array:
        if self._tracer and self._tracer.fits(codes.shape[1]):
            return self._tracer(codes, lengths)[:, 1:]
        rows = [tuple(row[:length].tolist()) for row, length in zip(codes, lengths, strict=True)]
        known = {row: self._parsed(row) for row in dict.fromkeys(rows)}
        return np.array([known[row] for row in rows], np.intp)

    def _parsed(self, codes: tuple[int, ...]) -> list[int]:
        compiled = self._compiled
        row = [compiled.alphabet.examples[code] for code in codes]
        derivation = derive(compiled, row, [self._column], compiled.options.max_edits, list(codes))
        assert derivation
        totals = [0] * self._count
        pending: list[tuple[Node, frozenset[int]]] = [(derivation.root, frozenset())]
        while pending:
            node, tags = pending.pop()
            if node.symbol in self._tags:
                tags |= {self._tags[node.symbol]}
            if compiled.plain.symbols[node.symbol].kind != "ignored":
                pending += [(child, tags) for child in node.children]
                for tag in () if node.children else tags:
                    totals[tag] += node.end - node.start
        return totals
