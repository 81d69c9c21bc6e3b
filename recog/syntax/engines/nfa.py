"""Finite automata from the productions of a class, where it is regular (Nederhof, 2000)."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from recog.core.arrays import Array
from recog.syntax.graph import reachable
from recog.syntax.productions import Production, Productions
from recog.syntax.semirings import LOG_TOTAL, MATCH, Semiring, closure_steps

#: A larger automaton is not built: its class goes to another engine.
MAX_STATES = 300_000
MAX_ARCS = 1_000_000

_END = 0


class Leaf(NamedTuple):
    """The codes that an arc reads, with their chances, and the tags of the symbols around it."""

    chances: dict[int, float]
    exact: bool
    tags: frozenset[int]


class _Scope(NamedTuple):
    """Where in a derivation a state lies: outside exact parts or not, and within which tags."""

    loose: bool
    tags: frozenset[int]


@dataclass(frozen=True, eq=False)
class Nfa:
    """An automaton in which each arc reads one symbol.

    Attributes
    ----------
    source, target, leaf, weight : (arcs,) where `leaf` indexes `leaves`
    initial, final : (nodes,) the values of starting and of ending at each node
    loose : (nodes,) whether a stray symbol may be deleted there: not inside an exact part
    """

    source: Array
    target: Array
    leaf: Array
    weight: Array
    leaves: Sequence[Leaf]
    n_codes: int
    initial: Array
    final: Array
    loose: Array

    def chances(self) -> Array:
        """Return (leaves, codes + 1): each leaf's chance of each code, and 0 for a row's end."""
        chances = np.zeros((len(self.leaves), self.n_codes + 1))
        for index, leaf in enumerate(self.leaves):
            chances[index, list(leaf.chances)] = list(leaf.chances.values())
        return chances

    def reversed(self) -> "Nfa":
        """Return the automaton that reads from right to left."""
        return replace(
            self, source=self.target, target=self.source, initial=self.final, final=self.initial
        )


def side_by_side(automata: Sequence[Nfa]) -> Nfa:
    """Return several automata as one, whose nodes are theirs in turn."""
    nodes = np.cumsum([0, *(len(each.final) for each in automata)])
    leaves = np.cumsum([0, *(len(each.leaves) for each in automata)])
    shifts = {"source": nodes, "target": nodes, "leaf": leaves}
    arrays: dict[str, Any] = {
        name: np.concatenate(
            [
                getattr(each, name) + shifts[name][index] if name in shifts else getattr(each, name)
                for index, each in enumerate(automata)
            ]
        )
        for name in (*shifts, "weight", "initial", "final", "loose")
    }
    return replace(automata[0], leaves=[one for each in automata for one in each.leaves], **arrays)


class _Unsuited(Exception):
    """The class is not regular in form, or its automaton is too large."""


@dataclass
class _Graph:
    """States that either read a leaf, or skip to others for nothing but a weight."""

    grammar: Productions
    #: Whether paths must match derivations one to one, as sums of probabilities need.
    counting: bool
    tags: Mapping[int, int]
    #: Whether productions may be joined. If not, each has a skip of its own in `choices`.
    merging: bool = True
    choices: list[tuple[int, int, Production]] = field(default_factory=list)
    #: What stands for several leaves at once, by negative numbers.
    mixtures: dict[int, tuple[dict[int, float], bool]] = field(default_factory=dict)
    reads: dict[int, tuple[int, int]] = field(default_factory=dict)
    skips: dict[int, list[tuple[int, float]]] = field(default_factory=dict)
    scopes: list[_Scope] = field(default_factory=list)
    _known: dict[tuple[int, int, _Scope], int] = field(default_factory=dict)
    _productions: dict[int, list[Production]] = field(default_factory=dict)
    _left_groups: dict[int, list[int]] = field(default_factory=dict)
    _pending: list[tuple[int, int, int]] = field(default_factory=list)

    def build(self, root: int) -> int:
        """Add the states of a class, and return the first."""
        symbols = set(self.grammar.under([root]))
        if any(MAX_STATES < self.grammar.longest[symbol] < math.inf for symbol in symbols):
            raise _Unsuited
        groups = [group for group in self.grammar.groups if group[0] in symbols]
        leftward = [group for group in groups if self._recurs_on_left(group)]
        self._left_groups = {symbol: group for group in leftward for symbol in group}
        scope = _Scope(not self.grammar.symbols[root].exact, frozenset())
        start = self._before((root,), self._state(scope), scope)
        while self._pending:
            self._expand(*self._pending.pop())
        return start

    def _recurs_on_left(self, group: list[int]) -> bool:
        """Whether a group has left recursion. Recursion in the middle is refused."""
        members, sides = set(group), set()
        for symbol in members.difference(self.grammar.leaves):
            for body, *_ in self.grammar.of[symbol]:
                places = [place for place, child in enumerate(body) if child in members]
                if places and places not in ([0], [len(body) - 1]):
                    raise _Unsuited
                if places and len(body) > 1:
                    sides.add("right" if places[0] else "left")
        # `a: x a | a y | z` is x* z y*, though that forgets the order of the choices.
        if len(sides) == 2 and (len(group) > 1 or self.counting):
            raise _Unsuited
        if "left" in sides and len(group) > 1 and not members.isdisjoint(self.tags):
            raise _Unsuited  # Which of them a symbol lies within would show only later.
        return "left" in sides

    def _state(self, scope: _Scope) -> int:
        if len(self.scopes) >= MAX_STATES:
            raise _Unsuited
        self.scopes.append(scope)
        return len(self.scopes) - 1

    def _before(self, body: Sequence[int], state: int, scope: _Scope) -> int:
        """Return the state from which `body` leads to `state`. Equal endings are shared."""
        for symbol in reversed(body):
            key = (symbol, state, scope)
            if key not in self._known:
                entry = self._known[key] = self._state(scope)
                if symbol < 0 or symbol in self.grammar.leaves:
                    self.reads[entry] = (symbol, state)
                elif (inner := self._inside(symbol, scope)) != scope:
                    self._skip(entry, self._before((symbol,), state, inner), 1.0)
                else:
                    self._pending.append((symbol, entry, state))
            state = self._known[key]
        return state

    def _inside(self, symbol: int, scope: _Scope) -> _Scope:
        meaning = self.grammar.symbols[symbol]
        tags = scope.tags | {self.tags[symbol]} if symbol in self.tags else scope.tags
        return _Scope(
            scope.loose and not meaning.exact, frozenset() if meaning.kind == "ignored" else tags
        )

    def _skip(self, source: int, target: int, weight: float) -> None:
        self.skips.setdefault(source, []).append((target, weight))

    def _choose(self, source: int, target: int, way: Production) -> None:
        self._skip(source, target, way.weight)
        if not self.merging:
            self.choices.append((source, target, way))

    def _expand(self, symbol: int, entry: int, after: int) -> None:
        scope = self.scopes[entry]
        if symbol not in self._left_groups:
            for way in self._merged(symbol) if self.merging else self.grammar.of[symbol]:
                self._choose(entry, self._before(way.body, after, scope), way)
            return
        done = {member: self._state(scope) for member in self._left_groups[symbol]}
        self._skip(done[symbol], after, 1.0)
        for member, end in done.items():
            for way in self.grammar.of[member]:
                if (body := way.body) and body[0] in done:
                    self._choose(done[body[0]], self._before(body[1:], end, scope), way)
                elif body and body[-1] in done:
                    self._choose(entry, self._before(body[:-1], entry, scope), way)
                else:
                    self._choose(entry, self._before(body, end, scope), way)

    def _merged(self, symbol: int) -> list[Production]:
        """Return a symbol's productions, joining those that differ only in their first leaf."""
        if symbol not in self._productions:
            grammar, merged = self.grammar, []
            alike: dict[tuple[bool, tuple[int, ...]], list[tuple[int, float]]] = {}
            for way in grammar.of[symbol]:
                if (body := way.body) and body[0] in grammar.leaves:
                    key = (grammar.symbols[body[0]].exact, body[1:])
                    alike.setdefault(key, []).append((body[0], way.weight))
                else:
                    merged.append(way)
            for (exact, rest), firsts in alike.items():
                leaf, weight = (self._mixture(firsts, exact), 1.0) if firsts[1:] else firsts[0]
                merged.append(Production((leaf, *rest), weight))
            self._productions[symbol] = merged
        return self._productions[symbol]

    def _mixture(self, leaves: list[tuple[int, float]], exact: bool) -> int:
        chances: dict[int, float] = {}
        for leaf, weight in leaves:
            for code, chance in self.grammar.leaves[leaf].items():
                before, share = chances.get(code, 0.0), weight * chance
                chances[code] = before + share if self.counting else max(before, share)
        self.mixtures[-1 - len(self.mixtures)] = (chances, exact)
        return -len(self.mixtures)

    def leaf(self, symbol: int, tags: frozenset[int]) -> Leaf:
        """Return what a reading state reads."""
        if symbol < 0:
            return Leaf(*self.mixtures[symbol], tags)
        return Leaf(self.grammar.leaves[symbol], self.grammar.symbols[symbol].exact, tags)

    def closures(self, ring: Semiring) -> dict[int, dict[int, Any]]:
        """Return, for each state, the reading states and the end that it can skip to."""
        flows: dict[int, dict[int, Any]] = {}
        for state, skips in self.skips.items():
            flow = flows[state] = {}
            for target, weight in skips:
                flow[target] = ring.add(flow.get(target, ring.zero), ring.weigh(weight))
        closures: dict[int, dict[int, Any]] = {state: {} for state in range(len(self.scopes))}
        closures.update({state: {state: ring.one} for state in (_END, *self.reads)})
        work = 0
        for state, other, factor in closure_steps(flows, ring):
            mine = closures[state]
            if (work := work + len(closures[other])) > 2 * MAX_ARCS:
                raise _Unsuited
            for goal, value in closures[other].items():
                before = ring.zero if state == other else mine.get(goal, ring.zero)
                mine[goal] = ring.add(before, ring.multiply(factor, value))
        return closures

    def landings(self, state: int) -> list[int]:
        """Return a state, and the loose ones at which it can leave its exact part."""
        if self.scopes[state].loose:
            return [state]

        def onward(at: int) -> Iterator[int]:
            return (target for target, _ in self.skips.get(at, ()) if not self.scopes[at].loose)

        return [state, *(other for other in reachable([state], onward) if self.scopes[other].loose)]


