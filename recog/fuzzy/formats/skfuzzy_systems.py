"""scikit-fuzzy's ControlSystem, in and out."""

import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import reduce
from graphlib import CycleError, TopologicalSorter
from itertools import groupby
from typing import Any

import numpy as np

from recog.conditions.model import And, Condition, Input, Is, Norms, Not, Or, Term, tests_in
from recog.conditions.operators import HEDGES, S_NORMS, T_NORMS, Operator
from recog.conditions.printing import hedged_text
from recog.conditions.shapes import SHAPES, membership
from recog.core.arrays import Array
from recog.core.errors import RecogError, check_number
from recog.fuzzy.formats.exporting import Portable, span_of
from recog.fuzzy.formats.polylines import from_points
from recog.fuzzy.formats.vocabulary import refusal
from recog.fuzzy.inference.knots import corners
from recog.fuzzy.model import Block, Conclusion, Output, Rule, RuleSet

_NAME = "scikit-fuzzy"
_DEFUZZIFIERS = {
    "centroid": "centroid", "bisector": "bisector", "mom": "mean_of_maximum",
    "som": "smallest_of_maximum", "lom": "largest_of_maximum",
}  # fmt: skip


def imported(system: Any) -> RuleSet:
    """Return the model of a ControlSystem, or of the one inside a simulation."""
    from skfuzzy import control

    system = getattr(system, "ctrl", system)
    if not isinstance(system, control.ControlSystem):
        raise RecogError(f"from_skfuzzy takes a ControlSystem, not {type(system).__name__}.")
    inputs = [Input(**_variable(one)) for one in system.antecedents]
    outputs = [_output(one) for one in system.consequents]
    theirs = (node for node in system.graph.nodes if isinstance(node, control.Rule))
    rules = _in_order([found for rule in theirs for found in _rules(rule)])
    runs = groupby(rules, key=operator.itemgetter(1))
    blocks = [Block(tuple(rule for rule, _ in run), norms) for norms, run in runs]
    return RuleSet(tuple(inputs), tuple(blocks), tuple(outputs))


def _variable(variable: Any) -> dict[str, Any]:
    # A list of points stays level beyond its ends, just as scikit-fuzzy clips to the universe.
    xs = np.asarray(variable.universe, dtype=np.float64)
    terms = [
        from_points(str(name), xs, np.asarray(term.mf)) for name, term in variable.terms.items()
    ]
    span = float(xs.min()), float(xs.max())
    return {"name": str(variable.label), "terms": tuple(terms), "range": span, "outside": "keep"}


def _output(consequent: Any) -> Output:
    method = str(consequent.defuzzify_method).lower()
    if method not in _DEFUZZIFIERS:
        raise RecogError(f'The defuzzify_method "{method}" is not supported.')
    _identified(consequent.accumulation_method, {"max": np.maximum}, "accumulation_method")
    return Output(**_variable(consequent), defuzzifier=_DEFUZZIFIERS[method])


def _identified(function: Any, known: Mapping[str, Operator], what: str) -> str:
    """Name an operator by what it does, since it may be any Python function."""
    a, b = np.array([0.0, 0.2, 0.3, 0.9, 1.0]), np.array([0.6, 0.7, 1.0, 0.6, 0.4])
    results = [float(function(*pair)) for pair in zip(a, b, strict=True)]
    for name, ours in known.items():
        if np.allclose(results, ours(a, b), rtol=1e-9):
            return name
    raise RecogError(f'The {what} "{getattr(function, "__name__", function)}" is not supported.')


def _rules(rule: Any) -> list[tuple[Rule, Norms]]:
    """Return a rule for each distinct weight among the conclusions."""
    norms = Norms(
        _identified(rule.and_func, T_NORMS, "and_func"),
        _identified(rule.or_func, S_NORMS, "or_func"),
    )
    by_weight = defaultdict(list)
    for one in rule.consequent:
        by_weight[float(one.weight)].append(
            Conclusion(str(one.term.label), str(one.term.parent.label))
        )
    condition, name = _condition(rule.antecedent), rule.label if isinstance(rule.label, str) else ""
    return [
        (Rule(condition, tuple(found), weight, name), norms) for weight, found in by_weight.items()
    ]


