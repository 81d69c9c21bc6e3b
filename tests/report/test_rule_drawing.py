import numpy as np
import pytest

import recog
from recog.report import draw_rules, rules_figure


def test_terms_and_the_surface_are_those_of_the_rules():
    rules = recog.load("recog:tipping.rules")
    service, _, tip, surface, _ = rules_figure(rules, {"service": [1, 2], "food": [3, np.nan]}).axes
    assert [text.get_text() for text in service.get_legend().get_texts()] == [
        "poor",
        "good",
        "excellent",
    ]
    assert tip.get_xlim() == (0, 30)
    corners = surface.images[0].get_array()[[0, -1], [0, -1]]
    assert corners.tolist() == pytest.approx([5, 25])


def test_names_stay_text(tmp_path):
    rules = recog.RuleBase(
        'input "$x^$": "_$^$" = below(1, 2)\nif "$x^$" is "_$^$" and c == "a" then "$^$"'
    )
    draw_rules(rules, tmp_path / "rules.svg")
    assert "_$^$" in (tmp_path / "rules.svg").read_text()


def test_nothing_to_draw():
    with pytest.raises(recog.RecogError, match="nothing to draw"):
        rules_figure(recog.RuleBase('if c == "a" then b'))
