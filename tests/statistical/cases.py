from functools import partial

import numpy as np

import recog
from tests.conformance.case import Case


def words():
    random = np.random.default_rng(0)
    labels = np.repeat(["ab", "cd"], 15)
    return ["".join(random.choice([*label, "x"], 8)) for label in labels], labels


def not_repeats(reason):
    return {"check_sample_weight_equivalence_on_dense_data": reason}


SHUFFLED = not_repeats("Rows are visited in random order, and a repeated row changes the order.")

CASES = [
    *(
        Case(partial(recog.GaussianBayes, covariance))
        for covariance in ("full", "pooled", "diagonal", "spherical")
    ),
    Case(recog.Linear),
    Case(partial(recog.Linear, "fisher")),
    Case(partial(recog.Linear, "perceptron"), expected_failures=SHUFFLED),
    Case(recog.NearestMean),
    Case(partial(recog.NearestMean, n_means=2, metric="mahalanobis")),
    Case(partial(recog.NearestMean, metric="edit"), words),
    Case(
        recog.KNearestNeighbors,
        expected_failures=not_repeats("A weight multiplies one neighbour's vote."),
    ),
    Case(partial(recog.KNearestNeighbors, metric="edit"), words),
    Case(
        recog.Parzen,
        expected_failures=not_repeats("The bandwidth is judged by leaving out whole rows."),
    ),
    Case(recog.Potential, expected_failures=SHUFFLED),
    Case(partial(recog.LVQ, max_iter=2), expected_failures=SHUFFLED),
    Case(recog.RCE),
    Case(recog.RBFNetwork),
    Case(recog.SVM, expected_failures=not_repeats("libsvm stops at a tolerance of 0.001.")),
    Case(partial(recog.MLP, 8, solver="lbfgs", max_iter=15)),
    Case(partial(recog.LBG, 3)),
    Case(recog.PCA),
    Case(recog.FisherProjection),
]
