"""Learned rules, and the `.lark` text that states them."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from recog.syntax.text.words import quote

#: The rule, shared by all classes, for a symbol that a class has not been seen to make.
ANY = "any"


@dataclass(frozen=True)
class LearnedRule:
    """A rule's name, the weight of each of its alternatives as Lark spells them, and a comment."""

    name: str
    weights: Mapping[str, float]
    comment: str = ""


def rule_names(labels: Sequence[str]) -> list[str]:
    """Return a distinct rule name for each class. Underscores are kept for its parts."""
    names = [re.sub("[^a-z0-9]", "", label.lower()) for label in labels]
    names = [name if name[:1].isalpha() else f"class{name}" for name in names]
    if len({*names, "start", ANY}) == len(names) + 2:
        return names
    return [f"class{number}" for number in range(1, len(names) + 1)]


def any_rule(counts: Mapping[str, float], tokens: bool) -> LearnedRule:
    """Return the rule for any symbol, which leaves a little for those never seen."""
    weights = {quote(symbol): count for symbol, count in counts.items()}
    weights["/.+/s" if tokens else "/./s"] = 0.1
    return LearnedRule(ANY, weights, "Any symbol, as often as it occurs in all classes together.")


def grammar_text(rules: Iterable[LearnedRule], labels: Mapping[str, str]) -> str:
    """Return the file. `labels` gives the class of each rule that is one."""
    lines = []
    for rule in rules:
        if rule.name in labels or rule.name == ANY:
            lines.append("")
        if rule.comment:
            lines.append(f"// {rule.comment}")
        total = sum(rule.weights.values())
        ordered = sorted(rule.weights.items(), key=lambda item: -item[1])
        for index, (items, weight) in enumerate(ordered):
            opening = "    |" if index else f"{rule.name}:"
            note = (
                f"class {quote(labels[rule.name])}; " if rule.name in labels and not index else ""
            )
            lines.append(f"{opening} {items}".ljust(40) + f" //! {note}p={weight / total:.4g}")
    return "\n".join(lines) + "\n"
