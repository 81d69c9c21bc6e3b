"""Members made of classifiers from elsewhere."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data, softmax
from recog.core.errors import RecogError
from recog.core.estimator import clone, fit_with, is_fitted, takes
from recog.core.evidence import Evidence
from recog.core.member import Learner, Member
from recog.core.reason import Reason
from recog.core.table import Table


def as_member(classifier: Any) -> Member:
    """Return a member as it is, and adapt any other classifier."""
    if isinstance(classifier, Member):
        return classifier
    if isinstance(classifier, type):
        raise RecogError(f"A member is an object, not a class: write {classifier.__name__}().")
    if not any(hasattr(classifier, name) for name in ("evidence", "predict")):
        raise RecogError(f"A member must be a classifier, not {classifier!r}.")
    return Foreign(classifier)


class Foreign(Learner):
    """A scikit-learn classifier, or any object with `fit`, `evidence` and `explain`."""

    _reads = "objects"

    def __init__(self, classifier: Any) -> None:
        self.classifier = classifier
        if is_fitted(classifier):
            self.classifier_, self.classes_ = classifier, np.asarray(classifier.classes_)

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        table, codes, weights = self._examples(X, y, sample_weight)
        if table.named:
            self.feature_names_in_ = np.array(table.names, dtype=object)
        self.classifier_ = clone(self.classifier)
        given = None if sample_weight is None else weights
        rows, y = self._input(table), self.classes_[codes]
        steps = getattr(self.classifier_, "steps", None)
        if steps and given is not None and takes(steps[-1][1].fit, "sample_weight"):
            self.classifier_.fit(rows, y, **{f"{steps[-1][0]}__sample_weight": given})
        else:
            fit_with(self.classifier_, rows, y, sample_weight=given)
        return self

    def evidence(self, X: Data) -> Evidence:
        self._check_fitted()
        classifier, rows = self.classifier_, self._input(Table.of(X))
        if hasattr(classifier, "evidence"):
            evidence: Evidence = classifier.evidence(rows)
            return evidence
        classes = np.asarray(classifier.classes_)
        support, usable = np.zeros((len(rows), len(classes))), _usable(classifier, rows)
        if usable.any():
            support[usable] = _probabilities(classifier, rows if usable.all() else rows[usable])
        return Evidence.telling_apart(classes, support)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        if hasattr(self.classifier_, "explain"):
            return [[reason] for reason in self.classifier_.explain(self._input(Table.of(X)))]
        name = type(self.classifier_).__name__
        evidence = self.evidence(X)
        return [
            [Reason(f"{name} gives {evidence.classes[c]}", row[c]) for c in np.argsort(-row)[:3]]
            for row in evidence.support
        ]

    def _input(self, table: Table) -> Any:
        """Return the rows as a data frame where they have names, so that pipelines can select."""
        # A classifier that came fitted knows its own names.
        names = getattr(self, "feature_names_in_", None)
        names = getattr(self.classifier_, "feature_names_in_", names)
        if names is not None:
            table = table.bind(list(names), type(self.classifier_).__name__)
        try:
            matrix = table.matrix()
        except RecogError:
            if len(table.names) == 1 or names is None:
                return table.cells()
            matrix = None
        if names is None:
            return matrix
        import pandas

        columns = {name: table[name] for name in names} if matrix is None else matrix
        return pandas.DataFrame(columns, columns=list(names), copy=False)


def _usable(classifier: Any, rows: Any) -> Array:
    """Return the rows that the classifier can take. Like recog's own, it abstains on a gap."""
    if hasattr(classifier, "__sklearn_tags__") and not hasattr(classifier, "steps"):
        values = np.asarray(rows)
        takes_gaps = classifier.__sklearn_tags__().input_tags.allow_nan
        if values.dtype.kind == "f" and values.ndim == 2 and not takes_gaps:
            whole: Array = np.logical_not(np.isnan(values).any(axis=1))
            return whole
    return np.ones(len(rows), dtype=bool)


def _probabilities(classifier: Any, rows: Any) -> Array:
    if hasattr(classifier, "predict_proba"):
        return np.asarray(classifier.predict_proba(rows), dtype=np.float64)
    if hasattr(classifier, "decision_function"):
        scores = np.array(classifier.decision_function(rows), dtype=np.float64)
        if scores.ndim == 1:
            scores = np.column_stack([-scores, scores])
        if scores.shape[1] == len(classifier.classes_):
            return softmax(scores)
    chosen = np.asarray(classifier.predict(rows))[:, None] == np.asarray(classifier.classes_)
    return np.asarray(chosen, dtype=np.float64)
