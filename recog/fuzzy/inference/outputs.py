"""From the strengths of an output's terms to its value: Sugeno, Tsukamoto, and the choice."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from recog.conditions.model import Term
from recog.conditions.operators import diffused
from recog.core.arrays import Array
from recog.fuzzy.formulas import coefficients_of, evaluate
from recog.fuzzy.inference.centroid import (
    ExactCentroid,
    SampledCentroid,
    ScaledCentroid,
    TabledCentroid,
)
from recog.fuzzy.inference.knots import MAX_OVERLAP, Span, are_straight, overlap
from recog.fuzzy.inference.outline import Outline, is_exact
from recog.fuzzy.model import OUTLINE_DEFUZZIFIERS, Expression, Output

#: From (concluded, n) strengths and the values of variables to (n,), NaN where nothing fired.
Defuzzifier: TypeAlias = Callable[[Array, Mapping[str, Array]], Array]

_SMOOTH = ("min", "product", "einstein_product", "hamacher_product")


def defuzzifier(output: Output, concluded: Sequence[tuple[Any, str]]) -> Defuzzifier:
    """Return the fastest method for an output, given the (term, implication) of each strength."""
    terms = [term for term, _ in concluded]
    if output.defuzzifier == "tsukamoto":
        return Tsukamoto(terms)
    if not terms or output.defuzzifier not in OUTLINE_DEFUZZIFIERS:
        return Sugeno(terms, averaged=output.defuzzifier == "weighted_average")
    assert output.range
    with np.errstate(all="ignore"):
        quick = output.defuzzifier == "centroid" and _quick_centroid(
            concluded, output.range, output.aggregation
        )
        return quick or Outline(output, concluded, output.range)


def _quick_centroid(
    concluded: Sequence[tuple[Term, str]], span: Span, aggregation: str
) -> Defuzzifier | None:
    terms = [term for term, _ in concluded]
    implication, *others = {implication for _, implication in concluded}
    stacked = aggregation == "sum"
    if others or implication not in _SMOOTH:
        return None
    if stacked and implication == "product":
        return ScaledCentroid(terms, span)
    if implication == "min" and (
        stacked or (aggregation == "max" and overlap(terms, span) <= MAX_OVERLAP)
    ):
        tables = ExactCentroid if are_straight(terms, span) else TabledCentroid
        return tables(terms, span, stacked)
    if is_exact(concluded, span, aggregation):
        return None
    return SampledCentroid(terms, span, implication, aggregation)


class Sugeno:
    """The weighted average or sum of formulas. All the linear ones take one matrix product."""

    def __init__(self, terms: Sequence[Expression], averaged: bool) -> None:
        factors = [coefficients_of(term.formula) for term in terms]
        self._averaged = averaged
        self._others = {at: terms[at].formula for at, found in enumerate(factors) if found is None}
        self._names = list(
            {name: 0 for found in factors for name in found or () if name is not None}
        )
        rows = [
            [(found or {}).get(name, 0.0) for found in factors] for name in [None, *self._names]
        ]
        self._factors = np.array([[1.0] * len(terms), *rows])

    def __call__(self, strengths: Array, variables: Mapping[str, Array]) -> Array:
        weight, total, *slopes = self._factors @ strengths
        # A missing value spoils only the rows where a rule that reads it has fired.
        for name, slope in zip(self._names, slopes, strict=True):
            total += np.where(slope == 0, 0.0, slope * variables[name])
        for index, formula in self._others.items():
            strength = strengths[index]
            total += np.where(strength == 0, 0.0, strength * evaluate(formula, variables))
        result: Array = total / weight if self._averaged else np.where(weight > 0, total, np.nan)
        return result


class Tsukamoto:
    """The weighted average of the values at which monotone terms equal their strengths."""

    def __init__(self, terms: Sequence[Term]) -> None:
        self._terms = terms

    def __call__(self, strengths: Array, _: Mapping[str, Array]) -> Array:
        total = np.zeros(strengths.shape[1])
        for term, strength in zip(self._terms, strengths, strict=True):
            value = _inverse(term, np.minimum(strength / term.height, 1))
            total += np.where(strength == 0, 0.0, strength * value)
        result: Array = total / strengths.sum(axis=0)
        return result


def _inverse(term: Term, degree: Array) -> Array:
    a, b = term.parameters
    if term.shape == "sigmoid":
        # A sigmoid never reaches 1, so the nearest degree below stands in for it.
        degree = np.minimum(degree, np.nextafter(1, 0))
        position: Array = a + np.log(degree / (1 - degree)) / b
        return position
    if term.shape == "concave":
        return b - (b - a) * (1 / degree - 1)
    share = diffused(degree) if term.shape.endswith("curve") else degree
    return a + (b - a) * share if term.shape in ("above", "s_curve") else b - (b - a) * share
