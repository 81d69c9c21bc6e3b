"""Every defuzzifier, implication and aggregation, against a dense grid."""

from functools import reduce

import numpy as np
import pytest

from recog import RuleBase
from recog.conditions.operators import S_NORMS, T_NORMS
from recog.conditions.shapes import membership

GRID = (np.arange(100_000) + 0.5) / 10_000


def straight_term(rng):
    a, b, c, d = np.sort(rng.choice(np.arange(-2, 12.1, 0.25), 4))
    degrees = rng.choice([0, 0.3, 0.8, 1], 4)
    return rng.choice(
        [
            f"triangle({a}, {b}, {d})",
            f"trapezoid({a}, {b}, {c}, {d})",
            f"trapezoid({a}, {a}, {c}, {d}) with 0.7",
            f"below({a}, {b})",
            f"above({c}, {d})",
            f"points({', '.join(f'{x}, {y}' for x, y in zip((a, b, c, d), degrees, strict=True))})",
        ]
    )


def curved_term(rng):
    a, b, c, d = np.sort(rng.uniform(0, 10, 4))
    at, width = rng.uniform(0, 10), 10 ** rng.uniform(-1.5, 0.5)
    return rng.choice(
        [
            f"gaussian({at}, {width})",
            f"bell({at}, {width}, {rng.uniform(1, 12)})",
            f"sigmoid({at}, {rng.choice([-1, 1]) / width})",
            f"pi_curve({a}, {b}, {c}, {d})",
            f"cosine({at}, {width * 3})",
            f"spike({at}, {width * 4})",
            f"triangle({a}, {b}, {d})",
        ]
    )


def system(terms, defuzzifier="centroid", implication="min", aggregation="max", span="0..10"):
    """Each input is the strength of one rule. The first term is concluded twice."""
    concluded = [*range(len(terms)), 0]
    lines = [
        f"set implication = {implication}",
        f"output y {span} (defuzzifier = {defuzzifier}, aggregation = {aggregation}): "
        + ", ".join(f"t{index} = {term}" for index, term in enumerate(terms)),
    ]
    for index, term in enumerate(concluded):
        lines += [f"input w{index}: on = above(0, 1)", f"if w{index} is on then y is t{term}"]
    return RuleBase("\n".join(lines))


def strengths(rng, count, rows=6):
    values = rng.uniform(size=(rows, count)) * (rng.uniform(size=(rows, count)) < 0.7)
    return values * 10.0 ** rng.choice([0, 0, 0, -2, -6], (rows, 1))


def on_grid(rules, rows):
    output, block = rules.model.outputs[0], rules.model.blocks[0]
    curves = {term.name: membership(term, GRID) for term in output.terms}
    join = {**S_NORMS, "sum": np.add}[output.aggregation]
    results = []
    for row in rows:
        shaped = [
            T_NORMS[block.implication](np.array([strength]), curves[rule.conclusions[0].term])
            for strength, rule in zip(row, block.rules, strict=True)
        ]
        outline = reduce(join, shaped)
        if not outline.any():
            results.append(np.nan)
        elif output.defuzzifier == "centroid":
            results.append(outline @ GRID / outline.sum())
        elif output.defuzzifier == "bisector":
            results.append(GRID[np.searchsorted(outline.cumsum(), outline.sum() / 2)])
        else:
            top = GRID[outline >= outline.max() * (1 - 1e-10)]
            pick = {"mean": np.mean, "smallest": np.min, "largest": np.max}
            results.append(pick[output.defuzzifier.split("_")[0]](top))
    return np.array(results)


def worst_error(make_term, seeds, *method):
    errors = []
    for seed in seeds:
        rng = np.random.default_rng(seed)
        rules = system([make_term(rng) for _ in range(rng.integers(1, 6))], *method)
        rows = strengths(rng, len(rules))
        if {"bounded_difference", "nilpotent_min"} & set(method):
            rows[rows < 0.05] = 0  # These leave a sliver of a weak term, finer than the grid.
        ours, theirs = rules.infer(rows)["y"], on_grid(rules, rows)
        assert np.array_equal(np.isnan(ours), np.isnan(theirs)), seed
        errors.append(np.nanmax(np.abs(ours - theirs), initial=0) / 10)
    return max(errors)


@pytest.mark.parametrize("aggregation", ["max", "sum", "bounded_sum"])
@pytest.mark.parametrize("implication", ["min", "product"])
def test_straight_centroids_are_as_exact_as_the_grid_can_tell(implication, aggregation):
    assert worst_error(straight_term, range(8), "centroid", implication, aggregation) < 3e-6


@pytest.mark.parametrize(
    ("implication", "aggregation"),
    [
        ("min", "max"),
        ("min", "sum"),
        ("product", "sum"),
        ("product", "max"),
        ("min", "probor"),
        ("einstein_product", "einstein_sum"),
        ("bounded_difference", "bounded_sum"),
        ("nilpotent_min", "max"),
    ],
)
def test_curved_centroids_are_within_a_ten_thousandth(implication, aggregation):
    assert worst_error(curved_term, range(6), "centroid", implication, aggregation) < 1e-4


@pytest.mark.parametrize("make_term", [straight_term, curved_term])
@pytest.mark.parametrize(
    "defuzzifier", ["bisector", "mean_of_maximum", "smallest_of_maximum", "largest_of_maximum"]
)
def test_other_defuzzifiers(defuzzifier, make_term):
    assert worst_error(make_term, range(5), defuzzifier) < 1e-4


@pytest.mark.parametrize("implication", ["min", "product"])
@pytest.mark.parametrize("offset", [0, 10**9])
def test_a_narrow_term_has_its_exact_centroid(implication, offset):
    term = f"triangle({offset + 40}, {offset + 40.5}, {offset + 42})"
    rules = system([term], implication=implication, span=f"{offset}..{offset + 100}")
    exact = offset + (40 + 40.5 + 42) / 3
    assert rules.infer([[1, 0]])["y"][0] == pytest.approx(exact, rel=1e-14)


def test_two_equal_plateaus():
    terms = ["triangle(0, 1, 2)", "triangle(4, 7, 10)"]
    expected = {"mean_of_maximum": 5.5, "middle_of_first_maximum": 1, "largest_of_maximum": 8.5}
    for method, value in expected.items():
        assert system(terms, method).infer([[0.5, 0.5, 0]])["y"] == pytest.approx([value])


def test_a_bisector_in_a_gap_is_its_middle():
    rules = system(["triangle(0, 1, 2)", "triangle(6, 7, 8)"], "bisector")
    assert rules.infer([[0.5, 0.5, 0]])["y"] == pytest.approx([4])


@pytest.mark.parametrize(
    "method", [("centroid", "min"), ("centroid", "product"), ("bisector", "min")]
)
def test_a_row_does_not_depend_on_its_batch(method):
    rng = np.random.default_rng(0)
    rules = system([straight_term(rng) for _ in range(4)], *method)
    rows = strengths(rng, 5, 9000)
    alone = [rules.infer(rows[index : index + 1])["y"][0] for index in range(0, 9000, 450)]
    np.testing.assert_allclose(rules.infer(rows)["y"][::450], alone, rtol=1e-12)
