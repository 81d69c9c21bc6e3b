"""The ways to learn a grammar, and the choice among them on rows that are held out."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import LimitError
from recog.core.folds import assign_folds
from recog.core.labels import match_labels
from recog.core.progress import track
from recog.syntax.grammar import Grammar
from recog.syntax.learning.k_testable import k_testable_rules
from recog.syntax.learning.profile import positional_rules, profile_rules
from recog.syntax.learning.writing import ANY, LearnedRule, any_rule, grammar_text, rule_names

MAX_ALTERNATIVES = 150_000
MAX_POSITIONS = 300
MAX_PROFILE_LENGTH = 10_000
MAX_POSITIONAL_LENGTH = 1000

#: A profile has few weights, and learns them from at most so many symbols of its class.
_PROFILE_SYMBOLS = 300_000
#: Validation works on at most about so many symbols, or so many rows a class if that is more.
_TRIED_SYMBOLS, _TRIED_ROWS = 150_000, 20
#: It holds out a third of the rows, and then the other thirds until it has tried so many.
_FOLDS, _ENOUGH = 3, 300
#: A recipe that needs more alternatives than this, and does not lead, ends its ladder.
_LARGE = 5000


@dataclass(frozen=True, eq=False)
class Examples:
    """Strings or token lists, each with its place in `labels` and a weight."""

    rows: Sequence[Sequence[str]]
    codes: Array
    weights: Array
    labels: Sequence[str]

    def take(self, numbers: Array) -> "Examples":
        rows = [self.rows[number] for number in numbers.tolist()]
        return Examples(rows, self.codes[numbers], self.weights[numbers], self.labels)

    def sample(self, most: float, seed: int | None) -> "Examples":
        """Return at most about so many rows, with the classes in proportion."""
        count = len(self.rows)
        shares = assign_folds(self.codes, np.arange(count), int(np.ceil(count / most)), seed)
        return self.take(np.flatnonzero(shares == 0))

    @cached_property
    def lengths(self) -> Array:
        return np.array(list(map(len, self.rows)))

    @cached_property
    def background(self) -> dict[str, int]:
        """How often each symbol occurs."""
        return dict(sorted(Counter(chain.from_iterable(self.rows)).items()))


@dataclass(frozen=True)
class KTestable:
    """Each symbol depends on the k - 1 before it."""

    k: int
    smooth: bool

    def options(self) -> dict[str, Any]:
        return {"method": "k_testable", "k": self.k, "smooth": self.smooth}

    def rules(self, name: str, own: Examples, everything: Examples) -> list[LearnedRule]:
        return k_testable_rules(name, own.rows, own.weights, self.k, self.smooth)


@dataclass(frozen=True)
class Profile:
    """A chain with `resolution` positions for each symbol of a class's average row."""

    resolution: float

    def options(self) -> dict[str, Any]:
        return {"method": "profile", "resolution": self.resolution}

    def rules(self, name: str, own: Examples, everything: Examples) -> list[LearnedRule]:
        _check_length("profile", everything, MAX_PROFILE_LENGTH)
        own = own.sample(_PROFILE_SYMBOLS / own.lengths.mean(), seed=0)
        # Rows that are all of one length need no spare positions to skip.
        wanted = min(self.resolution * own.lengths.mean(), own.lengths.max())
        positions = int(np.clip(round(wanted), 1, MAX_POSITIONS))
        return profile_rules(name, own.rows, own.weights, positions, everything.background)


@dataclass(frozen=True)
class Positional:
    """The frequencies of the symbols at each place, counted from a row's beginning."""

    def options(self) -> dict[str, Any]:
        return {"method": "positional"}

    def rules(self, name: str, own: Examples, everything: Examples) -> list[LearnedRule]:
        _check_length("positional", everything, MAX_POSITIONAL_LENGTH)
        return positional_rules(name, own.rows, own.weights, everything.background)


Recipe = KTestable | Profile | Positional


def _check_length(method: str, examples: Examples, most: int) -> None:
    if (longest := examples.lengths.max()) > most:
        raise LimitError(
            f'A row has {longest:,} symbols, and method="{method}" learns from at most {most:,}. '
            'Shorten the rows, or use method="k_testable".'
        )


