"""Left-to-right stochastic grammars: a chain of positions, which a row may linger at or skip.

They are hidden Markov models of Bakis' form, fitted by the Baum-Welch algorithm. The smoothing
was chosen by cross-validation within half a of the Copenhagen chromosomes.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np

from recog.core.arrays import Array
from recog.syntax.learning.writing import ANY, LearnedRule
from recog.syntax.text.words import quote

_ROUNDS = 8
#: So many imagined rows follow the expected moves, and give each position any symbol.
_MOVE_PRIOR, _SYMBOL_PRIOR = 5.0, 0.5
#: The share of a position's symbols that its neighbours also get.
_LENT = 0.05
#: A symbol or an early end with a lower count than this is not worth a line of its own.
_NOTABLE = 0.25
#: Lets a row of any length be aligned in training.
_ESCAPE = 1e-6
#: The most symbols times positions that are worked on at a time.
_BLOCK = 1 << 21


@dataclass(frozen=True)
class Batch:
    """Rows, longest first, interleaved: all first symbols, then all second symbols, and so on.

    Attributes
    ----------
    symbols : (total,) codes
    bounds : where each step begins in `symbols`, and where the last one ends
    lasts : (n,) the place of each row's last symbol
    weights : (n,)
    """

    symbols: Array
    bounds: list[int]
    lasts: Array
    weights: Array


def profile_rules(
    name: str,
    rows: Sequence[Sequence[str]],
    weights: Array,
    positions: int,
    background: Mapping[str, float],
) -> list[LearnedRule]:
    """Return the rules of one class. `background` counts the symbols of all classes."""
    usual = np.array(list(background.values())) / sum(background.values())
    return _rules(name, *_fitted(*_coded(rows, background), weights, positions, usual), background)


def positional_rules(
    name: str, rows: Sequence[Sequence[str]], weights: Array, background: Mapping[str, float]
) -> list[LearnedRule]:
    """Return the rules of a rigid chain, in which a row's nth symbol is at the nth position."""
    codes, lengths = _coded(rows, background)
    positions = lengths.max()
    symbols = np.zeros((len(background), positions))
    np.add.at(symbols, (codes, _places(lengths)), weights.repeat(lengths))
    # Any row may be shorter than those seen, or linger at the last position.
    moves = np.diag(np.append(symbols.sum(axis=0), 0))
    moves[1:, -1] = np.bincount(lengths, weights)[1:] + _NOTABLE
    moves[-1, -2] = _NOTABLE
    return _rules(name, moves, symbols, background)


def _coded(rows: Sequence[Sequence[str]], alphabet: Iterable[str]) -> tuple[Array, Array]:
    """Return the codes of all rows, end to end, and their lengths."""
    code_of = {symbol: code for code, symbol in enumerate(alphabet)}
    codes = np.fromiter(map(code_of.__getitem__, chain.from_iterable(rows)), np.intp)
    return codes, np.array(list(map(len, rows)))


def _places(lengths: Array) -> Array:
    """Return each symbol's place in its row."""
    places: Array = np.arange(lengths.sum()) - (lengths.cumsum() - lengths).repeat(lengths)
    return places


def _rules(name: str, moves: Array, symbols: Array, alphabet: Iterable[str]) -> list[LearnedRule]:
    """Write counts of moves and of symbols, shaped as in `expected_counts`, as rules."""
    literals = list(map(quote, alphabet))
    rules = [LearnedRule(name, _steps(name, moves, 0))]
    for position, counts in enumerate(symbols.T, 1):
        choices = {literals[code]: counts[code] for code in np.flatnonzero(counts >= _NOTABLE)}
        choices[ANY] = _SYMBOL_PRIOR + counts[counts < _NOTABLE].sum()
        rules.append(LearnedRule(f"{name}_at{position}", choices))
        # Lark leaves a rule with an underscore out of trees, which then list the positions.
        rules.append(LearnedRule(f"_{name}_after{position}", _steps(name, moves, position)))
    return rules


def _steps(name: str, moves: Array, position: int) -> dict[str, float]:
    """Return the alternatives that follow a position: later ones, itself, and perhaps the end."""
    *onward, end = moves[position].tolist()
    steps = {
        f"{name}_at{to} _{name}_after{to}": count for to, count in enumerate(onward, 1) if count
    }
    near_end = end > 0 and position + 3 > len(onward)
    return steps | {"": end} if end >= _NOTABLE or near_end else steps


