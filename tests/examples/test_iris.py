import re

from PIL import Image

from examples.iris import run


def test_every_family_classifies_and_is_drawn(capsys, tmp_path):
    run.main(["--picture", str(tmp_path / "regions.png")])
    printed = capsys.readouterr().out
    scores = dict(re.findall(r"^(\w+) +([\d.]+)%$", printed, re.MULTILINE))
    assert {"Grammar", "RuleBase", "DecisionGraph", "SVM", "Dispatcher"} < set(scores)
    assert min(map(float, scores.values())) > 90
    assert "iris.lark:" in printed
    with Image.open(tmp_path / "regions.png") as picture:
        assert len(picture.getcolors(1 << 20)) > 4
