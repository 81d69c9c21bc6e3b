"""The rules of a rule base, wired into one circuit."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from recog.conditions.operators import AGGREGATORS
from recog.conditions.program import Circuit, Node, Program
from recog.conditions.reader import Reader
from recog.core.arrays import Array
from recog.core.errors import Source
from recog.fuzzy.model import OUTLINE_DEFUZZIFIERS, Conclusion, Output, RuleSet

if TYPE_CHECKING:
    from recog.fuzzy.inference.outputs import Defuzzifier

#: A concluded term, the implication that shapes it, and its rule if it cannot be merged.
_Activation: TypeAlias = tuple[str, str, int | None]


class Engine:
    """Compiled rules. Each program is made when it is first run.

    Attributes
    ----------
    reader : turns rows into the values that the programs take
    """

    def __init__(self, model: RuleSet, source: Source) -> None:
        self.model = model
        self._outputs = {output.name: output for output in model.outputs}
        read = model.formula_variables
        self.reader = Reader(model.inputs, model.conditions, source, read, self._outputs)
        self.circuit = circuit = Circuit(self.reader)
        # Rules conclude into the circuit's definitions, which is how later rules test an output.
        for output in model.outputs:
            circuit.defined |= {(output.name, one.name): circuit.number(0) for one in output.terms}
        self._classes: dict[str, Node] = {}
        self._activations: dict[str, dict[_Activation, Node]] = defaultdict(dict)
        self._conditions: dict[int, Node] = {}
        self._strengths: dict[int, Node] = {}
        self._wire()

    def _wire(self) -> None:
        circuit = self.circuit
        rules = [(rule, block) for block in self.model.blocks for rule in block.rules]
        fallbacks = {
            one.output for rule, _ in rules if not rule.condition for one in rule.conclusions
        }
        reached: dict[str | None, Node] = {}
        for index in sorted(range(len(rules)), key=lambda index: not rules[index][0].condition):
            rule, block = rules[index]
            targets = dict.fromkeys(one.output for one in rule.conclusions)
            if rule.condition:
                node = circuit.condition(rule.condition, block.norms)
                for target in fallbacks & targets.keys():
                    self._fold(reached, target, "max", node)
            else:
                others = [reached.get(target, circuit.number(0)) for target in targets]
                node = circuit.hedged(circuit.combined(np.maximum, others), ["not"])
            self._conditions[index] = node
            self._strengths[index] = strength = circuit.scaled(node, rule.weight)
            for one in rule.conclusions:
                self._conclude(one, circuit.hedged(strength, one.hedges), block.implication, index)

    def _conclude(self, conclusion: Conclusion, node: Node, implication: str, rule: int) -> None:
        if conclusion.output is None:
            self._fold(self._classes, conclusion.term, self.model.aggregation, node)
            return
        output = self._outputs[conclusion.output]
        self._fold(self.circuit.defined, (output.name, conclusion.term), output.aggregation, node)
        key = conclusion.term, implication, None if _merges(output, implication) else rule
        self._fold(self._activations[output.name], key, output.aggregation, node)

    def _fold(self, totals: dict, key: object, aggregation: str, node: Node) -> None:  # type: ignore[type-arg]
        """Aggregate at once, rule by rule, so that few degrees are alive at a time."""
        nothing = self.circuit.number(0)
        earlier = [] if totals.get(key, nothing) == nothing else [totals[key]]
        totals[key] = self.circuit.combined(AGGREGATORS[aggregation], [*earlier, node])

    @cached_property
    def conditions(self) -> Program:
        """How far each rule's condition holds."""
        return Program(self.circuit, [node for _, node in sorted(self._conditions.items())])

    @cached_property
    def firing(self) -> Program:
        """The strength of each rule: its condition times its weight."""
        return Program(self.circuit, [node for _, node in sorted(self._strengths.items())])

    @cached_property
    def degrees(self) -> Program:
        """The degree of each class."""
        nodes = [
            self._classes[one.term]
            if one.output is None
            else self.circuit.defined[one.output, one.term]
            for one in self.model.classes
        ]
        return Program(self.circuit, nodes)

    @cached_property
    def _inference(self) -> tuple[Program, list[tuple[Output, slice, "Defuzzifier"]]]:
        from recog.fuzzy.inference.outputs import defuzzifier

        nodes: list[Node] = []
        stages = []
        for output in self.model.outputs:
            terms = {term.name: term for term in output.terms}
            activations = self._activations[output.name]
            concluded = [(terms[name], implication) for name, implication, _ in activations]
            own = slice(len(nodes), len(nodes) + len(activations))
            stages.append((output, own, defuzzifier(output, concluded)))
            nodes += activations.values()
        return Program(self.circuit, nodes), stages

    def infer(self, values: Array, previous: Mapping[str, float]) -> dict[str, Array]:
        """Return each output for (channels, n) values. `previous` holds the row before them."""
        program, stages = self._inference
        results = {output.name: np.empty(values.shape[1]) for output, _, _ in stages}
        numeric = [(name, at) for (name, text), at in self.reader.channels.items() if not text]
        with np.errstate(all="ignore"):
            for rows, block in program.blocks(values):
                strengths = program.run(block)[:, 0]
                variables = {name: block[channel] for name, channel in numeric}
                for output, own, defuzzified in stages:
                    result = results[output.name]
                    result[rows] = defuzzified(strengths[own], variables)
                    last = result[rows.start - 1] if rows.start else previous.get(output.name)
                    variables[output.name] = _completed(output, result[rows], last)
        return results


def _merges(output: Output, implication: str) -> bool:
    """Whether the rules for one term can be aggregated before the term is shaped."""
    if output.defuzzifier in OUTLINE_DEFUZZIFIERS:
        return output.aggregation == "max" or (output.aggregation, implication) == (
            "sum",
            "product",
        )
    return output.defuzzifier != "tsukamoto" or output.aggregation != "sum"


def _completed(output: Output, result: Array, last: float | None) -> Array:
    """Fill in the rows that no rule reached, and apply the range, in place."""
    if output.no_rule == "previous":
        latest = np.maximum.accumulate(np.where(np.isnan(result), -1, np.arange(len(result))))
        result[:] = np.append(result, np.nan if last is None else last)[latest]
    if output.default is not None:
        result[np.isnan(result)] = output.default
    if output.outside == "clamp" and output.range:
        result.clip(*output.range, out=result)
    return result
