"""Learning a decision graph that a person can read and edit."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import check_choice, check_number
from recog.core.evidence import Decision, Evidence
from recog.core.labels import respell
from recog.core.reason import Reason
from recog.core.trees.answers import Answers
from recog.core.trees.arrays import LEAF, MISSING, Trees, freeze
from recog.core.trees.learner import ALL_MISSING, Feature, TreeMember, reading
from recog.core.trees.units import NUDGE, Units
from recog.graphs.from_trees import graph_of
from recog.graphs.graph import DecisionGraph
from recog.graphs.printing import graph_text
from recog.graphs.pruning import cut_back, pessimistic_cuts, tidied


class TreeLearner(TreeMember):
    """A classification tree, grown by scikit-learn, pruned, and written as a decision graph.

    Columns may hold categories. A gap follows the side that suited the training rows' gaps; where
    the column had none, a row that meets it gets no answer. Nor does a row of nothing but gaps.

    Parameters
    ----------
    max_depth, min_samples_leaf : limits on growth
    criterion : "gini" or "entropy"
    prune : whether to cut each subtree that is not expected to err less than a leaf would
    ccp_alpha : the price of a leaf in cost-complexity pruning, as in scikit-learn

    Attributes
    ----------
    graph_ : a `DecisionGraph` with the same answers, in which equal subtrees are one node

    Examples
    --------
    >>> X = {"colour": ["red"] * 4 + ["green"] * 3, "size": [1, 2, 7, 8, 1, 7, 8]}
    >>> y = ["cherry"] * 2 + ["apple"] * 2 + ["lime"] * 3
    >>> print(TreeLearner().fit(X, y).graph_.text)
    input colour
    input size
    <BLANKLINE>
    node start:
        if colour == "green" then lime
        otherwise goto n1
    node n1:
        if size <= 4.5 then cherry
        otherwise apple
    """

    def __init__(
        self,
        max_depth: int | None = None,
        *,
        min_samples_leaf: int = 1,
        criterion: str = "gini",
        prune: bool = True,
        ccp_alpha: float = 0.0,
        random_state: int | None = 0,
    ) -> None:
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.criterion = criterion
        self.prune = prune
        self.ccp_alpha = ccp_alpha
        self.random_state = random_state

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("prune", self.prune, (True, False))
        check_number("ccp_alpha", self.ccp_alpha, 0, 1e300)

    def _grow(self, rows: Array, codes: Array, weights: Array | None) -> Trees:
        from sklearn.tree import DecisionTreeClassifier

        options, units = self._growing_options(), Units(rows)
        del options["prune"]
        grown = DecisionTreeClassifier(**options).fit(units.rows, codes, weights)
        trees, shares = freeze([grown]), grown.tree_.value[:, 0]
        leaf = trees.column == LEAF
        if self.prune:
            # Weights count as rows, unless they are too small for that, as when they sum to 1.
            unit = 1.0 if weights is None else min(weights.mean(), 1.0)
            sizes = grown.tree_.weighted_n_node_samples / unit
            leaf = pessimistic_cuts(trees, shares * sizes[:, None])
        trees = cut_back(trees, leaf, shares, self.had_gaps_)
        steps = units.steps(trees.column)
        return tidied(units.restored(trees, steps * NUDGE), rows, steps)

    def _compile(self) -> None:
        super()._compile()
        vars(self).pop("_graph", None)
        evidence = Evidence.telling_apart(self.classes_, self._kernel.trees.values)
        self._answers = Answers(evidence, self._rejects_ties)
        trees, node = self._kernel.trees, 0
        while trees.column[node] != LEAF:
            node = trees.children[node, MISSING]
        #: Whether the tree itself would answer a row of nothing but gaps.
        self._passes_gaps = bool(trees.values[trees.outcome[node]].any())

    @property
    def graph_(self) -> DecisionGraph:
        """The tree as a decision graph. It is written when it is first asked for."""
        self._check_fitted()
        return self._graph

    @cached_property
    def _graph(self) -> DecisionGraph:
        names, features = self._column_names(), self._features()
        model = graph_of(self._kernel.trees, names, features, self.classes_, self._passes_gaps)
        graph = DecisionGraph(graph_text(model), source="<learned>")
        graph.labels_ = respell(graph.classes_, self.classes_, graph.source)
        return graph

    def _outcomes(self, X: Data) -> Array:
        if "classes_" not in self.__dict__:
            self._check_fitted()
        return self._each_row(self._past_gaps if self._passes_gaps else self._kernel.outcomes, X)

    def _past_gaps(self, rows: Array) -> Array:
        outcomes = self._kernel.outcomes(rows).copy()
        outcomes[self._blank(rows)] = len(self._kernel.trees.values) - 1  # It supports no class.
        return outcomes

    def evidence(self, X: Data) -> Evidence:
        """Return, as support, each class's share of the training rows in the row's leaf."""
        outcomes = self._outcomes(X)
        return self._answers.evidence(outcomes)

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        outcomes = self._outcomes(X)
        return self._answers.evidence(outcomes), self._answers.decision(outcomes)

    def predict(self, X: Data) -> Array:
        outcomes = self._outcomes(X)
        return self._answers.labels(outcomes)

    def predict_proba(self, X: Data) -> Array:
        outcomes = self._outcomes(X)
        return self._answers.probabilities(outcomes)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        blocks, features = self._blocks(self._bound(X), 1024), self._features()
        return [list(self._steps(row, features)) for rows in blocks for row in rows.tolist()]

    def _steps(self, row: list[float], features: Sequence[Feature]) -> Iterator[Reason]:
        if self._passes_gaps and all(value != value for value in row):
            yield ALL_MISSING
            return
        trees = self._kernel.trees
        *forks, leaf = self._kernel.path(row)
        for node in forks:
            column, threshold = trees.column.item(node), trees.threshold.item(node)
            (name, category), value = features[column], row[column]
            text = reading(features[column], value)
            if value != value and not self.had_gaps_[column]:
                yield Reason(f"{text}, and never was in training")
                return
            if category is None and value == value and threshold < np.inf:
                text = f"{name} {'<=' if value <= threshold else '>'} {threshold!r} ({text})"
            yield Reason(text)
        text = f"a leaf with {100 * trees.traffic[leaf]:.3g}% of the training rows"
        yield Reason(text, float(trees.values[trees.outcome[leaf]].max()))
