"""The report: one self-contained HTML page, with no script in it."""

import base64
import io
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from recog import evaluation, fuzzy, graphs
from recog.core.arrays import Array, Data
from recog.core.disk import PathLike, write_text
from recog.core.errors import RecogError, require
from recog.core.member import Member
from recog.core.reason import Reason
from recog.evaluation.curves import LearningCurve
from recog.evaluation.display import percent
from recog.evaluation.metrics import REJECTED, Evaluation
from recog.report import charts
from recog.report.drawing import draw

#: How many decisions of each sort the page lets the reader open.
SHOWN_DECISIONS = 20
#: Knowledge with more lines than this is too large to read as a picture.
MOST_DRAWN_LINES = 150


@dataclass(frozen=True)
class Case:
    """One row's decision, to drill into."""

    row: int
    truth: str
    reason: Reason


def write_report(
    path: PathLike,
    model: Member,
    X: Data,
    y: Any,
    *,
    scores: Evaluation | None = None,
    curve: LearningCurve | None = None,
    title: str = "",
) -> None:
    """Write a page with a model's scores, charts, audit, and decisions to drill into.

    Parameters
    ----------
    path : the HTML file to write
    model, X, y : the model, and rows with their labels
    scores : from `cross_validate`; by default, the model is scored as it is
    curve : from `learning_curve`, to be drawn too
    title : the name of the data

    Examples
    --------
    >>> import recog
    >>> rules = recog.RuleBase("if x < 1 then low\\notherwise high")
    >>> write_report(getfixture("tmp_path") / "r.html", rules, {"x": [0, 2]}, ["low", "high"])
    """
    jinja = require("jinja2", "plot")
    scores = scores or evaluation.evaluate(model, X, y)
    audit = evaluation.audit(model, X, y)
    figures = {"Learning curve": charts.curve_chart(curve)} if curve else {}
    figures |= {
        "Detection against false alarms": charts.roc_chart(scores),
        "Error against rejection": charts.rejection_chart(scores),
        "Calibration": charts.calibration_chart(scores),
    }
    pages = jinja.Environment(loader=jinja.FileSystemLoader(Path(__file__).parent), autoescape=True)
    pages.filters.update(percent=percent)
    page = pages.get_template("page.html").render(
        title=Path(title).name,
        scores=scores,
        tables=[*scores.grids()[1:], *(curve.grids() if curve else ())],
        figures={name: _picture(figure) for name, figure in figures.items()},
        problems=[*evaluation.check(model), *audit.problems],
        audit=[grid for grid in audit.grids() if grid.rows],
        drawings=_drawings(model, X),
        decisions=_decisions(scores),
    )
    write_text(path, page)


def _drawings(model: Member, X: Data) -> dict[str, str]:
    """Draw each rule base's terms over the data, and each graph."""
    drawings = {}
    for name, member, table in model.parts(X):
        drawn = isinstance(member, fuzzy.RuleBase | graphs.DecisionGraph)
        if drawn and getattr(member, "text", "").count("\n") <= MOST_DRAWN_LINES:
            # Rules with no term and no numeric test have nothing to draw.
            with TemporaryDirectory() as folder, suppress(RecogError):
                draw(member, Path(folder, "drawing.svg"), table)
                drawings[name] = _address(Path(folder, "drawing.svg").read_bytes())
    return drawings


def _decisions(scores: Evaluation) -> dict[str, tuple[int, list[Case]]]:
    """Return each sort of decision with its count, and the cases that tell the most."""
    surest = np.argsort(-scores.confidence, kind="stable")
    right, rejected = (
        (scores.predicted == scores.truth)[surest],
        scores.predicted[surest] == REJECTED,
    )
    spread = surest[right][:: max(1, right.sum() // SHOWN_DECISIONS)]

    def cases(places: Array) -> list[Case]:
        places = places[:SHOWN_DECISIONS]
        rows, labels = scores.rows[places], scores.classes[scores.truth[places]]
        return list(map(Case, rows.tolist(), map(str, labels), scores.explain(rows)))

    wrong = surest[~right & ~rejected]
    return {
        "Wrong, the most confident first": (len(wrong), cases(wrong)),
        "Rejected": (int(rejected.sum()), cases(surest[rejected])),
        "Right, from the most confident to the least": (int(right.sum()), cases(spread)),
    }


def _picture(figure: Any) -> str:
    buffer = io.BytesIO()
    figure.savefig(buffer, format="svg", metadata={"Date": None})
    return _address(buffer.getvalue())


def _address(svg: bytes) -> str:
    """Return a drawing as a data address. Inside an image, no text can act as markup."""
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
