"""Model files that a release wrote load for ever, with the same answers.

`python -m tests.files.test_stored_models` adds a file for each kind that has none in the current
format. Files that are there are never rewritten.
"""

from pathlib import Path

import numpy as np
import pytest

import recog
from recog.files.kinds import all_kinds, kind_name
from recog.files.model_file import FORMAT
from tests.conformance.test_kinds import CASES, fitted

STORED = Path(__file__).parent / "stored"
BY_KIND = {kind_name(type(made).__name__): case for case, made in reversed(CASES)}


def sample(estimator, X):
    """Return a few of an estimator's numbers, or None if its answers are not numbers."""
    if isinstance(estimator, recog.Member):
        return estimator.predict_proba(X)[::10]
    if isinstance(estimator, recog.Extractor) and (rows := estimator.transform(X)).dtype != object:
        return rows[::10, :20]
    return None


@pytest.mark.parametrize("path", sorted(STORED.glob("*/*.recog")), ids=lambda path: path.stem)
def test_a_stored_model_gives_its_answers(path):
    model = recog.load(path)
    assert kind_name(type(model).__name__) == path.stem
    if path.with_suffix(".npy").exists():
        answers = sample(model, BY_KIND[path.stem].data()[0])
        np.testing.assert_allclose(answers, np.load(path.with_suffix(".npy")), 1e-4, 1e-6)


def test_every_kind_is_stored_in_the_current_format():
    assert {path.stem for path in (STORED / str(FORMAT)).glob("*.recog")} == set(all_kinds())


if __name__ == "__main__":
    for kind, case in BY_KIND.items():
        path = STORED / str(FORMAT) / f"{kind}.recog"
        if not path.exists():
            estimator, X, _ = fitted(case)
            path.parent.mkdir(parents=True, exist_ok=True)
            estimator.save(path)
            if (answers := sample(estimator, X)) is not None:
                np.save(path.with_suffix(".npy"), answers.astype(np.float32))
