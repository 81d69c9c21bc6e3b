"""Pictures of fuzzy rules: each input's terms over the data, and what the rules make of them."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from recog.conditions.model import Compare, Input, Term, tests_in
from recog.conditions.shapes import membership
from recog.core.arrays import Array, Data
from recog.core.disk import PathLike, replacing
from recog.core.errors import RecogError, check_choice, require
from recog.core.labels import match_labels
from recog.fuzzy import RuleBase
from recog.fuzzy.formats.exporting import span_of
from recog.fuzzy.inference.knots import corners
from recog.fuzzy.model import Output

#: Of more inputs or outputs than this, only those that the most rules use are drawn.
MOST_VARIABLES = 15

_SUFFIXES = (".png", ".svg", ".pdf", ".jpg", ".jpeg")
_COLUMNS = 3
_GRID = 160
_MOST_DOTS = 1500
_MOST_IN_LEGEND = 12


def draw_rules(rules: RuleBase, path: PathLike, X: Data = None) -> None:
    """Write the picture of `rules_figure`. The ending of `path` chooses the format.

    Examples
    --------
    >>> import recog
    >>> draw_rules(recog.load("recog:tipping.rules"), getfixture("tmp_path") / "tipping.png")
    """
    check_choice("The picture's suffix", Path(path).suffix.lower(), _SUFFIXES)
    figure = rules_figure(rules, X)
    with replacing(path) as scratch:
        figure.savefig(scratch, dpi=110)


def rules_figure(rules: RuleBase, X: Data = None) -> Any:
    """Return a matplotlib Figure of the terms, and of each result over the two busiest inputs.

    With rows `X`, the terms lie over histograms, and other inputs are held at their medians.
    """
    space = _Space(rules, X)
    outputs = rules.model.outputs[:MOST_VARIABLES]
    shown = space.by_use[:MOST_VARIABLES]
    panels: list[Callable[[Any], None]] = [
        partial(_draw_input, space, one) for one in space.inputs if one in shown
    ]
    panels += [partial(_draw_output, one) for one in outputs if _shapes(one)]
    if space.by_use and rules.model.rules:
        panels += [partial(_draw_surface, space, one.name) for one in outputs]
        if any(one.output is None for one in rules.model.classes):
            panels.append(partial(_draw_classes, space))
    if not panels:
        raise RecogError(f"{rules.source} has nothing to draw: no term and no numeric test.")
    columns = 2 if len(panels) == 4 else min(len(panels), _COLUMNS)
    rows = -(-len(panels) // columns)
    figure_class = require("matplotlib.figure", "plot").Figure
    figure = figure_class(figsize=(4.4 * columns, 3.3 * rows), layout="constrained")
    for index, panel in enumerate(panels, 1):
        panel(figure.add_subplot(rows, columns, index))
    for text in figure.findobj(require("matplotlib.text", "plot").Text):
        text.set_parse_math(False)
    return figure


class _Space:
    """The numeric inputs, with their values in the data and the stretch of each that is drawn."""

    def __init__(self, rules: RuleBase, X: Data) -> None:
        self.rules, reader = rules, rules.reader
        self.inputs = [reader.inputs[name] for name, text in reader.channels if not text]
        self.inputs += [one for one in rules.model.inputs if one.terms and one not in self.inputs]
        tests = [test for condition in rules.model.conditions for test in tests_in(condition)]
        uses = Counter(test.input for test in tests)
        self.by_use = sorted(self.inputs, key=lambda one: -uses[one.name])
        self.thresholds: dict[str, set[float]] = {one.name: set() for one in self.inputs}
        for test in tests:
            if isinstance(test, Compare) and np.isfinite(test.value):
                self.thresholds[test.input].add(test.value)
        self._table = None if X is None else reader.table(X)
        self._categories = {
            reader.column(name): next(iter(codes), "") for name, codes in reader.codes.items()
        }

    def values(self, declared: Input) -> Array:
        column = self.rules.reader.column(declared.name)
        if self._table is None or column not in self._table:
            return np.empty(0)
        values: Array = self._table.numbers(column)
        return values

    def known(self, declared: Input) -> Array:
        values = self.values(declared)
        finite: Array = values[np.isfinite(values)]
        return finite

    def span(self, declared: Input) -> tuple[float, float]:
        marks = [Term("", "singleton", (value,)) for value in self.thresholds[declared.name]]
        low, high = span_of(Input("", (*declared.terms, *marks), range=declared.range))
        if len(known := self.known(declared)):
            least, most = np.quantile(known, [0.001, 0.999])
            low, high = min(low, least), max(high, most)
        return low, high

    def sweep(self) -> tuple[list[Array], dict[str, Any], str]:
        """Return the steps along the busiest inputs, a row for each point, and what is held."""
        swept, column = self.by_use[:2], self.rules.reader.column
        steps = [np.linspace(*self.span(one), _GRID * 4 // len(swept) ** 2) for one in swept]
        held: dict[str, Any] = dict(self._categories)
        for one in self.by_use[2:]:
            known = self.known(one)
            held[column(one.name)] = float(np.median(known if len(known) else self.span(one)))
        grids = [grid.ravel() for grid in np.meshgrid(*steps)]
        rows = {name: np.full(len(grids[0]), value) for name, value in held.items()}
        rows |= {column(one.name): grid for one, grid in zip(swept, grids, strict=True)}
        cells = [
            f"{name} = {value:.3g}" if isinstance(value, float) else f"{name} = {value}"
            for name, value in held.items()
        ]
        note = "\n".join(cells) if len(cells) <= 2 else f"{len(cells)} other inputs held"
        return steps, rows, note


def _shapes(variable: Input | Output) -> list[Term]:
    return [term for term in variable.terms if isinstance(term, Term)]


def _draw_terms(axes: Any, terms: Sequence[Term], span: tuple[float, float], label: str) -> None:
    knots = corners(terms, span)
    xs = np.union1d(np.linspace(*span, 500), [knots, *(np.nextafter(knots, end) for end in span)])
    lines = [axes.plot(xs, membership(term, xs), linewidth=2)[0] for term in terms]
    axes.set(xlim=span, ylim=(0, 1.05), xlabel=label, ylabel="Degree")
    axes.spines[["top", "right"]].set_visible(False)
    _legend(axes, lines, [term.name for term in terms])


def _draw_input(space: _Space, declared: Input, axes: Any) -> None:
    span = space.span(declared)
    counts, edges = np.histogram(space.known(declared), 30, span)
    if counts.any():
        axes.stairs(counts / counts.max(), edges, fill=True, color="0.87")
    for value in space.thresholds[declared.name]:
        axes.axvline(value, color="0.35", linestyle=":")
    _draw_terms(axes, declared.terms, span, declared.column or declared.name)


def _draw_output(output: Output, axes: Any) -> None:
    _draw_terms(axes, _shapes(output), span_of(output), f"{output.name} (output)")


def _draw_surface(space: _Space, name: str, axes: Any) -> None:
    steps, rows, note = space.sweep()
    values = np.ma.masked_invalid(space.rules.infer(rows)[name])
    if len(steps) == 1:
        axes.plot(steps[0], values, linewidth=2)
        axes.set_ylabel(name)
    else:
        image = _image(axes, steps, values, cmap="viridis")
        axes.figure.colorbar(image, ax=axes, label=name)
    _frame(space, axes, note)


def _draw_classes(space: _Space, axes: Any) -> None:
    steps, rows, note = space.sweep()
    classes = space.rules.classes_
    colours = require("matplotlib", "plot").colormaps["tab10" if len(classes) <= 10 else "tab20"]
    evidence, decision = space.rules.assess(rows)
    if len(steps) == 1:
        handles = axes.plot(steps[0], evidence.support, linewidth=2)
        axes.set_ylabel("Degree of each class")
    else:
        labels, codes = np.unique(decision.labels, return_inverse=True)
        pixels = colours(match_labels(labels, classes)[codes] % colours.N)
        pixels[:, 3] = np.where(decision.rejected, 0, 0.25 + 0.5 * decision.confidence)
        _image(axes, steps, pixels)
        patch = require("matplotlib.patches", "plot").Patch
        handles = [
            patch(color=colours(index % colours.N), alpha=0.75) for index in range(len(classes))
        ]
    _frame(space, axes, note)
    _legend(axes, handles, list(map(str, classes)))


def _image(axes: Any, steps: Sequence[Array], cells: Array, **options: Any) -> Any:
    grid = cells.reshape(len(steps[1]), len(steps[0]), *cells.shape[1:])
    extent = (*steps[0][[0, -1]], *steps[1][[0, -1]])
    return axes.imshow(
        grid, origin="lower", extent=extent, aspect="auto", interpolation="none", **options
    )


def _frame(space: _Space, axes: Any, note: str) -> None:
    """Label the swept inputs, and show the rows as dots."""
    swept = space.by_use[:2]
    labels = [one.column or one.name for one in swept]
    axes.set(
        xlim=space.span(swept[0]),
        xlabel="\n".join(filter(None, [labels[0], note and f"with {note}"])),
    )
    if len(swept) == 2:
        across, up = map(space.values, swept)
        if len(across) == len(up):
            step = len(across) // _MOST_DOTS + 1
            axes.scatter(across[::step], up[::step], s=6, color="0.15", linewidths=0)
        axes.set(ylim=space.span(swept[1]), ylabel=labels[1])


def _legend(axes: Any, handles: Sequence[Any], names: Sequence[str]) -> None:
    if names:
        shown = [name[:24] for name in names[:_MOST_IN_LEGEND]]
        place = {"loc": "lower left", "bbox_to_anchor": (0, 1), "borderaxespad": 0.2}
        axes.legend(handles[: len(shown)], shown, ncols=3, fontsize=8, frameon=False, **place)
