"""Drafting a commented, working recognizer from a user's data."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from recog import fuzzy, syntax
from recog.conditions.printing import name_text, number_text, string_text
from recog.core.errors import RecogError, quoted
from recog.core.labels import encode_labels
from recog.core.table import Table
from recog.files.images import is_image
from recog.files.loading import load

RECOGNIZER, RULES, GRAMMAR = "recognizer.toml", "knowledge.rules", "knowledge.lark"

_MOST_CATEGORIES, _MOST_DECLARED = 30, 12

_OPENING = """\
# A recognizer: features, members, and when to reject. Paths are relative to this file.
format = 1
"""
_CLOSING = """\
# Reject rather than guess. Remove the marks to switch these on.
# [reject]
# min_confidence = 0.6       # less sure than this is "ambiguous"
# false_reject_rate = 0.05   # after fitting, the strangest rows are "unknown"
"""
_DRAFTED = """\
{0} A draft, with numbers chosen by looking at the labelled rows: scores on those rows are too high.
{0} Replace it, piece by piece, with what you know.
"""


@dataclass
class _Columns:
    """The data's columns, by what they hold."""

    numbers: list[str] = field(default_factory=list)
    categories: list[str] = field(default_factory=list)
    strings: list[str] = field(default_factory=list)
    images: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)


def draft(X: Table, y: Any = None) -> dict[str, str]:
    """Return the text of each file of a starter recognizer, by file name."""
    columns, labelled = _sorted_columns(X), len(encode_labels(y, len(X))[0]) > 1
    sections, learned = _features(columns, X)
    if not learned:
        raise RecogError(
            f"No column holds numbers, categories, sequences or images: {quoted(X.names)}."
        )
    measures = X.select([*columns.numbers, *columns.categories])
    if not measures.names and columns.images:
        from recog.features import ShapeFeatures

        measures = ShapeFeatures().extract(X.select(columns.images[:1]))
    files: dict[str, str] = {}
    if measures.names:
        files |= {RULES: _learned_rules(measures, y) if labelled else _blank_rules(measures)}
        sections.append(_section("What you know, as rules.", "members.rules", file=RULES))
    if columns.strings and (labelled or not measures.names):
        strings = X.strings(columns.strings[0])
        files |= {GRAMMAR: _learned_grammar(strings, y) if labelled else _blank_grammar(strings)}
        note = "What you know, as a grammar."
        sections.append(
            _section(note, "members.grammar", file=GRAMMAR, columns=columns.strings[:1])
        )
    note = 'A learner for the rest. Also try "gaussian_bayes", "svm" or "forest".'
    sections.append(_section(note, "members.learned", kind="linear", columns=learned))
    if columns.unused:
        sections.append(f"# Not used: {json.dumps(columns.unused, ensure_ascii=False)}\n")
    return {RECOGNIZER: "\n".join([_OPENING, *sections, _CLOSING]), **files}


def iris_starter() -> dict[str, str]:
    """Return a starter with its own data: Fisher's irises, and the bundled rules for them."""
    from sklearn.datasets import load_iris

    iris = load_iris(as_frame=True)
    labels = iris.target_names[iris.target]
    return draft(Table.of(iris.data)) | {
        RULES: load("recog:iris.rules").text,
        "data.csv": iris.data.assign(label=labels).to_csv(index=False, lineterminator="\n"),
    }


def _sorted_columns(X: Table) -> _Columns:
    columns = _Columns()
    for name in X.names:
        getattr(columns, _holds(X, name)).append(name)
    return columns


def _holds(X: Table, name: str) -> str:
    cells = [cell for cell in X.strings(name) if cell]
    distinct = set(cells)
    if len(distinct) < 2:
        return "unused"
    if is_image(cells[0]):
        return "images"
    # Digits that begin with 0, or run on and on, are a chain code.
    if not any(cell.isdigit() and (len(cell) > 15 or cell[0] == "0" != cell) for cell in distinct):
        try:
            X.numbers(name)
        except RecogError:
            if sum(cell.lstrip("-.")[:1].isdigit() for cell in cells) > 0.9 * len(cells) and any(
                "." in cell or "," in cell for cell in distinct
            ):
                raise  # Measurements with a slip among them: the error names the cell.
        else:
            return "numbers"
    if len(distinct) <= min(_MOST_CATEGORIES, len(cells) / 2):
        return "categories"
    # Sequences use a few symbols over and over; names and identifiers use many, once.
    repetitive = np.mean([len(set(cell)) / len(cell) for cell in distinct]) < 0.7
    return "strings" if repetitive and not any(" " in cell for cell in distinct) else "unused"


def _features(columns: _Columns, X: Table) -> tuple[list[str], list[str]]:
    """Return the sections that turn other columns into numbers, and all the numeric columns."""
    features: dict[str, dict[str, Any]] = {}
    if columns.categories:
        features["categories"] = {"kind": "one_hot", "from": columns.categories, "categories": True}
    if columns.strings:
        aligned = len(set(map(len, X.strings(columns.strings[0])))) == 1
        kind = {"kind": "one_hot"} if aligned else {"kind": "n_grams", "n": [1, 2, 3]}
        features["symbols"] = {**kind, "from": columns.strings[0]}
        columns.unused += columns.strings[1:]
    if columns.images:
        features["shape"] = {"kind": "shape_features", "from": columns.images[0]}
    note = "Numbers made from other columns, for the members to read."
    sections = [_section(note, f"features.{name}", **options) for name, options in features.items()]
    return sections, [*columns.numbers, *features]


def _section(note: str, name: str, **options: Any) -> str:
    lines = [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in options.items()]
    return "\n".join([f"# {note}", f"[{name}]", *lines, ""])


def _learned_rules(X: Table, y: Any) -> str:
    return _DRAFTED.format("#") + fuzzy.RuleLearner().fit(X, y).rules_.to_text()


def _learned_grammar(strings: Sequence[str], y: Any) -> str:
    return _DRAFTED.format("//") + syntax.GrammarLearner().fit(strings, y).grammar_.to_text()


def _blank_rules(X: Table) -> str:
    lines, tests = (
        ["# Terms placed by the quartiles of the data. Move them to where they belong."],
        [],
    )
    for name in X.names[:_MOST_DECLARED]:
        if _holds(X, name) == "categories":
            tests.append(f"{name_text(name)} == {string_text(max(X.strings(name)))}")
        elif _holds(X, name) == "numbers":
            values = X.numbers(name)
            ends = np.nanquantile(values, [0.25, 0.75])
            ends = ends if ends[0] < ends[1] else np.nanquantile(values, [0, 1])
            digits = 2 - int(np.floor(np.log10(ends[1] - ends[0])))
            span = ", ".join(number_text(round(end, digits)) for end in ends)
            lines.append(f"input {name_text(name)}: low = below({span}), high = above({span})")
            tests.append(f"{name_text(name)} is high")
    note = "# The classes here are placeholders: put your own, and rules that tell them apart."
    return "\n".join([*lines, "", note, f"if {tests[0]} then first", "otherwise second", ""])


def _blank_grammar(strings: Sequence[str]) -> str:
    start = json.dumps(max(strings)[0], ensure_ascii=False)
    return (
        "// The classes here are placeholders: put your own, and the patterns of each.\n"
        "//! max_edits = 0\n//! otherwise = second\n"
        f"start: first\nfirst: {start} ANY*\nANY: /./\n"
    )
