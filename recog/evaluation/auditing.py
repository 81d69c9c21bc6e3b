"""The audit: a model's knowledge, piece by piece, against data."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np

from recog.core.agreement import ENOUGH_ROWS, is_uninformative, swapped_classes
from recog.core.arrays import Array, Data
from recog.core.errors import Location, Problem, RecogError, quoted, suggest
from recog.core.estimator import is_fitted
from recog.core.evidence import Evidence
from recog.core.labels import UNLABELLED, codes_among, encode_labels, match_labels, unite
from recog.core.member import Member, Part
from recog.core.table import Table
from recog.core.written import Clause, Written
from recog.evaluation.display import percent, ratio
from recog.evaluation.findings import Audit, Conflict, Coverage, Distances

#: More distinct distances than this are rounded up to whole numbers, and the rest are merged.
MOST_LEVELS = 10


def audit(model: Member, X: Data, y: Any = None) -> Audit:
    """Measure each member, rule, grammar class and graph branch, and say what looks wrong.

    Nothing is fitted. Without labels it still gives coverage and conflicts.

    Examples
    --------
    >>> import recog
    >>> rules = recog.RuleBase("if x < 1 then low\\nif x > 2 then high")
    >>> found = audit(rules, {"x": [0, 1.5, 3, 4]}, ["low", "low", "low", "high"])
    >>> [clause.precision for clause in found.clauses], found.uncovered
    ([1.0, 0.5], [1])
    """
    count = len(Table.of(X))
    if not count:
        raise RecogError("There is no row to audit the model on.")
    found, codes = encode_labels(y, count)
    parts = [part for part in model.parts(X) if is_fitted(part.member)]
    classes = unite(found, [part.member.classes_ for part in parts])
    truth = codes_among(classes, found, codes)
    result = Audit([], [], [], [], [], [])
    votes, covered = {}, np.zeros(count, dtype=bool)
    for part in parts:
        evidence, decision = part.member.assess(part.table)
        vote = codes_among(classes, evidence.classes, decision.codes(evidence.classes))
        votes[part.name] = vote
        result.members.append(_coverage(part.name, "", None, vote != UNLABELLED, vote, truth))
        if isinstance(part.member, Written):
            covered |= ~evidence.abstained
            result.problems.extend(_faults(part, evidence, classes, truth))
            result.distances.extend(_distances(part, classes, truth))
            _add_clauses(result, part.name, part.member.clauses(part.table), classes, truth)
    result.conflicts.extend(_conflicts(votes, classes))
    if any(isinstance(part.member, Written) for part in parts):
        result.uncovered.extend(np.flatnonzero(~covered).tolist())
    return result


def _coverage(
    member: str, text: str, source: Location | None, degree: Array, said: Any, truth: Array
) -> Coverage:
    """`said` is the class that is concluded: one code, a code for each row, or None."""
    rows, weights = int((degree > 0).sum()), np.where(truth == UNLABELLED, 0.0, degree)
    precision = None if said is None else ratio(weights @ (truth == said), weights.sum())
    labelled = int((weights > 0).sum())
    return Coverage(
        member, text, str(source or member), rows, rows / len(degree), labelled, precision
    )


def _add_clauses(
    result: Audit, member: str, clauses: list[Clause], classes: Array, truth: Array
) -> None:
    for clause in clauses:
        said = None if clause.label is None else match_labels([clause.label], classes)[0]
        own = _coverage(member, clause.text, clause.source, clause.degree, said, truth)
        result.clauses.append(own)
        seen = (truth != UNLABELLED) & (clause.degree > 0)
        votes = np.bincount(truth[seen], clause.degree[seen], minlength=len(classes))
        if not own.rows:
            result.problems.append(_warning(f"No row reaches: {clause.text}", clause.source))
        elif said is not None and seen.sum() >= ENOUGH_ROWS / 2 and votes.max() > 2 * votes[said]:
            message = (
                f'This concludes "{classes[said]}", but {percent(votes.max() / votes.sum())} of '
                f'its rows are "{classes[votes.argmax()]}": {clause.text}'
            )
            result.problems.append(_warning(message, clause.source))


def _faults(part: Part, evidence: Evidence, classes: Array, truth: Array) -> Iterator[Problem]:
    """Name what is wrong with a member as a whole."""
    labelled = truth != UNLABELLED
    if not labelled.any():
        return
    place = Location(getattr(part.member, "source", part.name))
    present = classes[np.unique(truth[labelled])]
    for label in evidence.classes[match_labels(evidence.classes, present) < 0]:
        yield _warning(f'No row is labelled "{label}".{suggest(str(label), present)}', place)
    support = evidence.over(classes) * ~evidence.abstained[:, None]
    probabilities = Evidence.telling_apart(classes, support).probabilities()[labelled]
    codes = truth[labelled]
    cycles = swapped_classes(probabilities, codes)
    for cycle in cycles:
        first, second = classes[cycle[:2]]
        message = (
            f'In "{part.name}" the classes {quoted(classes[cycle])} look swapped: rows labelled '
            f'"{first}" are taken for "{second}".'
        )
        yield _warning(message, place)
    if not cycles and is_uninformative(probabilities, codes):
        message = f'"{part.name}" does no better than chance: it looks unrelated to these labels.'
        yield _warning(message, place)


def _distances(part: Part, classes: Array, truth: Array) -> Iterator[Distances]:
    if not hasattr(part.member, "distance"):
        return
    distances = part.member.distance(part.table).round(2)
    if len(np.unique(distances)) > MOST_LEVELS:
        distances = np.ceil(distances)
        distances[distances > np.unique(distances)[:MOST_LEVELS].max()] = np.inf
    for to_class, column in zip(part.member.classes_, distances.T, strict=True):
        # A class that no row is near, such as the `otherwise` class, has no spread to show.
        for code in np.unique(truth) if (np.isfinite(column) & (column > 0)).any() else ():
            levels, counts = np.unique(column[truth == code], return_counts=True)
            label = "(none)" if code == UNLABELLED else str(classes[code])
            by_level = {f"{at:g}": int(n) for at, n in zip(levels, counts, strict=True)}
            yield Distances(part.name, str(to_class), label, by_level)


def _conflicts(votes: dict[str, Array], classes: Array) -> Iterator[Conflict]:
    for (one, ours), (other, theirs) in combinations(votes.items(), 2):
        rows = np.flatnonzero((ours != theirs) & (ours != UNLABELLED) & (theirs != UNLABELLED))
        if len(rows):
            pairs = Counter(zip(ours[rows].tolist(), theirs[rows].tolist(), strict=True))
            first, second = pairs.most_common(1)[0][0]
            commonest = (str(classes[first]), str(classes[second]))
            yield Conflict((one, other), len(rows) / len(ours), commonest, rows.tolist())


def _warning(message: str, place: Location | None) -> Problem:
    return Problem(message, place, severity="warning")
