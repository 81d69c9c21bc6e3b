import networkx
import numpy as np
import pytest
from sklearn.base import clone

import recog
from recog import DecisionGraph, RecogError, Table

DIGITS = """\
input hole_y: top = below(0.38, 0.48)

node start:
    if holes == 2 then "8"
    if holes == 1 then goto one_hole
    otherwise use "strokes.lark" on chain
node one_hole:
    if hole_y is top then "9"
    otherwise "6"
"""
STROKES = 'start: one | seven\none: "6"+ //! class "1"\nseven: "0"+ "5"+ //! class "7"\n'
ROWS = {
    "holes": [2, 1, 1, 0, 0, 0, None],
    "hole_y": [0.5, 0.4, 0.43, None, None, None, 0.1],
    "chain": ["1", "1", "1", "666", "0055", "3", "66"],
}
LABELS = ["8", "9", "reject", "1", "7", "reject", "reject"]


@pytest.fixture
def digits(tmp_path):
    (tmp_path / "strokes.lark").write_text(STROKES)
    (tmp_path / "digits.tree").write_text(DIGITS)
    return recog.load(tmp_path / "digits.tree")


def test_leaves_hand_rows_to_a_file_beside_the_graph(digits, tmp_path):
    decision = digits.decide(ROWS)
    assert decision.labels.tolist() == LABELS
    assert decision.cause[[2, 5, 6]].tolist() == ["ambiguous", "no evidence", "no evidence"]
    assert decision.confidence[1] == pytest.approx(0.8)
    assert digits.columns == ("hole_y", "holes", "chain")
    digits.fit(ROWS, [8, 9, 6, 1, 7, 1, 1]).save(tmp_path / "digits.recog")
    (tmp_path / "strokes.lark").unlink()
    assert recog.load(tmp_path / "digits.recog").predict(ROWS).tolist() == [8, 9, -1, 1, 7, -1, -1]
    with pytest.raises(recog.SourceError, match=r"digits.tree:6: .*strokes.lark: no such file"):
        recog.load(tmp_path / "digits.tree")


def test_explanations_show_the_path_the_member_and_the_gap(digits):
    reasons = digits.explain(ROWS)
    assert [step.source.line for step in reasons[1].children] == [5, 8, 9]
    assert reasons[4].children[0].children[-1].text == "7"
    assert "start: no branch applies" in repr(reasons[6])
    assert "holes == 2: unknown, as holes is missing" in repr(reasons[6])


def test_clauses_give_each_branchs_weight(digits):
    clauses = digits.clauses(ROWS)
    assert [clause.label for clause in clauses] == ["8", None, None, "9", "6"]
    np.testing.assert_allclose(clauses[3].degree, [0, 0.8, 0.5, 0, 0, 0, 0])


def test_missing_columns_name_their_lines(digits):
    with pytest.raises(recog.SourceError, match=r':6: The data has no column "chain".*"chains"'):
        digits.predict({"holes": [2], "hole_y": [0], "chains": ["6"]})


def test_a_graph_that_uses_itself_is_refused(tmp_path):
    (tmp_path / "a.tree").write_text('node start:\n otherwise use "a.tree"')
    with pytest.raises(RecogError, match="uses itself"):
        recog.load(tmp_path / "a.tree")


def test_features_are_computed_once_and_only_for_the_rows_that_need_them():
    seen = {"near": [], "far": []}

    def feature(name):
        def compute(table):
            seen[name] += table.numbers("x").tolist()
            return Table.of({name: table.numbers("x")})

        return compute

    graph = DecisionGraph("""
        node start:
            if x < 2 then a
            otherwise goto second
        node second:
            if near < 4 then goto shared
            otherwise goto third
        node third:
            if near < 6 then goto shared
            otherwise b
        node shared:
            if near > 2 and far < 5 then c
            otherwise d
    """)
    table = Table.of({"x": range(8)})
    for name in seen:
        table = table.derive(name, [name], feature(name))
    assert "".join(graph.predict(table)) == "aadccdbb"
    assert seen == {"near": [2, 3, 4, 5, 6, 7], "far": [2, 3, 4, 5]}


def test_a_learner_at_a_leaf_is_fitted_to_the_rows_that_reach_it(tmp_path):
    text = "node start:\n if x < 0 then low\n otherwise use learned on z"
    graph = DecisionGraph(text, members={"learned": recog.NearestMean()})
    X, y = {"x": [-1, 1, 1, 1, 1, 1], "z": [9, 0, 1, 8, 9, 9]}, ["low", "a", "a", "b", "b", None]
    assert graph.predict(X).tolist() == ["low"] + ["reject"] * 5
    assert graph.fit(X, y).predict(X).tolist() == [*y[:5], "b"]
    assert graph.members_["learned"].classes_.tolist() == ["a", "b"]
    assert clone(graph).classes_.tolist() == ["low"]
    graph.save(tmp_path / "fitted.recog")
    assert recog.load(tmp_path / "fitted.recog").predict(X).tolist() == [*y[:5], "b"]
    with pytest.raises(RecogError, match="cannot hold fitted learners"):
        graph.save(tmp_path / "fitted.tree")


