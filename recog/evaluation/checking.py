"""What can be found wrong with a model without data."""

from typing import Any

from recog.core.errors import Location, Problem, quoted, suggest
from recog.core.estimator import estimators_in
from recog.core.labels import match_labels
from recog.core.written import Written


def check(model: Any) -> list[Problem]:
    """Return the warnings and notes on each authored file, and on classes that they misspell.

    Examples
    --------
    >>> import recog
    >>> one = recog.RuleBase("if x < 1 then small\\notherwise large", source="one.rules")
    >>> two = recog.RuleBase("if y < 1 then smal\\notherwise large", source="two.rules")
    >>> print(check(recog.Dispatcher([one, two]))[-1])
    two.rules: warning: No other file has the class "smal". Did you mean "small"?
    """
    written = [part for part in estimators_in(model) if isinstance(part, Written)]
    members = list({(m.source, m.text): m for m in reversed(written)}.values())[::-1]
    problems = [problem for member in members for problem in member.check()]
    for member in members if len(members) > 1 else ():
        others = {str(c) for other in members if other is not member for c in other.classes_}
        unshared = sorted(others - set(map(str, member.classes_)))
        for label in member.classes_[match_labels(member.classes_, sorted(others)) < 0]:
            hint = suggest(str(label), unshared)
            if "Did you mean" in hint and len(str(label)) > 3:
                message = f"No other file has the class {quoted([label])}.{hint}"
                problems.append(Problem(message, Location(member.source), severity="warning"))
    # A graph also reports on the files that it uses.
    return list(dict.fromkeys(problems))
