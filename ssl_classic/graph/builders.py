"""Graphs that join each row to its nearest neighbours, to all within a radius, or to all."""

import copy
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..arrays import Array, Matrix, Sparse, membership, row_blocks
from ..parameters import check_choice, check_integer, check_real
from ..solvers.laplacian.system import without_loops
from ..solvers.threads import for_each
from .base import Graph
from .neighbors import Neighbors, NeighborSearch
from .ties import shared_places

#: With no gamma given, a weight falls to exp(-SHARPNESS) at the edge of a neighbourhood.
SHARPNESS = 6.0
#: The most pairs that a radius or full graph may join: about 3 GB while it is built.
MAX_PAIRS = 64_000_000
#: The least default weight of a kNN graph, which thus stays well conditioned.
MIN_ADAPTIVE_WEIGHT = 1e-7


@dataclass(eq=False, repr=False)
class KNNGraph(Graph):
    """Join each row to its nearest neighbours.

    Parameters
    ----------
    n_neighbors : int, default=10
    mutual : bool, default=False
        Keep an edge only if each end is among the other's neighbours. By default one is enough,
        and the weights of the two directions are averaged.
    metric : str or callable, default="auto"
        "auto" is the Euclidean distance after scaling. See :class:`NeighborSearch` for the others.
    gamma : float, optional
        An edge weighs exp(-gamma d^2), so 0 gives an unweighted graph. By default gamma is local:
        ``sharpness`` / (r_i r_j), where r_i is the distance from row i to its farthest neighbour.
        Rows that tie for the last places then share them.
    sharpness : float, default=6
    density_power : float, default=2
        Unless ``gamma`` is given, a row whose r_i is above the median r has its weights multiplied
        by (r / r_i) to this power, so that rows in sparse regions do not link two classes.
    merge_duplicates : bool, default=True
        Make the copies of a row one node, so that they cannot crowd out its other neighbours.
    exact : bool, default=False
        By default, over 10,000 dense rows of more than 8 features are searched approximately.

    Examples
    --------
    >>> KNNGraph(1, gamma=0).fit([[0.0], [1.0], [3.0]]).affinity_.toarray()
    array([[0. , 1. , 0. ],
           [1. , 0. , 0.5],
           [0. , 0.5, 0. ]])
    """

    n_neighbors: int = 10
    _: KW_ONLY
    mutual: bool = False
    metric: Any = "auto"
    gamma: float | None = None
    sharpness: float = SHARPNESS
    density_power: float = 2.0
    merge_duplicates: bool = True
    exact: bool = False

    def narrowed(self, n_neighbors: int) -> Self:
        """Return this fitted graph with fewer neighbours, without a new search."""
        check_integer("n_neighbors", n_neighbors)
        check_real("n_neighbors", n_neighbors, 1, self.n_neighbors, "[]")
        graph = copy.copy(self).set_params(n_neighbors=n_neighbors)
        graph.node_affinity_, graph._built_with = graph._symmetric(), graph.recipe
        return graph

    def _taken_from(self, source: Graph) -> Any:
        if isinstance(source, KNNGraph) and source.n_neighbors > self.n_neighbors:
            wider = self.with_params(n_neighbors=source.n_neighbors)._taken_from(source)
            return wider and wider.narrowed(self.n_neighbors)
        return super()._taken_from(source)

    def check(self, n_rows: int) -> None:
        check_integer("n_neighbors", self.n_neighbors)
        check_real("sharpness", self.sharpness)
        check_real("density_power", self.density_power)
        for name in ("mutual", "exact"):
            check_choice(name, getattr(self, name), [False, True])

    def _join(self) -> Sparse:
        self._found = self.search_.among_themselves(self._n_searched)
        return self._symmetric()

    def _join_new(self, X: Matrix) -> Sparse:
        X = self._columns(X)
        found = self.search_.query(X, self._n_searched)
        return self._directed(found, lambda count, rows: self.search_.query(X[rows], count))

    @property
    def _shares_ties(self) -> bool:
        return self.gamma is None and self.search_.is_exact

    @property
    def _n_searched(self) -> int:
        return self.n_neighbors + self._shares_ties

    def _symmetric(self) -> Sparse:
        self.neighbors_ = self._found.nearest(self.n_neighbors)
        self.radii_ = _farthest(self.neighbors_.distances)
        self._median_radius = np.median(self.radii_)
        A = self._refuse_underflow(self._directed(self._found, self.search_.among_themselves))
        W = A + A.T
        W.data /= 2
        return sparse.csr_array(W.multiply(A.minimum(A.T) > 0)) if self.mutual else W

    def _directed(self, found: Neighbors, ask: Callable[[int, Array], Neighbors]) -> Sparse:
        k = self.n_neighbors
        A = self._edges(found.nearest(k))
        if self._shares_ties and found.indices.shape[1] > k:
            for rows, wider, chances in shared_places(found, k, ask):
                B = self._edges(wider)
                B.data *= chances.ravel()
                others = sparse.diags_array(1.0 - np.bincount(rows, minlength=A.shape[0]))
                A = Sparse(others @ A + membership(rows.astype(np.int32), A.shape[0]) @ B)
        return A

    def _edges(self, neighbors: Neighbors) -> Sparse:
        indices, distances = neighbors
        weights, r = np.empty(distances.shape), self._median_radius

        def fill(rows: slice) -> None:
            r_i, r_j = _farthest(distances[rows])[:, None], self.radii_[indices[rows]]
            w = self._weights(distances[rows], np.sqrt(self.sharpness / (r_i * r_j)))
            if self.gamma is None:
                w *= (np.minimum(1, r / r_i) * np.minimum(1, r / r_j)) ** self.density_power
                np.maximum(w, MIN_ADAPTIVE_WEIGHT, out=w, where=np.isfinite(distances[rows]))
            weights[rows] = w

        for_each(fill, row_blocks(len(indices), indices.shape[1], 2**16))
        starts = np.arange(len(indices) + 1, dtype=np.int32) * indices.shape[1]
        parts = weights.ravel(), indices.flatten(), starts
        return sparse.csr_array(parts, shape=(len(indices), len(self._first_rows)))


