"""Weights from examples: expectation-maximisation by the inside-outside algorithm (Baker, 1979)."""

import math
import warnings
from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from itertools import groupby
from typing import Any, TypeAlias

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import RecogError, quoted
from recog.core.labels import UNLABELLED, encode_labels, match_labels
from recog.core.progress import track
from recog.syntax.compiled import Compiled
from recog.syntax.derivations import derive
from recog.syntax.engines.backward import ForwardBackward
from recog.syntax.engines.nfa import trace_nfa
from recog.syntax.engines.outside import expected_counts
from recog.syntax.engines.stack import OneDerivation
from recog.syntax.measures import Distances
from recog.syntax.productions import Productions
from recog.syntax.rows import Rows, blocks
from recog.syntax.scoring import Scorer
from recog.syntax.text.annotations import with_notes
from recog.syntax.text.model import Alternative, Rule, shares

#: A class's root, and the padded codes and the lengths of some of its rows.
_Block: TypeAlias = tuple[int, Array, Array]


def fitted_text(
    scorer: Scorer, rows: Rows, y: Any, smoothing: float, max_iter: int, tol: float
) -> str:
    """Return a grammar's text with a fitted `p=` on each alternative of its own rules."""
    compiled, syntax = scorer.compiled(rows.tokens), scorer.syntax
    examples = _examples(scorer, rows, y)
    rules = [
        rule
        for rule in syntax.rules.values()
        if rule.source is syntax.source and all(each.line for each in rule.alternatives)
        if len(rule.alternatives) > 1
    ]
    if not rules:
        raise RecogError(f"{syntax.source.name} has no rule with alternatives to weigh.")
    weights = {rule: shares(rule.alternatives) for rule in rules}
    grammar, before = compiled.plain.trimmed(), -math.inf
    n_rows = sum(len(lengths) for _, _, lengths in examples)
    certain, examples = _certain_counts(grammar, examples)
    for _ in track(range(max_iter), "Fitting weights"):
        counts: defaultdict[Alternative | None, float] = defaultdict(float, certain)
        total = _expect(_reweighted(grammar, weights), examples, counts) / n_rows
        for rule in rules:
            for each, weight in zip(rule.alternatives, weights[rule], strict=True):
                total += certain[each] * math.log(max(weight, 1e-300)) / n_rows
            own = [counts[each] + smoothing for each in rule.alternatives]
            weights[rule] = [count / sum(own) for count in own] if sum(own) else weights[rule]
        if total - before < tol:
            break
        before = total
    notes = {rule: [f"p={weight:.6g}" for weight in own] for rule, own in weights.items()}
    return with_notes(syntax.source.text, notes)


def _expect(
    grammar: Productions, examples: list[_Block], counts: defaultdict[Alternative | None, float]
) -> float:
    """Add each alternative's expected uses to `counts`, and return the rows' log probability."""
    total = 0.0
    for root, own in groupby(examples, key=lambda block: block[0]):
        traced = trace_nfa(grammar, root)
        count = ForwardBackward(traced) if traced else partial(expected_counts, grammar, root)
        total += sum(count(codes, lengths, counts) for _, codes, lengths in own)
    return total


def _certain_counts(
    grammar: Productions, examples: list[_Block]
) -> tuple[Counter[Alternative | None], list[_Block]]:
    """Count the rows of deterministic classes, which no weight changes. Return the other rows."""
    parsers = {root: OneDerivation.of(grammar, root) for root in grammar.roots}
    counts: Counter[Alternative | None] = Counter()
    for root, codes, _ in examples:
        if parser := parsers[root]:
            counts += parser.uses(codes)
    return counts, [block for block in examples if not parsers[block[0]]]


def _reweighted(grammar: Productions, weights: Mapping[Rule, list[float]]) -> Productions:
    new: dict[Alternative | None, float] = {
        alternative: weight
        for rule, own in weights.items()
        for alternative, weight in zip(rule.alternatives, own, strict=True)
    }
    of = [
        [way._replace(weight=new.get(way.alternative, way.weight)) for way in ways]
        for ways in grammar.of
    ]
    return replace(grammar, of=of)


def _examples(scorer: Scorer, rows: Rows, y: Any) -> list[_Block]:
    """Return blocks of rows, each with its root. Rows within `max_edits` are first repaired."""
    compiled = scorer.compiled(rows.tokens)
    columns = _columns(scorer, len(rows.cells), y)
    exact, _ = rows.run(compiled.built(Distances, 0), compiled.alphabet)
    reached = scorer.distance(rows, strict=True) < np.inf
    examples = []
    for column, root in enumerate(compiled.plain.roots):
        own = [
            _repaired(compiled, rows.symbols(index), column)
            if exact[index, column]
            else rows.symbols(index)
            for index in np.flatnonzero((columns == column) & reached[:, column]).tolist()
        ]
        for _, encoded in Rows(own, rows.tokens).encoded(compiled.alphabet):
            examples += [(root, *block[1:]) for block in blocks(encoded, compiled.alphabet.size)]
    left_out = int((columns >= 0).sum()) - sum(len(lengths) for _, _, lengths in examples)
    if not examples:
        raise RecogError("No row is within max_edits of its own class, so nothing can be fitted.")
    if left_out:
        message = f"{left_out} rows are not within max_edits of their class, and were left out."
        warnings.warn(message, stacklevel=4)
    return examples


def _repaired(compiled: Compiled, row: Any, column: int) -> Any:
    derivation = derive(compiled, row, [column], compiled.options.max_edits)
    assert derivation
    return compiled.alphabet.row(derivation.symbols)


def _columns(scorer: Scorer, n_rows: int, y: Any) -> Array:
    """Return each row's root, or -1 if it is unlabelled or of the `otherwise` class."""
    classes = scorer.syntax.classes
    if y is None:
        if len(classes) > 1:
            raise RecogError(f"Give y, the class of each row: one of {quoted(classes)}.")
        return np.zeros(n_rows, np.intp)
    labels, codes = encode_labels(y, n_rows)
    if len(unknown := labels[match_labels(labels, scorer.names) < 0]):
        raise RecogError(f"The grammar has no class {quoted(unknown)}: it knows {quoted(classes)}.")
    return np.where(codes == UNLABELLED, -1, np.append(match_labels(labels, classes), -1)[codes])
