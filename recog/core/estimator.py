"""scikit-learn's estimator protocol, without importing scikit-learn.

Importing `sklearn.base` takes most of a second, and prediction never needs it. All that recog
assumes about the protocol is in this module.
"""

import inspect
import sys
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.disk import PathLike
from recog.core.errors import NotFittedError, RecogError, suggest
from recog.core.table import Table

Cloned = TypeVar("Cloned")

_FLOAT64 = np.dtype(np.float64)


class Estimator:
    """Parameters come from the constructor, and fitted state is in attributes that end in `_`.

    A model file holds exactly those two, so both are plain: numbers, text, arrays, other
    estimators, and lists, tuples and dicts of these. Anything else is derived from them by
    `_compile` and kept under a private name.
    """

    #: scikit-learn's name for the role: "classifier", "transformer" or "clusterer".
    _role: ClassVar[str | None] = None
    #: What a row holds: "numbers", "mixed" (numbers and categories), "strings" or "objects".
    _reads: ClassVar[str] = "numbers"
    _accepts_missing: ClassVar[bool] = False
    _needs_fit: ClassVar[bool] = True
    _needs_labels: ClassVar[bool] = False

    n_features_in_: int
    feature_names_in_: Array

    def _compile(self) -> None:
        """Build private attributes from parameters and fitted state. Loading a model calls this."""

    def _check_parameters(self) -> None:
        """Refuse bad parameters. A recognizer file calls this, to name the line at fault."""

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's parameters; with `deep`, those of nested estimators too."""
        params = {name: getattr(self, name) for name in parameters(type(self))}
        if deep:
            for name, part in self._nested().items():
                params[name] = part
                params |= {f"{name}__{key}": value for key, value in part.get_params().items()}
        return params

    def set_params(self, **params: Any) -> Self:
        """Change parameters. `part__name` reaches a parameter of a nested estimator."""
        for key in sorted(params, key=lambda key: "__" in key):
            name, _, rest = key.partition("__")
            if rest and name in self._nested():
                self._nested()[name].set_params(**{rest: params[key]})
            elif key in parameters(type(self)):
                vars(self)[key] = params[key]
            else:
                self._set_nested(key, params[key])
        return self

    def _nested(self) -> dict[str, Any]:
        """Return the estimators inside this one, by the name that `set_params` knows them by."""
        values = self.get_params(deep=False).items()
        return {name: value for name, value in values if is_estimator(value)}

    def _set_nested(self, name: str, value: Any) -> None:
        """Replace a nested estimator that is not itself a parameter."""
        hint = suggest(name, self.get_params())
        raise RecogError(f'Invalid parameter "{name}" for {type(self).__name__}.{hint}')

    def save(self, path: PathLike) -> None:
        """Write a model file, atomically. `recog.load` reads it back."""
        from recog.files.model_file import save_model

        save_model(self, path)

    def __repr__(self) -> str:
        shown = []
        for name, parameter in parameters(type(self)).items():
            text = repr(getattr(self, name))
            if text != repr(parameter.default):
                shown.append(f"{name}={text if len(text) <= 200 else text[:200] + '...'}")
        return f"{type(self).__name__}({', '.join(shown)})"

    def __sklearn_is_fitted__(self) -> bool:
        return not self._needs_fit or bool(fitted_state(self))

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        tabular = self._reads in ("numbers", "mixed")
        return utils.Tags(
            estimator_type=None if self._role == "transformer" else self._role,
            target_tags=utils.TargetTags(required=self._needs_labels),
            classifier_tags=utils.ClassifierTags() if self._role == "classifier" else None,
            transformer_tags=utils.TransformerTags() if hasattr(self, "transform") else None,
            requires_fit=self._needs_fit,
            input_tags=utils.InputTags(
                two_d_array=tabular,
                one_d_array=not tabular,
                string=self._reads != "numbers",
                allow_nan=self._accepts_missing,
            ),
        )

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            message = f"This {type(self).__name__} is not fitted yet. Call fit first."
            raise _not_fitted_error("sklearn" in sys.modules)(message)

    def _begin_fit(self, X: Data) -> Table:
        """Forget any earlier fit, and remember the columns of `X`."""
        table = Table.of(X)
        if not len(table):
            raise RecogError(f"{type(self).__name__} cannot be fitted to 0 samples.")
        if not table.names:
            raise RecogError(
                f"X has 0 feature(s) (shape=({len(table)}, 0)) while a minimum of 1 is required."
            )
        self._check_shape(table)
        for name in fitted_state(self):
            delattr(self, name)
        if self._reads in ("numbers", "mixed"):
            self.n_features_in_ = len(table.names)
            if table.named:
                self.feature_names_in_ = np.array(table.names, dtype=object)
        return table

    def _check_shape(self, table: Table) -> None:
        if table.flat and len(table) and self._needs_fit and self._reads in ("numbers", "mixed"):
            raise RecogError(
                f"{type(self).__name__} reads a table of features, but X has one dimension. "
                "Reshape your data to one row a sample, or extract features from it first."
            )

    def _column_names(self) -> list[str]:
        """Return the names of the columns seen in `fit`: x0, x1 and so on for a bare array."""
        if hasattr(self, "feature_names_in_"):
            return list(self.feature_names_in_)
        return [f"x{index}" for index in range(self.n_features_in_)]

    def _bound(self, X: Data) -> Table:
        """Return the columns seen in `fit`: by name where both sides have names, else by order."""
        self._check_fitted()
        table = Table.of(X)
        self._check_shape(table)
        if not hasattr(self, "feature_names_in_"):
            table = table.unnamed()
        return table.bind(self._column_names(), type(self).__name__)

    def _matrix(self, X: Data) -> Array:
        """Return the columns seen in `fit` as (n, d) float64, unchecked for NaN and infinity."""
        if (
            type(X) is np.ndarray
            and X.ndim == 2
            and X.dtype is _FLOAT64
            and X.shape[1] == self.__dict__.get("n_features_in_")
        ):
            return X
        return self._bound(X).matrix()


