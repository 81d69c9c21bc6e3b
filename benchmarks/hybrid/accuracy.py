"""Accuracy against the number of labels, with sound knowledge and with wrong knowledge."""

import re
import warnings
from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier, NearestCentroid
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC

import recog
from benchmarks.harness import Result
from benchmarks.hybrid.jobs import SEEDS
from recog.core.estimator import clone
from recog.core.labels import encode_labels

SIZES = (2, 5, 10, 50, None)
PEERS = {
    "logistic": partial(LogisticRegression, max_iter=300),
    "SVM": SVC,
    "forest": partial(RandomForestClassifier, random_state=0),
    "1-NN": partial(KNeighborsClassifier, 1),
    "nearest mean": NearestCentroid,
}
SWAPS = {"splice": ("EI", "IE"), "digits": ("3", "5"), "ecg": ("N", "V")}


def percent(share):
    return f"{100 * share:.1f}%"


def mean_of(trial):
    """Run a trial for each seed, and average each of the figures that it names."""
    figures = defaultdict(list)
    for seed in SEEDS:
        for name, figure in trial(seed).items():
            figures[name].append(figure)
    return {name: np.mean(own) for name, own in figures.items()}


def members_and_pool(job, size, seed):
    model = job.model
    train, shown, test = job.split(seed, size)
    fitted, rows = job.fitted(model, train, shown), job.table.take(test)
    scores = {"pool": job.accuracy(fitted.predict(rows), test)}
    for name, member, own in model.parts(job.table):
        if size != 0 or name != "learned":
            alone = clone(member).fit(own.take(train), shown)
            scores[name] = job.accuracy(alone.predict(own.take(test)), test)
    if size == 0:
        scores["knowledge"] = job.accuracy(model.predict(rows), test)
    if size is None:
        scores["calibration"] = recog.evaluate(fitted, rows, job.y[test]).calibration_error
    return scores


def peers_at_two_labels(job, inputs, seed):
    train, shown, test = job.split(seed, 2)
    classes, codes = encode_labels(shown)
    labelled, scores = codes >= 0, {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for form, rows in inputs.items():
            for name, make in PEERS.items():
                peer = make().fit(rows[train[labelled]], codes[labelled])
                scores[f"{name}, {form}"] = job.accuracy(classes[peer.predict(rows[test])], test)
        rows = inputs["standardised"]
        peer = SelfTrainingClassifier(PEERS["logistic"]()).fit(rows[train], codes)
    return scores | {"self-training": job.accuracy(classes[peer.predict(rows[test])], test)}


def by_labels(job):
    scores = mean_of(partial(members_and_pool, job, 0))
    pool, knowledge = scores["pool"], scores["knowledge"]
    peer = f"knowledge alone: {knowledge:.3%}"
    yield Result(f"{job.name}, no labels", f"{pool:.3%}", peer, "", "no worse", pool >= knowledge)
    for size in SIZES:
        scores = mean_of(partial(members_and_pool, job, size))
        pool, calibration = scores.pop("pool"), scores.pop("calibration", None)
        best = max(scores, key=scores.get)
        peer = f"best member, {best}: {percent(scores[best])}"
        what = f"{job.name}, {size or 'all'} labels a class"
        yield Result(what, percent(pool), peer, "", "within 0.5", pool >= scores[best] - 0.005)
        if size == 2:
            yield from beside_statistics(job, 1 - pool)
    what = f"{job.name}, calibration error with all labels"
    yield Result(what, f"{calibration:.3f}", "", "", "0.03", calibration <= 0.03)


def beside_statistics(job, error):
    numbers = job.all_numbers()
    spread = np.where(numbers.std(axis=0) > 0, numbers.std(axis=0), 1)
    inputs = {"unscaled": numbers, "standardised": (numbers - numbers.mean(axis=0)) / spread}
    scores = mean_of(partial(peers_at_two_labels, job, inputs))
    taught = 1 - scores.pop("self-training")
    best = max(scores, key=scores.get)
    what, theirs = f"{job.name}, error at 2 labels a class", 1 - scores[best]
    peer = f"best statistical model ({best}): {percent(theirs)}"
    yield Result(what, percent(error), peer, f"{theirs / error:.1f}x", "2x", theirs >= 2 * error)
    yield Result(
        what, percent(error), f"self-training: {percent(taught)}", f"{taught / error:.1f}x"
    )


def swapped(job):
    """Return the model with two class names exchanged in the text of every written member."""
    one, other = SWAPS[job.name]
    other_name = {one: other, other: one}
    pattern = re.compile(rf'((?:then|otherwise|class|otherwise =|,) "?)({one}|{other})\b(?![.)])')

    def rewritten(member):
        text = pattern.sub(lambda found: found[1] + other_name[found[2]], member.text)
        used = {name: rewritten(own) for name, own in (getattr(member, "members", 0) or {}).items()}
        return clone(member).set_params(text=text, **({"members": used} if used else {}))

    written = {part.name: part.member for part in job.model.parts(job.table)}
    del written["learned"]
    return clone(job.model).set_params(**{name: rewritten(m) for name, m in written.items()})


def unrelated(job):
    """Return the job with the written members reading each row's columns from another row."""
    order = np.random.default_rng(0).permutation(len(job.y))
    columns = {name: job.table.take(order)[name] for name in job.model.columns}
    columns["true"] = job.table.select(job.learner_columns()).matrix(dtype=None)
    members = job.model.members | {"learned": (job.model.members["learned"][0], ["true"])}
    return replace(job, model=recog.Dispatcher(members), table=recog.Table.of(columns))


def with_wrong_knowledge(job):
    for fault, altered, named in (
        ("two classes swapped", replace(job, model=swapped(job)), "look swapped"),
        ("unrelated knowledge", unrelated(job), "than chance"),
    ):
        model = altered.model
        for size in (10, 50, None):
            scores = mean_of(partial(members_and_pool, altered, size))
            pool, alone = scores["pool"], scores["learned"]
            what = f"{job.name}, {fault}, {size or 'all'} labels a class"
            peer = f"learner alone: {percent(alone)}"
            yield Result(what, percent(pool), peer, "", "within 2", pool >= alone - 0.02)
        problems = recog.audit(model, altered.table, job.y).problems
        found = len({p.location.file for p in problems if named in p.message})
        count = len(model.members) - 1
        what = f"{job.name}, {fault}: files that the audit names"
        yield Result(what, f"{found} of {count}", "", "", "all", found == count)
