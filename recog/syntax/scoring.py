"""From distances and probabilities to the support for each class, with the reasons for it."""

import warnings
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from recog.core.arrays import Array, Data, softmax
from recog.core.labels import match_labels, sort_names
from recog.core.letter_case import CaseWarning as CaseWarning
from recog.core.reason import Reason
from recog.syntax.compiled import Compiled
from recog.syntax.costs import Costs
from recog.syntax.explaining import class_reason, failure_reasons
from recog.syntax.measures import distances, log_probabilities
from recog.syntax.rows import Rows
from recog.syntax.text.model import Syntax, shares
from recog.syntax.text.options import Options

#: An explanation names this many classes, and parses the row for those that lead.
MOST_CLASSES = 4


class Scores(NamedTuple):
    """(rows, classes) support, and what it came from. Columns are those of the grammar's roots.

    `units` holds edit costs, or -1 for a row that was judged by its probabilities, `logs`.
    """

    support: Array
    units: Array
    logs: Array | None


class Scorer:
    """A grammar under one set of options.

    Attributes
    ----------
    names : all the classes, sorted, with the `otherwise` class among them
    columns : the place in `names` of each class that has rules
    otherwise : the place of the `otherwise` class, if there is one
    """

    def __init__(self, syntax: Syntax, options: Options) -> None:
        self.syntax, self.options = syntax, options
        self._compiled: dict[bool, Compiled] = {}
        fallback = [] if options.otherwise is None else [options.otherwise]
        self.adds_class = bool(fallback) and match_labels(fallback, syntax.classes)[0] < 0
        self.names = sort_names([*syntax.classes, *fallback[: int(self.adds_class)]])
        self.columns = [self.names.index(label) for label in syntax.classes]
        self.otherwise = int(match_labels(fallback, self.names)[0]) if fallback else None

    def rows(self, X: Data) -> Rows:
        """Read the only column of `X`."""
        return Rows.of(X, self.options.separator)

    def row(self, row: Any) -> Rows:
        """Read one row."""
        return Rows.one(row, self.options.separator)

    def compiled(self, tokens: bool = False) -> Compiled:
        """Return the grammar compiled for characters, or for tokens if rows are or become them."""
        tokens = tokens or self.options.separator is not None
        if tokens not in self._compiled:
            self._compiled[tokens] = Compiled(self.syntax, self.options, tokens)
        return self._compiled[tokens]

    @cached_property
    def folded(self) -> "Scorer":
        """The same grammar with case ignored."""
        return Scorer(self.syntax, replace(self.options, ignore_case=True))

    @cached_property
    def _log_priors(self) -> Array:
        ways = self.syntax.rules["start"].alternatives
        share = dict(zip(ways, shares(ways), strict=True))
        with np.errstate(divide="ignore"):
            return np.log([sum(share[way] for way in own) for own in self.syntax.classes.values()])

    def units(self, rows: Rows, reach: float, strict: bool = False) -> Array:
        """Return edit costs in units. Rows in the wrong case are an error if `strict`."""
        compiled = self.compiled(rows.tokens)
        units, miscased = rows.run(compiled.built(distances, reach), compiled.alphabet)
        if miscased and self.options.ignore_case is None:
            least = units.min(axis=1)
            doubted = np.flatnonzero(least)
            folded = self.folded.units(rows.take(doubted), reach).min(axis=1)
            self.complain_of_case(rows, doubted[folded < least[doubted]], strict)
        return units

    def distance(self, rows: Rows, strict: bool = False) -> Array:
        """Return edit costs, which are infinite beyond `max_edits`."""
        return self._costs(rows).values(self.units(rows, self.options.max_edits, strict))

    def logs(self, rows: Rows, best: bool, strict: bool = False) -> Array:
        """Return log probabilities."""
        compiled = self.compiled(rows.tokens)
        logs, miscased = rows.run(compiled.built(log_probabilities, best), compiled.alphabet)
        if miscased and self.options.ignore_case is None:
            likelier = self.folded.logs(rows, best).max(axis=1) > logs.max(axis=1) + 1
            self.complain_of_case(rows, np.flatnonzero(likelier), strict)
        return logs

    def complain_of_case(self, rows: Rows, indices: Array, strict: bool) -> None:
        """Say so if there are rows that would fit better with case ignored."""
        if not len(indices):
            return
        example = self.compiled(rows.tokens).joiner.join(rows.symbols(indices[0])[:24])
        message = (
            f"{self.syntax.source.name} and the data differ in upper and lower case, as in the row "
            f'that begins "{example}". To fold case, add the line "//! ignore_case = true" to the '
            "grammar, or give the option (--set ignore_case=true). If case matters, make it false."
        )
        if strict:
            raise CaseWarning(message)
        warnings.warn(CaseWarning(message), stacklevel=2)

    def scores(self, rows: Rows) -> Scores:
        """Return posteriors if there are weights, and for any other row `exp(-distance)`."""
        if not self.syntax.weighted:
            units = self.units(rows, self.options.max_edits, strict=True)
            return Scores(self._closeness(units, rows), units, None)
        logs = self.logs(rows, best=False, strict=True)
        joint = logs + self._log_priors
        underived = np.flatnonzero(joint.max(axis=1) == -np.inf)
        joint[underived] = 0
        support, units = softmax(joint), np.full(logs.shape, -1)
        support[underived] = 0
        if len(underived) and self.options.max_edits:
            rest = rows.take(underived)
            units[underived] = self.units(rest, self.options.max_edits, strict=True)
            support[underived] = self._closeness(units[underived], rest)
        return Scores(support, units, logs)

    def _costs(self, rows: Rows) -> Costs:
        return self.compiled(rows.tokens).costs(self.options.max_edits)

    def _closeness(self, units: Array, rows: Rows) -> Array:
        """Return `exp(-distance)`. An empty row is a missing one, which edits must not fill in."""
        # Held class by class, which makes every later step over few classes faster.
        support = self._costs(rows).closeness(np.ascontiguousarray(units.T)).T
        if rows.empty.any():
            support[rows.empty] = units[rows.empty] == 0
        return support

    def widened(self, values: Array, blank: float) -> Array:
        """Return (rows, classes) values in the order of `names`, with `blank` for `otherwise`."""
        if len(self.names) == len(self.columns):
            return values
        wide = np.full((len(self.names), len(values)), blank).T
        wide[:, self.columns] = values
        return wide

    def support(self, rows: Rows, scores: Scores) -> Array:
        """Return the support for all classes. `otherwise` takes no empty row."""
        support = self.widened(scores.support, 0.0)
        if self.otherwise is not None:
            unclaimed = support @ np.ones(len(self.names)) == 0
            support[:, self.otherwise] += unclaimed & ~rows.empty
        return support

    def reasons(self, rows: Rows) -> list[list[Reason]]:
        """Return the reasons for each row's support."""
        scores = self.scores(rows)
        compiled, reasons = self.compiled(rows.tokens), []
        for index, support in enumerate(scores.support):
            row = rows.symbols(index)
            ranked = [c for c in np.argsort(-support, kind="stable").tolist() if support[c] > 0]
            reasons.append(
                [
                    class_reason(
                        compiled,
                        row if support[column] == support.max() else None,
                        column,
                        self._claim(rows, scores, index, column),
                        float(support[column]),
                    )
                    for column in ranked[:MOST_CLASSES]
                ]
                or [self._unclaimed(compiled, rows, index)]
            )
        return reasons

    def _claim(self, rows: Rows, scores: Scores, index: int, column: int) -> str:
        label, units = self.names[self.columns[column]], scores.units[index, column]
        if scores.logs is not None and units < 0:
            return f"{label} derives it with log probability {scores.logs[index, column]:.4g}"
        return (
            f"{label} is at distance {self._costs(rows).values(units):g}"
            if units
            else f"{label} matches"
        )

    def _unclaimed(self, compiled: Compiled, rows: Rows, index: int) -> Reason:
        if not (row := rows.symbols(index)):
            return Reason("the row is empty")
        text = "no class matches"
        if reach := self.options.max_edits:
            text = f"no class is within distance {reach:g}"
        why = tuple(failure_reasons(compiled, row, range(len(self.columns))))
        if self.otherwise is None:
            return Reason(text, None, None, why)
        return Reason(f"{self.names[self.otherwise]}, because {text}", 1.0, None, why)
