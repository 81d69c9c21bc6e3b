"""Grammars in which each symbol depends on the k - 1 symbols before it.

The strict form is the smallest k-testable language that holds the examples (García and Vidal,
1990), with their frequencies. The smoothed form may also fall back on a shorter context, as often
as the longer one met something new (Witten and Bell, 1991).
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from recog.core.arrays import Array
from recog.syntax.learning.writing import ANY, LearnedRule
from recog.syntax.text.words import quote

#: Stands before the first symbol of a row, and after its last.
_EDGE = ""

Context = tuple[str, ...]


def k_testable_rules(
    name: str, rows: Sequence[Sequence[str]], weights: Array, k: int, smooth: bool
) -> list[LearnedRule]:
    """Return the rules of one class. The first is called `name`."""
    following = _following(rows, weights, k, smooth)
    first = _longest((_EDGE,), following)
    contexts = sorted(following, key=lambda context: (context != first, len(context), context))
    names = {context: f"_{name}_{number}" for number, context in enumerate(contexts)} | {
        first: name
    }
    rules = []
    for context in contexts:
        counts = following[context]
        choices = {
            symbol and f"{quote(symbol)} {names[_longest((*context, symbol), following)]}": count
            for symbol, count in sorted(counts.items())
        }
        if smooth:
            fallback = names[context[1:]] if context else f"{ANY} {names[()]}"
            choices[fallback] = len(counts)
        rules.append(LearnedRule(names[context], choices, _described(context)))
    return rules


def _following(
    rows: Sequence[Sequence[str]], weights: Array, k: int, smooth: bool
) -> dict[Context, dict[str, float]]:
    """Return the weight of each symbol after each context."""
    following: dict[Context, dict[str, float]] = defaultdict(lambda: defaultdict(float))
    for weight, numbers in groupby(weights.argsort().tolist(), key=weights.tolist().__getitem__):
        grams: Counter[Context] = Counter()
        for number in numbers:
            padded = [*[_EDGE] * (k - 1), *rows[number], _EDGE]
            grams.update(zip(*(padded[start:] for start in range(k)), strict=False))
        for gram, count in grams.items():
            context = gram[max(0, gram[:-1].count(_EDGE) - 1) : -1]
            for start in range(len(context) + 1 if smooth else 1):
                following[context[start:]][gram[-1]] += weight * count
    # A context that was seen once says nothing that its shorter one does not.
    return {
        context: counts
        for context, counts in following.items()
        if not (smooth and context) or sum(counts.values()) > 1.5
    }


def _longest(symbols: Context, known: dict[Context, dict[str, float]]) -> Context:
    """Return the longest ending of `symbols` that is a known context."""
    return next(symbols[start:] for start in range(len(symbols) + 1) if symbols[start:] in known)


def _described(context: Context) -> str:
    symbols = " ".join(quote(symbol) for symbol in context if symbol)
    if context[:1] == (_EDGE,):
        return f"After {symbols} at the beginning" if symbols else "At the beginning"
    return f"After {symbols or 'anything'}"
