"""Which columns of the user's table are the labels, and which the model reads."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any

import click
import numpy as np

from recog.core.categories import column_values
from recog.core.errors import RecogError, quoted
from recog.core.estimator import columns_read
from recog.core.labels import match_labels
from recog.core.table import Table, fold_name

LABEL_NAMES = ("label", "labels", "class", "target")
_STRING_NAMES = ("sequence", "seq", "string", "chain", "text")
#: Columns that only tell rows apart. In sorted data they would give the labels away.
_IDENTIFIERS = ("id", "row", "index", "file", "(column1)", "unnamed:0")
_KEY = re.compile(r"(?i)(.*[\W_])?(id|no|nr|key|serial(.?number)?)\W*")
_SAMPLE_ROWS = 1000
_NO_LABEL = ("NA", "N/A", "#N/A", "NAN", "?")
_MOST_CLASSES = 100
#: Labels and strings are looked for in this many columns at each end of a table.
_END_COLUMNS = 30


def reads_one_column(model: Any) -> bool:
    """Whether a model, such as a grammar, takes one string a row and has no name for it."""
    return getattr(model, "_reads", None) == "strings" and not columns_read(model)


def unread(table: Table, model: Any) -> Table:
    """Return the columns that the model does not ask for by name."""
    return table.without(columns_read(model))


def setting_aside(table: Table, model: Any, names: Sequence[str]) -> Table:
    """Return the table without these columns, except those that the model asks for by name."""
    rest = unread(table, model)
    return table.without(name for name in names if name in rest)


def find_label(table: Table, model: Any, guess: bool = True) -> str | None:
    """Return the column with a label's name or the model's classes, or else guess the last."""
    rest = unread(table, model)
    if named := [name for name in LABEL_NAMES if name in rest]:
        return rest.select(named).names[0]
    if len(table.names) == 1:
        return None
    classes = getattr(model, "classes_", ())
    if len(classes):
        sample = rest.take(slice(None, None, len(rest) // _SAMPLE_ROWS + 1))
        # Any count or flag may look like numbered classes.
        reach = 1 if _are_numbered(classes) else _END_COLUMNS
        ends = [
            n for n in dict.fromkeys([*table.names[:reach], *table.names[-reach:]]) if n in rest
        ]
        found = [
            name for name in ends if _holds(_values(sample, name) or _values(rest, name), classes)
        ]
    else:
        found = [name for name in rest.names[-1:] if guess and _repeats(table, name)]
    if len(found) > 1:
        raise RecogError(f"Any of {quoted(found)} could hold the labels. Name one with --label.")
    if found:
        click.echo(f'Taking "{found[0]}" for the column of labels.', err=True)
    return found[0] if found else None


def read_labels(table: Table, label: str, model: Any) -> list[str]:
    """Return the labels, with one spelling for each class that the model knows."""
    labels = table.strings(label)
    known = _by_plain_name(map(str, getattr(model, "classes_", ())))
    usual = dict.fromkeys(_marks_of_no_label(set(labels), getattr(model, "classes_", ())), "")
    if usual:
        click.echo(f"Taking {quoted(usual)} to mean that a row has no label.", err=True)
    for plain, alike in _by_plain_name(name for name, _ in Counter(labels).most_common()).items():
        if len(known.get(plain, ())) == 1:
            matching = [name for name in alike if match_labels([name], known[plain])[0] == 0]
            usual |= dict.fromkeys(alike, [*matching, *known[plain]][0])
        elif len(alike) > 1 and plain not in known:
            click.echo(f"The labels {quoted(alike)} look alike, but are separate.", err=True)
    return [usual.get(name, name) for name in labels]


def _marks_of_no_label(labels: set[str], classes: Any) -> list[str]:
    """Return "NA" and the like, where the other labels show that they are not classes."""
    marks = sorted(name for name in labels if name.upper() in _NO_LABEL)
    others = labels - {"", *marks}
    numbered = len(others) > 1 and all(re.fullmatch(r"-?(0|[1-9]\d*)(\.0)?", n) for n in others)
    known = len(classes) > 0 and (match_labels(others, classes) >= 0).all()
    return [
        n for n in marks if (numbered or known or n == "?") and match_labels([n], classes)[0] < 0
    ]


def _by_plain_name(names: Iterable[str]) -> dict[str, list[str]]:
    """Group the spellings of a word. Single letters are left out: "a" and "A" may be two."""
    spellings: dict[str, list[str]] = {}
    for name in names:
        if len(plain := fold_name(name).rstrip(".")) > 1:
            spellings.setdefault(plain, []).append(name)
    return spellings


def _values(table: Table, name: str) -> list[str]:
    return list(filter(None, table.strings(name)))


def _holds(cells: list[str], classes: Any) -> bool:
    """Whether most of a column's distinct values are classes, or most classes are among them."""
    values = set(cells)
    if len(values) > max(50, 2 * len(classes)):
        return False
    shared = int((match_labels(classes, values) >= 0).sum())
    return 2 * shared > (len(values) if _are_numbered(classes) else min(len(values), len(classes)))


def _are_numbered(classes: Any) -> bool:
    return all(str(label).isdigit() for label in classes)


def _repeats(table: Table, name: str) -> bool:
    """Whether a column has few values, and nearly every cell shares its value with another."""
    counts = Counter(_values(table, name))
    lone = sum(count == 1 for count in counts.values())
    few = 0 < len(counts) <= _MOST_CLASSES
    return few and 10 * lone <= counts.total() and not _is_measure(table, name)


def _is_measure(table: Table, name: str) -> bool:
    """Whether a column holds fractions."""
    try:
        return bool(np.any(abs(np.modf(table.take(slice(_SAMPLE_ROWS)).numbers(name))[0]) > 0))
    except RecogError:
        return False


def identifiers(table: Table) -> list[str]:
    """Return the columns that are named as identifiers."""
    keys = [name for name in table.names if _KEY.fullmatch(name) and _all_differ(table, name)]
    named = [name for name in table.names if fold_name(name) in _IDENTIFIERS]
    return named + [name for name in keys if name not in named and not _is_measure(table, name)]


def free_texts(table: Table) -> list[str]:
    """Return the columns of text that differs in every row, which a learner could only memorise."""
    ends = dict.fromkeys([*table.names[:_END_COLUMNS], *table.names[-_END_COLUMNS:]])
    sample = table.take(slice(_SAMPLE_ROWS))
    return [n for n in ends if _all_differ(sample, n) and column_values(sample, n).dtype == object]


def _all_differ(table: Table, name: str) -> bool:
    cells = table.take(slice(_SAMPLE_ROWS)).strings(name)
    return len(set(cells)) == len(cells) >= 10


def find_strings(table: Table, model: Any, keep: Sequence[str]) -> str:
    """Return the one column that a model of strings can be meant to read."""
    if len(table.names) == 1:
        return table.names[0]
    rest = table.without([*identifiers(table), *LABEL_NAMES])
    found = [name for name in _STRING_NAMES if name in rest] or list(rest.names)
    if 1 < len(found) <= 2 * _END_COLUMNS:
        sample, classes = rest.take(slice(_SAMPLE_ROWS)), getattr(model, "classes_", ())
        found = [
            name
            for name in found
            if not (_is_measure(rest, name) or _holds(_values(sample, name), classes))
        ]
    if len(found) > 1:
        found = list(rest.select(found).without(keep).names)
    if len(found) != 1:
        raise RecogError(
            f"The model reads one column of strings, and the data has {quoted(table.names)}. "
            "Choose one with --column, or read whole lines with --format lines."
        )
    return rest.select(found).names[0]
