"""Measures of how well clusters fit rows, and of whether they are distinct at all."""

import numpy as np

from recog.core.arrays import Array
from recog.fuzzy.clustering.kernel import Clusters


def objective(clusters: Clusters, points: Array, weights: Array) -> float:
    """Return what C-means minimises: squared distances, weighted by memberships to the power m."""
    distances = clusters.distances(points)
    influence = clusters.memberships(distances.copy()) ** clusters.m
    return float((influence * distances).sum(axis=0) @ weights)


def contrast(clusters: Clusters, points: Array, weights: Array) -> float:
    """Return how much the two most alike clusters differ in their memberships, from 0 to 1.

    Unlike the gap between centres, this means the same in any units and any number of dimensions.
    """
    memberships = clusters.memberships(clusters.distances(points))
    shared = (memberships * weights) @ memberships.T
    own = shared.diagonal()[:, None] + shared.diagonal() + 1e-300
    np.fill_diagonal(shared, 0)
    return float(np.sqrt(max(((own - 2 * shared) / (own + 2 * shared)).min(), 0)))


def indices(clusters: Clusters, points: Array, weights: Array) -> dict[str, float]:
    """Return the validity indices by name. Those that compare clusters are NaN if there is one."""
    totals = np.zeros(5)
    for block in clusters.blocks(len(weights)):
        part, shares = points[:, block], weights[block] / weights.sum()
        distances = clusters.distances(part)
        memberships = clusters.memberships(distances.copy())
        nearest, second = np.sort(distances, axis=0).take([0, 1], axis=0, mode="clip")
        top, runner_up = np.sort(memberships, axis=0)[::-1].take([0, 1], axis=0, mode="clip")
        totals[:4] += shares @ np.column_stack([
            np.square(memberships).sum(axis=0),
            -(memberships * np.log(np.maximum(memberships, 1e-300))).sum(axis=0),
            (top - runner_up) * (1 - np.sqrt(nearest / second)),
            top - runner_up,
        ])  # fmt: skip
        totals[4] += objective(clusters, part, shares)
    coefficient, entropy, silhouettes, margins, spread = totals.tolist()
    several = len(clusters.centers) > 1 and margins > 0
    return {
        "silhouette": silhouettes / margins if several else np.nan,
        "xie_beni": spread / _least_gap(clusters) if several else np.nan,
        "partition_coefficient": coefficient,
        "partition_entropy": entropy,
    }


def _least_gap(clusters: Clusters) -> float:
    """Return the least squared distance from one centre to another."""
    centers = clusters.centers.T
    gaps = clusters.distances(np.vstack([centers, centers[0] ** 0, (centers**2).sum(axis=0)]))
    np.fill_diagonal(gaps, np.inf)
    return float(gaps.min())
