import json

import numpy as np

from recog import Evidence, Reason
from recog.core.errors import Source

CLASSES = np.array(["a", "b", "c"])


def test_decisions_agree_with_a_row_by_row_reading():
    support = np.random.default_rng(0).integers(0, 4, (400, 3)) / 3
    decision = Evidence.detecting(CLASSES, support).decision()
    for row, label, confidence, cause in zip(
        support, decision.labels, decision.confidence, decision.cause, strict=True
    ):
        tied = (row == row.max()).sum() > 1
        assert cause == ("no evidence" if not row.any() else "ambiguous" if tied else "")
        assert label == ("reject" if cause else CLASSES[row.argmax()])
        assert np.isclose(confidence, row.max() / max(row.sum(), 1))


def test_unknown_classes_get_the_support_for_others():
    support, wider = np.array([[0.8, 0.2]]), np.array(["A", "c", "b"])
    assert np.allclose(Evidence.telling_apart(CLASSES[1:], support).over(wider), [[0.5, 0.2, 0.8]])
    assert np.allclose(Evidence.detecting(CLASSES[1:], support).over(wider), [[0.2, 0.2, 0.8]])


def test_a_deep_reason_prints_and_exports():
    reason = Reason("<leaf>", float("inf"))
    assert json.loads(reason.to_json())["value"] is None
    assert "<leaf>" not in reason._repr_html_()
    for _ in range(3000):
        reason = Reason("step", 1.0, None, [reason])
    assert len(str(reason).splitlines()) == 3001
    assert reason.to_json().count('"step"') == 3000


def test_a_problem_shows_its_line_and_a_caret():
    problem = Source("a.rules", "first\n\tif x is lwo").problem("No such term.", 2, 10)
    message, excerpt, caret = str(problem).splitlines()
    assert message == "a.rules:2: No such term."
    assert excerpt[caret.index("^") :] == "lwo"
