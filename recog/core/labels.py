"""Class labels: reading them, matching them by name, and the label for a rejected row."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.cells import FileColumn, cell_text, is_missing
from recog.core.errors import RecogError, quoted, suggest

#: The code of a row that has no label.
UNLABELLED = -1

_TRUTH = {"True": "1", "False": "0", "1": "True", "0": "False"}


def encode_labels(y: Any, n_rows: int | None = None) -> tuple[Array, Array]:
    """Return the sorted classes in `y`, and each row's index among them or `UNLABELLED`.

    >>> encode_labels(["b", None, "a", ""])
    (array(['a', 'b'], dtype='<U1'), array([ 1, -1,  0, -1]))
    """
    if y is None:
        return np.array([]), np.full(n_rows or 0, UNLABELLED)
    if isinstance(y, FileColumn):
        y = y.strings()
    if isinstance(y, str):
        raise RecogError(f'y is the labels themselves, not their column: pass data["{y}"].')
    if "int" in str(getattr(y, "dtype", "")).lower() and np.asarray(y).dtype.kind == "f":
        y = y.to_list() if hasattr(y, "to_list") else list(y)  # Whole numbers with gaps.
    # Through objects, so that NaN in a list of text does not become the class "nan".
    values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1:
        raise RecogError(f"y should be a 1d array, one label a row, not of shape {values.shape}.")
    if n_rows is not None and len(values) != n_rows:
        raise RecogError(f"X has {n_rows} rows, but y has {len(values)} labels.")
    if values.dtype.kind in "biuf":
        labelled = values == values
        codes = np.full(len(values), UNLABELLED)
        classes, codes[labelled] = np.unique(values[labelled], return_inverse=True)
    else:
        classes, codes = _encode_objects(values.tolist())
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise RecogError("Unknown label type: y holds continuous values, not classes.")
    return classes, codes


def _encode_objects(values: list[Any]) -> tuple[Array, Array]:
    distinct = [value for value in dict.fromkeys(values) if not is_missing(value)]
    if any(isinstance(value, str | bytes) for value in distinct):
        spelled = [label_name(value) for value in distinct]
    else:
        spelled = distinct
    classes, positions = np.unique(np.array(spelled), return_inverse=True)
    code_of = dict(zip(distinct, positions.tolist(), strict=True))
    return classes, np.array([code_of.get(value, UNLABELLED) for value in values], dtype=np.intp)


def label_name(label: Any) -> str:
    """Spell a label so that 8, 8.0, "8" and "8.0" are one name."""
    name = cell_text(label).strip()
    return name.partition(".")[0] if re.fullmatch(r"-?\d+\.0+", name) else name


def match_labels(ours: Iterable[Any], theirs: Iterable[Any]) -> Array:
    """Return the index in `theirs` of each of `ours`, or -1.

    Case is ignored, except between classes that differ by case alone.

    >>> match_labels(["ei", 8, "x"], ["8", "EI"])
    array([ 1,  0, -1])
    """
    our_names, their_names = list(map(label_name, ours)), list(map(label_name, theirs))
    exact = {name: index for index, name in enumerate(their_names)}
    our_spellings, their_spellings = _spellings(our_names), _spellings(their_names)

    def position(name: str) -> int:
        alike = their_spellings.get(name.casefold(), [])
        if len(alike) == 1 == len(our_spellings[name.casefold()]):
            name = alike[0]
        return exact.get(name, exact.get(_TRUTH.get(name, name), -1))

    return np.array([position(name) for name in our_names], dtype=np.intp)


def class_place(label: Any, classes: Array) -> int:
    """Return where a class that the user names stands among `classes`."""
    place = int(match_labels([label], classes)[0])
    if place < 0:
        raise RecogError(f'There is no class "{label}".{suggest(str(label), classes)}')
    return place


def codes_among(classes: Array, found: Array, codes: Array) -> Array:
    """Turn codes into `found` into codes into `classes`; `UNLABELLED` where it lacks the class."""
    recoded: Array = np.append(match_labels(found, classes), UNLABELLED)[codes]
    return recoded


def _spellings(names: Sequence[str]) -> dict[str, list[str]]:
    spellings: dict[str, list[str]] = {}
    for name in dict.fromkeys(names):
        spellings.setdefault(name.casefold(), []).append(name)
    return spellings


def sort_names(names: Iterable[str]) -> list[str]:
    """Order the distinct class names of an authored file as scikit-learn would order the labels."""
    distinct = set(names)
    return sorted(distinct, key=int) if all(map(_is_whole, distinct)) else sorted(distinct)


def _is_whole(name: str) -> bool:
    return re.fullmatch(r"0|-?[1-9][0-9]{0,17}", name) is not None


def respell(ours: Array, theirs: Array, owner: str) -> Array:
    """Return `ours` in the spelling and type of the data's classes, `theirs`."""
    positions = match_labels(ours, theirs)
    if (positions < 0).all():
        raise RecogError(
            f"{owner} shares no class with the labels: it knows {quoted(ours)}, "
            f"and the labels are {quoted(theirs)}."
        )
    if (positions >= 0).all():
        return theirs[positions]
    labels = [
        theirs[position].item() if position >= 0 else label_name(label)
        for label, position in zip(ours, positions, strict=True)
    ]
    return common_type(labels, numeric=theirs.dtype.kind in "iuf")


def common_type(labels: Sequence[Any], numeric: bool) -> Array:
    """Make one array of labels: whole numbers if wanted and possible, otherwise text."""
    names = [label_name(label) for label in labels]
    if numeric and all(map(_is_whole, names)):
        return np.array([int(name) for name in names])
    return np.array([cell_text(label) for label in labels])


def unite(first: Array, others: Iterable[Array]) -> Array:
    """Return the sorted union of several members' classes, spelt as where each first appears."""
    labels, numeric = first.tolist(), len(first) > 0 and first.dtype.kind in "iuf"
    for classes in others:
        numeric |= not labels and classes.dtype.kind in "iuf"
        labels += classes[match_labels(classes, labels) < 0].tolist()
    if len(labels) == len(first):
        return first
    united = common_type(labels, numeric)
    return np.array(sort_names(united.tolist())) if united.dtype.kind == "U" else np.sort(united)


def labels_or_none(classes: Array, codes: Array) -> Array:
    """Return `classes[codes]` as a `y` for `fit`, with None where a row is unlabelled."""
    return (
        classes[codes] if codes.min(initial=0) >= 0 else np.array([*classes.tolist(), None])[codes]
    )


def reject_label_for(classes: Array) -> Any:
    """Return "reject" among text labels and -1 among numbers, or the next one that is free."""
    taken = set(classes.tolist())
    if classes.dtype.kind in "biuf":
        return next(label for label in range(-1, -len(taken) - 2, -1) if label not in taken)
    label = "reject"
    while label in taken:
        label += "_"
    return label


def labels_at(classes: Array, codes: Array) -> Array:
    """Return `classes[codes]`, with the reject label for -1, in a type wide enough for it."""
    if not len(codes) or codes.min() >= 0:
        return classes.take(codes)
    wide = classes.astype(np.int64) if classes.dtype.kind in "bu" else classes
    return np.append(wide, reject_label_for(classes)).take(codes)
