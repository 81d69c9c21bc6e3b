"""The plain form of crisp trees, and how scikit-learn's are frozen into it."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from recog.core.arrays import Array

#: The column that a leaf tests.
LEAF = -1
#: Where a row goes: at or below the threshold, above it, or without a value.
LOW, HIGH, MISSING = range(3)


class Trees(NamedTuple):
    """One or more trees over one numbering of nodes. Nodes may be shared.

    Attributes
    ----------
    column : (nodes,) the column that each node tests, or `LEAF`
    threshold : (nodes,) float64
    children : (nodes, 3) the `LOW`, `HIGH` and `MISSING` child; a leaf is its own child
    traffic : (nodes,) the share of the training rows that reached each node, or zeros
    outcome : (nodes,) each leaf's row in `values`
    values : (outcomes, k) support for each class
    roots : (trees,)
    """

    column: Array
    threshold: Array
    children: Array
    traffic: Array
    outcome: Array
    values: Array
    roots: Array


def freeze(fitted: Sequence[Any]) -> Trees:
    """Copy fitted scikit-learn classification trees, so that every row reaches the same leaf.

    Children are numbered after their parents.
    """
    parts = [estimator.tree_ for estimator in fitted]

    def joined(attribute: str) -> Array:
        return np.concatenate([getattr(part, attribute) for part in parts])

    sizes = [part.node_count for part in parts]
    roots = np.cumsum([0, *sizes[:-1]])
    root_of = np.repeat(roots, sizes)
    leaf = joined("children_left") < 0
    low, high = joined("children_left") + root_of, joined("children_right") + root_of
    children = np.column_stack([low, high, np.where(joined("missing_go_to_left"), low, high)])
    children[leaf] = np.flatnonzero(leaf)[:, None]
    weight = joined("weighted_n_node_samples")
    outcome = np.zeros(len(leaf), dtype=np.int32)
    outcome[leaf], values = _outcomes(
        np.concatenate([part.value[part.children_left < 0, 0] for part in parts])
    )
    return Trees(
        np.where(leaf, LEAF, joined("feature")).astype(np.int32),
        np.where(leaf, 0.0, _float64_equivalent(joined("threshold"))),
        children.astype(np.int32),
        (weight / weight[root_of]).astype(np.float32),
        outcome,
        values,
        roots,
    )


def _outcomes(shares: Array) -> tuple[Array, Array]:
    """Number the leaves' class shares: a pure leaf by its class, the others after these."""
    count = shares.shape[1]
    outcome = shares.argmax(axis=1)
    mixed = np.flatnonzero(shares[np.arange(len(shares)), outcome] < 1)
    outcome[mixed] = count + np.arange(len(mixed))
    return outcome, np.vstack([np.eye(count), shares[mixed]])


def _float64_equivalent(threshold: Array) -> Array:
    """Return the largest float64 that scikit-learn, which rounds rows to float32, sends low."""
    down, up = np.float32(-np.inf), np.float32(np.inf)
    nearest = threshold.astype(np.float32)
    last_low = np.where(nearest > threshold, np.nextafter(nearest, down), nearest)
    halfway = (last_low.astype(np.float64) + np.nextafter(last_low, up)) / 2
    return np.where(halfway.astype(np.float32) > last_low, np.nextafter(halfway, -np.inf), halfway)
