"""The fixed registry of kinds: the only classes that a file can name.

A kind is an estimator that one of recog's packages exports, under its name in snake case.
"""

import re
from functools import cache
from types import ModuleType

from recog import dispatch, features, fuzzy, graphs, statistical, syntax
from recog.core.estimator import Estimator


def kind_name(class_name: str) -> str:
    """Spell a class's name as files do.

    >>> kind_name("KNearestNeighbors"), kind_name("RBFNetwork"), kind_name("SVM")
    ('k_nearest_neighbors', 'rbf_network', 'svm')
    """
    return re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", class_name).lower()


@cache
def _exports() -> dict[str, tuple[ModuleType, str]]:
    packages = (syntax, fuzzy, graphs, statistical, features, dispatch)
    return {
        kind_name(name): (package, name)
        for package in packages
        for name in dir(package)
        if name[0].isupper()
    }


def find_kind(name: str) -> type[Estimator] | None:
    """Return the class of a kind, importing its module alone."""
    export = _exports().get(name)
    found = getattr(*export) if export else None
    return found if isinstance(found, type) and issubclass(found, Estimator) else None


def all_kinds() -> dict[str, type[Estimator]]:
    """Return every kind, by name."""
    return {name: kind for name in _exports() if (kind := find_kind(name))}
