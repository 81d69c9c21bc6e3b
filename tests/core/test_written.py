import recog


def test_an_option_that_is_assigned_takes_effect():
    grammar = recog.Grammar('start: run\nrun: "a"+')
    assert grammar.predict(["ab"]).tolist() == ["reject"]
    grammar.max_edits = 1
    assert grammar.predict(["ab"]).tolist() == ["run"]
