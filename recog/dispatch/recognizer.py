"""A whole recognizer: segmentation, features, a model, post-processing and rejection."""

import copy
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from recog.core.arrays import Data
from recog.core.errors import RecogError
from recog.core.estimator import columns_read, is_estimator, is_fitted
from recog.core.evidence import Decision, Evidence
from recog.core.extractor import Extractor
from recog.core.member import Member
from recog.core.reason import Reason
from recog.core.table import Table, fold_name
from recog.dispatch.composite import Wrapper
from recog.dispatch.foreign import as_member
from recog.dispatch.postprocessed import Postprocessed
from recog.dispatch.rejector import Rejector
from recog.dispatch.risk import MinimumRisk
from recog.dispatch.seats import fitted_copy, naming, with_columns


class Recognizer(Wrapper):
    """Raw columns in, decisions out. This is what a recognizer file loads as.

    Parameters
    ----------
    model : a member, usually a Dispatcher
    features : dict, optional
        For each name, an extractor or an `(extractor, columns)` pair. A function from a column's
        cells to one value a row serves too. Features may read earlier ones, and are computed
        only when a member reads them.
    segmenter : Segmenter, optional
        Turns one raw input into rows: see `segment`.
    post : dict, optional
        Post-processors by name, applied to the model's evidence in order.
    risk, reject : dict, optional
        The options of a `MinimumRisk` and of a `Rejector`, applied last and in that order.

    Attributes
    ----------
    features_ : the fitted extractors, by name
    model_ : the fitted model, inside its post-processing, risk and rejection

    Examples
    --------
    >>> import recog
    >>> rules = recog.RuleBase("if gc > 0.5 then rich\\notherwise poor")
    >>> model = Recognizer(rules, features={"gc": (recog.Share("GC"), "sequence")})
    >>> model.predict(["GGCA", "ATTC"]).tolist()
    ['rich', 'poor']
    """

    def __init__(
        self,
        model: Any,
        features: Any = None,
        segmenter: Any = None,
        post: Any = None,
        risk: Any = None,
        reject: Any = None,
    ) -> None:
        self.model = model
        self.features = features
        self.segmenter = segmenter
        self.post = post
        self.risk = risk
        self.reject = reject

    @property
    def columns(self) -> list[str]:
        names, made = [], set[str]()
        for name, extractor, columns in self._features():
            names += [c for c in columns or () if isinstance(c, str) and not _among(c, made)]
            outputs = _output_names(name, extractor) if _is_ready(extractor) else ()
            made |= {fold_name(output) for output in (name, *outputs)}
        names += [name for name in columns_read(self._inner) if not _among(name, made)]
        return list(dict.fromkeys(names))

    @property
    def needs_all_rows(self) -> bool:
        return self._inner.needs_all_rows

    @property
    def _learns(self) -> bool:
        return super()._learns or not all(_is_ready(own) for _, own, _ in self._features())

    @property
    def dispatcher(self) -> Any:
        """The model inside all post-processing and rejection: fitted, if this is."""
        model = self._inner
        while isinstance(model, Wrapper):
            model = model._inner
        return model

    def segment(self, raw: Any) -> Table:
        """Return a row for each thing that the segmenter finds in a scene or a signal."""
        if self.segmenter is None:
            raise RecogError("This recognizer has no segmenter: it takes rows as they are.")
        rows: Table = self.segmenter.split(raw)
        return rows

    def measure(self, X: Data) -> Table:
        """Return the rows with their features as further columns, computed on first use."""
        table = self._table(X)
        for name, extractor, columns in self._features():
            table = _with_feature(table, name, extractor, columns)
        return table

    def fit(self, X: Data, y: Any = None, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit the features and then the model, with all, some or no labels."""
        features, table = _fit_features(self._begin(X, y), self._features(), y)
        model = fitted_copy(self._inner, table, y, groups=groups, sample_weight=sample_weight)
        self.features_, self.model_ = features, model
        return self

    def precomputed(self, X: Data) -> tuple[Member, Table]:
        table, left = self._table(X), dict[str, Any]()
        for name, extractor, columns in self._features():
            learns = getattr(extractor, "_needs_fit", False)
            if learns or (left and not all(c in table for c in columns or [""])):
                left[name] = self.features[name]
            else:
                table = _with_feature(table, name, extractor, columns)
        return copy.copy(self).set_params(features=left), table.computed()

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        return self._inner.assess(self._rows(X))

    def evidence(self, X: Data) -> Evidence:
        return self._inner.evidence(self._rows(X))

    def explain(self, X: Data) -> list[Reason]:
        return self._inner.explain(self._rows(X))

    @property
    def _inner(self) -> Member:
        if hasattr(self, "model_"):
            return self.model_
        model = as_member(self.model)
        if self.post:
            model = Postprocessed(model, self.post)
        if self.risk:
            model = MinimumRisk(model, **self.risk)
        return Rejector(model, **self.reject) if self.reject else model

    def _table(self, X: Data) -> Table:
        is_raw = isinstance(X, str | os.PathLike) or (
            isinstance(X, np.ndarray) and X.dtype != object and X.ndim < 3
        )
        if self.segmenter is not None and is_raw:
            raise RecogError("This recognizer classifies what it finds: pass it model.segment(X).")
        return super()._table(X)

    def _rows(self, X: Data) -> Table:
        return self.measure(X)

    def _features(self) -> list[tuple[str, Any, Any]]:
        """Return each feature's name, extractor (fitted, if it has been) and columns."""
        fitted = getattr(self, "features_", {})
        entries = [(name, *with_columns(entry)) for name, entry in (self.features or {}).items()]
        return [(name, fitted.get(name, given), columns) for name, given, columns in entries]

    def _nested(self) -> dict[str, Any]:
        given = {name: with_columns(entry)[0] for name, entry in (self.features or {}).items()}
        return {name: e for name, e in given.items() if is_estimator(e)} | super()._nested()


def _fit_features(
    table: Table, features: Sequence[tuple[str, Any, Any]], y: Any
) -> tuple[dict[str, Any], Table]:
    """Return the fitted extractors by name, and the table with their columns."""
    fitted, relabelled = {}, None
    for place, (name, extractor, columns) in enumerate(features):
        if not _is_ready(extractor):
            if extractor._needs_labels and relabelled is None:
                relabelled = partial(_refitted, table, features[place:])
            with naming(f'Feature "{name}"'):
                extractor = copy.copy(extractor).fit(_source(table, columns), y)
        fitted[name] = extractor
        table = _with_feature(table, name, extractor, columns)
    if relabelled is not None:
        table.relabelled = relabelled
    return fitted, table


def _refitted(table: Table, features: Sequence[tuple[str, Any, Any]], y: Any) -> Table:
    return _fit_features(table, features, y)[1]


def _with_feature(table: Table, name: str, extractor: Any, columns: Any) -> Table:
    if not _is_ready(extractor):
        return table
    compute = partial(_extract, name, extractor, columns)
    return table.derive(name, _output_names(name, extractor), compute, columns or table.names)


def _extract(
    name: str, extractor: Extractor | Callable[..., Any], columns: Any, table: Table
) -> Table:
    with naming(f'Feature "{name}"'):
        source = _source(table, columns)
        if isinstance(extractor, Extractor):
            return extractor.extract(source)
        return Table.of({name: extractor(*(source[column] for column in source.names))})


def _source(table: Table, columns: Any) -> Table:
    return table if columns is None else table.select(columns)


def _is_ready(extractor: Any) -> bool:
    if not (isinstance(extractor, Extractor) or callable(extractor)):
        raise RecogError(f"A feature is a recog.Extractor or a function, not {extractor!r}.")
    return not isinstance(extractor, Extractor) or is_fitted(extractor)


def _output_names(name: str, extractor: Any) -> list[str]:
    return list(extractor.output_names()) if isinstance(extractor, Extractor) else [name]


def _among(column: str, made: set[str]) -> bool:
    """Whether a column is a feature, or one of a feature's outputs."""
    return fold_name(column) in made or fold_name(column.partition(".")[0]) in made
