import numpy as np
import pytest
import skfuzzy

from recog.conditions.model import Term
from recog.conditions.operators import S_NORMS, T_NORMS
from recog.conditions.shapes import membership, shape_fault

X = np.linspace(-2, 12, 281)


@pytest.mark.parametrize(
    ("shape", "parameters", "expected"),
    [
        ("triangle", (1, 4, 9), skfuzzy.trimf(X, [1, 4, 9])),
        ("triangle", (0, 0, 5), skfuzzy.trimf(X, [0, 0, 5])),
        ("trapezoid", (1, 2, 7, 7.5), skfuzzy.trapmf(X, [1, 2, 7, 7.5])),
        ("trapezoid", (-np.inf, -np.inf, 2, 3), skfuzzy.trapmf(X, [-9, -9, 2, 3])),
        ("below", (2, 3), skfuzzy.trapmf(X, [-9, -9, 2, 3])),
        ("above", (2, 3), skfuzzy.trapmf(X, [2, 3, 99, 99])),
        ("rectangle", (2, 3), skfuzzy.trapmf(X, [2, 2, 3, 3])),
        ("points", (1, 0, 4, 1, 9, 0), skfuzzy.trimf(X, [1, 4, 9])),
        ("gaussian", (5, 2), skfuzzy.gaussmf(X, 5, 2)),
        ("gaussian2", (3, 1, 6, 2), skfuzzy.gauss2mf(X, 3, 1, 6, 2)),
        ("bell", (5, 2, 3), skfuzzy.gbellmf(X, 2, 3, 5)),
        ("sigmoid", (5, -2), skfuzzy.sigmf(X, 5, -2)),
        ("sigmoid_difference", (2, 3, 8, 3), skfuzzy.dsigmf(X, 2, 3, 8, 3)),
        ("sigmoid_product", (2, 3, 8, -2), skfuzzy.psigmf(X, 2, 3, 8, -2)),
        ("s_curve", (2, 7), skfuzzy.smf(X, 2, 7)),
        ("z_curve", (2, 7), skfuzzy.zmf(X, 2, 7)),
        ("pi_curve", (1, 3, 5, 9), skfuzzy.pimf(X, 1, 3, 5, 9)),
    ],
)
def test_shapes_agree_with_scikit_fuzzy_and_keep_nan(shape, parameters, expected):
    term = Term("t", shape, parameters)
    assert shape_fault(term) is None
    np.testing.assert_allclose(membership(term, X), expected, atol=1e-12)
    assert np.isnan(membership(term, np.nan))


def test_the_shapes_that_scikit_fuzzy_lacks():
    assert membership(Term("t", "cosine", (5, 4)), [2, 4, 5]) == pytest.approx([0, 0.5, 1])
    assert membership(Term("t", "spike", (5, 10)), [4, 5]) == pytest.approx([np.exp(-1), 1])
    assert membership(Term("t", "concave", (2, 4)), [0, 2, 9]) == pytest.approx([1 / 3, 0.5, 1])
    assert membership(Term("t", "singleton", (0,)), [-1e-9, 0, 1e-9]).tolist() == [0, 1, 0]
    step = Term("t", "points", (0, 0, 1, 1, 1, 0))
    assert membership(step, [0.5, 1, 1.01]).tolist() == [0.5, 1, 0]


def test_corners_are_exactly_zero_and_one_at_any_scale():
    rng = np.random.default_rng(0)
    for _ in range(300):
        corners = np.sort(rng.normal(size=4)) * 10.0 ** rng.integers(-9, 9)
        assert membership(Term("t", "trapezoid", tuple(corners)), corners).tolist() == [0, 1, 1, 0]


@pytest.mark.parametrize(
    ("shape", "parameters", "message"),
    [
        ("triangle", (4, 0, 2), "Did you mean triangle(0, 2, 4)?"),
        ("trinagle", (0, 2, 4), 'Did you mean "triangle"?'),
        ("below", (1,), "takes 2 numbers, not 1"),
        ("gaussian", (1, 0), "must be above 0"),
        ("above", (0, np.inf), "finite"),
        ("points", (0, 2), "from 0 to 1"),
    ],
)
def test_faults(shape, parameters, message):
    assert message in shape_fault(Term("t", shape, parameters))


@pytest.mark.parametrize(("both", "either"), list(zip(T_NORMS, S_NORMS, strict=True)))
def test_norms_are_dual_commutative_and_have_their_units(both, either):
    a, b = np.meshgrid(*[np.arange(17) / 16] * 2)
    t, s = T_NORMS[both], S_NORMS[either]
    np.testing.assert_allclose(s(a, b), 1 - t(1 - a, 1 - b), atol=1e-12)
    np.testing.assert_allclose(t(a, b), t(b, a))
    np.testing.assert_allclose(t(a, np.ones_like(a)), a)
