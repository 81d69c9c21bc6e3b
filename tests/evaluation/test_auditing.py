import json

import numpy as np
import pytest

import recog
from tests.dispatch.blobs import blobs, hybrid, rules

X, y = blobs()


def findings(model, labels=y):
    return "\n".join(map(str, recog.audit(model, X, labels).problems))


def test_sound_knowledge_raises_no_alarm():
    assert findings(hybrid()) == ""


def test_swapped_unrelated_dead_and_misspelt_knowledge_is_named():
    assert '"high", "low" look swapped' in findings(rules(swapped=True))
    assert "no better than chance" in findings(rules(column="noise"))
    typos = recog.RuleBase("if hint > 99 then high\nif hint < -1 then lwo", source="t.rules")
    assert "t.rules:1: warning: No row reaches" in findings(typos)
    assert 'No row is labelled "lwo". Did you mean "low"?' in findings(typos)


def test_coverage_precision_conflicts_and_gaps():
    one, two = recog.RuleBase("if hint > 1 then high"), recog.RuleBase("if hint > 2 then low")
    audit = recog.audit(recog.Dispatcher({"one": one, "two": two}), X, y)
    fires = X["hint"] > 1
    assert audit.clauses[0].coverage == fires.mean()
    assert audit.clauses[0].precision == pytest.approx(np.mean(y[fires] == "high"))
    assert audit.conflicts[0].rows == np.flatnonzero(X["hint"] > 2).tolist()
    assert audit.uncovered == np.flatnonzero(~fires).tolist()
    assert json.loads(audit.to_json())["conflicts"][0]["commonest"] == ["high", "low"]


def test_without_labels_there_is_coverage_but_no_precision():
    audit = recog.audit(hybrid(), X)
    assert [(own.coverage, own.precision) for own in audit.members] == [(1.0, None)]


def test_distances_are_counted_by_label():
    grammar = recog.Grammar('start: run\nrun: "a"+', max_edits=1)
    audit = recog.audit(grammar, ["aa", "ab", "bb", "a"], ["run", "run", "other", "run"])
    counts = {own.label: own.counts for own in audit.distances}
    assert counts == {"run": {"0": 2, "1": 1}, "other": {"inf": 1}}
    assert "beyond" in str(audit)
