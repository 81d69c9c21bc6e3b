from xml.etree import ElementTree

import pytest
from matplotlib.image import imread

import recog
from recog.report.graph_drawing import draw_graph

AWKWARD = r"""
node "<b>":
    if "$x$" > 1 then goto shared
    if "<script>" < 0 then "<script>"
    otherwise goto shared
node shared:
    if y == "&lt;" then "a\"b"
    otherwise "$\frac$ \\N\n"
node unreached:
    otherwise goto shared
""".replace(r"\\N\n", r"\\N\n.")


def test_names_are_plain_text_in_svg(tmp_path):
    draw_graph(recog.DecisionGraph(AWKWARD), tmp_path / "graph.svg")
    elements = list(ElementTree.parse(tmp_path / "graph.svg").iter())
    texts = {element.text for element in elements if element.tag.endswith("}text")}
    assert {"<b>", "<script>", 'a"b', '1. "$x$" > 1', r"$\frac$ \N\n.", 'y == "&lt;"'} <= texts
    assert not any(element.tag.endswith("script") for element in elements)


def test_names_are_plain_text_in_dot(tmp_path):
    draw_graph(recog.DecisionGraph(AWKWARD), tmp_path / "graph.dot")
    text = (tmp_path / "graph.dot").read_text()
    for label in ('"<script>"', r'"a\"b"', r'"y == \"&amp;lt;\""', r'"$\\frac$ \\N\\n."'):
        assert f"label={label}]" in text


def test_a_learner_is_drawn_as_png(tmp_path):
    draw_graph(recog.TreeLearner().fit([[0], [1]], ["a", "b"]), tmp_path / "tree.PNG")
    picture = imread(tmp_path / "tree.PNG")
    assert picture.shape[1] > picture.shape[0] and picture[..., :3].min() < 0.1


def test_too_large_a_graph_and_other_endings_are_refused(tmp_path):
    graph = recog.DecisionGraph("node a:\n" + "".join(f"if x == {n} then b\n" for n in range(1001)))
    with pytest.raises(recog.LimitError, match="1,001 branches"):
        draw_graph(graph, tmp_path / "graph.png")
    with pytest.raises(recog.RecogError, match="is drawn as"):
        draw_graph(graph, tmp_path / "graph.jpg")
    assert not list(tmp_path.iterdir())
