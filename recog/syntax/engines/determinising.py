"""Making DFAs within a budget of time: from sets of nodes, from cost vectors, and from others."""

from collections.abc import Callable, Sequence

import numpy as np

from recog.core.arrays import Array
from recog.syntax.engines.dfa import Dfa
from recog.syntax.engines.nfa import Nfa
from recog.syntax.semirings import Semiring

MAX_TRANSITIONS = 4_000_000
MAX_EXPLORED_BYTES = 100_000_000


def subsets(nfa: Nfa, searching: bool, ring: Semiring, budget: float) -> Dfa | None:
    """Return the DFA for exact matching (Rabin and Scott, 1959), if it takes under `budget` ns.

    Its states are small sets, where `explore` would hold a whole word list in each.
    """
    moves: list[dict[int, list[int]]] = [{} for _ in nfa.final]
    budget -= 300 * np.array([len(leaf.chances) for leaf in nfa.leaves])[nfa.leaf].sum()
    if budget < 0:
        return None
    for source, target, leaf in np.array([nfa.source, nfa.target, nfa.leaf]).T.tolist():
        for code in nfa.leaves[leaf].chances:
            moves[source].setdefault(code, []).append(target)
    start, final = (frozenset(np.flatnonzero(ends).tolist()) for ends in (nfa.initial, nfa.final))
    always = start if searching else frozenset()
    sets, numbers, table = [start], {start: 0}, []
    for state, nodes in enumerate(sets):
        reached: dict[int, list[int]] = {}
        for node in nodes:
            for code, targets in moves[node].items():
                reached.setdefault(code, []).extend(targets)
        for code in range(nfa.n_codes):
            following = always.union(reached[code]) if code in reached else always
            table.append(numbers.setdefault(following, len(sets)))
            if table[-1] == len(sets):
                sets.append(following)
        table.append(0 if searching else state)
        budget -= 300 * (nfa.n_codes + sum(map(len, reached.values())))
        if budget < 0 or len(table) > MAX_TRANSITIONS:
            return None
    outputs = [[ring.zero if final.isdisjoint(nodes) else 0] for nodes in sets]
    return Dfa(np.array(table, np.int32).reshape(len(sets), -1), np.array(outputs, ring.dtype))


def explore(
    start: Array,
    step: Callable[[Array, Array], Array],
    output: Callable[[Array], Array],
    n_codes: int,
    effort: float,
    budget: float,
) -> Dfa | None:
    """Number all the vectors that `step` can reach from `start`, or give up.

    `step` maps (size, n) vectors and (n,) codes to new vectors. One transition takes about
    `effort` nanoseconds, and all may take `budget`. The end of a row leaves a state as it is.
    """
    numbers = {start.tobytes(): 0}
    vectors = list(numbers)
    most = min(MAX_TRANSITIONS // n_codes, MAX_EXPLORED_BYTES // start.nbytes)
    batch = max(1, 1_000_000 // (start.nbytes * n_codes))
    rows, outputs, done = [], [], 0
    while done < len(vectors):
        budget -= 60_000
        if len(vectors) > most or len(vectors) * n_codes * (effort + 300) > budget:
            return None
        frontier = np.frombuffer(b"".join(vectors[done : done + batch]), start.dtype)
        frontier = frontier.reshape(-1, len(start)).T
        done += frontier.shape[1]
        outputs.append(output(frontier))
        codes = np.tile(np.arange(n_codes), frontier.shape[1])
        reached = np.ascontiguousarray(step(frontier.repeat(n_codes, axis=1), codes).T)
        keys = reached.view((np.void, start.nbytes)).ravel().tolist()
        fresh = [key for key in dict.fromkeys(keys) if key not in numbers]
        numbers.update(zip(fresh, range(len(vectors), len(vectors) + len(fresh)), strict=True))
        vectors += fresh
        rows.append(np.fromiter(map(numbers.__getitem__, keys), np.int32, len(keys)))
    table = np.concatenate(rows).reshape(-1, n_codes)
    return Dfa(np.column_stack([table, np.arange(len(table), dtype=np.int32)]), np.vstack(outputs))


def product(automata: Sequence[Dfa], budget: float) -> Dfa | None:
    """Return one automaton that does the work of several, if it is small enough."""
    if len(automata) == 1:
        return automata[0]
    firsts = np.cumsum([0, *(len(each.table) for each in automata[:-1])], dtype=np.int32)
    table = np.vstack([each.table + first for each, first in zip(automata, firsts, strict=True)])
    outputs = np.concatenate([each.outputs[:, 0] for each in automata])
    return explore(
        firsts,
        lambda states, codes: table[states, codes],
        lambda states: outputs[states].T,
        table.shape[1] - 1,
        10 * len(automata),
        budget,
    )