class _PairGraph(Graph):
    """All pairs within a distance, under one gamma."""

    _radius: float
    _root_gamma: float

    def _join_new(self, X: Matrix | None) -> Sparse:
        Q = None if X is None else self._columns(X)
        rows, columns, distances = self.search_.within(Q, self._radius, MAX_PAIRS)
        shape = (len(self._first_rows) if X is None else X.shape[0], len(self._first_rows))
        weights = self._weights(distances, self._root_gamma)
        return sparse.csr_array((weights, (rows, columns)), shape=shape)

    def _join_within(self, radius: float, width: float) -> Sparse:
        self._radius, self._root_gamma = radius, SHARPNESS**0.5 / max(width, 1e-100)
        root = self._root_gamma / self.search_.unit
        self.gamma_ = float(root) * float(root) if self.gamma is None else self.gamma
        A = self._join_new(None)
        return self._refuse_underflow(without_loops(A.maximum(A.T)))


@dataclass(eq=False, repr=False)
class RadiusGraph(_PairGraph):
    """Join all rows within a distance of each other: the epsilon-neighbourhood graph.

    Parameters
    ----------
    radius : float, optional
        By default the distance within which nine rows in ten have ten neighbours.
    gamma : float, optional
        By default 6 / radius^2.
    metric, merge_duplicates
        As in :class:`KNNGraph`.

    Attributes
    ----------
    radius_, gamma_ : float
        In the units of the preprocessed rows.
    """

    radius: float | None = None
    _: KW_ONLY
    metric: Any = "auto"
    gamma: float | None = None
    merge_duplicates: bool = True

    def check(self, n_rows: int) -> None:
        if self.radius is not None:
            check_real("radius", self.radius, ends="()")

    def _join(self) -> Sparse:
        self.radius_ = self.radius or _ten_neighbor_radius(self.search_, 0.9) * self.search_.unit
        radius = self.radius_ / self.search_.unit
        return self._join_within(radius, radius)


@dataclass(eq=False, repr=False)
class FullGraph(_PairGraph):
    """Join every pair of rows. Memory is quadratic, so X may have 8,000 rows at most.

    Parameters
    ----------
    gamma : float, optional
        By default 6 / median(d_20^2 - d_1^2), where d_k is the distance to a row's k-th neighbour.
        In many dimensions all distances are alike, so it is their spread that matters.
    metric, merge_duplicates
        As in :class:`KNNGraph`.

    Attributes
    ----------
    gamma_ : float
        In the units of the preprocessed rows.
    """

    _: KW_ONLY
    metric: Any = "auto"
    gamma: float | None = None
    merge_duplicates: bool = True

    def check(self, n_rows: int) -> None:
        if n_rows**2 > MAX_PAIRS:
            raise ValueError(
                f"A full graph is limited to {MAX_PAIRS**0.5:,.0f} rows, and X has {n_rows:,}. "
                "Use KNNGraph, which is sparse."
            )

    def _join(self) -> Sparse:
        squares = self.search_.among_themselves(20).distances ** 2
        squares = squares[np.isfinite(squares).all(axis=1)]
        spread = np.median(squares[:, -1] - squares[:, 0]) if squares.size else 0
        return self._join_within(np.inf, spread**0.5 or _ten_neighbor_radius(self.search_, 0.5))


def _farthest(distances: Array) -> Array:
    last = distances[:, -1:].max(axis=1, initial=1e-100)
    short = distances[np.isinf(last)]  # rows with too few neighbours
    last[np.isinf(last)] = short.max(axis=1, where=np.isfinite(short), initial=1e-100)
    return np.asarray(last)


def _ten_neighbor_radius(search: NeighborSearch, share: float) -> float:
    """Return the distance within which this share of the rows has ten neighbours."""
    distances = search.among_themselves(10).distances[:, -1:]
    finite = distances[np.isfinite(distances)]
    return float(np.quantile(finite, share)) * (1 + 1e-9) if len(finite) else 1.0