def build_nfa(
    grammar: Productions, root: int, ring: Semiring = MATCH, tags: Mapping[int, int] | None = None
) -> Nfa | None:
    """Return the automaton of a class, weighted in `ring`, or None if it has none that is small.

    `tags` gives some symbols a number, which every arc within them then carries.
    """
    graph = _Graph(grammar, ring.plus in (np.add, np.logaddexp), tags or {})
    try:
        start = graph.build(root)
        return _without_skips(graph, start, ring).nfa
    except _Unsuited:
        return None


class Traced(NamedTuple):
    """An automaton, and the skips between states that its arcs and final values sum up.

    Attributes
    ----------
    paths : the first and last state of the skips in each arc, and then in each final value
    skips, closures : where each state skips to at once, and to which last states in all
    choices : the skips that stand for productions
    """

    nfa: Nfa
    paths: list[tuple[int, int]]
    skips: dict[int, list[tuple[int, float]]]
    closures: dict[int, dict[int, Any]]
    choices: list[tuple[int, int, Production]]


def trace_nfa(grammar: Productions, root: int) -> Traced | None:
    """Return the automaton of a class in `LOG_TOTAL`, with the productions behind its weights."""
    graph = _Graph(grammar, counting=True, tags={}, merging=False)
    try:
        return _without_skips(graph, graph.build(root), LOG_TOTAL)
    except _Unsuited:
        return None


