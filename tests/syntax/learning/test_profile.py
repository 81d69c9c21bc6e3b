from itertools import product

import numpy as np
import pytest

from recog.syntax.learning import profile


def enumerated_counts(rows, weights, moves, emissions):
    moved, emitted = np.zeros_like(moves), np.zeros_like(emissions)
    positions = emissions.shape[1]
    for row, weight in zip(rows, weights, strict=True):
        paths = list(product(range(positions), repeat=len(row)))
        steps = [([0, *np.add(path, 1)], [*path, positions]) for path in paths]
        chances = [
            moves[tuple(step)].prod() * emissions[row, path].prod()
            for step, path in zip(steps, paths, strict=True)
        ]
        for step, path, chance in zip(steps, paths, chances, strict=True):
            np.add.at(moved, tuple(step), weight * chance / sum(chances))
            np.add.at(emitted, (row, path), weight * chance / sum(chances))
    return moved, emitted


@pytest.mark.parametrize("block", [20, 10_000])
def test_expected_counts_agree_with_enumerating_every_alignment(block, monkeypatch):
    monkeypatch.setattr(profile, "_BLOCK", block)
    rng = np.random.default_rng(block)
    lengths, weights = np.array([3, 1, 5, 3, 2, 4]), rng.random(6)
    rows = [rng.integers(4, size=length) for length in lengths]
    moves, emissions = rng.dirichlet(np.ones(4), 4), rng.dirichlet(np.ones(4), 3).T
    batches = profile.batches_of(np.concatenate(rows), lengths, weights, 3)
    counts = [profile.expected_counts(batch, moves, emissions) for batch in batches]
    expected = enumerated_counts(rows, weights, moves, emissions)
    for parts, whole in zip(zip(*counts, strict=True), expected, strict=True):
        np.testing.assert_allclose(sum(parts), whole, atol=1e-12)
