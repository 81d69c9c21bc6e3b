"""Fuzzy C-means as an estimator: a clusterer, and a classifier once its clusters have names."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Self

import numpy as np

from recog.core.arrays import Array, Data
from recog.core.errors import LimitError, RecogError, check_choice, check_number
from recog.core.estimator import check_finite
from recog.core.evidence import Evidence
from recog.core.member import Member, row_weights
from recog.core.reason import Reason
from recog.core.table import Table
from recog.fuzzy.clustering.kernel import Clusters, Frame
from recog.fuzzy.clustering.naming import Examples
from recog.fuzzy.clustering.sample import Sample
from recog.fuzzy.clustering.search import Search
from recog.fuzzy.clustering.validity import indices

NORMS = ("euclidean", "gustafson_kessel")

MAX_CLUSTERS = 1024
#: For the Gustafson-Kessel norm: the clusters times the square of the columns.
MAX_SHAPE_CELLS = 2**22


class FuzzyCMeans(Member):
    """Clusters to which each row belongs by degrees.

    Without labels, the classes are the clusters' numbers. Labels, however few, name the clusters:
    all rows shape them, and it then classifies like any other member.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" is one for each class if there are labels, and otherwise the number up to
        `max_clusters` with the best fuzzy silhouette.
    m : float above 1, or "auto"
        The fuzzifier. "auto" is 2, or lower if the centres would merge.
    norm : "euclidean" or "gustafson_kessel"
        Round clusters, or ellipsoids that each find their own shape.
    scale : bool
        Measure each column in standard deviations. The Gustafson-Kessel norm always does.
    init : (k, d) array, optional
        Starting centres. By default the best of `n_init` greedy k-means++ starts, which include the
        mean of each labelled class.
    max_iter, tol
        Stop after `max_iter` iterations, or once no centre moves by `tol` of its cluster's radius.

    Attributes
    ----------
    cluster_centers_ : (k, d) in the data's units; in rising order unless `init` was given
    labels_ : (n,) the number of each fitted row's cluster
    m_ : the fuzzifier used
    n_iter_ : the iterations over all rows
    cluster_classes_ : (k,) each cluster's index in `classes_`, or -1 if it has no name
    candidates_ : with "auto", a list of the validity indices for each `n_clusters` tried

    Examples
    --------
    >>> X = [[1.0], [1.2], [0.8], [5.0], [5.2], [4.8]]
    >>> model = FuzzyCMeans(n_clusters=2).fit(X)
    >>> model.predict_proba([[2.0]]).round(2)
    array([[0.9, 0.1]])
    >>> model.fit(X, ["small", None, None, "big", None, None]).predict([[2.0], [4.0]]).tolist()
    ['small', 'big']
    """

    _role = "clusterer"
    _rejects_ties = False

    def __init__(
        self,
        n_clusters: int | str = "auto",
        *,
        m: float | str = "auto",
        norm: str = "euclidean",
        scale: bool = False,
        init: Any = None,
        n_init: int = 4,
        max_clusters: int = 10,
        max_iter: int = 300,
        tol: float = 1e-5,
        random_state: Any = 0,
    ) -> None:
        self.n_clusters = n_clusters
        self.m = m
        self.norm = norm
        self.scale = scale
        self.init = init
        self.n_init = n_init
        self.max_clusters = max_clusters
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state

    def __sklearn_is_fitted__(self) -> bool:
        return "cluster_centers_" in self.__dict__

    def fit(self, X: Data, y: Any = None, sample_weight: Any = None) -> Self:
        """Cluster all the rows, and name the clusters from those that have a label in `y`."""
        rows = self._first_rows(X)
        weights = None if sample_weight is None else row_weights(sample_weight, len(rows))
        examples = None if y is None else Examples.among(rows, y, weights)
        points = self._cluster(rows, weights, None if examples is None else examples.means())
        self.labels_ = self._clusters.nearest(points)
        if examples is not None:
            self._name(examples)
        return self

    def fit_partitions(self, sample: Data, add_up: Callable[[Callable[..., Array]], Array]) -> Self:
        """Cluster rows that are held in partitions.

        Parameters
        ----------
        sample : some of the rows, from which the start, `m` and the scale are chosen
        add_up : is called once an iteration with a function of one partition (and its weights, if
            any), and returns the sum of that function's results over all partitions

        Examples
        --------
        >>> parts = [[[1.0], [5.0]], [[1.2], [5.2]], [[0.8], [4.8]]]
        >>> model = FuzzyCMeans(2).fit_partitions(parts[0], lambda f: sum(map(f, parts)))
        >>> model.cluster_centers_.round(2).tolist()
        [[1.0], [5.0]]
        """
        self._cluster(self._first_rows(sample), None, None, add_up)
        return self

    def fit_predict(self, X: Data, y: Any = None, sample_weight: Any = None) -> Array:
        """Fit, and return `predict` of the same rows."""
        self.fit(X, y, sample_weight)
        return self.labels_ if y is None else self.predict(X)

    def _check_parameters(self) -> None:
        if self.n_clusters != "auto":
            check_number("n_clusters", self.n_clusters, 1, whole=True)
        if self.m != "auto":
            check_number("m", self.m, 1, 100, above=True)
        check_choice("norm", self.norm, NORMS)
        check_number("n_init", self.n_init, 1, whole=True)
        check_number("max_clusters", self.max_clusters, 2, whole=True)
        check_number("max_iter", self.max_iter, 1, whole=True)
        check_number("tol", self.tol)

    def _first_rows(self, X: Data) -> Array:
        self._check_parameters()
        rows = self._begin_fit(X).matrix()
        check_finite(rows, self._column_names())
        return rows

    def _cluster(
        self,
        rows: Array,
        weights: Array | None,
        means: Array | None,
        add_up: Callable[[Callable[..., Array]], Array] | None = None,
    ) -> Array:
        """Find the centres, from the class `means` if there are any. Return the rows as points."""
        weights = None if weights is None else weights / weights.max()
        adaptive = self.norm == "gustafson_kessel"
        given = self._given_start(rows.shape[1], means)
        counts = self._counts(given, rows.shape[1] if adaptive else 0)
        frame = Frame.around(rows, weights, adaptive or bool(self.scale))
        self.origin_, self.unit_ = frame.origin, frame.unit
        points = frame.points(rows)
        random = np.random.default_rng(self.random_state)
        sample = Sample.draw(points, weights, counts[-1], random)
        m = None if self.m == "auto" else float(self.m)
        start = None if given is None else frame.inward(given)
        search = Search(sample, m, start, adaptive, self.n_init, random)

        def sums(clusters: Clusters) -> Array:
            if add_up is None:
                return clusters.sums(points, weights)
            return np.asarray(add_up(partial(self._partition_sums, clusters)))

        count = counts[0] if len(counts) == 1 else self._best_count(search, counts)
        clusters, self.n_iter_ = search.fit(count, sums, self.max_iter, self.tol)
        clusters = clusters.sorted() if self.init is None else clusters
        self.m_, self.shapes_ = clusters.m, clusters.shapes
        self.cluster_centers_ = frame.outward(clusters.centers)
        self.classes_ = self.cluster_classes_ = np.arange(count)
        self._compile()
        return points

    def _asked(self) -> int:
        """Return the number of clusters, or 0 if it is to be chosen."""
        return 0 if self.n_clusters == "auto" else int(self.n_clusters)

    def _given_start(self, width: int, means: Array | None) -> Array | None:
        """Return `init`, or else the class means if there is a cluster for each."""
        if self.init is None:
            return None if means is None or 0 < self._asked() < len(means) else means
        given = np.empty(0) if isinstance(self.init, str) else Table.of(self.init).matrix()
        if given.shape != (self._asked() or len(given), width) or not np.isfinite(given).all():
            raise RecogError(f"init must hold a centre for each cluster, of {width} numbers each.")
        if len(np.unique(given, axis=0)) < len(given):
            raise RecogError("init holds the same centre twice, and the two would never part.")
        return given

    def _counts(self, given: Array | None, shape_width: int) -> range:
        """Return the numbers of clusters to choose from."""
        count = self._asked() or (0 if given is None else len(given))
        counts = range(count, count + 1) if count else range(1, self.max_clusters + 1)
        if counts[-1] > MAX_CLUSTERS:
            raise LimitError(f"{counts[-1]} clusters are over the limit of {MAX_CLUSTERS}.")
        if counts[-1] * shape_width**2 > MAX_SHAPE_CELLS:
            raise LimitError(
                f"{counts[-1]} Gustafson-Kessel clusters in {shape_width} columns are over the "
                f"limit of {MAX_SHAPE_CELLS:,} for clusters x columns². Reduce the columns first."
            )
        return counts

    def _best_count(self, search: Search, counts: range) -> int:
        # With almost as many clusters as rows, every index is perfect and means nothing.
        size = len(search.sample)
        found = search.compare(range(2, min(counts[-1], max(size // 2, 2), size) + 1))
        self.candidates_ = [{"n_clusters": count, **scores} for count, scores in found.items()]
        return max(found, key=lambda count: found[count]["silhouette"], default=1)

    def _partition_sums(self, clusters: Clusters, X: Data, sample_weight: Any = None) -> Array:
        table = Table.of(X) if hasattr(self, "feature_names_in_") else Table.of(X).unnamed()
        rows = table.bind(self._column_names(), type(self).__name__).matrix()
        check_finite(rows, self._column_names())
        weights = None if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
        return clusters.sums(Frame(self.origin_, self.unit_).points(rows), weights)

    def name_clusters(self, X: Data, y: Any) -> Self:
        """Name the fitted clusters from labelled rows, without moving them.

        A cluster takes the class that has the most membership among the rows nearest to it. One
        that is nearest to no labelled row has no name, and supports no class.
        """
        examples = Examples.among(self._rows(X), y, None)
        if examples is None:
            raise RecogError("Naming clusters needs labelled rows, but y has no label.")
        self._name(examples)
        return self

    def _name(self, examples: Examples) -> None:
        self.classes_ = examples.classes
        self.cluster_classes_ = examples.names(self._memberships(examples.rows))
        self._compile()

    def _compile(self) -> None:
        if self.__sklearn_is_fitted__():
            self._frame = Frame(self.origin_, self.unit_)
            centers = self._frame.inward(self.cluster_centers_)
            self._clusters = Clusters(centers, self.m_, self.shapes_)
            naming = self.cluster_classes_ == np.arange(len(self.classes_))[:, None]
            self._naming = None if np.array_equal(naming, np.eye(len(centers))) else naming * 1.0

    def _rows(self, X: Data) -> Array:
        self._check_fitted()
        rows = self._matrix(X)
        check_finite(rows, self._column_names())
        return rows

    def _memberships(self, rows: Array) -> Array:
        """Return (k, n) memberships."""
        clusters = self._clusters
        memberships = np.empty((len(clusters.centers), len(rows)))
        for block in clusters.blocks(len(rows)):
            distances = clusters.distances(self._frame.points(rows[block]))
            memberships[:, block] = clusters.memberships(distances)
        return memberships

    def memberships(self, X: Data) -> Array:
        """Return (n, k) degrees of membership in each cluster, named or not. Rows sum to 1."""
        return self._memberships(self._rows(X)).T

    def evidence(self, X: Data) -> Evidence:
        """Return each class's support: the sum of the memberships in its clusters."""
        memberships = self._memberships(self._rows(X))
        if self._naming is not None:
            memberships = np.minimum(self._naming @ memberships, 1)
        return Evidence.telling_apart(self.classes_, memberships.T)

    def predict_proba(self, X: Data) -> Array:
        """Return the memberships or, once clusters have names, each class's share of them."""
        self._check_fitted()
        return self.memberships(X) if self._naming is None else super().predict_proba(X)

    def validity(self, X: Data, sample_weight: Any = None) -> dict[str, float]:
        """Return indices of how well the clusters suit these rows.

        "silhouette" and "partition_coefficient" are best at 1, and "xie_beni" and
        "partition_entropy" at 0.
        """
        rows = self._rows(X)
        weights = row_weights(sample_weight, len(rows))
        return indices(self._clusters, self._frame.points(rows), weights)

    def _reasons(self, X: Data) -> Sequence[Sequence[Reason]]:
        texts = [self._describe(cluster) for cluster in range(len(self.cluster_centers_))]
        return [
            [Reason(texts[cluster], float(row[cluster])) for cluster in np.argsort(-row)[:3]]
            for row in self.memberships(X)
        ]

    def _describe(self, cluster: int) -> str:
        """Name a cluster, with the columns in which its centre lies farthest from the mean."""
        code, names = self.cluster_classes_[cluster], self._column_names()
        name = "unnamed" if code < 0 else str(self.classes_[code])
        title = f"cluster {cluster}" + ("" if name == str(cluster) else f" ({name})")
        telling = np.sort(np.argsort(-np.abs(self._clusters.centers[cluster]), kind="stable")[:4])
        place = ", ".join(
            f"{names[at]} = {self.cluster_centers_[cluster, at]:.4g}" for at in telling
        )
        return f"membership in {title}, centred on {place}"
