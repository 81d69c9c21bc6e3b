from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import recog

SPLICE = Path(__file__).parents[2] / "examples/splice"


def test_a_fitted_model_can_be_told_to_ignore_case(tmp_path):
    rows = pd.read_csv(SPLICE / "splice.csv")[::20]
    clean, lower = rows[["sequence"]], {"sequence": rows.sequence.str.lower().tolist()}
    model = recog.load(SPLICE / "splice.toml").fit(clean, rows.label)
    model.save(path := tmp_path / "splice.recog")
    with pytest.raises(recog.RecogError, match="ignore_case"):
        recog.load(path).predict(lower)
    folding = recog.load(path, ignore_case=True)
    np.testing.assert_allclose(folding.predict_proba(lower), model.predict_proba(clean))