def test_what_a_member_rejects_stays_rejected():
    unsure = DecisionGraph("node start:\n otherwise a with 0.6, b with 0.4")
    members = {"m": recog.Rejector(unsure, min_confidence=0.9)}
    graph = DecisionGraph("node start:\n if x > 0 then b\n otherwise use m", members=members)
    assert graph.predict({"x": [0, 1]}).tolist() == ["reject", "b"]


def test_ranges_and_roles():
    graph = DecisionGraph("input x 0..10\nnode start:\n if x < 5 then a\n otherwise b")
    rows = np.array([[1.0], [7], [11]])
    assert graph.predict(rows).tolist() == ["a", "b", "reject"]
    assert graph.evidence(rows).other.tolist() == [0.5, 0.5, 0]
    assert DecisionGraph("set role = detect\n" + graph.text).evidence(rows).other.tolist() == [
        0,
        0,
        1,
    ]


def test_refitting_changes_only_the_leaves_that_rows_reach():
    text = "# Mine.\r\ninput x: low = below(0, 2)\r\nnode s:\r\n if x > 9 then c\r\n if x is low then 'A'  # ?\r\n otherwise b"  # noqa: E501
    refitted = DecisionGraph(text).refit({"x": [0, 1, 5, 5]}, ["a", "new", "b", None], prior=0)
    assert refitted.text.splitlines() == [
        *text.splitlines()[:4],
        " if x is low then A with 0.667, new with 0.333  # ?",
        " otherwise b with 0.667, new with 0.333",
    ]
    assert refitted.predict({"x": [0]}).tolist() == ["a"]


def test_check_finds_what_no_row_reaches_and_the_gaps():
    graph = DecisionGraph("""input y: unused = below(0, 1)
        node start:
            if x > 1 then goto high
            if x > 2 then b
            if x <= 1 then c
        node high:
            if x < 0 then a
        node orphan:
            otherwise a""")
    found = [(problem.location.line, problem.severity) for problem in graph.check()]
    assert found == [(1, "note"), (4, "warning"), (6, "note"), (7, "warning"), (8, "warning")]


def test_a_deep_graph_of_shared_nodes_needs_no_recursion_and_no_paths():
    node = "node n{0}:\n if x > {0} and x is big then goto n{1}\n otherwise goto n{1}\n"
    text = (
        "".join(node.format(level, level + 1) for level in range(1100)) + "node n1100: otherwise a"
    )
    graph = DecisionGraph("input x: big = above(0, 1)\n" + text)
    assert len(graph.explain({"x": [5]})[0].children) == 1101
    assert len(DecisionGraph.from_networkx(graph.to_networkx())) == 1101
    assert graph.check() == []
    with pytest.raises(recog.LimitError):
        graph.to_rules()


def test_a_deep_graph_of_categories_reads_a_new_column_at_its_end():
    node = 'node n{0}:\n if kind == "{0}" then a\n otherwise goto n{1}\n'
    text = "".join(node.format(level, level + 1) for level in range(400))
    graph = DecisionGraph(
        f'input x: big = above(0, 1)\n{text}node n400: if x is big and c == "c" then b'
    )
    X = {"kind": list(map(str, range(401))), "x": [1] * 401, "c": ["c"] * 401}
    assert "".join(graph.predict(X)) == "a" * 400 + "b"


def test_rules_are_as_short_as_the_paths_allow(digits):
    graph = DecisionGraph("""
        node start:
            if x <= 5 then goto low
            if colour == "red" then c with 0.5
        node low:
            if x <= 2 then a
            otherwise b""")
    assert graph.to_rules().splitlines()[3:] == [
        "if x <= 2 then a",
        "if x <= 5 and x > 2 then b",
        'if (x > 5 or x is missing) and colour == "red" then c with 0.5',
    ]
    with pytest.raises(recog.SourceError, match=":6: A graph that hands rows"):
        digits.to_rules()


def test_networkx_keeps_members_and_survives_graphml(digits):
    network = digits.to_networkx()
    assert networkx.is_arborescence(network)
    assert DecisionGraph.from_networkx(network).predict(ROWS).tolist() == LABELS
    members = network.graph.pop("members")
    network = networkx.parse_graphml("\n".join(networkx.generate_graphml(network)))
    assert DecisionGraph.from_networkx(network, members=members).model == digits.model


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (networkx.Graph([(0, 1)]), "directed"),
        (networkx.DiGraph([(0, 1), (1, 0)]), "no root"),
        (networkx.DiGraph([(0, 2), (1, 2)]), "could be the root"),
        (networkx.DiGraph([(0, 1), (1, 2), (2, 1)]), "cycle"),
        (networkx.DiGraph([(0, 1), (0, 2)]), "No row gets past"),
        (networkx.DiGraph([(0, 1, {"condition": len})]), "one line of text"),
    ],
)
def test_a_network_that_is_no_decision_graph_is_refused(network, message):
    with pytest.raises(RecogError, match=message):
        DecisionGraph.from_networkx(network)
