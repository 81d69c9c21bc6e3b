"""What other tools call each shape, operator, hedge and defuzzifier."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recog.conditions.model import Hedge
from recog.core.errors import RecogError


class Spelling(NamedTuple):
    """A tool's name for a shape, and which of our parameters stands at each of its positions."""

    name: str
    order: Sequence[int] = ()


FUZZYLITE_SHAPES = {
    "triangle": Spelling("Triangle"),
    "trapezoid": Spelling("Trapezoid"),
    "rectangle": Spelling("Rectangle"),
    "points": Spelling("Discrete"),
    "above": Spelling("Ramp"),
    "below": Spelling("Ramp", (1, 0)),
    "s_curve": Spelling("SShape"),
    "z_curve": Spelling("ZShape"),
    "pi_curve": Spelling("PiShape"),
    "gaussian": Spelling("Gaussian"),
    "gaussian2": Spelling("GaussianProduct"),
    "bell": Spelling("Bell"),
    "sigmoid": Spelling("Sigmoid"),
    "sigmoid_difference": Spelling("SigmoidDifference", (0, 1, 3, 2)),
    "sigmoid_product": Spelling("SigmoidProduct", (0, 1, 3, 2)),
    "cosine": Spelling("Cosine"),
    "spike": Spelling("Spike"),
    "concave": Spelling("Concave"),
}
JFUZZYLOGIC_SHAPES = {
    "triangle": Spelling("TRIAN"),
    "trapezoid": Spelling("TRAPE"),
    "gaussian": Spelling("GAUSS"),
    "gaussian2": Spelling("GAUSS2"),
    "bell": Spelling("GBELL", (1, 2, 0)),
    "sigmoid": Spelling("SIGM", (1, 0)),
}
MATLAB_SHAPES = {
    "triangle": Spelling("trimf"),
    "trapezoid": Spelling("trapmf"),
    "above": Spelling("linsmf"),
    "below": Spelling("linzmf"),
    "s_curve": Spelling("smf"),
    "z_curve": Spelling("zmf"),
    "pi_curve": Spelling("pimf"),
    "gaussian": Spelling("gaussmf", (1, 0)),
    "gaussian2": Spelling("gauss2mf", (1, 0, 3, 2)),
    "bell": Spelling("gbellmf", (1, 2, 0)),
    "sigmoid": Spelling("sigmf", (1, 0)),
    "sigmoid_difference": Spelling("dsigmf", (1, 0, 3, 2)),
    "sigmoid_product": Spelling("psigmf", (1, 0, 3, 2)),
}
#: The shapes that fuzzylite adds to FIS files.
FUZZYLITE_FIS_SHAPES = {
    "above": Spelling("rampmf"),
    "below": Spelling("rampmf", (1, 0)),
    "rectangle": Spelling("rectmf"),
    "points": Spelling("discretemf"),
    "cosine": Spelling("cosinemf"),
    "spike": Spelling("spikemf"),
    "concave": Spelling("concavemf"),
}

#: fuzzylite's "extremely" intensifies, where ours and Octave's cubes.
FUZZYLITE_HEDGES: dict[str, Hedge] = {
    "not": "not", "very": "very", "somewhat": "somewhat", "extremely": "indeed", "seldom": "seldom",
}  # fmt: skip

# Our name, then FLL's, FCL's and FIS's. Of several in one cell, the first is the one written.
_T_NORMS = """
min                 Minimum            MIN          min|minimum
product             AlgebraicProduct   PROD         prod|algebraic_product
bounded_difference  BoundedDifference  BDIF         bounded_difference
einstein_product    EinsteinProduct    EPROD        einstein_product
hamacher_product    HamacherProduct    HPROD|HAMACHER  hamacher_product
drastic_product     DrasticProduct     DPROD|DMIN   drastic_product
nilpotent_min       NilpotentMinimum   NMIN|NIPMIN  nilpotent_minimum
"""
_S_NORMS = """
max            Maximum                   MAX          max|maximum
probor         AlgebraicSum              ASUM|PROBOR  probor|algebraic_sum
bounded_sum    BoundedSum|NormalizedSum  BSUM|NSUM    bounded_sum|normalized_sum
einstein_sum   EinsteinSum               ESUM|EINSTEIN  einstein_sum
hamacher_sum   HamacherSum               HSUM         hamacher_sum
drastic_sum    DrasticSum                DSUM|DMAX    drastic_sum
nilpotent_max  NilpotentMaximum          NMAX|NIPMAX  nilpotent_maximum
"""
_SUM = "sum  UnboundedSum  SUM|UnboundedSum  sum"
_DEFUZZIFIERS = """
centroid                 Centroid           COG        centroid|centroid_integral
bisector                 Bisector           COA        bisector
middle_of_first_maximum  MeanOfMaximum      MM         mom
mean_of_maximum          MeanOfMaximum      MM         mom
smallest_of_maximum      SmallestOfMaximum  LM         som
largest_of_maximum       LargestOfMaximum   RM         lom
weighted_average         WeightedAverage    COGS|COGF  wtaver
tsukamoto                WeightedAverage    COGS       wtaver
weighted_sum             WeightedSum        COGSS      wtsum
"""


@dataclass(frozen=True)
class Names:
    """One format's names for one kind of thing, under ours."""

    spellings: Mapping[str, Sequence[str]]

    @property
    def theirs(self) -> list[str]:
        """Every name that the format has."""
        return [name for names in self.spellings.values() for name in names]

    def read(self, word: str) -> str | None:
        """Return our name for a word, in any case, if it has one."""
        alike = (
            ours for ours, names in self.spellings.items() if word.lower() in map(str.lower, names)
        )
        return next(alike, None)

    def written(self, ours: str) -> str:
        """Return the format's name."""
        return self.spellings[ours][0]


@dataclass(frozen=True)
class Vocabulary:
    """One format's names for operators and defuzzifiers."""

    t_norms: Names
    s_norms: Names
    aggregations: Names
    defuzzifiers: Names


def _vocabulary(column: int) -> Vocabulary:
    def names(table: str) -> Names:
        rows = [line.split() for line in table.strip().splitlines()]
        return Names({row[0]: row[column].split("|") for row in rows})

    return Vocabulary(*map(names, (_T_NORMS, _S_NORMS, _S_NORMS + _SUM, _DEFUZZIFIERS)))


FLL, FCL, FIS = map(_vocabulary, (1, 2, 3))


def refusal(what: str, format: str) -> RecogError:
    """Make the error for something that a format cannot hold."""
    return RecogError(f"{format} cannot express {what}. A .rules file can.")


def fuzzylite_hedges(hedges: Iterable[Hedge], format: str) -> list[str]:
    """Return fuzzylite's words for hedges."""
    words = {ours: theirs for theirs, ours in FUZZYLITE_HEDGES.items()}
    for hedge in hedges:
        if hedge not in words:
            power = 3 if hedge == "extremely" else hedge
            raise refusal(f"a hedge that raises a degree to the power {power}", format)
    return [words[hedge] for hedge in hedges]
