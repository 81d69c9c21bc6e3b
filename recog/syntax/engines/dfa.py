"""Deterministic automata, stepped over a whole block of rows, several symbols at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from recog.core.arrays import Array

MAX_STRIDE_TABLE = 2_000_000

#: Below this many rows, a plain loop beats array calls.
FEW_ROWS = 24


@dataclass(frozen=True, eq=False)
class Dfa:
    """An automaton that starts in state 0.

    Attributes
    ----------
    table : (states, codes + 1) the next state; the last column is for the end of a row
    outputs : (states, classes) the cost, for each class, of ending in each state
    room : the most entries that its table for long strides may have
    """

    table: Array
    outputs: Array
    room: int = MAX_STRIDE_TABLE

    def __call__(self, codes: Array, lengths: Array) -> Array:
        """Return (rows, classes) costs."""
        return self.output(self.run(codes))

    @property
    def start(self) -> Array:
        """The (1,) state before the first symbol."""
        return np.zeros(1, np.intp)

    def step(self, states: Array, codes: Array) -> Array:
        """Return the states after one more symbol of each row."""
        return np.asarray(self.table[states, codes])

    def output(self, states: Array) -> Array:
        """Return the (rows, classes) costs of ending here."""
        return self.outputs.take(states, axis=0)

    def hopeful(self, states: Array, cost: int) -> Array:
        """Whether each row may yet end at no more than `cost`, as far as one step shows."""
        return np.asarray(self._prospects[states] <= cost)

    @cached_property
    def _prospects(self) -> Array:
        stuck = (self.table == np.arange(len(self.table))[:, None]).all(axis=1)
        return np.where(stuck, self.outputs.min(axis=1), 0)

    def longest(self, state: int, codes: Array, cost: int) -> int:
        """Return the most codes that lead from a state to the first class at `cost`, or 0."""
        table, width = self.table.ravel().data, self.table.shape[1]
        outputs, prospects, longest = self.outputs[:, 0].data, self._prospects.data, 0
        for length, code in enumerate(codes.data, 1):
            state = table[state * width + code]
            if outputs[state] <= cost:
                longest = length
            elif prospects[state] > cost:
                break
        return longest

    def run(self, codes: Array) -> Array:
        """Return the last state of each row of a padded block."""
        stride = self.stride if codes.size > 20_000 else 1
        if len(codes) < FEW_ROWS:
            return np.array([self._walk(row, stride) for row in codes], np.intp)
        whole = codes.shape[1] - codes.shape[1] % stride
        states = self.advance(np.zeros(len(codes), np.intp), codes[:, :whole], stride)
        return self.advance(states, codes[:, whole:], 1)

    def advance(
        self, states: Array, codes: Array, stride: int, trail: Array | None = None
    ) -> Array:
        """Step (rows,) states over (rows, width) codes. `trail` gets each step's table entries."""
        table, width = self.stepping(stride), self.table.shape[1] ** stride
        entries = states * width
        for step, column in enumerate(self.packed(codes, stride).T):
            entries += column
            if trail is not None:
                trail[step] = entries
            entries = table.take(entries, mode="wrap")
        return np.asarray(entries // width)

    def _walk(self, row: Array, stride: int) -> int:
        width, entry = self.table.shape[1], 0
        if stride > 1:
            whole = len(row) - len(row) % stride
            table = self.stepping(stride).data
            for code in self.packed(row[None, :whole], stride)[0].data:
                entry = table[entry + code]
            row, entry = row[whole:], entry // width ** (stride - 1)
        table = self._single.data
        for code in row.data:
            entry = table[entry + code]
        return int(entry // width)

    @cached_property
    def stride(self) -> int:
        """How many symbols one step can take."""
        states, width = self.table.shape
        fits = (n for n in (4, 2) if width ** (n // 2) < 255 and states * width**n <= self.room)
        return next(fits, 1)

    def stepping(self, stride: int) -> Array:
        """Return a flat table in which states are held as the offsets of their rows."""
        return self._single if stride == 1 else self._strided

    @cached_property
    def _single(self) -> Array:
        return np.asarray(self.table.ravel().astype(np.intp) * self.table.shape[1])

    @cached_property
    def _strided(self) -> Array:
        table = self.table
        for _ in range(self.stride // 2):
            table = table.take(table, axis=0).reshape(len(table), -1)
        return np.asarray(table.ravel().astype(np.intp) * table.shape[1])

    def packed(self, codes: Array, stride: int) -> Array:
        """Read each run of `stride` codes as one number, the first code being its highest digit."""
        base = self.table.shape[1]
        if stride == 1 or not codes.size:
            return codes
        codes = np.ascontiguousarray(codes)
        if stride == 2:
            pairs = codes.view("<u2")
            return np.asarray((pairs & 255) * np.uint16(base) + (pairs >> 8))
        # One multiplication joins the neighbouring bytes of a word, and a second its halves.
        words = codes.view("<u4") * np.uint32(base * 256 + 1)
        words >>= 8
        words &= 0x00FF00FF
        words *= np.uint32(base * base * 65536 + 1)
        words >>= 16
        return np.asarray(words)

    def witnesses(self) -> Callable[[int], list[int]]:
        """Return a function that gives the codes of a shortest string that reaches a state."""
        # States are numbered breadth first, so the first mention of each is on a shortest path.
        width = self.table.shape[1] - 1
        reached, firsts = np.unique(self.table[:, :-1], return_index=True)
        arrivals = dict(zip(reached.tolist(), firsts.tolist(), strict=True))

        def witness(state: int) -> list[int]:
            codes = []
            while state:
                state, code = divmod(arrivals[state], width)
                codes.append(code)
            return codes[::-1]

        return witness
