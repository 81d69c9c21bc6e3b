"""Probabilities under weighted regular classes: the forward algorithm and Viterbi's."""

import math

import numpy as np

from recog.core.arrays import Array, in_blocks
from recog.syntax.engines.dfa import FEW_ROWS
from recog.syntax.engines.nfa import Inflow, Nfa, endings
from recog.syntax.semirings import BEST, LOG_TOTAL, SAFE_LOG

MAX_DENSE_STATES = 1500
#: A matrix product does this many multiplications in the time of one arc of the sparse pass.
DENSE_ADVANTAGE = 150


class Forward:
    """Gives the log probability of rows: that of the best path, or the total over all paths.

    `nfa` is weighted in `BEST` or `LOG_TOTAL`.
    """

    def __init__(self, nfa: Nfa, best: bool) -> None:
        self._ring = BEST if best else LOG_TOTAL
        chances = nfa.chances()
        with np.errstate(divide="ignore"):
            self._logs = np.log(chances)
        self._inflow = inflow = Inflow(nfa, self._ring)
        self._leaf, self._weight = nfa.leaf[inflow.arcs], nfa.weight[inflow.arcs, None]
        self._initial, self._final = nfa.initial[inflow.nodes, None], nfa.final[inflow.nodes, None]
        self._path = _OnePath.of(nfa, self._logs)
        self._dense = None if best or self._path else _Scaled.of(nfa, chances)

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return the (rows, 1) log probabilities of a padded block."""
        if self._path:
            return self._path(codes)[:, None]
        logs, rows = np.empty(len(codes)), np.arange(len(codes))
        if dense := self._dense:
            logs = in_blocks(lambda some: dense(codes[some], lengths[some]), rows, dense.lanes)
            rows = np.flatnonzero(np.isnan(logs))
        if len(rows):
            lanes = max(8, 60_000 // (len(self._leaf) + 1))
            logs[rows] = in_blocks(lambda some: self._run(codes[some], lengths[some]), rows, lanes)
        return logs[:, None]

    def _run(self, codes: Array, lengths: Array) -> Array:
        values = self._initial.repeat(len(codes), axis=1)
        logs = self._ring.total(values + self._final)
        ends = endings(lengths)
        for length, column in enumerate(codes[:, : max(ends)].T, 1):
            flowing = values.take(self._inflow.source, axis=0)
            flowing += self._weight
            flowing += self._logs.take(column, axis=1).take(self._leaf, axis=0)
            values = self._inflow.gather(flowing)
            if length in ends:
                logs[ends[length]] = self._ring.total(values[:, ends[length]] + self._final)
        return logs


class _OnePath:
    """A deterministic automaton, in which a row has one path whose weights are added up."""

    def __init__(self, following: Array, gains: Array, final: Array) -> None:
        self._width = following.shape[1]
        self._following, self._gains = following.ravel() * self._width, gains.ravel()
        self._final = final

    @classmethod
    def of(cls, nfa: Nfa, logs: Array) -> "_OnePath | None":
        dead, width = len(nfa.final), logs.shape[1]
        takes = np.isfinite(logs)
        if takes.sum(axis=1)[nfa.leaf].sum() > dead * width or (dead + len(nfa.leaf)) * width > 2e7:
            return None
        arcs, codes = np.nonzero(takes[nfa.leaf])
        following, gains = np.full((dead + 1, width), dead), np.zeros((dead + 1, width))
        following[nfa.source[arcs], codes] = nfa.target[arcs]
        if (following != dead).sum() < len(arcs):
            return None
        gains[nfa.source[arcs], codes] = nfa.weight[arcs] + logs[nfa.leaf[arcs], codes]
        following[:, -1] = np.arange(dead + 1)
        return cls(following, gains, np.append(nfa.final, -np.inf))

    def __call__(self, codes: Array) -> Array:
        if len(codes) < FEW_ROWS:
            return np.array(list(map(self._walk, codes)))
        entries, logs = np.zeros(len(codes), np.intp), np.zeros(len(codes))
        for column in codes.T:
            entries += column
            logs += self._gains.take(entries)
            entries = self._following.take(entries)
        return np.asarray(logs + self._final[entries // self._width])

    def _walk(self, codes: Array) -> float:
        gains, following, entry, log = self._gains.data, self._following.data, 0, 0.0
        for code in codes.data:
            log += gains[entry + code]
            entry = following[entry + code]
        return float(log + self._final[entry // self._width])


class _Scaled:
    """The forward algorithm as one matrix product a symbol, rescaled against underflow.

    Its states are groups of arcs that read the same leaf, as in a hidden Markov model.
    """

    def __init__(self, into: Array, out_of: Array, emitted: Array, nfa: Nfa) -> None:
        self._first, self._moves = np.exp(nfa.initial) @ into, out_of @ into
        self._last, self._empty = out_of @ np.exp(nfa.final), float(nfa.final[0])
        self._emitted = np.ascontiguousarray(emitted.T)
        smallest = [table[table > 0].min(initial=0.5) for table in (self._moves, emitted)]
        shrink = -sum(map(math.log10, smallest))
        # Between rescalings no value can fall from above `_faint` to where precision is lost.
        self._interval = int(np.clip(100 // shrink, 1, 16))
        self._faint = 10 ** min(shrink * (self._interval + 1) - 300, 0)
        self.lanes = max(64, 30_000 // len(emitted))

    @classmethod
    def of(cls, nfa: Nfa, chances: Array) -> "_Scaled | None":
        nodes = len(nfa.final)
        groupings = [
            np.unique(nfa.leaf * nodes + end, return_inverse=True)
            for end in (nfa.source, nfa.target)
        ]
        by_target = len(groupings[1][0]) < len(groupings[0][0])
        keys, group = groupings[by_target]
        if not 0 < len(keys) <= MAX_DENSE_STATES or len(keys) ** 2 > DENSE_ADVANTAGE * len(group):
            return None
        shared, spread = np.zeros((2, nodes, len(keys)))
        shared[keys % nodes, np.arange(len(keys))] = 1
        np.add.at(spread, (nfa.source if by_target else nfa.target, group), np.exp(nfa.weight))
        into, out_of = (spread, shared.T) if by_target else (shared, spread.T)
        return cls(into, out_of, chances[keys // nodes], nfa)

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return (rows,) log probabilities, and NaN where underflow may have lost a path."""
        logs, scales = np.full(len(codes), self._empty), np.zeros(len(codes))
        faded = np.zeros(len(codes), bool)
        ends, values = endings(lengths), self._first
        with np.errstate(divide="ignore", under="ignore"):
            for length, column in enumerate(codes[:, : max(ends)].T, 1):
                emitted = self._emitted.take(column, axis=0)
                values = np.multiply(emitted, values, out=emitted)
                if length in ends:
                    rows = ends[length]
                    logs[rows] = np.log(values[rows] @ self._last) + scales[rows]
                if length % self._interval == 0:
                    totals = np.maximum(values.sum(axis=1), 1e-300)
                    values *= (1 / totals)[:, None]
                    scales += np.log(totals)
                    faded |= ((values < self._faint) & (values > 0)).any(axis=1)
                values = values @ self._moves
        return np.where(faded & (logs < SAFE_LOG), np.nan, logs)
