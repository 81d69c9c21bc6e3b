from random import Random

import numpy as np
import pytest

from recog import DecisionGraph, RuleBase, Table
from tests.graphs import by_hand


@pytest.mark.parametrize("fuzzy", [False, True])
@pytest.mark.parametrize("categories", [False, True])
def test_random_graphs_mean_what_they_say(fuzzy, categories):
    random = Random(fuzzy + 2 * categories)
    for _ in range(30):
        graph = DecisionGraph(by_hand.random_graph(random, fuzzy, categories))
        X = by_hand.random_rows(random, 80)
        expected = by_hand.support(graph, X)
        np.testing.assert_allclose(graph.evidence(X).support, expected, atol=1e-12)
        flowed = graph._engine.support(Table.of(X), None)
        np.testing.assert_allclose(flowed, expected, atol=1e-12)


def test_every_batch_size_and_layout_gives_the_same_answers():
    random = Random(5)
    for _ in range(25):
        graph = DecisionGraph(by_hand.random_graph(random, nodes=8))
        X = by_hand.random_rows(random, 100)
        rows, expected = np.column_stack([X["a"], X["b"]]), graph.predict(X)
        assert [graph.predict(row[None])[0] for row in rows] == expected.tolist()
        many = np.tile(rows, (30, 1))
        for layout in (many, np.asfortranarray(many), np.repeat(many, 2, axis=1)[:, ::2]):
            assert (graph.predict(layout) == np.tile(expected, 30)).all()
        np.testing.assert_array_equal(graph.predict_proba(rows), graph.evidence(X).probabilities())
        np.testing.assert_array_equal(graph.decide(rows).cause, graph.evidence(X).decision().cause)


@pytest.mark.parametrize("fuzzy", [False, True])
def test_rules_give_the_graphs_support(fuzzy):
    random = Random(fuzzy)
    for _ in range(30):
        graph = DecisionGraph(by_hand.random_graph(random, fuzzy, True, nodes=3))
        rules, X = RuleBase(graph.to_rules()), by_hand.random_rows(random, 200)
        named = np.isin(graph.classes_, rules.classes_)
        np.testing.assert_allclose(rules.degrees(X), graph.evidence(X).support[:, named], atol=1e-9)


def test_networkx_round_trip():
    random = Random(1)
    for _ in range(20):
        graph = DecisionGraph(by_hand.random_graph(random, True, True))
        assert DecisionGraph.from_networkx(graph.to_networkx()).model == graph.model


def test_check_calls_no_branch_dead_that_a_row_takes():
    random, dead = Random(2), 0
    for _ in range(80):
        graph = DecisionGraph(by_hand.random_graph(random, random.random() < 0.3))
        lines = {found.location.line for found in graph.check() if "No row" in found.message}
        for clause in graph.clauses(by_hand.random_rows(random, 300)):
            assert not (clause.source.line in lines and clause.degree.any()), graph.text
        dead += len(lines)
    assert dead > 20


def test_steps_of_an_explanation_add_up_to_the_support():
    random = Random(3)
    for _ in range(10):
        graph = DecisionGraph(by_hand.random_graph(random, True, True))
        X = by_hand.random_rows(random, 20)
        leaves = {branch.at[0]: branch.target for branch in graph.model.branches()}
        for reason, support in zip(graph.explain(X), graph.evidence(X).support, strict=True):
            total = dict.fromkeys(graph.classes_, 0.0)
            for step in reason.children:
                for label, share in getattr(leaves.get(step.source.line), "shares", ()):
                    total[label] += step.value * share
            np.testing.assert_allclose(list(total.values()), support, atol=1e-12)
