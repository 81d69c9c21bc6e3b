"""The report's charts, as matplotlib figures."""

from typing import Any

import numpy as np

from recog.core.errors import require
from recog.evaluation.curves import KNOWLEDGE, MODEL, LearningCurve
from recog.evaluation.metrics import Evaluation

#: With more classes than this, only those with the least area under the curve are drawn.
MOST_CURVES = 10


def roc_chart(scores: Evaluation) -> Any:
    """Draw each class's detection rate against its false-alarm rate."""
    axes = _axes("False alarms", "Detection")
    contested = [own for own in scores.by_class() if own["auc"] is not None]
    shown = sorted(contested, key=lambda own: own["auc"])[:MOST_CURVES]
    lines = [axes.plot(*scores.roc(own["class"]))[0] for own in shown]
    _legend(axes, lines, [f"{own['class']} ({own['auc']:.3f})" for own in shown], "lower right")
    return axes.figure


def rejection_chart(scores: Evaluation) -> Any:
    """Draw the error on the answered rows as the least confident are rejected."""
    axes = _axes("Rows rejected", "Error on the rest")
    _, rejected, error = scores.error_against_rejection()
    axes.plot(rejected, error, marker="o" if len(error) < 30 else None)
    axes.set(xlim=(-0.02, 1), ylim=(0, max(0.01, 1.1 * error.max(initial=0))))
    return axes.figure


def calibration_chart(scores: Evaluation) -> Any:
    """Draw accuracy against confidence, each bin as large as its share of the rows."""
    axes = _axes("Confidence", "Accuracy")
    confidence, accuracy, counts = scores.calibration()
    axes.plot([0, 1], [0, 1], color="0.6", linestyle="--", linewidth=1)
    axes.scatter(confidence, accuracy, s=12 + 220 * counts / max(1, counts.sum()), zorder=3)
    return axes.figure


def curve_chart(curve: LearningCurve) -> Any:
    """Draw accuracy against labels a class, for the model, its knowledge and its learners."""
    axes = _axes("Labels a class", "Accuracy", shares_across=False)
    styles: dict[str, dict[str, Any]] = {
        MODEL: {"linewidth": 2.5, "marker": "o", "zorder": 3},
        KNOWLEDGE: {"linestyle": "--", "color": "0.4"},
    }
    lines = [
        axes.plot(np.array(figures, dtype=float), **styles.get(name, {"marker": "."}))[0]
        for name, figures in curve.accuracy.items()
    ]
    axes.set_xticks(range(len(curve.sizes)), curve.size_names)
    _legend(axes, lines, list(curve.accuracy), "lower right")
    return axes.figure


def _axes(across: str, up: str, shares_across: bool = True) -> Any:
    figure = require("matplotlib.figure", "plot").Figure(figsize=(4.6, 3.4), layout="constrained")
    percent = require("matplotlib.ticker", "plot").PercentFormatter
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    axes.yaxis.set_major_formatter(percent(1))
    if shares_across:
        axes.xaxis.set_major_formatter(percent(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
    return axes


def _legend(axes: Any, lines: list[Any], names: list[str], place: str) -> None:
    legend = axes.legend(lines, [name[:40] for name in names], loc=place, fontsize=8, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
