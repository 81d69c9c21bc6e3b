import math

import numpy as np
import pytest
from scipy.stats import multivariate_normal, norm

import recog
from tests.statistical.samples import blobs


def problem(seed, width, count=2):
    """Random normal classes, and their densities times priors, as masses on a fine grid."""
    random = np.random.default_rng(seed)
    means, roots = random.normal(size=(count, width)), random.normal(size=(count, width, width))
    covariances = roots @ roots.mT / 3 + 0.2 * np.eye(width)
    priors = random.dirichlet(np.full(count, 3))
    axis, step = np.linspace(-12, 12, 100_001 if width == 1 else 501, retstep=True)
    grid = np.stack(np.meshgrid(*[axis] * width), axis=-1).reshape(-1, width)
    masses = [
        prior * multivariate_normal(mean, covariance).pdf(grid) * step**width
        for mean, covariance, prior in zip(means, covariances, priors, strict=True)
    ]
    return (means, covariances, priors), np.array(masses)


@pytest.mark.parametrize("width", [1, 2])
@pytest.mark.parametrize("seed", range(4))
def test_two_classes_against_numerical_integration(seed, width):
    given, (first, second) = problem(seed, width)
    overlaps = [(first**s * second ** (1 - s)).sum() for s in np.linspace(0, 1, 51)]
    error = recog.bayes_error(*given)
    assert error == pytest.approx(np.minimum(first, second).sum(), abs=1e-6 if width == 1 else 2e-5)
    assert recog.bhattacharyya_bound(*given) == pytest.approx(overlaps[25], rel=1e-6)
    assert recog.chernoff_bound(*given) == pytest.approx(min(overlaps), rel=1e-3)
    assert error <= recog.chernoff_bound(*given) + 1e-9
    distance = -math.log(overlaps[25] / math.sqrt(given[2].prod()))
    assert recog.bhattacharyya_distance(*given[:2]) == pytest.approx(distance, rel=1e-6)


def test_four_classes_against_numerical_integration():
    given, masses = problem(0, 2, count=4)
    assert recog.bayes_error(*given) == pytest.approx(1 - masses.max(axis=0).sum(), abs=3e-4)
    assert recog.bayes_error(*given) < recog.chernoff_bound(*given)


@pytest.mark.parametrize("apart", [0, 1e-4, 1, 20])
def test_equal_covariances_in_many_dimensions_and_tiny_units(apart):
    means = np.outer([0, apart * 1e-9], np.full(25, 0.2))
    error = recog.bayes_error(means, np.eye(25) * 1e-18)
    assert error == pytest.approx(norm.cdf(-apart / 2), rel=1e-5, abs=0)


def test_priors_alone():
    assert recog.bayes_error([0, 0], [1, 1], [0.2, 0.8]) == pytest.approx(0.2, abs=1e-6)
    assert recog.bayes_error([0, 1], [1, 1], [0, 1]) == recog.chernoff_bound([0], [1]) == 0


@pytest.mark.parametrize("form", ["full", "pooled", "diagonal"])
def test_a_fitted_model_makes_about_its_bayes_error(form):
    X, y = blobs(6000, columns=1, apart=4)
    X = np.column_stack([X, np.ones(len(X))])
    model = recog.GaussianBayes(form).fit(X, y)
    error = recog.bayes_error(*model.distributions())
    assert error == pytest.approx(1 - model.score(X, y), abs=0.015)


def test_generalisation_bounds():
    slack = math.sqrt((10 * (math.log(200) + 1) + math.log(4 / 0.01)) / 1000)
    assert recog.vc_bound(0.1, 1000, 10, confidence=0.99) == pytest.approx(0.1 + slack)
    assert recog.vc_bound(0, 5, 100) == 1
    assert recog.pac_bound(0.1, 500) == pytest.approx(0.1 + math.sqrt(math.log(20) / 1000))
    assert recog.pac_sample_size(0.1, vc_dimension=3) == math.ceil(240 * math.log2(130))
    size = recog.pac_sample_size(0.05, n_hypotheses=2**2000)
    assert recog.pac_bound(0, size, 2**2000) <= 0.05 < recog.pac_bound(0, size - 1, 2**2000)


@pytest.mark.parametrize(
    "call",
    [
        lambda: recog.vc_bound(5, 100, 3),
        lambda: recog.pac_bound(0, 100, confidence=1),
        lambda: recog.pac_sample_size(0.1),
        lambda: recog.bhattacharyya_distance([0, 1, 2], [1, 1, 1]),
        lambda: recog.bayes_error([0, 1], [1, 0]),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(recog.RecogError):
        call()
