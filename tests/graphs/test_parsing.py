import re
from random import Random

import pytest

from recog import DecisionGraph, LimitError, RecogError, SourceError
from recog.graphs.printing import graph_text
from tests.graphs import by_hand

CLEAN = """\
input größe: klein = below(1, 2)
node start:
    if größe is klein then goto 2  # a comment
    otherwise "big one" with 0.9, other with 0.1
node 2:
    if colour == "red" then 8
"""


@pytest.mark.parametrize(
    "typed",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("    ", "\t"),
        CLEAN.replace("    ", "").rstrip(),
        re.sub(r"\b(input|node|if|is|then|goto|otherwise|with)\b", lambda m: m[0].upper(), CLEAN),
        re.sub(r'"(.*?)"', r"“\1”", CLEAN),
        CLEAN.replace("ö", "o\u0308").replace("0.9,", "0.9 and"),
        CLEAN.replace(":\n    if", ": if").replace(" then", "\n  then"),
    ],
)
def test_a_file_as_people_type_it(typed):
    assert DecisionGraph(typed).model == DecisionGraph(CLEAN).model


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("goto 2", "goto strat", r':3: There is no node "strat". Did you mean "start"\?\n.*\n +\^'),
        ("then 8", "then goto start", r":[36]: This closes a cycle: .*(start -> 2|2 -> start)"),
        ("then 8", "then goto 2", ":6: This closes a cycle: 2 -> 2"),
        ("is klein", "is klien", ':3: .*Did you mean "klein"'),
        ("otherwise", "otherwize", ':4: .*Did you mean "otherwise"'),
        ("goto", "gotto", ':3: .*Did you mean "goto"'),
        ("node 2:", "node start:", ':5: The node "start" is already declared'),
        ("node 2:", "node 3:\nnode 2:", ':5: The node "3" has no branch'),
        ("node 2:\n", "node 2:\notherwise a\n", ":7: No row gets past"),
        ("node start:\n", "", ":2: A branch needs a node"),
        ("0.9", "90", ":4: A share must be from 0 to 1"),
        ("other with", '"big one" with', ":4: This leaf names"),
        ("then 8", 'then use "x.lark"', ':6: There is no member "x.lark". Read the file with'),
        ("input", "set role = detects\ninput", ':1: .*Did you mean "detect"'),
        (CLEAN, "# nothing", "There is no node"),
    ],
)
def test_a_mistake_gives_its_line(old, new, message):
    with pytest.raises(SourceError, match=message):
        DecisionGraph(CLEAN.replace(old, new))


def test_printing_reads_back():
    random = Random(0)
    for _ in range(20):
        model = DecisionGraph(by_hand.random_graph(random, True, True)).model
        assert DecisionGraph(graph_text(model)).model == model


def test_every_mutation_gives_a_result_or_a_recog_error():
    random, loaded = Random(0), 0
    extras = ["use", "on", "goto", "node", "otherwise", ":", "\n", '""', "inf", "0", "with", "("]
    for _ in range(300):
        words = re.findall(r"\n|\S+", by_hand.random_graph(random, True, True, nodes=2))
        for _ in range(random.randint(1, 2)):
            place, extra = random.randrange(len(words)), random.sample(extras, 1)
            alike = [word for word in words if len(word) == len(words[place])]
            words[place : place + 1] = random.choice([[], *[random.sample(alike, 1)] * 4, extra])
        try:
            graph = DecisionGraph(" ".join(words))
            graph.check(), graph.to_dot(), graph.to_rules()
            graph.explain(by_hand.random_rows(random, 3))
            loaded += 1
        except RecogError:
            pass
    assert loaded > 20


def test_nesting_and_leaves_are_limited(monkeypatch):
    nested = "x > 0"
    for level in range(99):
        nested = f"y < {level} {'and' if level % 2 else 'or'} ({nested})"
    graph = DecisionGraph(f"node a:\n if {nested} then b\n if {nested} then c\n otherwise d")
    assert graph.predict({"x": [1, 1], "y": [-1, 500]}).tolist() == ["b", "d"]
    assert graph.check() and graph.to_rules()
    with pytest.raises(LimitError):
        DecisionGraph(f"node a:\n if {'not ' * 5000}x > 0 then b")
    monkeypatch.setattr("recog.graphs.engine.MAX_LEAF_CELLS", 3)
    with pytest.raises(LimitError, match="2 distinct leaves and 2 classes"):
        DecisionGraph("node a:\n if x > 0 then b\n otherwise c")
