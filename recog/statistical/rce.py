"""Reduced Coulomb energy networks."""

import numpy as np

from recog.core.arrays import Array
from recog.core.errors import check_choice, check_number
from recog.core.reason import Reason
from recog.statistical.distances import VectorPoints
from recog.statistical.moments import class_rows
from recog.statistical.numeric import SHOWN
from recog.statistical.prototypes import OnlinePrototypeLearner, Voters
from recog.statistical.search import Search


class RCE(OnlinePrototypeLearner):
    """Put a sphere round each training row, as large as holds no row of another class.

    The spheres that hold a new row vote. A row outside all of them is rejected.

    Parameters
    ----------
    max_radius : float or None
        The largest radius, in the metric's units.
    outside : "reject" or "nearest"
        With "nearest", a row outside all spheres goes to the one whose surface is nearest.
    metric : "euclidean", "cityblock", "maximum", "standardized" or "mahalanobis"
    scale : bool
        Whether to standardise the columns first.

    Attributes
    ----------
    radii_ : (m,) the radius of each sphere
    rivals_ : (m,) the prototype of another class that limits each sphere, or -1

    Examples
    --------
    >>> RCE().fit([[0], [1], [4], [5]], ["a", "a", "b", "b"]).predict([[0.5], [30]]).tolist()
    ['a', 'reject']
    """

    _noun = "stored row"

    def __init__(
        self,
        max_radius: float | None = None,
        outside: str = "reject",
        metric: str = "euclidean",
        scale: bool = True,
    ) -> None:
        self.max_radius = max_radius
        self.outside = outside
        self.metric = metric
        self.scale = scale

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.max_radius is not None:
            check_number("max_radius", self.max_radius, above=True)
        check_choice("outside", self.outside, ("reject", "nearest"))

    def _learn(self, rows: Array, codes: Array, weights: Array) -> None:
        self._check_paired_rows(len(rows))
        self._keep(rows, codes, weights)
        self.rivals_ = np.full(len(rows), -1)
        self._shrink(0)

    def _update(self, rows: Array, codes: Array, weights: Array, moved: Array) -> None:
        self._check_paired_rows(len(self.prototypes_) + len(rows))
        self._keep(*self._with_prototypes(rows, codes, weights))
        self.rivals_ = np.append(self.rivals_, np.full(len(rows), -1))
        self._shrink(len(self.rivals_) - len(rows))

    def _shrink(self, first_new: int) -> None:
        """Limit the new spheres by all the prototypes, and the old ones by the new."""
        metric, points, codes = self._metric(), self.prototypes_, self.prototype_codes_
        radii = np.where(self.rivals_ < 0, np.inf, metric.between(points, points[self.rivals_]))
        for code, members in class_rows(codes):
            others, new = np.flatnonzero(codes != code), members >= first_new
            for spheres, foes in (
                (members[new], others),
                (members[~new], others[others >= first_new]),
            ):
                if len(spheres) and len(foes):
                    search = Search(VectorPoints(points[foes], metric), 1)
                    rivals = foes[search.nearest(points[spheres])[:, 0]]
                    reach = metric.between(points[spheres], points[rivals])
                    nearer = reach < radii[spheres]
                    radii[spheres[nearer]] = reach[nearer]
                    self.rivals_[spheres[nearer]] = rivals[nearer]
        self.radii_ = np.minimum(radii, self.max_radius or np.inf)

    def _compile(self) -> None:
        super()._compile()
        self._voters = Voters(self.prototype_codes_, self.prototype_weights_)
        order = self._voters.order
        self._spheres = VectorPoints(self.prototypes_[order], self._metric())
        # A rival lies on the surface, and rounding must not let it in.
        self._limits = np.where(self.radii_ > 0, (self.radii_ * (1 - 1e-6)) ** 2, -np.inf)[order]
        # Weights count as repeats, but a row of average weight never counts for less than one.
        self._vote = max(self.prototype_weights_.mean(), 1)

    def _scores(self, rows: Array) -> Array:
        squares = self._spheres.squares(rows)
        votes = self._voters.tally(squares < self._limits).astype(np.float64) * self._vote
        (outside,) = np.nonzero(~votes.any(axis=1))
        if self.outside == "reject":
            votes[outside] = np.nan
        elif len(outside):
            order = self._voters.order
            gaps = np.sqrt(np.maximum(squares[outside], 0)) - self.radii_[order]
            votes[outside, self.prototype_codes_[order[gaps.argmin(axis=1)]]] = 0.5
        # Half a vote is shared among the classes, so that none is ever ruled out.
        scores: Array = np.log(votes + 0.5 / votes.shape[1])
        return scores

    def _why(self, row: Array, scores: Array) -> list[Reason]:
        distances = self._points.distances(row[None])[0]
        inside = np.sort(self._voters.order[self._spheres.squares(row[None])[0] < self._limits])
        if len(inside):
            text = f"inside {len(inside)} of {len(distances)} spheres; the nearest, with distances"
            shown = inside[np.argsort(distances[inside], kind="stable")[:SHOWN]]
        else:
            text = "outside every sphere; those with the nearest surfaces, with distances"
            shown = np.argsort(distances - self.radii_, kind="stable")[:SHOWN]
        return [self._listing(text, shown, distances[shown])]

    def _describe(self, index: int) -> str:
        return f"{super()._describe(index)}, radius {self.radii_[index]:.3g}"
