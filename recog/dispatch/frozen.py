"""A fitted member that stays fitted."""

from typing import Any, Self

from recog.core.arrays import Data
from recog.core.estimator import clone
from recog.core.evidence import Decision, Evidence
from recog.dispatch.composite import Wrapper
from recog.dispatch.foreign import as_member


class Frozen(Wrapper):
    """Keep a fitted model as it is, even through `clone` and so through cross-validation.

    A model that is not fitted yet is fitted like any other.

    Examples
    --------
    >>> import recog
    >>> from sklearn.base import clone
    >>> frozen = Frozen(recog.Linear().fit([[0], [1], [8], [9]], ["a", "a", "b", "b"]))
    >>> clone(frozen).fit([[0], [9]], ["b", "a"]).predict([[0]]).tolist()
    ['a']
    """

    def __init__(self, model: Any) -> None:
        self.model = model

    @property
    def _trained(self) -> bool:
        return super()._trained or as_member(self.model)._trained

    def partial_fit(self, X: Data, y: Any, classes: Any = None) -> Self:
        """Change nothing, if the model came fitted."""
        return self if as_member(self.model)._trained else super().partial_fit(X, y)

    def assess(self, X: Data) -> tuple[Evidence, Decision]:
        return self._inner.assess(self._rows(X))

    def __sklearn_clone__(self) -> Self:
        kept = hasattr(self.model, "predict") and as_member(self.model)._trained
        return type(self)(self.model if kept else clone(self.model))
