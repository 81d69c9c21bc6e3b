"""Classes held out as unknown, on StatLog's letter and satellite data."""

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

import recog
from benchmarks.harness import Result
from benchmarks.hybrid.jobs import SEEDS


def trial(data, unknown):
    """Return the area under the ROC curve for the unknown classes, and the false rejects."""
    X, strange = data.drop(columns=["label", "split"]), data["label"].isin(unknown)
    train, test = (data["split"] == "train") & ~strange, data["split"] == "test"
    model = recog.Rejector(recog.NearestMean(), false_reject_rate=0.05)
    model.fit(X[train], data["label"][train])
    area = roc_auc_score(strange[test], model.novelty(X[test]))
    return area, np.mean(model.decide(X[test & ~strange]).cause == "unknown")


def run(reference):
    if reference is None:
        return
    for name, how, target in (("letter", "six classes", 0.93), ("satellite", "each class", 0.83)):
        data = pd.read_csv(reference / "statlog" / f"{name}.csv.gz")
        classes = sorted(set(data["label"]))
        held_out = [[label] for label in classes]
        if name == "letter":
            held_out = [np.random.default_rng(seed).permutation(classes)[:6] for seed in SEEDS]
        area, rate = np.mean([trial(data, unknown) for unknown in held_out], axis=0)
        what = f"{name}, {how} held out as unknown"
        yield Result(f"{what}: AUROC", f"{area:.3f}", "", "", str(target), area >= target)
        met = 0.04 <= rate <= 0.06
        yield Result(f"{what}: false rejects at 5%", f"{rate:.1%}", "", "", "4% to 6%", met)
