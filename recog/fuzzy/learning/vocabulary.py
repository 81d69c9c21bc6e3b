"""The words that learned rules may use, and how far each holds on the training rows.

A fuzzy word is a product of *ramps*. Each ramp starts between two quantiles of its column, and has
two free parameters: a shift, in starting widths, and the logarithm of a stretch.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from recog.conditions.model import Compare, Condition, Is, Missing, Not, OneOf, Term
from recog.conditions.shapes import membership
from recog.core.arrays import Array

#: For each term, the quantiles at the foot and at the top of each of its ramps.
TERMS = {
    "very_low": ((0.35, 0.02),),
    "low": ((0.7, 0.15),),
    "medium": ((0.1, 0.45), (0.9, 0.55)),
    "high": ((0.3, 0.85),),
    "very_high": ((0.65, 0.98),),
}
#: Only this many of a column's categories, the most frequent, can be named in a rule.
MAX_CATEGORIES = 64
#: A category joins a class's set where the class exceeds its usual share by this many deviations.
_TELLING = 2.0


@dataclass(frozen=True)
class Word:
    """A test that a rule can make.

    Attributes
    ----------
    test : as it is written, with the column's name for its input
    term : for a fuzzy test, a key of `TERMS`
    ramps : the ramps whose product that term is
    negated : whether the word is 1 minus the term
    """

    test: Condition
    column: str
    term: str = ""
    ramps: tuple[int, ...] = ()
    negated: bool = False


class Vocabulary:
    """All the words for some columns.

    Parameters
    ----------
    columns : (n,) floats with NaN, or objects that are text with "", under each name
    truth : (classes, n) each row's weight under its class, and 0 elsewhere

    Attributes
    ----------
    degrees : (words, n) float32; 0 where a value is missing, whether the word is negated or not
    owners : (words,) the position of each word's column
    negated : (words,) bool
    moves : (ramps, 2) each ramp's present shift and log stretch
    """

    def __init__(self, columns: Mapping[str, Array], truth: Array) -> None:
        self._columns = columns
        self._ends: list[tuple[float, float]] = []
        self.words: list[Word] = []
        crisp: dict[Word, Array] = {}
        for name, values in columns.items():
            known = values != "" if values.dtype == object else values == values
            levels, codes = np.unique(values[known], return_inverse=True)
            counts = np.array([np.bincount(codes, row[known], len(levels)) for row in truth])
            tests: list[tuple[Condition, Array]] = []
            if values.dtype == object:
                tests = _category_tests(name, levels, counts, np.bincount(codes))
            elif levels.tolist() == [0, 1]:
                tests = [(Compare(name, "==", level), levels == level) for level in (0.0, 1.0)]
            elif len(levels) > 1:
                self._add_terms(name, levels, counts.sum(axis=0))
            for test, holds in tests:
                crisp[Word(test, name)] = degree = known.copy()
                degree[known] = holds[codes]
            if known.any() and not known.all():
                crisp |= {Word(Missing(name), name): ~known, Word(Not(Missing(name)), name): known}
        self.words += crisp
        positions = {name: position for position, name in enumerate(columns)}
        self.owners = np.array([positions[word.column] for word in self.words], dtype=int)
        self.negated = np.array([word.negated for word in self.words], dtype=bool)
        self.moves = np.zeros((len(self._ends), 2))
        self.degrees = np.empty((len(self.words), truth.shape[1]), dtype=np.float32)
        for index, word in enumerate(self.words):
            self.degrees[index] = self._degree(word) if word.ramps else crisp[word]

    def _add_terms(self, name: str, levels: Array, counts: Array) -> None:
        # Each level stands at the middle of its share, so that ties leave a ramp some width.
        middles = (counts.cumsum() - counts / 2) / counts.sum()
        for term, quantiles in TERMS.items():
            ends = np.interp(quantiles, middles, levels)
            if (ends[:, 0] != ends[:, 1]).all():
                ramps = tuple(range(len(self._ends), len(self._ends) + len(ends)))
                self._ends += [(foot, top) for foot, top in ends.tolist()]
                self.words.append(Word(Is(name, term), name, term, ramps))
                if len(ramps) == 1:
                    self.words.append(Word(Is(name, term, ("not",)), name, term, ramps, True))

    def offsets(self, word: Word, ramp: int) -> Array:
        """Return each row's distance from the starting middle of a ramp, in starting widths."""
        foot, top = self._ends[ramp]
        offsets: Array = (self._columns[word.column] - (foot + top) / 2) / (top - foot)
        return offsets

    def move(self, ramps: Array, moves: Array) -> None:
        """Set the parameters of some ramps."""
        self.moves[ramps] = moves
        moved = set(ramps.tolist())
        for index, word in enumerate(self.words):
            if moved.intersection(word.ramps):
                self.degrees[index] = self._degree(word)

    def _degree(self, word: Word) -> Array:
        degree = membership(self.term(word), self._columns[word.column])
        known: Array = np.fmax(1 - degree if word.negated else degree, 0)
        return known

    def term(self, word: Word) -> Term:
        """Return a fuzzy word's term as it now stands, in as few digits as its width needs."""
        corners = []
        for ramp in word.ramps:
            (foot, top), (shift, stretch) = self._ends[ramp], self.moves[ramp]
            middle = (foot + top) / 2 + shift * (top - foot)
            width = abs(top - foot) * np.exp(stretch)
            # Odd constants keep round data off the ties, which would fall by the column's units.
            digits = -int(np.floor(np.log10(width / 14.93)))
            corners += [round(float(middle + side * width), digits) for side in (-0.4997, 0.5003)]
        shape = "trapezoid" if len(corners) == 4 else "above" if top > foot else "below"
        return Term(word.term, shape, tuple(sorted(corners)))


def _category_tests(
    name: str, levels: Array, counts: Array, rows: Array
) -> list[tuple[Condition, Array]]:
    """Return tests of each frequent category, and of the set that tells of each class.

    `counts` is the (classes, levels) weight, and `rows` the number of rows at each level. Each test
    comes with a mask of the levels for which it holds.
    """
    if len(levels) < 2:
        return []
    totals = counts.sum(axis=0)
    frequent = np.sort(np.argsort(-rows, kind="stable")[:MAX_CATEGORIES])
    # A rule about a category that is hardly seen, such as a serial number, only memorises rows.
    frequent = frequent[rows[frequent] >= (3 if rows.sum() >= 30 else 2)]
    usual = counts.sum(axis=1, keepdims=True) / totals.sum()
    telling = counts - usual * totals > _TELLING * np.sqrt(totals * usual * (1 - usual))
    sets = [*frequent[:, None], *(frequent[row[frequent]] for row in telling)]
    tests: list[tuple[Condition, Array]] = []
    for members in filter(len, sets):
        test, holds = OneOf(name, tuple(levels[members])), np.isin(range(len(levels)), members)
        tests += [(test, holds), (Not(test), ~holds)] if len(levels) > 2 else [(test, holds)]
    return tests
