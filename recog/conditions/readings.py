"""Why a condition holds as far as it does: each of its tests, with the value that it saw."""

from collections.abc import Iterable, Iterator

from recog.conditions.model import And, Condition, Is, Missing, Norms, Not, Or, tests_in
from recog.conditions.printing import condition_text, name_text, number_text, string_text
from recog.conditions.program import Circuit, Program
from recog.conditions.reader import Reader
from recog.core.arrays import Data
from recog.core.reason import Reason


class Readings:
    """The single tests of some conditions, evaluated on rows, to be given as reasons.

    `circuit` defines whatever they test that is not an input.

    Attributes
    ----------
    values : (channels, n) as `Reader.read` gives them
    """

    def __init__(
        self,
        reader: Reader,
        conditions: Iterable[Condition],
        X: Data,
        circuit: Circuit | None = None,
    ) -> None:
        table = reader.table(X)
        self._reader, self.values = reader, reader.read(table)
        self._settled = reader.settled(self.values)
        self._texts = {name: table.strings(reader.column(name)) for name in reader.codes}
        parts = (part for condition in conditions for part in self._parts(condition))
        self._positions = {part: index for index, part in enumerate(dict.fromkeys(parts))}
        circuit = circuit.copy() if circuit else Circuit(reader)
        nodes = [circuit.condition(part, Norms()) for part in self._positions]
        self._holds, _ = Program(circuit, nodes).bounds(self.values)
        self._spelled = list(map(condition_text, self._positions))

    def _parts(self, condition: Condition) -> Iterator[Condition]:
        """Yield the tests, each with any `not` that stands directly before it."""
        if isinstance(condition, And | Or):
            for operand in condition.operands:
                yield from self._parts(operand)
        elif isinstance(condition, Not) and isinstance(condition.operand, And | Or | Not):
            yield from self._parts(condition.operand)
        else:
            yield condition

    def reasons(self, condition: Condition, row: int) -> list[Reason]:
        """Return a reason for each test in one of the conditions, on one row."""
        return [self._reason(part, row) for part in dict.fromkeys(self._parts(condition))]

    def _reason(self, part: Condition, row: int) -> Reason:
        test, position = next(tests_in(part)), self._positions[part]
        text, degree = self._spelled[position], float(self._holds[position, row])
        if test.input not in self._reader.inputs:
            return Reason(text, degree)
        channel, name = self._reader.channel(test), name_text(test.input)
        value, settled = self.values[channel, row], self._settled[channel, row]
        if value != value:
            seen = f"{name} is missing"
        elif channel == self._reader.channels.get((test.input, True)):
            seen = f"{name} = {string_text(self._texts[test.input][row])}"
        else:
            # A crisp test may turn on the last digit, so its value is not rounded as far.
            seen = f"{name} = {value:.6g}" if isinstance(test, Is) else f"{name} = {value:.15g}"
            if settled != value:
                limits = "..".join(map(number_text, self._reader.inputs[test.input].range or ()))
                seen += f" is {'clamped to' if settled == settled else 'outside'} {limits}"
        if settled != settled and not isinstance(test, Missing):
            return Reason(f"{text}: unknown, as {seen}")
        return Reason(text if text == seen else f"{text} ({seen})", degree)
