import random
from collections import defaultdict

import pytest

import recog
from recog import Grammar
from recog.syntax.engines import backward
from recog.syntax.engines.nfa import trace_nfa
from recog.syntax.engines.outside import expected_counts
from recog.syntax.rows import Rows, blocks

AMBIGUOUS = 'start: x+ y+\nx: "a" | "b" | "ab"\ny: "b" | "a"'


@pytest.mark.parametrize(
    "text",
    [
        AMBIGUOUS,
        'start: x x\nx: x "a" | y "b" | \ny: x | "a" | y "a"',
        'start: "a" start | "a" x | x\nx: "b" x | /[ab]/ start | start | ',
        'start: (x | "a")* x~1..3\nx: "a"? | "b"+ | "a" | "a"\n%ignore "b"',
        'start: "a" start //! p=0\n | "b" start //! p=1\n | /[ab]/ //! p=2',
    ],
)
def test_counts_are_those_of_the_chart(text):
    compiled, generator = Grammar(text)._scorer.compiled(), random.Random(0)
    grammar = compiled.plain.trimmed()
    rows = ["".join(generator.choices("ab", k=size % 9)) for size in range(40)]
    count = backward.ForwardBackward(trace_nfa(grammar, grammar.roots[0]))
    ours, charted = defaultdict(float), defaultdict(float)
    for _, encoded in Rows(rows, False).encoded(compiled.alphabet):
        for _, *block in blocks(encoded, compiled.alphabet.size):
            expected = expected_counts(grammar, grammar.roots[0], *block, charted)
            assert count(*block, ours) == pytest.approx(expected)
    written = [each for each in charted if each and each.line]
    assert any(ours[each] for each in written)
    assert [ours[each] for each in written] == pytest.approx([charted[each] for each in written])


def test_rows_too_long_for_the_chart_are_fitted_up_to_a_limit(monkeypatch):
    grammar = Grammar('start: x+ x+\nx: "a" | "b"')
    assert '"b"  //! p=0.25' in grammar.fit_weights(["aaab" * 2000], smoothing=0, max_iter=1).text
    monkeypatch.setattr(backward, "MAX_FORWARD_CELLS", 1000)
    with pytest.raises(recog.LimitError, match="8,000 symbols"):
        grammar.fit_weights(["aaab" * 2000])
