from pathlib import Path

import recog

FOLDER = Path(__file__).parents[2] / "examples" / "splice"


def test_knowledge_teaching_and_labels_reach_their_accuracy():
    data, model = recog.read_table(FOLDER / "splice.csv"), recog.load(FOLDER / "splice.toml")
    X = data.select(["sequence"])
    curve = recog.learning_curve(model, X, data["label"], (0, None), groups=X["sequence"])
    assert curve.accuracy["knowledge alone"][0] >= 0.93
    assert curve.accuracy["whole model"][0] >= 0.945
    assert curve.accuracy["whole model"][1] >= 0.96
    assert "splice.lark:" in str(model.explain(data["sequence"][:1])[0])
