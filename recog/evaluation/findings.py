"""What an audit found."""

from dataclasses import asdict, dataclass
from typing import Any

from recog.core.errors import Problem
from recog.evaluation.display import Displayed, Grid, percent

SHOWN_ROWS = 8


@dataclass(frozen=True)
class Coverage:
    """How many rows a member or one of its clauses speaks on, and how often it is right there.

    Precision rests on the `labelled` ones among those rows. A clause's weighs each by
    the degree to which the clause applies.
    """

    member: str
    clause: str
    source: str
    rows: int
    coverage: float
    labelled: int
    precision: float | None


@dataclass(frozen=True)
class Conflict:
    """The rows on which two members both decide, and differ."""

    members: tuple[str, str]
    share: float
    commonest: tuple[str, str]
    rows: list[int]


@dataclass(frozen=True)
class Distances:
    """How many rows of one label lie at each edit distance from one class of a grammar."""

    member: str
    to_class: str
    label: str
    counts: dict[str, int]


@dataclass(frozen=True, repr=False)
class Audit(Displayed):
    """How a model's knowledge meets data.

    Attributes
    ----------
    problems : what looks wrong, in words
    members, clauses : coverage and precision
    conflicts : for each pair of members that disagree
    distances : for each grammar class and label
    uncovered : the rows on which no written member has any evidence
    """

    problems: list[Problem]
    members: list[Coverage]
    clauses: list[Coverage]
    conflicts: list[Conflict]
    distances: list[Distances]
    uncovered: list[int]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"problems": [str(problem) for problem in self.problems]}

    def grids(self) -> list[Grid]:
        def measures(own: Coverage) -> list[str]:
            return [
                f"{own.rows:,}",
                percent(own.coverage),
                f"{own.labelled:,}",
                percent(own.precision),
            ]

        header = ["rows", "coverage", "labelled", "precision"]
        members = [[own.member, *measures(own)] for own in self.members]
        clauses = [[own.source, _shortened(own.clause), *measures(own)] for own in self.clauses]
        conflicts = [
            [" / ".join(c.members), " / ".join(c.commonest), _some(c.rows), percent(c.share)]
            for c in self.conflicts
        ]
        levels = sorted({level for own in self.distances for level in own.counts}, key=float)
        distances = [
            [own.member, own.to_class, own.label, *(str(own.counts.get(at, 0)) for at in levels)]
            for own in self.distances
        ]
        levels = ["beyond" if level == "inf" else level for level in levels]
        uncovered = [[_some(self.uncovered), f"{len(self.uncovered):,}"]] * bool(self.uncovered)
        return [
            Grid("Members", ["member", *header], members),
            Grid("Rules, grammar classes and branches", ["where", "what", *header], clauses, 2),
            Grid("Conflicts", ["members", "mostly", "such as rows", "share"], conflicts, 3),
            Grid("Rows by edit distance", ["member", "to class", "label", *levels], distances, 3),
            Grid("Rows that no knowledge covers", ["such as", "count"], uncovered),
        ]

    def __repr__(self) -> str:
        return "\n\n".join(filter(None, [super().__repr__(), "\n".join(map(str, self.problems))]))

    def _repr_html_(self) -> str:
        problems = Grid("Findings", [""], [[str(problem)] for problem in self.problems])
        return super()._repr_html_() + problems.to_html() * bool(self.problems)


def _some(rows: list[int]) -> str:
    return ", ".join(map(str, rows[:SHOWN_ROWS]))


def _shortened(text: str, most: int = 72) -> str:
    return text if len(text) <= most else f"{text[: most - 24]} ... {text[-19:]}"