def learned_text(recipe: Recipe, examples: Examples) -> str:
    """Return the `.lark` text of all classes."""
    names, priors, rules, size = rule_names(examples.labels), {}, [], 0
    for code in track(np.unique(examples.codes).tolist(), "Learning grammars"):
        own = examples.take(np.flatnonzero(examples.codes == code))
        priors[names[code]] = own.weights.sum()
        rules += (added := recipe.rules(names[code], own, examples))
        if (size := size + sum(len(rule.weights) for rule in added)) > MAX_ALTERNATIVES:
            raise LimitError(
                f"The learned grammar would have over {MAX_ALTERNATIVES:,} alternatives. "
                "Lower k or resolution, or use fewer different symbols."
            )
    if any(items.partition(" ")[0] == ANY for rule in rules for items in rule.weights):
        rules.append(any_rule(examples.background, tokens=not isinstance(examples.rows[0], str)))
    options = ", ".join(f"{name}={value}" for name, value in recipe.options().items())
    header = f"Learned from {len(examples.rows):,} examples, with {options}."
    labels = dict(zip(names, examples.labels, strict=True))
    return grammar_text([LearnedRule("start", priors, header), *rules], labels)


@dataclass(frozen=True)
class Trial:
    """How a recipe did on rows that it was not learned from.

    `fit` is their log probability under their own classes, less 1 for each alternative.
    `size` is the number of alternatives.
    """

    recipe: Recipe
    accuracy: float
    fit: float
    size: int

    @property
    def merit(self) -> tuple[float, float]:
        return self.accuracy, self.fit


def trials(
    ladders: Sequence[Sequence[Recipe]], examples: Examples, seed: int | None
) -> list[Trial]:
    """Try the recipes of each ladder in turn, for as long as that is promising."""
    splits = list(_splits(examples, seed))
    done: list[Trial] = []
    for ladder in track(ladders if splits else (), "Choosing a grammar"):
        leader, first = max((trial.accuracy for trial in done), default=0), len(done)
        with suppress(LimitError):
            for recipe in ladder:
                done.append(_trial(recipe, splits))
                if not _promising(done[first:], leader):
                    break
    return done


def _promising(ladder: Sequence[Trial], leader: float) -> bool:
    """Whether to climb further. `leader` is the best accuracy on the earlier ladders."""
    *earlier, last = ladder
    if last.size > _LARGE and last.accuracy < leader:
        return False
    best = max(earlier, key=lambda trial: trial.merit, default=last)
    if best is last or 1 - last.accuracy < 0.9 * (1 - best.accuracy):
        return True
    if last.accuracy >= best.accuracy and last.fit > best.fit:
        return True
    # While all do equally badly, the classes may yet differ in a longer context.
    return best.accuracy < 0.9 and last.accuracy > best.accuracy - 0.1


def _splits(examples: Examples, seed: int | None) -> Iterator[tuple[Examples, Examples]]:
    """Yield the rows to learn from and those to try. Copies of a row stay on one side."""
    most = max(_TRIED_SYMBOLS / examples.lengths.mean(), _TRIED_ROWS * len(examples.labels))
    examples = examples.sample(most, seed)
    first: dict[tuple[str, ...], int] = {}
    copies = np.array([first.setdefault(tuple(row), len(first)) for row in examples.rows])
    folds, tried = assign_folds(examples.codes, copies, _FOLDS, seed), 0
    for fold in range(_FOLDS):
        # A class's only example cannot be held out.
        held = (folds == fold) & np.isin(examples.codes, examples.codes[folds != fold])
        if held.any() and tried < _ENOUGH:
            tried += held.sum()
            yield examples.take(np.flatnonzero(~held)), examples.take(np.flatnonzero(held))


def _trial(recipe: Recipe, splits: Sequence[tuple[Examples, Examples]]) -> Trial:
    right = total = fit = 0.0
    for known, held in splits:
        grammar = Grammar(learned_text(recipe, known), ignore_case=False)
        logs = grammar.log_probability(held.rows)[:, match_labels(known.labels, grammar.classes_)]
        priors = np.bincount(known.codes, known.weights, len(known.labels))
        own = logs[np.arange(len(logs)), held.codes]
        with np.errstate(divide="ignore"):
            chosen = (logs + np.log(priors)).argmax(axis=1)
        right += held.weights @ ((chosen == held.codes) & np.isfinite(own))
        total += held.weights.sum()
        size = grammar.text.count("p=")
        fit += held.weights @ own - size
    return Trial(recipe, float(right / total), float(fit), size)
