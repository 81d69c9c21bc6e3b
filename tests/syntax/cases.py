"""Grammars for the conformance suite."""

from recog import Grammar, GrammarFeatures
from tests.conformance.case import Case

HILLS = 'start: hill | dale\nhill: up "d"+\ndale: "d"+ up\nup: "u"+\n'
WEIGHTED = 'start: hill  //! p=0.6\n | dale\nhill: "u" hill "d" | "ud"\ndale: "d"+ "u"+\n'


def slopes():
    hills = ["u" * size + "d" * size for size in range(2, 14)]
    return hills + [hill[::-1] for hill in hills], ["hill"] * 12 + ["dale"] * 12


CASES = [
    Case(lambda: Grammar(HILLS, max_edits=1, pair_costs=[("u", "d", 0.5)]), slopes),
    Case(lambda: Grammar(WEIGHTED), slopes),
    Case(lambda: GrammarFeatures(Grammar(HILLS, max_edits=2)), slopes),
]
