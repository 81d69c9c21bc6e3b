"""The member that learns a grammar from labelled strings."""

from collections.abc import Sequence
from contextlib import suppress
from operator import attrgetter
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import LimitError, RecogError, check_choice, check_number
from recog.core.evidence import Evidence
from recog.core.labels import label_name, match_labels
from recog.core.member import Learner
from recog.core.reason import Reason
from recog.syntax.grammar import Grammar
from recog.syntax.learning.recipes import (
    Examples,
    KTestable,
    Positional,
    Profile,
    Recipe,
    learned_text,
    trials,
)
from recog.syntax.rows import Rows
from recog.syntax.text.annotations import with_options
from recog.syntax.text.options import checked

MAX_K = 12

_KS = (1, 2, 3, 4, 5, 6)
_RESOLUTIONS = (1.1, 0.5, 0.25, 0.1)
#: The choices where no class has two different rows, so that none can be held out.
_UNTRIED = (Profile(1.1), KTestable(2, smooth=True), KTestable(2, smooth=False))


class GrammarLearner(Learner):
    """Learns a stochastic regular grammar for each class, as a `.lark` file that can be read.

    Whatever is left as None or "auto" is chosen by its accuracy on rows that are held out.

    Parameters
    ----------
    method : "auto", "k_testable", "profile" or "positional"
        In a k-testable grammar each symbol depends on the few before it, which suits repetitive
        rows. A profile is a chain of positions, which suits rows that run through the same stages.
        A positional grammar is a rigid chain, for rows that are already aligned.
    k : int, optional
        The length of the stretches that a k-testable grammar knows.
    smooth : bool, optional
        Whether a k-testable grammar allows stretches that it has not seen. If not, it rejects them.
    resolution : float, optional
        A profile's positions for each symbol of an average row.
    separator : str, optional
        Splits rows of text into tokens; " " stands for any white space.
    random_state : int or None
        Seeds the choice of the rows that are held out.

    Attributes
    ----------
    grammar_ : the `Grammar` that gives its answers
    options_ : the method and options that it was learned with
    validation_ : the options that were tried, each with its "accuracy"

    Examples
    --------
    >>> rows = ["ab", "abab", "ababab", "aabb", "aaab", "abbb"]
    >>> learner = GrammarLearner(k=2, smooth=False).fit(rows, ["zigzag"] * 3 + ["step"] * 3)
    >>> learner.predict(["abababab", "aaaabb", "ba"]).tolist()
    ['zigzag', 'step', 'reject']
    """

    _reads = "strings"

    def __init__(
        self,
        method: str = "auto",
        k: int | None = None,
        smooth: bool | None = None,
        resolution: float | None = None,
        separator: str | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.method = method
        self.k = k
        self.smooth = smooth
        self.resolution = resolution
        self.separator = separator
        self.random_state = random_state

    def _check_parameters(self) -> None:
        check_choice("method", self.method, ["auto", "k_testable", "profile", "positional"])
        check_choice("smooth", self.smooth, [None, False, True])
        if self.k is not None:
            check_number("k", self.k, 1, MAX_K, whole=True)
        if self.resolution is not None:
            check_number("resolution", self.resolution, 0, 2, above=True)
        if self.separator is not None:
            checked("separator", self.separator)
        if self.random_state is not None:
            check_number("random_state", self.random_state, whole=True)

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Learn from strings or token lists. Empty rows are left out, as missing."""
        self._check_parameters()
        if isinstance(X, list) and X and isinstance(X[0], list):
            X = {"tokens": X}  # As a table, lists of one token each would be a column of strings.
        table, codes, weights = self._examples(X, y, sample_weight)
        classes = vars(self).pop("classes_")  # It is not fitted until it has a grammar.
        cells = Rows.of(table, self.separator)
        rows = list(map(cells.symbols, range(len(codes))))
        if cells.tokens and any("" in row for row in rows):
            raise RecogError("A token is empty or missing, and a grammar cannot name it.")
        if not (filled := np.flatnonzero(list(map(len, rows)))).size:
            raise RecogError("GrammarLearner cannot be fitted: every labelled row is empty.")
        labels = list(map(label_name, classes))
        examples = Examples(rows, codes, weights / weights.mean(), labels).take(filled)
        recipe, text = self._learned(examples)
        options = {} if self.separator is None else {"separator": self.separator}
        self.grammar_ = Grammar(with_options(text, options), source="learned.lark")
        self.options_, self.classes_ = recipe.options(), classes
        return self

    def _learned(self, examples: Examples) -> tuple[Recipe, str]:
        """Return the best recipe that stays within the limits on all rows, and its grammar."""
        ladders = self._ladders()
        several = sum(map(len, ladders)) > 1
        tried = trials(ladders, examples, self.random_state) if several else []
        self.validation_ = [
            {**trial.recipe.options(), "accuracy": trial.accuracy} for trial in tried
        ]
        ranked = [trial.recipe for trial in sorted(tried, key=attrgetter("merit"), reverse=True)]
        *firsts, last = ranked or [max(ladder, key=_UNTRIED.__contains__) for ladder in ladders]
        for recipe in firsts:
            with suppress(LimitError):
                return recipe, learned_text(recipe, examples)
        return last, learned_text(last, examples)

    def _ladders(self) -> list[list[Recipe]]:
        """Return the recipes that the parameters allow, each family in the order of trying."""
        resolutions = _RESOLUTIONS if self.resolution is None else [float(self.resolution)]
        ladders: dict[str, list[list[Recipe]]] = {
            "profile": [list(map(Profile, resolutions))],
            "positional": [[Positional()]],
            "k_testable": [
                [KTestable(k, smooth) for k in (_KS if self.k is None else [int(self.k)])]
                for smooth in ((True, False) if self.smooth is None else [bool(self.smooth)])
            ],
        }
        if self.method != "auto":
            return ladders[self.method]
        # Giving a method's option narrows the search to that method.
        given = ["profile"] * (self.resolution is not None)
        given += ["k_testable"] * ((self.k, self.smooth) != (None, None))
        return [ladder for method in given or ladders for ladder in ladders[method]]

    def evidence(self, X: Data) -> Evidence:
        """Return the posterior of each class; none for a row that is empty or not derived."""
        self._check_fitted()
        evidence = self.grammar_.evidence(X)
        known = match_labels(self.classes_, evidence.classes) >= 0
        empty = self._empty(X)
        support = evidence.over(self.classes_) * known * ~empty[:, None]
        return Evidence(self.classes_, support, evidence.other, evidence.abstained | empty)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        rows = zip(self.grammar_._reasons(X), self._empty(X), strict=True)
        return [[Reason("the row is empty")] if empty else why for why, empty in rows]

    def _empty(self, X: Data) -> Array:
        """Mark the missing rows, which a smoothed grammar would derive like any other."""
        rows = Rows.of(X, self.separator)
        plain = not rows.tokens
        lengths = (
            len(cell if plain and type(cell) is str else rows.symbols(index))
            for index, cell in enumerate(rows.cells)
        )
        return ~np.fromiter(lengths, bool, len(rows.cells))
