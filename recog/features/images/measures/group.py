"""Measures that are computed together, and what each of them changes with."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from recog.core.arrays import Array
from recog.features.images.shapes import Shapes

NOTHING: frozenset[str] = frozenset()
SIZE = frozenset({"size"})
ROTATION = frozenset({"rotation"})
PLACE = frozenset({"position", "size", "rotation"})

Columns = dict[str, Array]


@dataclass(frozen=True)
class Group:
    """A function that gives (n,) columns by name, and the changes that alter each column."""

    measure: Callable[[Shapes], Columns]
    changes_with: Mapping[str, frozenset[str]]