def _without_skips(graph: _Graph, start: int, ring: Semiring) -> Traced:
    closures = graph.closures(ring)
    targets = {target for _, target in graph.reads.values()}
    landings = {state: graph.landings(state) if ring is MATCH else [state] for state in targets}
    states, nodes = [start], {start: 0}
    leaves: dict[tuple[int, frozenset[int]], int] = {}
    arcs, weights, paths = [], [], []
    for node, state in enumerate(states):
        for reader, weight in closures[state].items():
            leaf, target = graph.reads.get(reader, (0, -1))
            for landing in landings.get(target, ()):
                if landing not in nodes:
                    nodes[landing] = len(states)
                    states.append(landing)
                number = leaves.setdefault((leaf, graph.scopes[reader].tags), len(leaves))
                arcs.append((node, nodes[landing], number))
                weights.append(weight)
                paths.append((state, reader))
        if len(arcs) > MAX_ARCS:
            raise _Unsuited
    source, target_nodes, leaf_numbers = np.array(arcs, np.intp).reshape(-1, 3).T
    final = np.array([closures[state].get(_END, ring.zero) for state in states])
    initial = np.array([ring.one] + [ring.zero] * (len(states) - 1))
    loose = np.array([graph.scopes[state].loose for state in states])
    read = ([graph.leaf(*each) for each in leaves], graph.grammar.n_codes)
    nfa = Nfa(source, target_nodes, leaf_numbers, np.array(weights), *read, initial, final, loose)
    paths += [(state, _END) for state in states]
    return Traced(nfa, paths, graph.skips, closures, graph.choices)


