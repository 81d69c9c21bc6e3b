"""What each leaf of a single tree answers, worked out once for all rows."""

import numpy as np

from recog.core.arrays import Array
from recog.core.evidence import Decision, Evidence
from recog.core.labels import labels_at


class Answers:
    """Look-ups by outcome, given the evidence for one row of each outcome."""

    def __init__(self, evidence: Evidence, reject_ties: bool) -> None:
        self._evidence, self._decision = evidence, evidence.decision(reject_ties)
        self._codes = np.where(self._decision.rejected, -1, evidence.ranking()[0])
        self._probabilities = np.ascontiguousarray(evidence.probabilities())

    def evidence(self, outcomes: Array) -> Evidence:
        """Return the evidence for rows with the given outcomes."""
        each = self._evidence
        fields = (each.support, each.other, each.abstained)
        return Evidence(each.classes, *(field.take(outcomes, 0) for field in fields))

    def decision(self, outcomes: Array) -> Decision:
        """Return their decision."""
        each = self._decision
        fields = (each.confidence, each.rejected, each.cause)
        return Decision(self.labels(outcomes), *(field.take(outcomes) for field in fields))

    def probabilities(self, outcomes: Array) -> Array:
        """Return their (n, k) probabilities."""
        return self._probabilities.take(outcomes, 0)

    def labels(self, outcomes: Array) -> Array:
        """Return their labels."""
        if len(outcomes) == 1 and (code := self._codes.item(outcomes[0])) >= 0:
            return self._evidence.classes[code : code + 1].copy()
        return labels_at(self._evidence.classes, self._codes.take(outcomes))
