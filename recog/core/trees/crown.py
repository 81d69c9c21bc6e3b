"""The busiest nodes of each tree, decided for 64 rows at a time.

Walking costs a few nanoseconds for each row that visits a node. Holding the rows that reach a node
as a set of bits costs a hundredth of that, but for every row, visiting or not. So it pays near the
root, and all the more in a forest, whose trees repeat each other's tests.
"""

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import HIGH, LEAF, LOW, Trees

#: Rough nanoseconds a row: of a step of the walk, and of a node, a test and a column in a crown.
STEP_COST, NODE_COST, TEST_COST, COLUMN_COST = 4.0, 0.03, 0.1, 0.5
#: With this many forks at most, the number of a row's exit fits in a byte.
MOST_FORKS = 255
#: To stay in cache, this many cells are transposed at a time, and this many tests made.
PIECE_CELLS, BATCH_TESTS = 65536, 32


class Tests:
    """The distinct tests that are worth making on every row.

    Attributes
    ----------
    number : (nodes,) each node's test, or -1 where the node is left to the walk
    """

    def __init__(self, trees: Trees) -> None:
        saving = trees.traffic * STEP_COST - NODE_COST
        nodes = np.flatnonzero((trees.column != LEAF) & (saving > 0))
        nodes = nodes[_pays(_distinct(trees, nodes)[1], saving[nodes], TEST_COST)]
        nodes = nodes[_pays(trees.column[nodes], saving[nodes], COLUMN_COST)]
        first, numbers = _distinct(trees, nodes)
        self.number = np.full(len(saving), -1)
        self.number[nodes] = numbers
        self._columns, starts = np.unique(trees.column[nodes[first]], return_index=True)
        by_column = np.split(trees.threshold[nodes[first], None], starts)[1:]
        self._batches = [
            (column, thresholds[start : start + BATCH_TESTS])
            for column, thresholds in enumerate(by_column)
            for start in range(0, len(thresholds), BATCH_TESTS)
        ]
        self._count = len(first)

    def passed(self, rows: Array) -> Array:
        """Return the (tests, words) bits of the rows that go high."""
        count = len(rows)
        columns = np.empty((len(self._columns), count))
        size = count if rows.strides[0] == rows.itemsize else PIECE_CELLS // rows.shape[1] + 1
        for start in range(0, count, size):
            columns[:, start : start + size] = rows[start : start + size].T[self._columns]
        bits = np.empty((self._count, -(-count // 64)), dtype=np.uint64)
        packed, start = bits.view(np.uint8)[:, : -(-count // 8)], 0
        for column, thresholds in self._batches:
            high = columns[column] > thresholds
            packed[start : start + len(thresholds)] = np.packbits(high, axis=1)
            start += len(thresholds)
        return bits


def _distinct(trees: Trees, nodes: Array) -> tuple[Array, Array]:
    """Number the nodes' tests in the order of their columns; also return a node for each test."""
    pairs = np.empty(len(nodes), dtype=np.complex128)  # These sort by both of their parts.
    pairs.real, pairs.imag = trees.column[nodes], trees.threshold[nodes]
    _, first, numbers = np.unique(pairs, return_index=True, return_inverse=True)
    return first, numbers


def _pays(groups: Array, saving: Array, cost: float) -> Array:
    """Whether each node's group saves more than the cost that its nodes share."""
    pays: Array = np.bincount(groups, saving)[groups] > cost
    return pays


class Crown:
    """The tops of the trees at `roots`, unfolded level by level. Each copy of a node has a place.

    Attributes
    ----------
    exits : (trees, 2**b) the nodes at which rows leave each crown
    """

    def __init__(self, trees: Trees, roots: Array, tests: Tests) -> None:
        nodes, owners = roots, np.arange(len(roots))
        forks = np.zeros(len(roots), dtype=np.intp)
        self._levels: list[tuple[Array, Array]] = []
        self._size, exits = 0, []
        while len(nodes):
            places, inside = self._size + np.arange(len(nodes)), tests.number[nodes] >= 0
            forks += np.bincount(owners[inside], minlength=len(roots))
            inside &= forks[owners] <= MOST_FORKS
            exits.append(np.stack([owners, places, nodes])[:, ~inside])
            self._levels.append((places[inside], tests.number[nodes[inside]]))
            self._size += len(nodes)
            nodes = trees.children[nodes[inside]][:, [LOW, HIGH]].T.ravel()
            owners = np.tile(owners[inside], 2)
        self._levels.pop()
        found = np.hstack(exits)
        owners, places, nodes = found[:, np.argsort(found[0], kind="stable")]
        numbers = np.arange(len(owners)) - np.searchsorted(owners, owners)
        width = 2 ** int(numbers.max()).bit_length()
        self.exits = np.zeros((len(roots), width), dtype=np.intp)
        self.exits[owners, numbers] = nodes
        # An unused exit points past the last place, which no row reaches.
        self._exit_places = np.full((width, len(roots)), self._size)
        self._exit_places[numbers, owners] = places

    def taken(self, passed: Array, count: int) -> Array:
        """Return (trees, count) indices into the flattened `exits`, given the tests' bits."""
        width, start = self._exit_places.shape
        numbers = np.zeros((start, count), dtype=np.uint8)
        reach = np.empty((self._size + 1, passed.shape[1]), dtype=np.uint64)
        reach[:start], reach[-1] = ~np.uint64(0), 0
        for places, tests in self._levels:
            low, high = reach[start : start + 2 * len(places)].reshape(2, len(places), -1)
            parents = reach.take(places, 0)
            np.bitwise_and(parents, passed.take(tests, 0), high)
            np.bitwise_xor(parents, high, low)
            start += 2 * len(places)
        # The rows in the upper half of the exits have the next bit of their number set.
        leaving = reach.take(self._exit_places, 0)
        while half := len(leaving) // 2:
            bit = np.bitwise_or.reduce(leaving[half:]).view(np.uint8)
            numbers += numbers
            numbers += np.unpackbits(bit, axis=1, count=count)
            leaving[:half] |= leaving[half:]
            leaving = leaving[:half]
        return numbers + np.arange(0, self.exits.size, width)[:, None]
