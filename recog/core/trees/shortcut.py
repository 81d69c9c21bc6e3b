"""The top of a single tree as one look-up.

A single tree has too few nodes to repay a `Crown`'s transposition of the rows. Its busiest tests
are made on the columns as they lie, and their answers together index a table.
"""

import numpy as np

from recog.core.arrays import Array
from recog.core.trees.arrays import LEAF, Trees

#: A test is made on every row if this share of rows would meet it, up to a byte's worth of tests.
LEAST_TRAFFIC, MOST_TESTS = 0.2, 8
SAMPLE_ROWS = 512


class Shortcut:
    """The tests of a tree that most of `rows` meet.

    Attributes
    ----------
    exits : (2**tests,) the node at which each combination of answers leaves those tests
    """

    def __init__(self, trees: Trees, rows: Array) -> None:
        traffic = _traffic(trees, rows[:: len(rows) // SAMPLE_ROWS + 1])
        busiest = np.argsort(-traffic, kind="stable")[:MOST_TESTS]
        busiest = busiest[traffic[busiest] >= LEAST_TRAFFIC]
        self._tests = list(zip(trees.column[busiest], trees.threshold[busiest], strict=True))
        bit = np.full(len(traffic), -1)
        bit[busiest] = np.arange(len(busiest))[::-1]
        self.exits = np.full(2 ** len(busiest), trees.roots[0])
        while len(codes := np.flatnonzero(bit[self.exits] >= 0)):
            nodes = self.exits[codes]
            self.exits[codes] = trees.children[nodes, codes >> bit[nodes] & 1]

    def taken(self, rows: Array) -> Array:
        """Return each row's index into `exits`. A gap counts as low."""
        codes = np.zeros(len(rows), dtype=np.uint8)
        for column, threshold in self._tests:
            codes += codes
            codes += (rows[:, column] > threshold).view(np.uint8)
        return codes


def _traffic(trees: Trees, rows: Array) -> Array:
    """Return (nodes,) the share of `rows` that meets each fork in the top levels."""
    traffic, nodes = np.zeros(len(trees.column)), trees.roots.repeat(len(rows))
    for _ in range(MOST_TESTS):
        np.add.at(traffic, nodes, 1 / len(rows))
        high = rows[np.arange(len(rows)), trees.column[nodes]] > trees.threshold[nodes]
        nodes = trees.children[nodes, high.view(np.uint8)]
    return np.where(trees.column == LEAF, 0, traffic)
