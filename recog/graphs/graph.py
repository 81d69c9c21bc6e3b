"""The member that a .tree file makes."""

import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

from recog.conditions.language import source_of
from recog.conditions.reader import Reader
from recog.core.arrays import Array, Data
from recog.core.disk import PathLike, read_text
from recog.core.errors import (
    LimitError,
    Problem,
    RecogError,
    SourceError,
    check_number,
    suggest,
)
from recog.core.estimator import clone
from recog.core.evidence import Decision, Evidence
from recog.core.labels import UNLABELLED, encode_labels, respell
from recog.core.member import Member, row_weights
from recog.core.reason import Reason
from recog.core.trees.answers import Answers
from recog.core.written import Clause, Written
from recog.graphs import explanation, training
from recog.graphs.engine import Engine
from recog.graphs.model import Graph
from recog.graphs.parsing import parse
from recog.graphs.printing import graph_text


class DecisionGraph(Written):
    """A decision tree whose nodes may be shared, and whose tests may be fuzzy.

    Parameters
    ----------
    text : the content of a .tree file
    source : the file name shown in messages and explanations
    members : the member for each name that follows `use`

    Attributes
    ----------
    members_ : the learners among `members`, fitted to the rows that reach them

    Examples
    --------
    >>> graph = DecisionGraph('''
    ... input hole_y: top = below(0.38, 0.48)
    ... node start:
    ...     if holes == 2 then "8"
    ...     if holes == 1 then goto one_hole
    ... node one_hole:
    ...     if hole_y is top then "9"
    ...     otherwise "6"
    ... ''')
    >>> graph.predict({"holes": [2, 1, 1, 0], "hole_y": [0.5, 0.2, 0.7, None]}).tolist()
    ['8', '9', '6', 'reject']
    >>> graph.explain({"holes": [1], "hole_y": [0.2]})[0]
    9  1
    ├─ start: if holes == 1 then goto one_hole  1  (<graph>:5)
    │  └─ holes == 1 (holes = 1)  1
    └─ one_hole: if hole_y is top then "9"  1  (<graph>:7)
       └─ hole_y is top (hole_y = 0.2)  1
    """

    suffixes = (".tree", ".rules", ".dot")
    pooling_offset = 0.05
    _reads = "mixed"
    _accepts_missing = True

    members_: dict[str, Member]

    def __init__(
        self, text: str, *, source: str = "<graph>", members: Mapping[str, Member] | None = None
    ) -> None:
        self.text = text
        self.source = source
        self.members = members
        self._compile()

    def _compile(self) -> None:
        if not isinstance(self.text, str):
            raise RecogError(
                "DecisionGraph takes the text of a .tree file. recog.load reads a path."
            )
        if not isinstance(self.members, Mapping | None):
            raise RecogError(f"members must be a dict of members by name, not {self.members!r}.")
        source = source_of(self.text, self.source)
        graph, given = parse(source), self.members or {}
        problems = [
            source.problem(_no_member(use.member, given), *use.at)
            for use in graph.uses()
            if not isinstance(given.get(use.member), Member)
        ]
        if problems:
            raise SourceError(problems)
        self._link(graph, Reader(graph.inputs, graph.conditions(), source))

    def _link(self, graph: Graph, reader: Reader) -> None:
        members = {**(self.members or {}), **vars(self).get("members_", {})}
        self._engine = Engine(graph, reader, members)
        self._class_names = self._engine.classes
        self._memo: list[tuple[Any, Answers]] = []

    @classmethod
    def read(
        cls, path: PathLike, load: Callable[[Path], Member] | None = None, **options: Any
    ) -> Self:
        """Load a .tree file. `load` reads each file that it uses, relative to this one."""
        text, members = read_text(path), dict(options.pop("members", None) or {})
        source = source_of(text, options.pop("source", Path(path).name))
        for use in parse(source).uses() if re.search(r"(?i)\buse\b", text) else ():
            if load and use.member not in members:
                try:
                    members[use.member] = load(Path(path).parent / use.member)
                except RecogError as error:
                    if isinstance(error, SourceError | LimitError):
                        raise
                    raise source.error(str(error), *use.at) from None
        return cls(text, source=source.name, members=members or None, **options)

    @classmethod
    def from_sklearn(cls, tree: Any, feature_names: Sequence[str] | None = None) -> Self:
        """Copy a fitted scikit-learn classification tree, with its labels for every row.

        Examples
        --------
        >>> from sklearn.tree import DecisionTreeClassifier
        >>> tree = DecisionTreeClassifier().fit([[1], [2], [4]], ["a", "a", "b"])
        >>> print(DecisionGraph.from_sklearn(tree, ["size"]).text)
        input size
        <BLANKLINE>
        node start:
            if size <= 3.0000001192092896 or size is missing then a
            otherwise b
        """
        from recog.graphs.from_trees import sklearn_graph

        graph = cls(graph_text(sklearn_graph(tree, feature_names)), source="<scikit-learn>")
        graph.labels_ = respell(graph.classes_, tree.classes_, graph.source)
        return graph

    @classmethod
    def from_networkx(cls, graph: Any, **options: Any) -> Self:
        """Make a decision graph of a directed networkx graph, such as `to_networkx` gives.

        An edge's `condition` is text; without one the edge is `otherwise`. A node without edges
        out is a leaf, whose class is its `label` or else its name.

        Examples
        --------
        >>> import networkx
        >>> network = networkx.DiGraph()
        >>> network.add_edge("start", "cold", condition="celsius < 10")
        >>> network.add_edge("start", "warm")
        >>> DecisionGraph.from_networkx(network).predict({"celsius": [4, 25]}).tolist()
        ['cold', 'warm']
        """
        from recog.graphs.networks import network_text

        text = network_text(graph)
        return cls(
            text, **{"source": "<networkx>", "members": graph.graph.get("members"), **options}
        )

    def to_networkx(self) -> Any:
        """Return a `networkx.MultiDiGraph`: an edge for each branch, and a node for each leaf."""
        from recog.graphs.networks import network_of

        return network_of(self.model, self._engine.members)

    def to_rules(self) -> str:
        """Return the text of a .rules file with the same answers: a rule for each path."""
        from recog.graphs.rules import rules_text

        return rules_text(self.model, self._engine.reader)

    def to_dot(self) -> str:
        """Return the graph in Graphviz's DOT language."""
        from recog.graphs.diagram import diagram, dot_text

        return dot_text(*diagram(self.model))

    def to_text(self, suffix: str | None = None) -> str:
        """Return the graph as a file with the given ending; by default as .tree."""
        if convert := {".rules": self.to_rules, ".dot": self.to_dot}.get((suffix or "").lower()):
            return convert()
        if "members_" in vars(self):
            raise RecogError("A .tree file cannot hold fitted learners. Save this graph as .recog.")
        return self.text

    @property
    def model(self) -> Graph:
        """The inputs and nodes as plain frozen data."""
        return self._engine.graph

    @property
    def columns(self) -> Sequence[str]:
        """The columns that it reads, in the order in which a bare array holds them."""
        return self._engine.columns

    def __len__(self) -> int:
        return len(self.model.nodes)

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit the learners at the leaves, and adopt the spelling of the labels."""
        self._forget()
        if training.learns(self) and len(encode_labels(y)[0]):
            table = self._engine.table(X)
            classes, codes = encode_labels(y, len(table))
            weights = row_weights(sample_weight, len(table)) * (codes != UNLABELLED)
            if fitted := training.fit_members(self._engine, table, classes[codes], weights):
                self.members_ = fitted
                self._link(self.model, self._engine.reader)
        return super().fit(X, y)

    def refit(self, X: Data, y: Any, sample_weight: Any = None, prior: float = 1.0) -> Self:
        """Return a graph whose leaves hold the shares of the labelled rows that reach them.

        What a leaf says now counts as `prior` rows. The rest of the text stays as it is.

        Examples
        --------
        >>> graph = DecisionGraph("node start:\\n if x < 0 then a  # a guess\\n otherwise b")
        >>> print(graph.refit({"x": [-3, -2, -1, 5]}, ["b", "b", "b", "b"]).text)
        node start:
         if x < 0 then b with 0.75, a with 0.25  # a guess
         otherwise b
        """
        check_number("prior", prior, 0, 1e300)
        table = self._engine.table(X)
        classes, codes = encode_labels(y, len(table))
        if not len(classes):
            raise RecogError("refit needs labelled rows, but y has no label.")
        respell(np.array(self._class_names), classes, self.source)  # Refuses unrelated labels.
        weights = row_weights(sample_weight, len(table))
        text = training.refitted_text(self._engine, table, classes, codes, weights, prior)
        graph = type(self)(text, source=self.source, members=self.members)
        return graph.fit(table, y, sample_weight)

    def _forget(self) -> None:
        if vars(self).pop("members_", None) or self.members:
            self._link(self.model, self._engine.reader)

    def set_params(self, **params: Any) -> Self:
        if params:
            vars(self).pop("members_", None)
        return super().set_params(**params)

    def _nested(self) -> dict[str, Any]:
        return dict(self.members or {})

    def _set_nested(self, name: str, value: Any) -> None:
        if name not in self._nested():
            super()._set_nested(name, value)
        self.members = self._nested() | {name: value}

    def __sklearn_clone__(self) -> Self:
        copy = super().__sklearn_clone__()
        copy.members = clone(self.members)
        copy._forget()
        return copy

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self._class_names)

    @property
    def _answers(self) -> Answers:
        """The leaves' answers, in the spelling that the classes have now."""
        labels = self.__dict__.get("labels_")
        for known, answers in self._memo:
            if known is labels:
                return answers
        answers = Answers(self._engine.evidence(self.classes_, self._engine.values), True)
        self._memo[:] = [(labels, answers)]
        return answers

    def _leaves(self, X: Data) -> Array | None:
        """Return each row's outcome, where that alone settles the answer."""
        return None if self._engine.uses else self._engine.outcomes(X)

    def evidence(self, X: Data) -> Evidence:
        """Return, as each class's support, the weight that reaches its leaves."""
        self._check_fitted()
        outcomes = self._engine.outcomes(X)
        if outcomes is not None and not self._engine.uses:
            return self._answers.evidence(outcomes)
        support = self._engine.support(self._engine.table(X), outcomes)
        return self._engine.evidence(self.classes_, support)

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        if (outcomes := self._leaves(X)) is None:
            return super().assess(X)
        return self._answers.evidence(outcomes), self._answers.decision(outcomes)

    def predict(self, X: Data) -> Array:
        outcomes = self._leaves(X)
        return super().predict(X) if outcomes is None else self._answers.labels(outcomes)

    def predict_proba(self, X: Data) -> Array:
        if (outcomes := self._leaves(X)) is None:
            return super().predict_proba(X)
        return self._answers.probabilities(outcomes)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        return explanation.reasons(self._engine, self._engine.table(X))

    def clauses(self, X: Data) -> list[Clause]:
        """Return each branch, with the weight of each row that takes it."""
        return explanation.clauses(self._engine, self._engine.table(X), self.classes_)

    def check(self) -> list[Problem]:
        """Return unreachable nodes, dead branches, gaps and unused terms, and its members' own."""
        from recog.graphs.checking import problems

        written = (one for one in self._engine.members.values() if isinstance(one, Written))
        theirs = [problem for member in written for problem in member.check()]
        return problems(self.model, self._engine.reader) + theirs


def _no_member(name: str, given: Mapping[str, Any]) -> str:
    if name in given:
        return (
            f'"{name}" must be a recog member, not a {type(given[name]).__name__}. '
            "A Dispatcher makes one of any classifier."
        )
    advice = " Read the file with recog.load, or pass members={name: member}."
    return f'There is no member "{name}".{suggest(name, given) or advice}'