def check_finite(matrix: Array, names: list[str], allow_missing: bool = False) -> None:
    """Refuse infinity, and NaN unless it is allowed, naming the first such cell."""
    bad = np.isinf(matrix) if allow_missing else ~np.isfinite(matrix)
    if bad.any():
        row, column = np.argwhere(bad)[0]
        found = "is missing (NaN)" if np.isnan(matrix[row, column]) else "is infinity"
        raise RecogError(f'Column "{names[column]}", row {row}: the value {found}.')


def warn_if_column(y: Any) -> None:
    """Give scikit-learn's warning for labels of shape (n, 1)."""
    if hasattr(y, "__array__") and np.asarray(y).shape[1:] == (1,):
        from sklearn.exceptions import DataConversionWarning

        message = "A column-vector y was passed when a 1d array was expected."
        warnings.warn(message, DataConversionWarning, stacklevel=4)


_signature: Callable[[type], inspect.Signature] = cache(inspect.signature)


def parameters(kind: type) -> Mapping[str, inspect.Parameter]:
    """Return the constructor's parameters."""
    return _signature(kind).parameters


def fitted_state(estimator: object) -> dict[str, Any]:
    """Return the attributes that `fit` has set."""
    items = vars(estimator).items()
    return {name: value for name, value in items if name[-1] == "_" and name[0] != "_"}


def columns_read(model: Any, given: Sequence[str | int] | None = None) -> list[str]:
    """Return the columns that a model is known to read by name, unless it is `given` others."""
    known = given or getattr(model, "columns", None) or getattr(model, "feature_names_in_", ())
    return [name for name in known if isinstance(name, str)]


def estimators_in(value: Any) -> Iterator[Estimator]:
    """Yield a model and every estimator inside it, among parameters and fitted state alike."""
    if isinstance(value, Estimator):
        yield value
        value = value.get_params(deep=False) | fitted_state(value)
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from estimators_in(item)


def is_estimator(value: object) -> bool:
    """Whether `value` follows the protocol, be it recog's or not."""
    return hasattr(value, "get_params") and not isinstance(value, type)


def is_fitted(estimator: Any) -> bool:
    """Whether an estimator, recog's or not, is ready to answer."""
    if hasattr(estimator, "__sklearn_is_fitted__"):
        return bool(estimator.__sklearn_is_fitted__())
    return hasattr(estimator, "classes_") or bool(fitted_state(estimator))


def fit_with(estimator: Cloned, X: Data, y: Any, method: str = "fit", **extras: Any) -> Cloned:
    """Call `fit`, passing those `extras` (groups, weights) that are given and that it takes."""
    fit = getattr(estimator, method)
    fit(X, y, **{name: v for name, v in extras.items() if v is not None and takes(fit, name)})
    return estimator


def takes(method: Callable[..., Any], name: str) -> bool:
    """Whether a method has a parameter of this name."""
    return name in inspect.signature(method).parameters


def clone(value: Cloned) -> Cloned:
    """Return an unfitted copy with the same parameters, of an estimator or a collection of them."""
    copy: Any = value
    if hasattr(value, "__sklearn_clone__") and not isinstance(value, type):
        copy = value.__sklearn_clone__()
    elif is_estimator(value):
        copy = type(value)(**clone(copy.get_params(deep=False)))
    elif type(value) is dict:
        copy = {key: clone(item) for key, item in copy.items()}
    elif type(value) in (list, tuple):
        copy = type(copy)(clone(item) for item in copy)
    result: Cloned = copy
    return result


@cache
def _not_fitted_error(sklearn_loaded: bool) -> type[NotFittedError]:
    """Return an error class that scikit-learn, if it is in use, also recognises as its own."""
    if not sklearn_loaded:
        return NotFittedError
    from sklearn import exceptions

    return type("NotFittedError", (NotFittedError, exceptions.NotFittedError), {})
