"""Ways to combine the members' opinions. Each adds up one term for each member.

Arrays here have rows last, because NumPy is far faster along a long axis than across a short one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from recog.core.arrays import Array, softmax

COMBINERS = ("pool", "mean", "product", "vote", "stacking")

#: The share of every opinion that is spread over all classes, so that no member has a veto.
FLOOR = 0.01

_BLOCK_CELLS = 2**16


@dataclass(frozen=True, eq=False)
class Opinions:
    """What m members think of n rows, over the same k classes.

    Attributes
    ----------
    probabilities : (m, k, n), floored; uniform where a member is silent
    silent : (m, n) bool
    """

    probabilities: Array
    silent: Array

    @classmethod
    def joined(cls, pieces: "Sequence[Opinions]") -> Self:
        """Put together the opinions on several sets of rows."""
        return cls(
            np.concatenate([piece.probabilities for piece in pieces], axis=2),
            np.concatenate([piece.silent for piece in pieces], axis=1),
        )

    def take(self, rows: Array | slice) -> "Opinions":
        """Return the opinions on some of the rows."""
        return Opinions(self.probabilities[:, :, rows], self.silent[:, rows])

    def unanimous(self, members: Array) -> Array:
        """Return the rows on which two or more of `members` speak, and all favour one class."""
        if len(members) < 2:
            return np.zeros(self.silent.shape[1], dtype=bool)
        favoured = np.ones(self.probabilities.shape[1:], dtype=bool)
        for member in members:
            own = self.probabilities[member]
            favoured &= own == np.maximum.reduce(own)
        speakers = np.add.reduce(~self.silent[members], dtype=np.uint16)
        agreed: Array = (np.add.reduce(favoured, dtype=np.uint16) == 1) & (speakers > 1)
        return agreed


@dataclass(frozen=True, eq=False)
class Voice:
    """One member's support over the dispatcher's classes, before it is made an opinion.

    Attributes
    ----------
    support : (n, k)
    abstained : (n,) bool
    offset : added to the support
    merged : sets of classes that the member is not trusted to tell apart
    """

    support: Array
    abstained: Array
    offset: float = 0.0
    merged: Sequence[Sequence[int]] = ()

    def opinion(self, rows: slice, out: Array) -> Array:
        """Write (k, rows) probabilities to `out`, and return where the member is silent."""
        np.add(self.support[rows].T, self.offset, out=out)
        for classes in self.merged:
            out[classes] = out[classes].mean(axis=0)
        total = np.add.reduce(out, axis=0)
        silent: Array = self.abstained[rows] | (total == 0)
        floor: Array | float = FLOOR / len(out)
        if silent.any():
            total[silent] = np.inf
            floor = np.where(silent, 1 / len(out), floor)
        out *= np.divide(1 - FLOOR, total, out=total)
        out += floor
        return silent


def gather(voices: Sequence[Voice | None], classes: int, rows: slice, count: int) -> Opinions:
    """Return the opinions on `count` rows. None stands for a member that sits out."""
    probabilities = np.empty((len(voices), classes, count))
    silent = np.ones((len(voices), count), dtype=bool)
    for member, voice in enumerate(voices):
        if voice is None:
            probabilities[member] = 1 / classes
        else:
            silent[member] = voice.opinion(rows, probabilities[member])
    return Opinions(probabilities, silent)


@dataclass(frozen=True, eq=False)
class Combiner:
    """A method with its weights.

    Attributes
    ----------
    learned : (m,) bool, the members that `fit` trains; the others are the knowledge
    weights : (m,)
    overruling : (m,) the weights on rows where the knowledge is unanimous
    bias : (k,) added to the log scores
    mixing : (m, k, k) for stacking: what each class's log probability adds to every class
    """

    method: str
    learned: Array
    weights: Array
    overruling: Array
    bias: Array
    mixing: Array | None = None

    @property
    def logarithmic(self) -> bool:
        """Whether the terms are log scores, rather than shares of a vote."""
        return self.method not in ("mean", "vote")

    def scaled(self, shares: Array) -> "Combiner":
        """Return the combiner with each member's weights multiplied by its share."""
        return replace(self, weights=self.weights * shares, overruling=self.overruling * shares)

    def widened(self, places: Array, classes: int) -> "Combiner":
        """Return the combiner for more classes, among which its own stand at `places`."""
        bias, mixing = np.zeros(classes), None
        bias[places] = self.bias
        if self.mixing is not None:
            mixing = np.tile(np.eye(classes), (len(self.weights), 1, 1))
            mixing[:, places[:, None], places] = self.mixing
        return replace(self, bias=bias, mixing=mixing)

    def unanimous(self, opinions: Opinions) -> Array:
        """Return the rows on which the `overruling` weights apply."""
        return opinions.unanimous(np.flatnonzero(~self.learned))

    def row_weights(self, opinions: Opinions) -> Array:
        """Return (m, n): each member's weight on each row."""
        return np.where(self.unanimous(opinions), self.overruling[:, None], self.weights[:, None])

    def terms(self, opinions: Opinions) -> Array:
        """Return (m, k, n): what each member adds to each class."""
        terms: Array = self._unweighted(opinions) * self.row_weights(opinions)[:, None]
        return terms

    def scores(self, opinions: Opinions) -> Array:
        """Return (k, n), the sum of the terms and the bias."""
        terms = self._unweighted(opinions)
        scores: Array = (self.weights @ terms.reshape(len(terms), -1)).reshape(terms.shape[1:])
        changes = self.overruling - self.weights
        if changes.any() and (unanimous := self.unanimous(opinions)).any():
            for member in np.flatnonzero(changes):
                scores += terms[member] * (changes[member] * unanimous)
        scores += self.bias[:, None]
        return scores

    def combine(self, opinions: Opinions) -> tuple[Array, Array]:
        """Return (k, n) support, and the rows on which no member that counts has spoken."""
        scores = self.scores(opinions)
        silent: Array = np.logical_and.reduce(opinions.silent[self.weights > 0])
        if self.logarithmic:
            softmax(scores.T)
        else:
            scores /= np.where(silent, 1, scores.sum(axis=0))
        if silent.any():
            scores[:, silent] = 0
        return scores, silent

    def combine_voices(self, voices: Sequence[Voice | None], count: int) -> tuple[Array, Array]:
        """Like `combine`, a block of rows at a time, so that the opinions stay in cache."""
        classes = len(self.bias)
        support, silent = np.empty((classes, count)), np.empty(count, dtype=bool)
        size = max(256, _BLOCK_CELLS // (classes * len(voices)))
        for start in range(0, count, size):
            rows = slice(start, start + size)
            opinions = gather(voices, classes, rows, min(size, count - start))
            support[:, rows], silent[rows] = self.combine(opinions)
        return support, silent

    def _unweighted(self, opinions: Opinions) -> Array:
        terms = opinions.probabilities
        if self.logarithmic:
            terms = np.log(terms)
            # Centred for stacking, so that a silent member adds nothing.
            return terms if self.mixing is None else self.mixing @ (terms + np.log(len(self.bias)))
        if self.method == "vote":
            terms = terms == terms.max(axis=1, keepdims=True)
            terms = terms / terms.sum(axis=1, keepdims=True)
        spoken: Array = terms * ~opinions.silent[:, None]
        return spoken
