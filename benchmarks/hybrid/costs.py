"""What a recognizer costs: beside Lark's Earley parser, its own members, and stacking."""

import numpy as np
from lark import Lark
from lark.exceptions import UnexpectedInput
from sklearn.ensemble import StackingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB

import recog
from benchmarks.harness import Result, duration, speed, timed
from benchmarks.hybrid.jobs import EXAMPLES

ROWS, EARLEY_ROWS = 100_000, 100


def run(jobs):
    splice = jobs[0]
    known = np.array(splice.table["sequence"])
    model = recog.load(EXAMPLES / "splice" / "splice.toml").fit(known.tolist(), splice.y)
    sequences = np.resize(known, ROWS).tolist()
    yield beside_earley(model, sequences)
    yield pooling("splice", model, sequences)
    for job in jobs[1:]:
        train, shown, _ = job.split(0)
        rows = job.table.take(np.arange(ROWS // 4) % len(job.y))
        yield pooling(f"{job.name}, features ready", job.fitted(job.model, train, shown), rows)
    cheap = np.random.default_rng(0).normal(size=(10 * ROWS, 8))
    pair = recog.Dispatcher([recog.Linear(), recog.Linear("fisher")])
    pair.fit(cheap[:1000], cheap[:1000, :3].argmax(axis=1))
    yield pooling("two linear learners on 8 generated columns", pair, cheap)
    yield from map(beside_stacking, jobs)
    careful = recog.Rejector(model, false_reject_rate=0.05).fit(known.tolist(), splice.y)
    for count in (1, 1000, 1_000_000):
        rows = np.resize(known, count).tolist()
        for name, call in (
            ("predict", model.predict),
            ("explain", model.explain),
            ("predict with novelty", careful.predict),
        ):
            if count <= 1000 or name == "predict":
                seconds, _ = timed(lambda call=call, rows=rows: call(rows))
                yield Result(f"splice: {name}, {count:,} row{'s' * (count > 1)}", duration(seconds))


def beside_earley(model, sequences):
    parser = Lark((EXAMPLES / "splice" / "splice.lark").read_text(encoding="utf-8"))

    def accepts(sequence):
        try:
            return parser.parse(sequence) is not None
        except UnexpectedInput:
            return False

    some = sequences[:: ROWS // EARLEY_ROWS + 1]
    theirs, accepted = timed(lambda: list(map(accepts, some)))
    grammar = recog.load(EXAMPLES / "splice" / "splice.lark", max_edits=0)
    assert accepted == (grammar.predict(some) != "N").tolist()
    ours, _ = timed(lambda: model.predict(sequences))
    what = f"splice, the fitted recognizer on {ROWS:,} sequences, a row"
    return speed(what, ours / ROWS, "Earley, the grammar alone", theirs / len(some), 100)


def pooling(name, model, rows):
    def members():
        return [part.member.evidence(part.table) for part in model.parts(rows)]

    own = whole = float("inf")
    for _ in range(5):
        own = min(own, timed(members, 1)[0])
        whole = min(whole, timed(lambda: model.evidence(rows), 1)[0])
    added = whole / own - 1
    peer = f"members alone: {duration(own)}"
    return Result(f"{name}: pooling", duration(whole), peer, f"{added:+.0%}", "+10%", added <= 0.1)


def beside_stacking(job):
    train, labels, _ = job.split(0)
    rows = job.table.select(job.learner_columns()).take(train).matrix()
    learners = {"logistic": LogisticRegression(max_iter=1000), "bayes": GaussianNB()}
    ours, _ = timed(lambda: recog.Dispatcher(learners).fit(rows, labels))
    theirs, _ = timed(lambda: StackingClassifier(list(learners.items())).fit(rows, labels))
    what = f"{job.name}: fitting two scikit-learn learners with all labels"
    return speed(what, ours, "StackingClassifier", theirs, 1)
