"""The member that classifies strings by a Lark grammar."""

import math
import random
import re
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.disk import PathLike, read_text, write_text
from recog.core.errors import Problem, RecogError, check_number, suggest
from recog.core.evidence import Evidence
from recog.core.labels import label_name, match_labels
from recog.core.reason import Reason
from recog.core.written import Clause, Written
from recog.syntax import checking, finding, fitting, spans
from recog.syntax.derivations import Repair, derive
from recog.syntax.explaining import ParseError, failure_reasons, shown
from recog.syntax.finding import Match
from recog.syntax.rows import Rows
from recog.syntax.sampling import Sampler
from recog.syntax.scoring import Scorer
from recog.syntax.text.annotations import with_notes, with_options
from recog.syntax.text.linking import read_syntax
from recog.syntax.text.model import Syntax, lists_classes
from recog.syntax.text.options import OPTION_NAMES, Options, checked
from recog.syntax.text.words import quote
from recog.syntax.trees import deterministic_tree, tree_of

#: A longer grammar is compiled only once it is known whether its rows are characters or tokens.
COMPILED_AT_ONCE = 100_000


class Grammar(Written):
    """Classifies strings, or lists of tokens, by a grammar in Lark's notation.

    If each alternative of `start` is one rule's name, those rules are the classes. Otherwise the
    grammar is one class, named after `source`. An option that is None takes its value from the
    text, where it is written `//! max_edits = 2`.

    Parameters
    ----------
    text : the grammar
    source : its file name
    imports : the text of each file that it imports, by relative path
    max_edits : the greatest total cost of edits at which a row still supports a class; default 0
    edits : which of "substitute", "insert" and "delete" may repair a row; default all
    substitute_cost, insert_cost, delete_cost : default 1
    pair_costs : `(symbol, symbol, cost)` for substitutions that have a price of their own
    otherwise : the class of rows that no class reaches; by default they are rejected
    cyclic : whether rows are closed contours, which may start anywhere
    ignore_case : if it is not set, rows in the wrong case are reported
    separator : splits rows of text into tokens; " " stands for any white space

    Examples
    --------
    >>> shapes = Grammar('''
    ... start: corner | line
    ... corner: "0"+ "2"+
    ... line: "0"+
    ... ''', max_edits=1)
    >>> shapes.predict(["0022", "00x22", "777"]).tolist()
    ['corner', 'corner', 'reject']
    """

    suffixes = (".lark",)
    _reads = "strings"

    def __init__(
        self,
        text: str,
        *,
        source: str = "<grammar>",
        imports: dict[str, str] | None = None,
        max_edits: float | None = None,
        edits: str | Sequence[str] | None = None,
        substitute_cost: float | None = None,
        insert_cost: float | None = None,
        delete_cost: float | None = None,
        pair_costs: Sequence[tuple[str, str, float]] | None = None,
        otherwise: str | int | None = None,
        cyclic: bool | None = None,
        ignore_case: bool | None = None,
        separator: str | None = None,
    ) -> None:
        self.text, self.source, self.imports = text, source, imports
        self.max_edits, self.edits, self.pair_costs = max_edits, edits, pair_costs
        self.substitute_cost, self.insert_cost = substitute_cost, insert_cost
        self.delete_cost, self.otherwise, self.cyclic = delete_cost, otherwise, cyclic
        self.ignore_case, self.separator = ignore_case, separator
        self._compile()

    def _compile(self) -> None:
        if not isinstance(self.text, str) or re.fullmatch(r"[^\n\"]*\.lark", self.text):
            raise RecogError("Grammar takes the text of a grammar. For a file, use recog.load.")
        syntax = _syntax(self.source, self.text, tuple((self.imports or {}).items()))
        options = Options(**{**syntax.options, **self._given_options()})
        self._scorer = Scorer(syntax, options)
        self._class_names = self._scorer.names
        if len(self.text) <= COMPILED_AT_ONCE:
            self._scorer.compiled()

    def _given_options(self) -> dict[str, Any]:
        given = {name: getattr(self, name) for name in OPTION_NAMES}
        return {name: checked(name, value) for name, value in given.items() if value is not None}

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._compile()

    @classmethod
    def read(cls, path: PathLike, **options: Any) -> Self:
        """Load a `.lark` file, with the files that it imports."""
        text, path, imports = read_text(path), Path(path), {}

        def fetch(name: str) -> str | None:
            if (path.parent / name).exists():
                imports[name] = read_text(path.parent / name)
            return imports.get(name)

        if re.search(r"(?i)%import\s*\.", text):
            read_syntax(path.name, text, fetch)
        return cls(**{"text": text, "source": path.name, "imports": imports or None, **options})

    def save(self, path: PathLike) -> None:
        """Write a `.lark` file, with the files that it imports beside it, or a `.recog` file."""
        imports = self.imports if Path(path).suffix.lower() in self.suffixes else None
        files = {Path(path).parent / name: text for name, text in self._used(imports).items()}
        for file, text in files.items():
            if file.exists() and read_text(file) != text:
                raise RecogError(f"Cannot save {path}: it imports {file}, which holds other rules.")
        super().save(path)
        for file, text in files.items():
            if not file.exists():
                file.parent.mkdir(parents=True, exist_ok=True)
                write_text(file, text)

    @staticmethod
    def _used(imports: dict[str, str] | None) -> dict[str, str]:
        """Return the files that `%import` can name, none of which is outside the folder."""
        named = re.compile(r"(\w+/)*\w+\.lark").fullmatch
        return {name: text for name, text in (imports or {}).items() if named(name)}

    def to_text(self, suffix: str | None = None) -> str:
        """Return a file that loads back with the same answers, keyword options included."""
        syntax = self._scorer.syntax
        text, start = syntax.source.text, syntax.rules["start"]
        if not (lists_classes(start) or start.label):
            text = with_notes(text, {start: [f"class {quote(next(iter(syntax.classes)))}"]})
        return with_options(text, self._given_options())

    @property
    def columns(self) -> Sequence[str]:
        """A grammar reads one column, whatever its name."""
        return ()

    def evidence(self, X: Data) -> Evidence:
        """Return `exp(-distance)` within `max_edits`, or posteriors if the grammar has weights."""
        scorer, rows = self._scorer, self._scorer.rows(X)
        support = scorer.support(rows, scorer.scores(rows))
        ranks = scorer.otherwise is not None or (scorer.syntax.weighted and len(scorer.names) > 1)
        return (Evidence.telling_apart if ranks else Evidence.detecting)(self.classes_, support)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        return self._scorer.reasons(self._scorer.rows(X))

    def clauses(self, X: Data) -> list[Clause]:
        """Return each class with its support on each row, for an audit."""
        scorer, support = self._scorer, self.evidence(X).support
        return [
            Clause(rule.name, rule.location, label, degree)
            if name in scorer.syntax.classes and (rule := scorer.syntax.class_rule(name))
            else Clause(f"otherwise {name}", None, label, degree)
            for name, label, degree in zip(scorer.names, self.classes_, support.T, strict=True)
        ]

    def check(self) -> list[Problem]:
        """Return warnings of empty, unreachable and overlapping classes, and notes on engines.

        Examples
        --------
        >>> print(Grammar('start: a | b \\n a: "x"+ \\n b: "x" "y"?').check()[0].message)
        The classes "a" and "b" overlap: "x" is in both, and is rejected as ambiguous.
        """
        return checking.check(self._scorer.compiled())

    def matches(self, X: Data) -> Array:
        """Return (n, k) whether each class derives each row exactly, in the order of `classes_`.

        Examples
        --------
        >>> Grammar('start: "a" start "b" | "ab"').matches(["aabb", "aab"]).tolist()
        [[True], [False]]
        """
        if self._scorer.adds_class:
            return np.asarray(self.distance(X) == 0)
        return np.asarray(self._scorer.units(self._scorer.rows(X), 0) == 0)

    def distance(self, X: Data) -> Array:
        """Return (n, k) least edit costs, which are infinite above `max_edits`.

        An `otherwise` class without rules is at distance 0 from the rows that it takes.

        Examples
        --------
        >>> Grammar('start: "GATTACA"', max_edits=2).distance(["GATACA", "CAT"]).tolist()
        [[1.0], [inf]]
        """
        scorer, rows = self._scorer, self._scorer.rows(X)
        distance = scorer.widened(scorer.distance(rows), np.inf)
        if scorer.adds_class:
            distance[(distance.min(axis=1) == np.inf) & ~rows.empty, scorer.otherwise] = 0
        return distance

    def log_probability(self, X: Data, best: bool = False) -> Array:
        """Return (n, k) log probabilities of the rows given each class, without its prior.

        They are summed over derivations or, with `best`, are those of the likeliest (Viterbi).

        Examples
        --------
        >>> np.exp(Grammar('start: "a" start | "b"').log_probability(["aab"])).round(3).tolist()
        [[0.125]]
        """
        return self._scorer.widened(self._scorer.logs(self._scorer.rows(X), bool(best)), -np.inf)

    def lengths(self, X: Data) -> dict[str, Array]:
        """Return, for each rule, how many symbols it covers in each row's best parse.

        A row that needs edits is measured once repaired. One beyond `max_edits` gives NaN.

        Examples
        --------
        >>> Grammar('start: up down \\n up: "u"+ \\n down: "d"+').lengths(["uuud", "x"])
        {'up': array([ 3., nan]), 'down': array([ 1., nan])}
        """
        scorer, rows = self._scorer, self._scorer.rows(X)
        names = spans.measurable(scorer.compiled(rows.tokens))
        return dict(zip(names, spans.lengths(scorer, rows, names).T, strict=True))

    def parse(self, row: Any, label: Any = None) -> Any:
        """Return the `lark.Tree` of a row, repaired if `max_edits` allows, by its best class.

        Raises
        ------
        ParseError : with the position, what was found and expected, and the nearest repair

        Examples
        --------
        >>> Grammar('start: up "d" \\n !up: "u"+').parse("uud").children[0].children
        [Token('__ANON', 'u'), Token('__ANON', 'u')]
        """
        rows = self._scorer.row(row)
        compiled, symbols = self._scorer.compiled(rows.tokens), rows.symbols(0)
        columns = self._candidates(rows, label)
        if (tree := deterministic_tree(compiled, symbols, columns)) is not None:
            return tree
        if derivation := derive(compiled, symbols, columns, compiled.options.max_edits):
            return tree_of(compiled, derivation)
        heading = f"{self.source} cannot parse {shown(compiled, symbols)}"
        raise ParseError(
            repr(Reason(heading, children=failure_reasons(compiled, symbols, columns)))
        )

    def repair(self, row: Any, label: Any = None) -> Repair:
        """Return the nearest string of any class, or of `label`, however far away it is.

        Examples
        --------
        >>> repair = Grammar('start: "GATTACA"').repair("GATCACA")
        >>> repair.text, repair.distance, str(repair.edits[0])
        ('GATTACA', 1.0, 'change "C" to "T" at 3')
        """
        rows = self._scorer.row(row)
        compiled = self._scorer.compiled(rows.tokens)
        if not (
            found := derive(compiled, rows.symbols(0), self._candidates(rows, label), math.inf)
        ):
            text = shown(compiled, rows.symbols(0))
            raise ParseError(f"No repair of {text} is possible with the edits that are allowed.")
        label = self.classes_[self._scorer.columns[found.column]].item()
        return Repair(compiled.alphabet.row(found.symbols), label, found.distance, found.edits)

    def _candidates(self, rows: Rows, label: Any) -> list[int]:
        """Return the roots to parse one row by: that of `label`, the likeliest, or else all."""
        scorer, columns = self._scorer, self._columns_of(label)
        if scorer.syntax.weighted and len(columns) > 1:
            support = scorer.scores(rows).support[0]
            columns = [int(support.argmax())] if support.any() else columns
        return columns

    def _columns_of(self, label: Any) -> list[int]:
        """Return the root of a class, or all roots for None."""
        classes = self._scorer.syntax.classes
        if label is None:
            return list(range(len(classes)))
        if (column := int(match_labels([label], classes)[0])) < 0:
            name = label_name(label)
            raise RecogError(f'{self.source} has no rules for "{name}".{suggest(name, classes)}')
        return [column]

    def find(self, text: Any, max_length: int | None = None) -> list[Match]:
        """Return the places in one long row where a class matches, within `max_edits`.

        Matches of one class do not overlap: the nearest wins, then the leftmost, then the longest.
        `max_length` bounds their length, which a context-free class needs in a long text.

        Examples
        --------
        >>> found = Grammar('start: "GATTACA"', max_edits=1).find("GATCACATTTTGATTACA")
        >>> [(match.start, match.end, match.distance) for match in found]
        [(0, 7, 1.0), (11, 18, 0.0)]
        """
        found = self._find(self._scorer.row(text), max_length)
        return list(map(Match, *(found[name].tolist() for name in Match._fields)))

    def find_all(self, X: Data, max_length: int | None = None) -> dict[str, Array]:
        """Search many rows at once. Return the columns row, label, start, end, distance, text.

        Examples
        --------
        >>> Grammar('start: "AT"').find_all(["GATTAT", "GG", "AT"])["row"].tolist()
        [0, 0, 2]
        """
        found = self._find(rows := self._scorer.rows(X), max_length)
        return found | {"text": finding.texts(rows, found)}

    def _find(self, rows: Rows, max_length: int | None) -> dict[str, Array]:
        if max_length is not None:
            check_number("max_length", max_length, 1, whole=True)
        found = finding.find(self._scorer, rows, max_length)
        return found | {"label": self.classes_[self._scorer.columns][found["label"]]}

    def sample(
        self,
        label: Any = None,
        n: int = 1,
        *,
        max_length: int | None = None,
        tokens: bool = False,
        random_state: int | None = 0,
    ) -> list[Any]:
        """Return `n` random strings of a class, or lists if `tokens`, drawn by its weights.

        Examples
        --------
        >>> Grammar('start: "a" start "b" | "x"').sample(n=3)
        ['x', 'x', 'axb']
        """
        check_number("n", n, whole=True)
        if max_length is not None:
            check_number("max_length", max_length, whole=True)
        column, *others = self._columns_of(label)
        if others:
            raise RecogError(f"Name the class to sample.{suggest('', self._scorer.syntax.classes)}")
        separator = self._scorer.options.separator
        sampler = self._scorer.compiled(bool(tokens)).built(Sampler, column)
        seed = None if random_state is None else int(random_state)
        rows = sampler.sample(n, max_length, random.Random(seed))
        return [separator.join(row) for row in rows] if separator and not tokens else rows

    def fit_weights(
        self,
        X: Data,
        y: Any = None,
        *,
        smoothing: float = 0.1,
        max_iter: int = 50,
        tol: float = 1e-4,
    ) -> Self:
        """Return a new grammar whose `p=` weights and class priors are fitted to rows, by EM.

        Parameters
        ----------
        y : the class of each row; not needed if there is one class
        smoothing : a count added to every alternative, so that none becomes impossible
        tol : EM stops once a round gains less than this in log probability a row

        Examples
        --------
        >>> print(Grammar('start: "a" start | "b"').fit_weights(["aaab"], smoothing=0).text)
        start: "a" start  //! p=0.75
            | "b"  //! p=0.25
        """
        check_number("smoothing", smoothing, high=1e12)
        check_number("max_iter", max_iter, 1, whole=True)
        check_number("tol", tol)
        text = fitting.fitted_text(self._scorer, self._scorer.rows(X), y, smoothing, max_iter, tol)
        return type(self)(**{**self.get_params(deep=False), "text": text}).fit(X, y)


@lru_cache(maxsize=4)
def _syntax(source: str, text: str, imports: tuple[tuple[str, str], ...]) -> Syntax:
    """Read a grammar, unless it has just been read: changing an option parses nothing."""
    return read_syntax(source, text, dict(imports).get)
