"""The rules that fired on a row, and why the others did not."""

from collections.abc import Iterator

import numpy as np

from recog.conditions.readings import Readings
from recog.core.arrays import Data
from recog.core.errors import Location
from recog.core.reason import Reason
from recog.fuzzy.formats.native import rule_text
from recog.fuzzy.inference.engine import Engine
from recog.fuzzy.model import Rule

#: Rules that did not fire are many, so only this many are given for one row.
_IDLE_RULES_SHOWN = 5


def location(rule: Rule, file: str) -> Location:
    """Return where a rule is written."""
    return Location(file, rule.at[0])


def reasons(engine: Engine, X: Data) -> Iterator[list[Reason]]:
    """Yield for each row the rules that fired, strongest first, then any that were held back."""
    rules, file = engine.model.rules, engine.reader.source.name
    readings = Readings(engine.reader, engine.model.conditions, X, engine.circuit)
    strengths, possible = engine.firing.bounds(readings.values)
    texts = list(map(rule_text, rules))

    def reason(index: int, row: int) -> Reason:
        condition = rules[index].condition
        tests = readings.reasons(condition, row) if condition else []
        strength = float(strengths[index, row])
        return Reason(texts[index], strength, location(rules[index], file), tuple(tests))

    for row, (strength, could) in enumerate(zip(strengths.T, possible.T, strict=True)):
        fired = np.argsort(-strength, kind="stable")[: np.count_nonzero(strength)]
        found = [reason(index, row) for index in fired]
        idle, heading = np.flatnonzero((strength == 0) & (could > 0)), "held back by unknown values"
        if not len(idle) and not found:
            idle, heading = np.arange(len(rules)), "no rule fires"
        if len(idle):
            shown = [reason(index, row) for index in idle[:_IDLE_RULES_SHOWN]]
            if len(idle) > len(shown):
                shown.append(Reason(f"and {len(idle) - len(shown)} more"))
            found.append(Reason(heading, children=tuple(shown)))
        yield found