def _fitted(
    codes: Array, lengths: Array, weights: Array, positions: int, usual: Array
) -> tuple[Array, Array]:
    """Return the smoothed counts of moves, shaped as in `expected_counts`, and of symbols."""
    prior = _MOVE_PRIOR * _expected_moves(positions, lengths.mean())
    # To begin with, each row is spread evenly over the positions.
    places = ((_places(lengths) + 0.5) * positions / lengths.repeat(lengths)).astype(np.intp)
    cells = np.bincount(codes * positions + places, weights.repeat(lengths), len(usual) * positions)
    moves, symbols = prior, cells.reshape(len(usual), positions).astype(np.float64)
    batches = list(batches_of(codes, lengths, weights, positions))
    for _ in range(_ROUNDS):
        emissions = symbols + _SYMBOL_PRIOR * usual[:, None]
        model = moves / moves.sum(axis=1, keepdims=True), emissions / emissions.sum(axis=0)
        moves, seen = prior.copy(), np.zeros((len(usual), positions + 2))
        for batch in batches:
            moved, emitted = expected_counts(batch, *model)
            moves += moved
            seen[:, 1:-1] += emitted
        symbols = seen[:, 1:-1] + _LENT * (seen[:, :-2] + seen[:, 2:])
    return moves, symbols


def _expected_moves(positions: int, length: float) -> Array:
    """Return move probabilities that take about `length` symbols to pass all positions."""
    stay = max(0.04, 1 - positions / length / 1.14)
    shares = [stay, *np.multiply(1 - stay, [0.88, 0.1, 0.02])]
    shape = positions + 1, positions + len(shares)
    band = np.sum([share * np.eye(*shape, k=jump) for jump, share in enumerate(shares)], axis=0)
    ends = band[:, positions + 1 :].sum(axis=1) + _ESCAPE
    return np.column_stack([band[:, 1 : positions + 1], ends])


def batches_of(codes: Array, lengths: Array, weights: Array, positions: int) -> Iterator[Batch]:
    """Group the rows, none of which is empty. `codes` holds them end to end."""
    starts = lengths.cumsum() - lengths
    order = np.argsort(-lengths, kind="stable")
    while len(order):
        longest = lengths[order[0]]
        rows, order = np.split(order, [max(1, _BLOCK // (positions * longest))])
        steps = np.arange(longest)[:, None]
        active = steps < lengths[rows]
        bounds = np.append(0, active.sum(axis=1).cumsum())
        lasts = bounds[lengths[rows] - 1] + np.arange(len(rows))
        yield Batch(codes[(starts[rows] + steps)[active]], bounds.tolist(), lasts, weights[rows])


def expected_counts(batch: Batch, moves: Array, emissions: Array) -> tuple[Array, Array]:
    """Return how often each move and each emission is used, over all alignments of the rows.

    `moves` is (positions + 1, positions + 1): its first row is the beginning, and its last column
    the end. `emissions` is (symbols, positions).
    """
    onward, ends = np.ascontiguousarray(moves[1:, :-1]), moves[1:, -1]
    spans = list(zip(batch.bounds, batch.bounds[1:], strict=False))
    likelihoods = emissions[batch.symbols]
    forward, ones = np.empty_like(likelihoods), np.ones(len(ends))
    reached = moves[:1, :-1]
    for start, stop in spans:
        here = np.multiply(
            reached[: stop - start], likelihoods[start:stop], out=forward[start:stop]
        )
        # Each step is scaled to sum to 1, so that long rows do not underflow.
        scale = 1 / (here @ ones)[:, None]
        here *= scale
        likelihoods[start:stop] *= scale
        reached = here @ onward
    backward, counts = np.empty_like(forward), np.zeros_like(moves)
    backward[batch.lasts] = ends * (batch.weights / (forward[batch.lasts] @ ends))[:, None]
    for (earlier, _), (start, stop) in zip(spans[-2::-1], spans[:0:-1], strict=True):
        previous = slice(earlier, earlier + stop - start)
        ahead = backward[start:stop] * likelihoods[start:stop]
        backward[previous] = ahead @ onward.T
        counts[1:, :-1] += forward[previous].T @ ahead
    visits = np.multiply(forward, backward, out=forward)
    counts[1:, :-1] *= onward
    counts[0, :-1] = visits[: len(batch.lasts)].sum(axis=0)
    counts[1:, -1] = visits[batch.lasts].sum(axis=0)
    cells = (batch.symbols * len(ends))[:, None] + np.arange(len(ends))
    return counts, np.bincount(cells.ravel(), visits.ravel(), emissions.size).reshape(
        emissions.shape
    )
