"""A grammar made ready for characters or for tokens. Each engine is built when first needed."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from recog.core.errors import LimitError
from recog.syntax.alphabets import Alphabet, CharacterAlphabet, TokenAlphabet
from recog.syntax.costs import Costs
from recog.syntax.engines.earley import Earley
from recog.syntax.engines.nfa import Nfa, build_nfa
from recog.syntax.engines.regular import MAX_BUDGET, CostVectors, Regular
from recog.syntax.engines.stack import StackMachine, build_stack_machine
from recog.syntax.lowering import Atom, Lowering
from recog.syntax.productions import Productions
from recog.syntax.rows import Rows
from recog.syntax.text.model import Literal, Syntax
from recog.syntax.text.options import Options
from recog.syntax.text.regexes import character

Built = TypeVar("Built")


class Compiled:
    """The productions and alphabet of a grammar, and a store of what is derived from them.

    Attributes
    ----------
    plain : the productions, whose leaves are the terminals as written
    labels : the class of each root
    """

    def __init__(self, syntax: Syntax, options: Options, tokens: bool) -> None:
        self.syntax, self.options, self.labels = syntax, options, list(syntax.classes)
        self.tokens = tokens
        #: What stands between symbols when they are shown as text.
        self.joiner = " " if tokens else ""
        lowering = Lowering(syntax, tokens, bool(options.ignore_case))
        roots = lowering.classes()
        make_alphabet = _token_alphabet if tokens else _character_alphabet
        self.alphabet = make_alphabet(syntax, options, lowering.atoms.values())
        self.plain = lowering.productions(roots, self.alphabet.chances, self.alphabet.size)
        self._built: dict[tuple[Any, ...], Any] = {}

    @cached_property
    def grammar(self) -> Productions:
        """The productions that engines run."""
        return self.plain.simplified()

    @cached_property
    def earley(self) -> Earley:
        return Earley(self.grammar, self.syntax.weighted)

    @cached_property
    def conditioned(self) -> list[int]:
        """The classes that have length conditions."""
        grammar = self.grammar
        return [column for column, root in enumerate(grammar.roots) if grammar.conditioned(root)]

    def built(self, make: Callable[..., Built], *arguments: Any) -> Built:
        """Return `make(self, *arguments)`, which is called only the first time."""
        if (key := (make, *arguments)) not in self._built:
            self._built[key] = make(self, *arguments)
        result: Built = self._built[key]
        return result

    def costs(self, reach: float = math.inf) -> Costs:
        """Return the edit costs, capped just beyond `reach`."""
        return self.built(_costs, reach)

    def nfa(self, column: int) -> Nfa | None:
        """Return a class's automaton, without its length conditions, if it has one."""
        return self.built(_nfa, column)

    def stack_machine(self, column: int) -> StackMachine | None:
        """Return a class's LALR machine, without its length conditions, if it has one."""
        return self.built(_stack_machine, column)

    def codes(self, symbols: Sequence[str]) -> list[int]:
        """Return the codes of one row."""
        return list(self.alphabet.encode([symbols])[0].tolist())


def _costs(compiled: Compiled, reach: float) -> Costs:
    return Costs(compiled.options, compiled.alphabet, reach)


def _nfa(compiled: Compiled, column: int) -> Nfa | None:
    return build_nfa(compiled.grammar, compiled.grammar.roots[column])


def _stack_machine(compiled: Compiled, column: int) -> StackMachine | None:
    return build_stack_machine(compiled.grammar, compiled.grammar.roots[column])


def _paired(options: Options) -> list[str]:
    return [symbol for one, other, _ in options.pair_costs for symbol in (one, other)]


def _character_alphabet(syntax: Syntax, options: Options, atoms: Iterable[Atom]) -> Alphabet:
    ignore_case = bool(options.ignore_case)
    paired = [character(symbol, ignore_case) for symbol in _paired(options) if len(symbol) == 1]
    return CharacterAlphabet([*atoms, *paired], ignore_case)


def _token_alphabet(syntax: Syntax, options: Options, atoms: Iterable[Atom]) -> Alphabet:
    """Tell kinds of token apart by one DFA over their characters, for all the patterns."""
    ignore_case, distinct = bool(options.ignore_case), dict.fromkeys(atoms)
    words = [atom.text for atom in distinct if isinstance(atom, Literal)] + _paired(options)
    patterns: list[Atom] = [atom for atom in distinct if not isinstance(atom, Literal)]
    if not patterns:
        return TokenAlphabet(words, [("", set())], lambda tokens: [0] * len(tokens), ignore_case)
    lowering = Lowering(syntax, False, ignore_case)
    roots = lowering.terminals(patterns)
    letters = CharacterAlphabet(lowering.atoms.values(), ignore_case)
    grammar = lowering.productions(roots, letters.chances, letters.size).simplified()
    exact = Costs(Options(), letters, 0)
    vectors = [CostVectors(nfa, exact) for root in roots if (nfa := build_nfa(grammar, root))]
    dfa = Regular(vectors).determinise(MAX_BUDGET / 4) if len(vectors) == len(roots) else None
    if dfa is None:
        raise LimitError(f"{syntax.source.name}: its terminals are too intricate for tokens.")
    # The empty token, which is the start state's, is the example of a kind only as a last resort.
    states = np.roll(np.arange(len(dfa.table)), -1)
    misses, firsts, kinds = np.unique(
        dfa.outputs[states], axis=0, return_index=True, return_inverse=True
    )
    witness, kind_at = dfa.witnesses(), np.roll(kinds.ravel(), 1)[:, None]
    described = [
        (
            letters.row(letters.examples[code] for code in witness(states[first])),
            {pattern for pattern, miss in zip(patterns, row, strict=True) if not miss},
        )
        for row, first in zip(misses, firsts, strict=True)
    ]

    def kind_of(tokens: list[str]) -> list[int]:
        found, _ = Rows(tokens, False).run(lambda codes, _: kind_at[dfa.run(codes)], letters)
        return list(found[:, 0].tolist())

    return TokenAlphabet(words, described, kind_of, ignore_case)
