"""How many symbols each rule covers in a row's best parse."""

from collections.abc import Sequence

import numpy as np

from recog.core.arrays import Array
from recog.syntax.compiled import Compiled
from recog.syntax.derivations import Derivation, derive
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
        own = np.flatnonzero(best == column)
        known: dict[tuple[str, ...], list[int]] = {}
        for index in own:
            if (row := tuple(symbols := rows.symbols(index))) not in known:
                derivation = derive(compiled, symbols, [column], compiled.options.max_edits)
                assert derivation
                known[row] = _covered(compiled, derivation, names)
            measured[index] = known[row]
    return measured


def _covered(compiled: Compiled, derivation: Derivation, names: Sequence[str]) -> list[int]:
    totals, ends = dict.fromkeys(names, 0), dict.fromkeys(names, 0)
    for node in derivation.root.walk():
        rule = compiled.grammar.symbols[node.symbol].rule
        if rule and rule.name in totals and node.start >= ends[rule.name]:
            totals[rule.name] += node.end - node.start
            ends[rule.name] = node.end
    return list(totals.values())
