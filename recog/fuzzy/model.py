"""A rule base as plain frozen data. Every reader makes it, and every writer reads it."""

from dataclasses import dataclass, field

from recog.conditions.model import Condition, Hedge, Input, Norms, Place, Placed, Term
from recog.core.labels import sort_names
from recog.fuzzy.formulas import Formula, variables_of

#: Defuzzifiers of the outline that the concluded terms make together (Mamdani inference).
OUTLINE_DEFUZZIFIERS = (
    "centroid", "bisector", "mean_of_maximum", "smallest_of_maximum", "largest_of_maximum",
    "middle_of_first_maximum",
)  # fmt: skip
DEFUZZIFIERS = (*OUTLINE_DEFUZZIFIERS, "weighted_average", "weighted_sum", "tsukamoto")


def usual_aggregation(defuzzifier: str) -> str:
    """Return how an output's rules combine where a file does not say."""
    return "max" if defuzzifier in OUTLINE_DEFUZZIFIERS else "sum"


@dataclass(frozen=True)
class Expression(Placed):
    """A term of a Sugeno output, such as `steep = 2 * x + 1`."""

    name: str
    formula: Formula


@dataclass(frozen=True)
class Output(Placed):
    """A numeric output.

    Attributes
    ----------
    default : its value where no rule fires, or None for NaN
    no_rule : "default", or "previous" to repeat the last row's value where there is one
    outside : "keep" or "clamp", for a result beyond `range`
    """

    name: str
    terms: tuple[Term | Expression, ...]
    range: tuple[float, float] | None = None
    defuzzifier: str = "centroid"
    aggregation: str = "max"
    default: float | None = None
    no_rule: str = "default"
    outside: str = "keep"


@dataclass(frozen=True)
class Conclusion(Placed):
    """A class, or a term of an output. Hedges apply to the strength of the rule."""

    term: str
    output: str | None = None
    hedges: tuple[Hedge, ...] = ()
    term_at: Place = field(default=(0, 0), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Rule(Placed):
    """`name: if condition then conclusions with weight`.

    The condition is None for `otherwise`, and `And(())` for `always`. `end` is the place just
    after the last conclusion.
    """

    condition: Condition | None
    conclusions: tuple[Conclusion, ...]
    weight: float = 1.0
    name: str = ""
    end: Place = field(default=(0, 0), compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Block:
    """Rules that share their operators."""

    rules: tuple[Rule, ...]
    norms: Norms = field(default_factory=Norms)
    implication: str = "min"
    name: str = ""


@dataclass(frozen=True)
class RuleSet:
    """Everything that a rule file says.

    Attributes
    ----------
    aggregation : how the rules for one class combine: an s-norm, or "sum"
    role : "tell_apart", or "detect" where a rule that fires counts against every other class
    """

    inputs: tuple[Input, ...]
    blocks: tuple[Block, ...]
    outputs: tuple[Output, ...] = ()
    aggregation: str = "max"
    role: str = "tell_apart"

    @property
    def variables(self) -> list[Input | Output]:
        """The declared inputs, then the outputs."""
        return [*self.inputs, *self.outputs]

    @property
    def rules(self) -> list[Rule]:
        """The rules of all blocks, in order."""
        return [rule for block in self.blocks for rule in block.rules]

    @property
    def conditions(self) -> list[Condition]:
        """The conditions of all rules but `otherwise`, in order."""
        return [rule.condition for rule in self.rules if rule.condition is not None]

    @property
    def formula_variables(self) -> list[str]:
        """The inputs and outputs that the formulas of terms read."""
        terms = (term for output in self.outputs for term in output.terms)
        formulas = (term.formula for term in terms if isinstance(term, Expression))
        return [variable.name for formula in formulas for variable in variables_of(formula)]

    @property
    def classes(self) -> list[Conclusion]:
        """The classes, sorted. Where no rule names one, they are the terms of the only output."""
        names = {one.term for rule in self.rules for one in rule.conclusions if one.output is None}
        if not names and len(self.outputs) == 1:
            output = self.outputs[0]
            terms = sort_names(term.name for term in output.terms)
            return [Conclusion(term, output.name) for term in terms]
        return [Conclusion(name) for name in sort_names(names)]
