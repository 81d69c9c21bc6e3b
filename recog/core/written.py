"""The base class of members that a person writes: grammars, rule bases and decision graphs."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.disk import PathLike, read_text, write_text
from recog.core.errors import Location, Problem, RecogError, quoted
from recog.core.estimator import parameters
from recog.core.labels import encode_labels, respell
from recog.core.member import Member


@dataclass(frozen=True, eq=False)
class Clause:
    """A rule, a grammar class or a graph branch, and how far it applies to each row.

    Attributes
    ----------
    text : how the author would name it
    source : where it is written
    label : the class that it concludes, as in `classes_`, or None if it concludes none
    degree : (n,) from 0 to 1
    """

    text: str
    source: Location | None
    label: Any
    degree: Array


class Written(Member):
    """A member made from authored text. It works unfitted.

    A subclass's constructor stores its parameters, `text` and `source` among them, and then calls
    `_compile`, so that mistakes in the text are reported at once.
    """

    _needs_fit = False
    #: The file endings that it can be saved as; its own language comes first.
    suffixes: ClassVar[tuple[str, ...]]

    text: str
    #: The file name shown in messages and explanations.
    source: str
    #: The class names as written, in the order of `sort_names`. `_compile` sets them.
    _class_names: Sequence[str]
    #: The same classes in the spelling and type of the labels given to `fit`.
    labels_: Array

    @classmethod
    def read(cls, path: PathLike, **options: Any) -> Self:
        """Load an authored file. `options` are passed to the constructor."""
        arguments = {"text": read_text(path), "source": Path(path).name, **options}
        return cls(**arguments)

    @property
    def classes_(self) -> Array:  # type: ignore[override]
        """The classes, sorted."""
        return self.labels_ if "labels_" in self.__dict__ else np.array(self._class_names, str)

    @property
    def _trained(self) -> bool:
        return False

    def fit(self, X: Data, y: Any = None) -> Self:
        """Adopt the spelling and type of the labels in `y`. The knowledge stays as written."""
        self.__dict__.pop("labels_", None)
        classes, _ = encode_labels(y)
        if len(classes):
            self.labels_ = respell(self.classes_, classes, self.source)
        return self

    def set_params(self, **params: Any) -> Self:
        super().set_params(**params)
        if params:
            self.__dict__.pop("labels_", None)
            self._compile()
        return self

    def __setattr__(self, name: str, value: Any) -> None:
        # An option that is assigned after construction takes effect, as with `set_params`.
        if "_class_names" in vars(self) and name in parameters(type(self)):
            self.set_params(**{name: value})
        else:
            super().__setattr__(name, value)

    def __sklearn_clone__(self) -> Self:
        # Compiled knowledge never changes, so copies share it and a clone parses nothing.
        copy = object.__new__(type(self))
        copy.__dict__.update(self.__dict__)
        copy.__dict__.pop("labels_", None)
        return copy

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.source}: {quoted(self._class_names)}>"

    def save(self, path: PathLike) -> None:
        """Write an authored file, or a model file if `path` ends in `.recog`."""
        suffix = Path(path).suffix.lower()
        if suffix == ".recog":
            super().save(path)
        elif suffix in self.suffixes:
            write_text(path, self.to_text(suffix))
        else:
            endings = quoted([*self.suffixes, ".recog"])
            raise RecogError(f"{path}: a {type(self).__name__} can be saved as {endings}.")

    @abstractmethod
    def to_text(self, suffix: str | None = None) -> str:
        """Return a file that loads back with the same answers, keyword options included."""

    @property
    @abstractmethod
    def columns(self) -> Sequence[str]:
        """The columns that it reads by name, in declared order; none for a grammar."""

    @abstractmethod
    def check(self) -> list[Problem]:
        """Return warnings and notes about the knowledge itself, found without data."""

    @abstractmethod
    def clauses(self, X: Data) -> list[Clause]:
        """Return each piece of the knowledge with the rows that it covers, for an audit."""
