"""What can be said of a grammar without data: empty and overlapping classes, and its engines."""

import itertools
import math
import random
from collections.abc import Iterator
from typing import Any, Literal

import numpy as np

from recog.core.errors import LimitError, Problem
from recog.syntax.compiled import Compiled
from recog.syntax.engines.chart import Chart
from recog.syntax.engines.determinising import product
from recog.syntax.engines.dfa import Dfa
from recog.syntax.engines.forward import Forward
from recog.syntax.engines.regular import MAX_BUDGET
from recog.syntax.explaining import shown
from recog.syntax.measures import Distances, Probability, chart_of, distances
from recog.syntax.rows import Rows
from recog.syntax.sampling import Sampler
from recog.syntax.text.linking import used_rules
from recog.syntax.text.model import Reference, Rule, lists_classes, mentions

#: Overlap between context-free classes cannot be decided. It is looked for in this many samples.
SAMPLES, SAMPLE_LENGTH = 300, 40
MOST_OVERLAPS = 100
BUDGET = MAX_BUDGET / 4


def check(compiled: Compiled) -> list[Problem]:
    """Return warnings about rules and classes, then a note on each class's engine."""
    problems = [*_unused_rules(compiled), *_endless_rules(compiled), *_unmet_conditions(compiled)]
    if not compiled.syntax.weighted:  # Weighted classes are meant to overlap.
        problems += itertools.islice(_overlaps(compiled), MOST_OVERLAPS)
    return [*problems, *_one_class(compiled), *_engine_notes(compiled)]


def _at(rule: Rule, message: str, severity: Literal["warning", "note"] = "warning") -> Problem:
    if severity == "note":
        return Problem(message, rule.location, severity=severity)
    return rule.source.problem(message, rule.line, rule.column, severity)


def _class_rule(compiled: Compiled, column: int) -> Rule:
    return compiled.syntax.class_rule(compiled.labels[column])


def _one_class(compiled: Compiled) -> Iterator[Problem]:
    """Note alternatives of `start` that have names, as classes do, but are none."""
    start = compiled.syntax.rules["start"]
    named = all(
        each.alias or [type(item) for item in each.items] == [Reference]
        for each in start.alternatives
    )
    if named and start.alternatives[1:] and not (start.label or lists_classes(start)):
        message = (
            f'The grammar is one class, "{compiled.labels[0]}". For a class from each alternative '
            'of "start", make each a rule with a name in lower case: start: a | b'
        )
        yield _at(start, message, "note")


def _unused_rules(compiled: Compiled) -> Iterator[Problem]:
    syntax = compiled.syntax
    ignored = (item for choice in syntax.ignored for item in mentions(choice.alternatives))
    names = [item.name for item in ignored if isinstance(item, Reference)]
    used = set(used_rules(syntax.rules, ["start", *names]))
    for name, rule in syntax.rules.items():
        if name not in used and rule.source is syntax.source:
            yield _at(rule, f'"{name}" is unreachable: nothing under "start" uses it.')


def _endless_rules(compiled: Compiled) -> Iterator[Problem]:
    plain = compiled.plain
    empty = [c for c, root in enumerate(plain.roots) if plain.shortest[root] == math.inf]
    for column in empty:
        message = f'The class "{compiled.labels[column]}" is empty: it derives no string.'
        yield _at(_class_rule(compiled, column), message)
    dead = [symbol for symbol, length in plain.shortest.items() if length == math.inf]
    recursive = {
        symbol
        for group in plain.groups
        for symbol in group
        if len(group) > 1 or symbol in plain.children(symbol)
    }
    for rule in dict.fromkeys(plain.symbols[symbol].rule for symbol in dead if symbol in recursive):
        if rule:
            yield _at(rule, f'"{rule.name}" never ends: give it an alternative without recursion.')


def _unmet_conditions(compiled: Compiled) -> Iterator[Problem]:
    for column in compiled.conditioned:
        if not _samples(compiled, column, 10 * SAMPLES):
            message = (
                f'The class "{compiled.labels[column]}" may be empty: none of '
                f"{10 * SAMPLES:,} random strings met its conditions."
            )
            yield _at(_class_rule(compiled, column), message)


def _samples(compiled: Compiled, column: int, count: int) -> list[Any]:
    shortest = compiled.grammar.shortest[compiled.grammar.roots[column]]
    if shortest > 1000:
        return []
    sampler = compiled.built(Sampler, column)
    return sorted(sampler.draws(count, shortest + SAMPLE_LENGTH, random.Random(0)), key=len)


