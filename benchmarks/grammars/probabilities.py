"""Viterbi and inside probabilities, and large weighted regular grammars."""

import math
import random
from collections.abc import Callable, Iterator
from types import ModuleType

from benchmarks.grammars import workloads as work
from benchmarks.grammars.workloads import peer, strings, versus
from benchmarks.harness import Result, duration, speed, timed
from recog import Grammar


def run() -> Iterator[Result]:
    grammar, rows = Grammar(work.FOLDS), strings(work.fold, 100, 500, [0])
    viterbi = _nltk(nltk) if (nltk := peer("nltk")) else None
    for name, best in (("Viterbi", True), ("Inside probability", False)):
        what = f"{name}, 500 x 100"
        ours = timed(lambda best=best: grammar.log_probability(rows, best=best))
        if genlm := peer("genlm.grammar"):
            yield versus(what, ours, "genlm-grammar", _genlm(genlm, best), rows[:10], 25)
        if viterbi and best:
            yield versus(what, ours, "NLTK", viterbi, rows[:1], 500)
        elif viterbi:  # NLTK's inside parser lists every tree, and does not finish.
            theirs, _ = timed(lambda: viterbi(rows[0]), repeats=1)
            yield speed(f"{what}, a row", ours[0] / len(rows), "NLTK's Viterbi", theirs, 500)
    yield from _profiles()


def _genlm(genlm: ModuleType, best: bool) -> Callable[[str], float]:
    ring = genlm.MaxTimes if best else genlm.Float
    grammar = genlm.CFG(ring, "S", set("acgu"))
    for body, weight in work.FOLD_RULES.items():
        grammar.add(ring(weight) if best else weight, "S", *body)
    parser = genlm.Earley(grammar)

    def answer(row: str) -> float:
        parser.clear_cache()
        return math.log(parser(row).score if best else parser(row))

    return answer


def _nltk(nltk: ModuleType) -> Callable[[str], float]:
    lines = (
        "S -> " + " ".join(part if part == "S" else repr(part) for part in body) + f" [{weight}]"
        for body, weight in work.FOLD_RULES.items()
    )
    parser = nltk.ViterbiParser(nltk.PCFG.fromstring("\n".join(lines)))
    return lambda row: math.log(sum(tree.prob() for tree in parser.parse(list(row))))


def profile_grammar(classes: int, states: int, symbols: int) -> str:
    """Return left-to-right classes, as a learner writes them: each state emits, then moves on."""
    generator = random.Random(0)
    lines = ["start: " + " | ".join(f"c{label}_0" for label in range(classes))]
    for label in range(classes):
        for state in range(states):
            name = f"c{label}_{state}"
            moves = [f"c{label}_{to}" if to < states else "" for to in range(state, state + 5)]
            ways = {name: [f"e{name} {move}" for move in dict.fromkeys(moves)]}
            ways[f"e{name}"] = [f'"{chr(48 + code)}"'.replace("\\", "~") for code in range(symbols)]
            for head, bodies in ways.items():
                weighted = (f"{body}  //! p={generator.random() + 0.01:.3f}" for body in bodies)
                lines.append(f"{head}: " + "\n  | ".join(weighted))
    return "\n".join(lines)


def _profiles() -> Iterator[Result]:
    generator = random.Random(1)
    rows = ["".join(generator.choices("0123456789", k=70)) for _ in range(1000)]
    for symbols in (11, 64):
        text = profile_grammar(22, 100, symbols)
        sources = (f"profiles{number}" for number in range(10**6))  # A new name is read afresh.

        def loaded(text: str = text, sources: Iterator[str] = sources) -> Grammar:
            (grammar := Grammar(text, source=next(sources))).predict(rows[:1])
            return grammar

        seconds, grammar = timed(loaded, repeats=1)
        what = f"22 weighted classes of 100 states and {symbols} symbols"
        yield Result(
            f"{what}, {text.count('p='):,} lines: load and first answer", duration(seconds)
        )
    seconds, _ = timed(lambda: grammar.predict(rows), repeats=1)
    yield Result(f"{what}: `predict`, 1,000 x 70, a row", duration(seconds / len(rows)))
