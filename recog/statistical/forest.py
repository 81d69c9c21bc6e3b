"""Random forests and extremely randomised trees."""

from collections.abc import Iterator, Sequence
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data, in_blocks
from recog.core.errors import RecogError, check_choice, check_number
from recog.core.evidence import Evidence
from recog.core.reason import Reason
from recog.core.trees.arrays import HIGH, LEAF, LOW, MISSING, Trees, freeze
from recog.core.trees.learner import ALL_MISSING, TreeMember, reading
from recog.core.trees.units import NUDGE, Units
from recog.statistical.numeric import SHOWN

#: Trees times rows, or features times rows, that are explained together.
_EXPLAINED_CELLS = 2**20


class Forest(TreeMember):
    """The mean of many randomised trees, grown by scikit-learn.

    Columns may hold categories. A row with a gap in a tested column that had none in training gets
    no answer, nor does a row of nothing but gaps. Equal probabilities go to the first class.

    Parameters
    ----------
    n_estimators : the number of trees
    method : "random" (Breiman, 2001), or "extra" for random thresholds (Geurts et al., 2006)
    criterion : "gini" or "entropy"
    max_depth, min_samples_leaf : limits on each tree
    max_features : the features tried at each split: "sqrt", "log2", a count, a share or None
    n_jobs : the threads that grow trees; -1 for all cores

    Examples
    --------
    >>> X = {"length": [1.4, 1.3, 4.7, 4.5], "leaf": ["round", "round", "narrow", "narrow"]}
    >>> forest = Forest().fit(X, ["a", "a", "b", "b"])
    >>> forest.predict({"length": [1.5, 4.0], "leaf": ["round", "narrow"]}).tolist()
    ['a', 'b']
    """

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        method: str = "random",
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_leaf: int = 1,
        max_features: str | float | None = "sqrt",
        n_jobs: int | None = None,
        random_state: int | None = 0,
    ) -> None:
        self.n_estimators = n_estimators
        self.method = method
        self.criterion = criterion
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.max_features = max_features
        self.n_jobs = n_jobs
        self.random_state = random_state

    @classmethod
    def from_sklearn(cls, forest: Any) -> Self:
        """Freeze a fitted `RandomForestClassifier` or `ExtraTreesClassifier`, with its labels.

        Examples
        --------
        >>> from sklearn.ensemble import RandomForestClassifier
        >>> grown = RandomForestClassifier(random_state=0).fit([[1], [2], [8], [9]], [0, 0, 1, 1])
        >>> Forest.from_sklearn(grown).predict([[3], [7]]).tolist()
        [0, 1]
        """
        from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

        known = isinstance(forest, RandomForestClassifier | ExtraTreesClassifier)
        if not (known and getattr(forest, "n_outputs_", 0) == 1):
            raise RecogError(f"Expected a fitted forest that gives one label, not {forest!r}.")
        method = "extra" if isinstance(forest, ExtraTreesClassifier) else "random"
        frozen = cls(len(forest.estimators_), method=method, max_depth=forest.max_depth)
        for name in ("classes_", "n_features_in_", "feature_names_in_"):
            if hasattr(forest, name):
                setattr(frozen, name, getattr(forest, name))
        frozen.categories_ = [None] * forest.n_features_in_
        frozen.had_gaps_ = np.ones(forest.n_features_in_, dtype=bool)
        frozen.trees_ = freeze(forest.estimators_)._asdict()
        frozen._compile()
        return frozen

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_estimators", self.n_estimators, 1, whole=True)
        check_choice("method", self.method, ("random", "extra"))
        if self.max_features is None or isinstance(self.max_features, str):
            check_choice("max_features", self.max_features, ("sqrt", "log2", None))
        else:
            most = 1 if isinstance(self.max_features, float) else np.inf
            check_number("max_features", self.max_features, 0, most, above=True)

    def _grow(self, rows: Array, codes: Array, weights: Array | None) -> Trees:
        from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier

        options, units = self._growing_options(), Units(rows)
        halfway = options.pop("method") == "random"
        kind = RandomForestClassifier if halfway else ExtraTreesClassifier
        trees = freeze(kind(**options).fit(units.rows, codes, weights).estimators_)
        return units.restored(trees, units.steps(trees.column) * (NUDGE if halfway else 0))

    def _compile(self) -> None:
        super()._compile()
        tested = np.bincount(self._kernel.trees.column + 1, minlength=len(self.had_gaps_) + 1)
        self._needed = (tested[1:] > 0) & ~self.had_gaps_

    def _lacking(self, rows: Array) -> Array:
        """Return (n, features): the gaps that leave a row without an answer."""
        gaps: Array = np.isnan(rows) & self._needed
        return gaps

    def _support(self, rows: Array) -> Array:
        support = self._kernel.mean_values(rows)
        if np.isnan(rows.max(initial=0)):
            support[in_blocks(lambda block: self._lacking(block) @ self._needed, rows, 8192)] = 0
            support[self._blank(rows)] = 0
        return support

    def evidence(self, X: Data) -> Evidence:
        """Return each class's mean share in the trees' leaves as its support."""
        support = self._each_row(self._support, X)
        return Evidence.telling_apart(self.classes_, support)

    def predict_proba(self, X: Data) -> Array:
        """Return (n, k) probabilities in the order of `classes_`; uniform without evidence."""
        evidence = self.evidence(X)
        evidence.support[evidence.abstained] = 1 / len(self.classes_)
        return evidence.support

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        table = self._bound(X)
        size = _EXPLAINED_CELLS // max(len(self._kernel.trees.roots), len(self._needed)) + 1
        return [why for rows in self._blocks(table, size) for why in self._explained(rows)]

    def _explained(self, rows: Array) -> Iterator[list[Reason]]:
        """Yield, for each row, the features whose tests moved the support for its class most."""
        trees, features, support = self._kernel.trees, self._features(), self._support(rows)
        best = Evidence.telling_apart(self.classes_, support).ranking()[0]
        effects, before = np.empty(rows.shape), {}
        for code in np.unique(best).tolist():
            shares = _node_shares(trees, code)
            effects[best == code] = _effects(trees, shares, rows[best == code])
            before[code] = shares[trees.roots].mean()
        for row, code, values, moved in zip(rows, best, support, effects, strict=True):
            if gaps := dict.fromkeys(features[at][0] for at in np.flatnonzero(self._lacking(row))):
                yield [Reason(f"{name} is missing, and never was in training") for name in gaps]
                continue
            if not values.any():
                yield [ALL_MISSING]
                continue
            weightiest = tuple(
                Reason(reading(features[at], row.item(at)), moved.item(at))
                for at in np.argsort(-np.abs(moved), kind="stable")[:SHOWN]
                if abs(moved[at]) > 1e-9
            )
            text = f"mean of {len(trees.roots)} trees (before any test: {before[code]:.3g})"
            yield [Reason(text, values.item(code), None, weightiest)]


