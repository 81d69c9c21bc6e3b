"""The prices of edits, as small whole numbers that engines can add in bytes."""

import math
from collections.abc import Collection, Mapping
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from recog.core.arrays import Array
from recog.syntax.alphabets import Alphabet
from recog.syntax.semirings import least_cost
from recog.syntax.text.options import Options

#: Costs are rounded to this many parts of 1 if they have no smaller common denominator.
FINEST = 10**6


class Read(NamedTuple):
    """One step of a repair. `edit` is "" for a match, and `code` is the symbol that results."""

    edit: str
    code: int
    cost: int


class Costs:
    """Edit costs in units. `far` stands for anything beyond the reach, and for forbidden edits.

    Edits turn a row into a string of the class: `insert` adds a symbol that the row lacks.
    """

    def __init__(self, options: Options, alphabet: Alphabet, reach: float) -> None:
        self.reach = reach
        kinds = {kind: getattr(options, f"{kind}_cost") for kind in options.edits}
        pairs = options.pair_costs if "substitute" in kinds else ()
        prices = [*kinds.values(), *(cost for *_, cost in pairs)]
        scale = math.lcm(*(Fraction(cost).limit_denominator(FINEST).denominator for cost in prices))
        self._scale = min(scale, FINEST)
        self._step = math.gcd(*(round(cost * self._scale) for cost in prices))
        # Without a limit, a reach that no row of a million symbols exceeds.
        reach = min(reach, max(prices) * 1e6)
        self.far = int(reach * self._scale / self._step + 1e-9) + 1
        self.substitute, self.insert, self.delete = (
            self._units(kinds[kind]) if kind in kinds else self.far
            for kind in ("substitute", "insert", "delete")
        )
        self._pairs: dict[int, dict[int, int]] = {}
        # A pair holds in both directions, unless the other one is given too.
        for found, wanted, cost in [*((b, a, cost) for a, b, cost in pairs), *pairs]:
            prices_of = self._pairs.setdefault(alphabet.code(found), {})
            prices_of[alphabet.code(wanted)] = self._units(cost)
        self.cheapest = self._units(min(prices))
        self.ring = least_cost(self.far)

    @property
    def exact(self) -> bool:
        """Whether no edit is within reach."""
        return self.cheapest >= self.far

    def most(self, price: int) -> int:
        """Return how many edits at one price are within reach."""
        return (self.far - 1) // price

    def _units(self, cost: float) -> int:
        return min(round(cost * self._scale) // self._step, self.far)

    def values(self, units: Array) -> Array:
        """Return costs in the user's terms, and infinity for `far`."""
        if units.size > 4 * self.far:
            return self.values(np.arange(self.far + 1)).take(units)
        return np.where(units < self.far, units * float(self._step) / self._scale, np.inf)

    def closeness(self, units: Array) -> Array:
        """Return `exp(-cost)`, which is above 0 for every cost within reach."""
        if units.size > 4 * self.far:
            return self.closeness(np.arange(self.far + 1)).take(units)
        return np.asarray(np.exp(-np.minimum(self.values(units), 700)) * (units < self.far))

    def _replacing(self, found: int, wanted: int) -> int:
        """Return the cost of reading the code `found` as `wanted`."""
        if found == wanted:
            return 0
        return self._pairs.get(found, {}).get(wanted, self.substitute)

    def read(self, chances: Mapping[int, float], found: int | None) -> Read:
        """Return the best way to read a code, or to do without one, where a leaf stands."""
        if found is None:
            return Read("insert", max(chances, key=chances.__getitem__), self.insert)
        if found in chances:
            return Read("", found, 0)
        new = min(chances, key=lambda code: (self._replacing(found, code), -chances[code]))
        return Read("substitute", new, self._replacing(found, new))

    def misses(self, codes: Collection[int], exact: bool, n_codes: int) -> Array:
        """Return the cost of reading each code, and then the end of a row, as one of `codes`."""
        misses = np.full(n_codes + 1, self.far, self.ring.dtype)
        if codes and not exact:
            misses[:-1] = self.substitute
            for found in self._pairs:
                misses[found] = min(self._replacing(found, wanted) for wanted in codes)
        misses[list(codes)] = 0
        return misses
