"""Derivations and failures, in words."""

import math
from collections.abc import Sequence

from recog.core.errors import LimitError, RecogError
from recog.core.reason import Reason
from recog.syntax.compiled import Compiled
from recog.syntax.derivations import Derivation, Node, derive
from recog.syntax.text.model import lists_classes
from recog.syntax.text.words import quote

#: An explanation shows this much of a parse. `Grammar.parse` gives all of it.
MOST_PARTS, MOST_DEPTH, MOST_SYMBOLS, MOST_EXPECTED = 12, 3, 64, 10


class ParseError(RecogError):
    """A row that no class derives within `max_edits`. The message gives the nearest repair."""


def shown(compiled: Compiled, symbols: Sequence[str]) -> str:
    """Quote some symbols, leaving out the middle of many."""
    if len(symbols) > MOST_SYMBOLS:
        symbols = [*symbols[: MOST_SYMBOLS // 2], "...", *symbols[-MOST_SYMBOLS // 4 :]]
    return quote(compiled.joiner.join(symbols))


def _derivation_reasons(compiled: Compiled, derivation: Derivation) -> list[Reason]:
    """Return the edits of a derivation, the repaired row, and its named parts."""
    reasons = []
    if derivation.rotation:
        reasons.append(Reason(f"read from position {derivation.rotation}"))
    reasons += _at_most([Reason(str(edit), edit.cost) for edit in derivation.edits], "edits")
    if derivation.edits:
        reasons.append(Reason(f"repaired: {shown(compiled, derivation.symbols)}"))
    node = derivation.root.children[-1]
    if lists_classes(compiled.syntax.rules["start"]):
        node = node.children[0]
    return reasons + _part_reasons(compiled, derivation, node, MOST_DEPTH)


def _named_parts(compiled: Compiled, node: Node) -> list[Node]:
    """Return the nearest nodes beneath one that are rules, or terminals of several symbols.

    As in a tree, a name that begins with an underscore gives way to what it holds.
    """
    parts, pending = [], node.children[::-1]
    while pending:
        child = pending.pop()
        symbol = compiled.grammar.symbols[child.symbol]
        named = symbol.rule and not symbol.rule.name.startswith("_")
        if named and (symbol.kind == "rule" or child.end - child.start > 1):
            parts.append(child)
        elif symbol.kind in ("part", "rule"):
            pending += child.children[::-1]
    return parts


def _part_reasons(
    compiled: Compiled, derivation: Derivation, node: Node, depth: int
) -> list[Reason]:
    reasons = []
    if node.production and node.production.alternative:
        conditions = node.production.alternative.conditions
        reasons = [Reason(f"where {condition.text}") for condition in conditions]
    parts = [part for part in _named_parts(compiled, node) if part.end > part.start]
    for part in parts[:MOST_PARTS]:
        symbol = compiled.grammar.symbols[part.symbol]
        assert symbol.rule
        text = shown(compiled, derivation.symbols[part.start : part.end])
        inner = []
        if depth > 1 and symbol.kind == "rule":
            inner = _part_reasons(compiled, derivation, part, depth - 1)
        line = f"{symbol.rule.name} {text} at {part.start}:{part.end}"
        reasons.append(Reason(line, None, symbol.rule.location, tuple(inner)))
    return reasons + _the_rest(len(parts), "parts")


def _at_most(reasons: list[Reason], things: str) -> list[Reason]:
    return reasons[:MOST_PARTS] + _the_rest(len(reasons), things)


def _the_rest(count: int, things: str) -> list[Reason]:
    return [Reason(f"and {count - MOST_PARTS} more {things}")] * (count > MOST_PARTS)


def class_reason(
    compiled: Compiled, row: Sequence[str] | None, column: int, text: str, support: float
) -> Reason:
    """Return a class's claim, over the derivation that backs it if the row is given."""
    try:
        reach = compiled.options.max_edits
        derivation = None if row is None else derive(compiled, row, [column], reach)
        steps = _derivation_reasons(compiled, derivation) if derivation else []
    except LimitError as error:
        steps = [Reason(f"no parse is shown. {error}")]
    location = compiled.syntax.class_rule(compiled.labels[column]).location
    return Reason(text, support, location, tuple(steps))


def failure_reasons(compiled: Compiled, row: Sequence[str], columns: Sequence[int]) -> list[Reason]:
    """Say where a row goes wrong, and what its nearest repair is."""
    reasons = []
    try:
        if not compiled.options.cyclic:
            reasons.append(Reason(_obstacle(compiled, row, columns)))
        if nearest := derive(compiled, row, columns, math.inf):
            label = compiled.labels[nearest.column]
            text = f"nearest is {label}, at distance {nearest.distance:g}"
            text += f": {shown(compiled, nearest.symbols)}"
            edits = _at_most([Reason(str(edit), edit.cost) for edit in nearest.edits], "edits")
            reasons.append(Reason(text, None, compiled.syntax.class_rule(label).location, edits))
        else:
            reasons.append(Reason("no repair is possible with the edits that are allowed"))
    except LimitError:
        reasons.append(Reason("no repair was found within the limit on steps"))
    return reasons


def _obstacle(compiled: Compiled, row: Sequence[str], columns: Sequence[int]) -> str:
    roots = [compiled.grammar.roots[column] for column in columns]
    place, bits = compiled.earley.obstacle(compiled.codes(row), roots, compiled.costs(0))
    alphabet = compiled.alphabet
    codes = [code for code in range(alphabet.size) if bits >> code & 1]
    symbols = sorted(symbol for code in codes for symbol in alphabet.members(code))
    expected = [quote(symbol) for symbol in symbols[:MOST_EXPECTED]]
    expected += ["..."] * (len(symbols) > MOST_EXPECTED) + ["the end"] * (bits >> alphabet.size)
    found = quote(row[place]) if place < len(row) else "the end"
    text = f"at position {place}, found {found}"
    if expected:
        text += f" but expected {' or '.join(expected)}"
    if set(columns).intersection(compiled.conditioned):
        text += ", or a condition on lengths fails"
    return text
