"""Explanations, as trees that print well in a terminal, a notebook and JSON."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Any

from recog.core.errors import Location


@dataclass(frozen=True, repr=False)
class Reason:
    """One step of an explanation, with the steps that support it.

    Examples
    --------
    >>> Reason("setosa", 0.9, children=[Reason("length is short", 0.9, Location("iris.rules", 4))])
    setosa  0.9
    └─ length is short  0.9  (iris.rules:4)
    """

    text: str
    value: float | None = None
    source: Location | None = None
    children: Sequence["Reason"] = ()

    def walk(self) -> Iterator[tuple[int, "Reason"]]:
        """Yield this reason and all beneath it, in reading order, each with its depth."""
        pending = [(0, self)]
        while pending:
            depth, reason = pending.pop()
            yield depth, reason
            pending += [(depth + 1, child) for child in reversed(reason.children)]

    def to_dict(self) -> dict[str, Any]:
        """Return the tree as plain dicts and lists."""
        siblings: list[list[dict[str, Any]]] = [[]]
        for depth, reason in self.walk():
            children: list[dict[str, Any]] = []
            siblings[depth].append(reason._fields(children))
            siblings[depth + 1 :] = [children]
        return siblings[0][0]

    def to_json(self) -> str:
        """Return `to_dict` as JSON. It is written piece by piece, so that no depth is too great."""
        pieces, above = [], -1
        for depth, reason in self.walk():
            fields = json.dumps(reason._fields([]), ensure_ascii=False).removesuffix("]}")
            pieces.append(fields if depth > above else "]}" * (above - depth + 1) + ", " + fields)
            above = depth
        return "".join(pieces) + "]}" * (above + 1)

    def _fields(self, children: list[dict[str, Any]]) -> dict[str, Any]:
        value = float(self.value) if self.value is not None and math.isfinite(self.value) else None
        source = str(self.source) if self.source else None
        return {"text": self.text, "value": value, "source": source, "children": children}

    def __repr__(self) -> str:
        lines = []
        pending = [("", "", self)]
        while pending:
            branch, indent, reason = pending.pop()
            lines.append(branch + reason._line())
            for place, child in enumerate(reversed(reason.children)):
                fork, rail = ("├─ ", "│  ") if place else ("└─ ", "   ")
                pending.append((indent + fork, indent + rail, child))
        return "\n".join(lines)

    def _line(self) -> str:
        value = "" if self.value is None else f"  {self.value:.3g}"
        return self.text + value + (f"  ({self.source})" if self.source else "")

    def _repr_html_(self) -> str:
        return f"<pre>{escape(repr(self))}</pre>"