def _node_shares(trees: Trees, code: int) -> Array:
    """Return (nodes,) the share of a class among the training rows at each node."""
    levels, nodes = [], trees.roots
    while len(nodes := nodes[trees.column[nodes] != LEAF]):
        levels.append(nodes)
        nodes = trees.children[nodes, :MISSING].ravel()
    shares = trees.values[trees.outcome, code]
    for forks in reversed(levels):
        children = trees.children[forks, :MISSING]
        traffic = trees.traffic[children].astype(np.float64) + 1e-300
        shares[forks] = np.average(shares[children], axis=1, weights=traffic)
    return np.asarray(shares)


def _effects(trees: Trees, shares: Array, rows: Array) -> Array:
    """Return (n, features): the mean change in `shares` at the forks that test each feature."""
    effects = np.zeros(rows.shape)
    row = np.arange(len(rows)).repeat(len(trees.roots))
    node = np.tile(trees.roots, len(rows))
    while (moving := trees.column[node] != LEAF).any():
        row, node = row[moving], node[moving]
        values, threshold = rows[row, trees.column[node]], trees.threshold[node]
        side = np.select([values <= threshold, values > threshold], [LOW, HIGH], MISSING)
        child = trees.children[node, side]
        np.add.at(effects, (row, trees.column[node]), shares[child] - shares[node])
        node = child
    return effects / len(trees.roots)
