"""From a user's rows to the one array of numbers that conditions are evaluated on."""

import warnings
from collections.abc import Container, Iterable, Sequence

import numpy as np

from recog.conditions.model import Condition, Input, Missing, OneOf, Test, tests_in
from recog.core.arrays import Array, Data
from recog.core.categories import category
from recog.core.errors import Source, SourceError
from recog.core.letter_case import CaseWarning
from recog.core.table import Table

#: The code of a category that no condition names.
_OTHER = -1.0


class Reader:
    """Reads the inputs that some conditions test, each into one row, its *channel*, of an array.

    Categories become codes. An input that is tested as a number and as text has two channels.

    Parameters
    ----------
    inputs : the declared inputs
    tested : the conditions; a name that they test needs no declaration
    numbers : declared inputs to be read even if no condition tests them
    concluded : names that conditions test, but that are not inputs

    Attributes
    ----------
    inputs : every input by name: those declared, then the others in the order of their first use
    columns : the columns of all inputs, in the order in which a bare array holds them
    channels : the position of each (input name, whether it is read as text)
    codes : for each input that is read as text, the code of each category that is named
    """

    def __init__(
        self,
        inputs: Sequence[Input],
        tested: Iterable[Condition],
        source: Source,
        numbers: Iterable[str] = (),
        concluded: Container[str] = (),
    ) -> None:
        self.source = source
        self.inputs = {declared.name: declared for declared in inputs}
        self.codes: dict[str, dict[str, float]] = {}
        tests = [test for condition in tested for test in tests_in(condition)]
        numeric = self._survey([test for test in tests if test.input not in concluded], numbers)
        self.columns = tuple(dict.fromkeys(map(self.column, self.inputs)))
        channels = [(name, False) for name in self.inputs if name in numeric]
        channels += [(name, True) for name in self.codes]
        self.channels = {channel: index for index, channel in enumerate(channels)}
        read = tuple(self.column(name) for name, _ in channels)
        self._is_whole_array = read == self.columns and not self.codes
        self._clamped, self._known = self._limits("clamp"), self._limits("unknown")

    def _survey(self, tests: Sequence[Test], numbers: Iterable[str]) -> set[str]:
        """Add the undeclared inputs and the categories. Return the names read as numbers."""
        numeric = set(numbers)
        for test in tests:
            if test.input not in self.inputs:
                self.inputs[test.input] = Input(test.input, at=test.at)
            if _tests_text(test):
                codes = self.codes.setdefault(test.input, {})
                for value in getattr(test, "values", ()):
                    codes.setdefault(category(value), float(len(codes)))
            elif not isinstance(test, Missing) or self.inputs[test.input].range:
                numeric.add(test.input)
        for test in tests:
            if test.input not in numeric:
                self.codes.setdefault(test.input, {})
        return numeric

    def _limits(self, outside: str) -> tuple[Array, Array] | None:
        limits = np.tile([-np.inf, np.inf], (len(self.channels), 1))
        for (name, text), index in self.channels.items():
            declared = self.inputs[name]
            if declared.range and declared.outside == outside and not text:
                limits[index] = declared.range
        return (limits[:, :1], limits[:, 1:]) if np.isfinite(limits).any() else None

    def column(self, name: str) -> str:
        """Return the column that an input reads."""
        return self.inputs[name].column or name

    def channel(self, test: Test) -> int:
        """Return the channel that a test looks at."""
        text = _tests_text(test) or (test.input, False) not in self.channels
        return self.channels[test.input, text]

    def table(self, X: Data) -> Table:
        """Return the rows with named columns, or say which inputs they lack."""
        table = Table.of(X)
        if not table.named:
            return table.bind(self.columns, self.source.name)
        lacking = [
            self.source.problem(table.lacks(self.column(name)), *self.inputs[name].at)
            for name, _ in self.channels
            if self.column(name) not in table
        ]
        if lacking:
            raise SourceError(dict.fromkeys(lacking))
        return table

    def read(self, X: Data) -> Array:
        """Return (channels, n) values, NaN where missing. It may be a view of the user's array."""
        if (
            self._is_whole_array
            and type(X) is np.ndarray
            and X.shape[1:] == (len(self.columns),)
            and X.dtype == np.float64
        ):
            return X.T
        table = self.table(X)
        values = np.empty((len(self.channels), len(table)))
        for (name, text), index in self.channels.items():
            column = self.column(name)
            values[index] = (
                self._coded(name, table.strings(column)) if text else table.numbers(column)
            )
        return values

    def _coded(self, name: str, cells: list[str]) -> Array:
        codes = {**self.codes[name], "": np.nan}
        spelled = {cell: category(cell) for cell in set(cells)}
        codes |= self._miscased(name, set(spelled.values()))
        code_of = {cell: codes.get(text, _OTHER) for cell, text in spelled.items()}
        return np.fromiter(map(code_of.__getitem__, cells), np.float64, len(cells))

    def _miscased(self, name: str, found: set[str]) -> dict[str, float]:
        """Return the codes of true and false in any case. Warn of other slips of case."""
        codes, truths = self.codes[name], {}
        others = found - codes.keys()
        named = {text.casefold(): text for text in codes} if others else {}
        for text in sorted(text for text in others if text.casefold() in named):
            meant = named[text.casefold()]
            if text.casefold() in ("true", "false"):
                truths[text] = codes[meant]
            else:
                message = (
                    f'{self.source.name} tests "{name}" for "{meant}", but the data has "{text}". '
                    "Case matters: spell them alike."
                )
                warnings.warn(CaseWarning(message), stacklevel=2)
        return truths

    def settled(self, values: Array) -> Array:
        """Apply the declared ranges to (channels, n) values: clamp them, or make them NaN."""
        values = np.ascontiguousarray(values)
        if self._clamped:
            values = np.minimum(np.maximum(values, self._clamped[0]), self._clamped[1])
        if self._known:
            outside = (values < self._known[0]) | (values > self._known[1])
            if np.count_nonzero(outside):
                values = np.where(outside, np.nan, values)
        return values


def _tests_text(test: Test) -> bool:
    return isinstance(test, OneOf) and isinstance(test.values[0], str)