class Inflow:
    """An automaton's arcs, ordered so that a few array calls add up what reaches each node.

    Nodes are renumbered by falling in-degree. The few busiest each own a run of arcs. For the
    others, the first arcs form one layer, the second arcs the next, and so on.

    Attributes
    ----------
    nodes : (nodes,) the old number of each node
    arcs : (arcs,) the old number of each arc
    source, target : (arcs,) the new numbers of each arc's nodes
    """

    def __init__(self, nfa: Nfa, ring: Semiring) -> None:
        self._ring = ring
        degrees = np.bincount(nfa.target, minlength=len(nfa.final))
        self.nodes = np.argsort(-degrees, kind="stable")
        renumbered, degrees = np.argsort(self.nodes), degrees[self.nodes]
        hubs = int(np.argmin(np.append(degrees, 0) + 2 * np.arange(len(degrees) + 1)))
        by_target = np.argsort(renumbered[nfa.target], kind="stable")
        firsts = degrees.cumsum() - degrees
        target = np.repeat(np.arange(len(degrees)), degrees)
        layer = np.where(target < hubs, -1, np.arange(len(target)) - firsts[target])
        self.arcs = by_target[np.argsort(layer, kind="stable")]
        self.source, self.target = renumbered[np.array([nfa.source, nfa.target])[:, self.arcs]]
        self._hubs = [slice(firsts[hub], firsts[hub] + degrees[hub]) for hub in range(hubs)]
        bounds = np.bincount(layer + 1, minlength=2).cumsum().tolist()
        self._layers = [
            (slice(hubs, hubs + stop - start), slice(start, stop))
            for start, stop in pairwise(bounds)
        ]

    def gather(self, flowing: Array) -> Array:
        """Turn (arcs, rows) values into the (nodes, rows) totals at their targets."""
        ring = self._ring
        totals = np.empty((len(self.nodes), flowing.shape[1]), flowing.dtype)
        for hub, arcs in enumerate(self._hubs):
            totals[hub] = ring.total(flowing[arcs])
        nodes, arcs = self._layers[0]
        totals[nodes] = flowing[arcs]
        totals[nodes.stop :] = ring.zero
        for nodes, arcs in self._layers[1:]:
            ring.plus(totals[nodes], flowing[arcs], out=totals[nodes])
        return totals


def endings(lengths: Array) -> dict[int, Array]:
    """Return the rows of each length."""
    order = np.argsort(lengths, kind="stable")
    distinct, firsts = np.unique(lengths[order], return_index=True)
    return dict(zip(distinct.tolist(), np.split(order, firsts[1:]), strict=True))
