"""Generated rule bases, as .rules text. Every input runs from 0 to 10 and has three terms."""

from itertools import product

import numpy as np


def _inputs(count: int) -> list[str]:
    terms = "t0 = triangle(-5, 0, 5), t1 = triangle(0, 5, 10), t2 = triangle(5, 10, 15)"
    return [f"input x{index} 0..10: {terms}" for index in range(count)]


def _output(count: int, curved: bool, options: str = "") -> str:
    step = 25 / (count - 1)
    shapes = [
        f"gaussian({peak}, {step / 2.5})"
        if curved
        else f"triangle({max(peak - step, 0)}, {peak}, {min(peak + step, 25)})"
        for peak in np.linspace(0, 25, count)
    ]
    return f"output y 0..25{options}: " + ", ".join(
        f"o{at} = {one}" for at, one in enumerate(shapes)
    )


def _all_of(tests) -> str:
    return " and ".join(f"x{index} is t{term}" for index, term in tests)


def _grid(inputs: int) -> list[str]:
    return [_all_of(enumerate(terms)) for terms in product(range(3), repeat=inputs)]


def tipper(option: str = "", curved: bool = False) -> str:
    """Workload (a): Mamdani, 2 inputs, 3 rules."""
    rules = [
        "if x0 is t0 or x1 is t0 then y is o0",
        "if x0 is t1 then y is o1",
        "if x0 is t2 or x1 is t2 then y is o2",
    ]
    return "\n".join([*_inputs(2), _output(3, curved, option and f" ({option})"), *rules])


def mamdani_grid(curved: bool = False, inputs: int = 4) -> str:
    """Workload (b): Mamdani, a rule for each combination of terms."""
    rng = np.random.default_rng(0)
    rules = [f"if {condition} then y is o{rng.integers(5)}" for condition in _grid(inputs)]
    return "\n".join([*_inputs(inputs), _output(5, curved), *rules])


def sugeno_grid() -> str:
    """Workload (c): Sugeno, 4 inputs, 81 rules with a constant each."""
    values = np.random.default_rng(0).uniform(0, 25, 81).round(3)
    output = "output y 0..25: " + ", ".join(f"o{at} = {one}" for at, one in enumerate(values))
    rules = [f"if {condition} then y is o{at}" for at, condition in enumerate(_grid(4))]
    return "\n".join([*_inputs(4), output, *rules])


def classifier() -> str:
    """Workload (d): 16 inputs, 200 rules of four tests, 5 classes."""
    rng = np.random.default_rng(0)
    conditions = [
        _all_of(
            zip(np.sort(rng.choice(16, 4, replace=False)), rng.integers(3, size=4), strict=True)
        )
        for _ in range(200)
    ]
    return "\n".join([*_inputs(16), *(f"if {one} then c{rng.integers(5)}" for one in conditions)])


def rows(count: int, inputs: int) -> np.ndarray:
    return np.random.default_rng(1).uniform(0, 10, (count, inputs)).round(6)
