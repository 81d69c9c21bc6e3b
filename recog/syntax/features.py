"""A grammar's distances and span lengths, as columns for other members."""

from collections.abc import Sequence

import numpy as np

from recog.core.arrays import Data
from recog.core.errors import RecogError, suggest
from recog.core.extractor import Extractor
from recog.core.table import Table
from recog.syntax import spans
from recog.syntax.grammar import Grammar

#: A grammar with more parts than this, as a learned one has, measures only those that are named.
MOST_LENGTHS = 50
#: The distance of a row that no edits can repair, if `max_edits` is infinite.
NO_REPAIR = 1e6


class GrammarFeatures(Extractor):
    """Gives `<class>_distance` for each class, and `<rule>_length` for the parts of classes.

    All are finite. A class out of reach is at `max_edits + 1`, and its parts have length 0.

    Parameters
    ----------
    grammar : its `max_edits` says how far distances are measured
    lengths : the rules to measure; by default all but the classes themselves

    Examples
    --------
    >>> peak = Grammar('start: peak \\n peak: rise "d"+ \\n rise: "u"+', max_edits=1)
    >>> GrammarFeatures(peak).output_names()
    ['peak_distance', 'rise_length']
    >>> GrammarFeatures(peak).transform(["uuud", "uu", "xxx"]).tolist()
    [[0.0, 3.0], [1.0, 1.0], [2.0, 0.0]]
    """

    _reads = "strings"

    def __init__(self, grammar: Grammar, lengths: Sequence[str] | None = None) -> None:
        self.grammar, self.lengths = grammar, lengths

    def _check_parameters(self) -> None:
        self._measured()

    def _measured(self) -> list[str]:
        if not isinstance(self.grammar, Grammar):
            raise RecogError(f"grammar must be a Grammar, not {type(self.grammar).__name__}.")
        scorer = self.grammar._scorer
        known = spans.measurable(scorer.compiled())
        if self.lengths is None:
            classes = {scorer.syntax.class_rule(label).name for label in scorer.syntax.classes}
            parts = [name for name in known if name not in classes]
            return parts if len(parts) <= MOST_LENGTHS else []
        names = [self.lengths] if isinstance(self.lengths, str) else list(self.lengths)
        for name in names:
            if name not in known:
                raise RecogError(f'lengths: there is no rule "{name}".{suggest(name, known)}')
        return list(dict.fromkeys(names))

    def output_names(self) -> Sequence[str]:
        """Return the names of the distances, then of the lengths."""
        lengths = [f"{name}_length" for name in self._measured()]
        return [f"{label}_distance" for label in self.grammar._scorer.syntax.classes] + lengths

    def extract(self, X: Data) -> Table:
        """Return the distances and lengths of each row."""
        names, scorer = self._measured(), self.grammar._scorer
        rows = scorer.rows(X)
        beyond = min(scorer.options.max_edits + 1, NO_REPAIR)
        columns = [np.minimum(scorer.distance(rows, strict=True), beyond)]
        if names:
            columns.append(np.nan_to_num(spans.lengths(scorer, rows, names)))
        return Table.of_matrix(np.hstack(columns), self.output_names())
