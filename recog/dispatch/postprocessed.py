"""A model whose evidence is revised by post-processing steps."""

from collections.abc import Sequence
from typing import Any

from recog.core.arrays import Data
from recog.core.evidence import Decision, Evidence
from recog.core.reason import Reason
from recog.dispatch.composite import Wrapper


class Postprocessed(Wrapper):
    """Revise a model's evidence by its neighbours in time or space. Rows must come together.

    Parameters
    ----------
    model : a member
    steps : dict
        Post-processors by name, applied in order.
    """

    def __init__(self, model: Any, steps: Any) -> None:
        self.model = model
        self.steps = steps

    @property
    def needs_all_rows(self) -> bool:
        return bool(self.steps) or super().needs_all_rows

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        table = self._rows(X)
        evidence = self._inner.evidence(table)
        for step in self.steps.values():
            evidence = step.revise(evidence, table)
        return evidence, evidence.decision()

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        steps = " and ".join(self.steps)
        return [
            [Reason(f"before {steps}: {own.text}", own.value, own.source, own.children)]
            for own in self._inner.explain(self._rows(X))
        ]