def _condition(part: Any) -> Condition:
    if not hasattr(part, "kind"):
        return Is(str(part.parent.label), str(part.label))
    first = _condition(part.term1)
    if part.kind == "not":
        return (
            Is(first.input, first.term, ("not", *first.hedges))
            if isinstance(first, Is)
            else Not(first)
        )
    kind: type[And | Or] = And if part.kind == "and" else Or
    leading = first.operands if isinstance(first, kind) else (first,)
    return kind((*leading, _condition(part.term2)))


def _in_order(rules: Sequence[tuple[Rule, Norms]]) -> list[tuple[Rule, Norms]]:
    """Put each rule after those whose conclusions it tests."""
    sorter: TopologicalSorter[Any] = TopologicalSorter()
    concluded = {(one.output, one.term) for rule, _ in rules for one in rule.conclusions}
    for index, (rule, _) in enumerate(rules):
        tests = [test for test in tests_in(rule.condition or And(())) if isinstance(test, Is)]
        sorter.add(index, *concluded & {(test.input, test.term) for test in tests})
        for one in rule.conclusions:
            sorter.add((one.output, one.term), index)
    try:
        return [rules[node] for node in sorter.static_order() if isinstance(node, int)]
    except CycleError:
        raise RecogError(
            "The rules of this ControlSystem depend on each other in a loop."
        ) from None


def exported(model: RuleSet, resolution: int) -> Any:
    """Return a ControlSystem with the same answers, to within its sampling."""
    from skfuzzy import control

    check_number("resolution", resolution, 2, 10**6, whole=True)
    model = Portable(model, _NAME, str).model
    variables = {
        one.name: control.Antecedent(_universe(one, resolution), one.name) for one in model.inputs
    }
    for output in model.outputs:
        variables[output.name] = control.Consequent(
            _universe(output, resolution), output.name, _method(output)
        )
    for variable in model.variables:
        for term in (term for term in variable.terms if isinstance(term, Term)):
            variables[variable.name][term.name] = membership(
                term, variables[variable.name].universe
            )
    rules = []
    for block in model.blocks:
        if block.implication != "min":
            raise refusal(f"implication = {block.implication}", _NAME)
        functions = T_NORMS[block.norms.conjunction], S_NORMS[block.norms.disjunction]
        for rule in block.rules:
            if any(one.hedges for one in rule.conclusions):
                raise refusal("a hedge in a conclusion", _NAME)
            conclusions = [
                variables[one.output or ""][one.term] % float(rule.weight)
                for one in rule.conclusions
            ]
            rules.append(
                control.Rule(_antecedent(rule.condition, variables), conclusions, None, *functions)
            )
    return control.ControlSystem(rules)


def _method(output: Output) -> str:
    theirs = {ours: name for name, ours in _DEFUZZIFIERS.items()} | {
        "middle_of_first_maximum": "mom"
    }
    if output.defuzzifier not in theirs or output.aggregation != "max":
        raise refusal(f"{output.defuzzifier} with aggregation = {output.aggregation}", _NAME)
    return theirs[output.defuzzifier]


def _universe(variable: Input | Output, resolution: int) -> Array:
    terms = [term for term in variable.terms if isinstance(term, Term)]
    low, high = span_of(variable)
    if not variable.range and not all(SHAPES[term.shape].straight for term in terms):
        low, high = low - 2 * (high - low), high + 2 * (high - low)  # Room for the tails.
    knots = corners(terms, (low, high))
    # A point on each side of every corner keeps vertical edges vertical.
    beside = np.add.outer(knots, np.array([-1e-9, 0, 1e-9]) * (high - low))
    return np.union1d(np.linspace(low, high, resolution), beside.clip(low, high))


def _antecedent(condition: Any, variables: Mapping[str, Any]) -> Any:
    if isinstance(condition, And | Or):
        join = operator.and_ if isinstance(condition, And) else operator.or_
        return reduce(join, (_antecedent(operand, variables) for operand in condition.operands))
    variable, negated = variables[condition.input], condition.hedges[:1] == ("not",)
    name, hedges = condition.term, condition.hedges[negated:]
    if hedges:  # scikit-fuzzy has no hedges, so the hedged term becomes a term of its own.
        if hasattr(variable, "accumulation_method"):
            raise refusal("a hedge on an output", _NAME)
        degrees, name = variable[name].mf, hedged_text(hedges, name)
        for hedge in reversed(hedges):
            degrees = (
                1 - degrees
                if hedge == "not"
                else HEDGES[hedge](degrees)
                if hedge in HEDGES
                else degrees**hedge
            )
        if name not in variable.terms:
            variable[name] = degrees
    return ~variable[name] if negated else variable[name]