def _overlaps(compiled: Compiled) -> Iterator[Problem]:
    sampled: dict[int, dict[int, Any]] = {}
    for pair in itertools.combinations(range(len(compiled.labels)), 2):
        if decider := _decider(compiled, pair):
            yield from _regular_overlap(compiled, pair, *decider)
            continue
        for column in set(pair).difference(sampled):
            sampled[column] = _shared_samples(compiled, column)
        shared = [sampled[own][other] for own, other in (pair, pair[::-1]) if other in sampled[own]]
        if shared:
            yield _overlap(compiled, pair, min(shared, key=len))


def _decider(compiled: Compiled, pair: tuple[int, int]) -> tuple[Dfa, list[int]] | None:
    """Return a DFA for two classes, and their places among its outputs, if there is one."""
    engine = compiled.built(Distances, 0)
    plain = all(compiled.nfa(column) and column not in compiled.conditioned for column in pair)
    if compiled.options.cyclic or not plain:
        return None
    places = [engine.regular_columns.index(column) for column in pair]
    if joint := engine.regular.determinise(BUDGET):
        return joint, places
    automata = [each for at in places if isinstance(each := engine.regular.machines[at], Dfa)]
    joint = product(automata, BUDGET) if len(automata) == 2 else None
    return (joint, [0, 1]) if joint else None


def _regular_overlap(
    compiled: Compiled, pair: tuple[int, int], joint: Dfa, places: list[int]
) -> Iterator[Problem]:
    matched = joint.outputs[:, places] == 0
    if not len(states := np.flatnonzero(matched.all(axis=1))):
        return
    witness = [compiled.alphabet.examples[code] for code in joint.witnesses()(int(states[0]))]
    covered = [side for side in (0, 1) if matched[:, side].sum() == len(states)]
    for side in covered:
        inner, outer = compiled.labels[pair[side]], compiled.labels[pair[1 - side]]
        message = (
            f'The class "{inner}" is unreachable: all its strings, such as '
            f'{shown(compiled, witness)}, are also in "{outer}", and are rejected as ambiguous.'
        )
        yield _at(_class_rule(compiled, pair[side]), message)
    if not covered:
        yield _overlap(compiled, pair, witness)


def _shared_samples(compiled: Compiled, column: int) -> dict[int, Any]:
    """Return, for each class, the shortest sample of one class that it also matches."""
    try:
        rows = _samples(compiled, column, SAMPLES)
        engine = compiled.built(distances, 0)
        units, _ = Rows(rows, compiled.tokens).run(engine, compiled.alphabet)
    except LimitError:
        return {}
    return {other: rows[own.argmin()] for other, own in enumerate(units.T) if not own.all()}


def _overlap(compiled: Compiled, pair: tuple[int, int], witness: Any) -> Problem:
    one, other = (compiled.labels[column] for column in pair)
    message = (
        f'The classes "{one}" and "{other}" overlap: {shown(compiled, witness)} is in both, '
        "and is rejected as ambiguous."
    )
    return _at(_class_rule(compiled, pair[1]), message)


def _engine_notes(compiled: Compiled) -> Iterator[Problem]:
    describe = _probability_engine if compiled.syntax.weighted else _distance_engine
    for column, label in enumerate(compiled.labels):
        message = f'"{label}" is {describe(compiled, column)}.'
        if column in compiled.conditioned:
            message += " Rows that pass are then checked against its length conditions."
        if compiled.options.cyclic:
            message += " Every rotation is tried, which multiplies the time by the length."
        yield _at(_class_rule(compiled, column), message, "note")


def _distance_engine(compiled: Compiled, column: int) -> str:
    reach = compiled.options.max_edits
    engine = compiled.built(Distances, reach)
    if nfa := compiled.nfa(column):
        engine.regular.determinise(BUDGET)
        machine = engine.regular.machines[engine.regular_columns.index(column)]
        if isinstance(machine, Dfa):
            return f"regular: a DFA of {len(machine.table):,} states, one look-up a symbol"
        return f"regular: an NFA of {len(nfa.leaf):,} arcs, each tried at every symbol"
    if not compiled.stack_machine(column):
        return f"context-free: {_cost(compiled.built(chart_of, column, reach))}"
    text = "deterministic: an LALR stack machine, in time linear in the length"
    if not engine.costs.exact:
        text += f". Rows that need edits go to {_cost(compiled.built(chart_of, column, reach))}"
    return text


def _probability_engine(compiled: Compiled, column: int) -> str:
    probability = compiled.built(Probability, column, False)
    if isinstance(probability.linear, Forward):
        return "weighted and regular: the forward algorithm, in time linear in the length"
    if probability.linear:
        return "weighted and deterministic: an LALR stack machine, in time linear in the length"
    return f"weighted and context-free: {_cost(probability.chart)}"


def _cost(chart: Chart) -> str:
    growth = "cubic" if chart.cubic else "at most quadratic"
    return f"the chart, in time {growth} in the length, for up to {chart.longest_row:,} symbols"
