"""What all graphs of features share: nodes, reuse, and weights exp(-gamma |x_i - x_j|^2)."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn import config_context

from ..arrays import Array, Matrix, Sparse, Table, is_sparse, membership
from ..parameters import Parameterized, check_choice, check_real
from ..preprocessing.scaling import AutoScaler
from ..preprocessing.validation import as_numbers
from ..solvers.laplacian.system import without_loops
from ..solvers.threads import own_threads
from .duplicates import distinct_rows, row_hashes
from .neighbors import TREE_FEATURES, NeighborSearch

#: An edge never gets a smaller weight, so an outlier stays attached.
MIN_WEIGHT = 1e-100


class Graph(Parameterized, ABC):
    """The parameters of a graph; after ``fit(X)``, the graph itself.

    A fitted graph survives ``sklearn.base.clone``, and a method that gets it with the same X does
    not rebuild it.

    Attributes
    ----------
    node_of_row_ : ndarray of shape (n,)
    node_affinity_ : CSR array of shape (nodes, nodes)
        W: symmetric, with a zero diagonal.
    preprocessor_ : transformer or None
        What X went through: the method's, or an ``AutoScaler`` if the graph was fitted alone with
        no ``metric``, ``gamma`` or ``radius``.
    """

    metric: Any
    gamma: float | None
    merge_duplicates: bool
    preprocessor_: Any = None
    #: The scaling that a graph brings along into a method that has none.
    _scaler: AutoScaler | None = None
    _built_with: tuple[type, dict[str, Any]] | None = None

    @abstractmethod
    def _join(self) -> Sparse:
        """Return W for the rows of ``search_``."""

    @abstractmethod
    def _join_new(self, X: Matrix) -> Sparse:
        """Return the weights from each new row to the nodes."""

    @own_threads()
    def fit(self, X: Table, y: Table = None) -> Self:
        """Build the graph of the rows of X."""
        self.preprocessor_ = None if self.has_units else AutoScaler().fit(X)
        return self._build(self._transform(X, self.preprocessor_))

    @own_threads()
    def fitted_to(self, X: Matrix, preprocessor: Any = None, reuse: Sequence["Graph"] = ()) -> Self:
        """Return a graph of the rows X, the output of ``preprocessor``, with no second scaling.

        No search is repeated that this graph, or one in ``reuse``, has made of the same rows.
        """
        hashes = row_hashes(X)
        sources: list[Graph] = [self, *reuse]
        for source in sources:
            if (graph := self._taken_from(source)) is None or len(hashes) != len(source._hashes):
                continue
            scaler, graph._scaler = source._scaler or source.preprocessor_, None
            if np.array_equal(hashes, source._hashes):
                break
            if (
                source is self
                and isinstance(scaler, AutoScaler)
                and scaler.n_features_in_ == X.shape[1]
            ):
                graph._scaler = copy.copy(scaler)
                vars(graph._scaler).pop("feature_names_in_", None)
                if np.array_equal(row_hashes(graph.rescaled(X)), source._hashes):
                    break
        else:
            graph = self.with_params()
            graph.preprocessor_ = preprocessor
            graph._build(X, hashes)
        graph.preprocessor_ = preprocessor
        return graph

    def affinity_to(self, X: Table) -> Sparse:
        """Return the (m, nodes) weights from new rows to the nodes, by the graph's own rule."""
        return self.weights_to(self._transform(X, self.preprocessor_))

    def weights_to(self, X: Matrix) -> Sparse:
        """Return the same for rows that have been through ``preprocessor_``."""
        return self._join_new(self.rescaled(X))

    def rescaled(self, X: Matrix) -> Matrix:
        """Return a method's preprocessed rows as the graph measures them."""
        return X if self._scaler is None else self._transform(X, self._scaler)

    @property
    def affinity_(self) -> Sparse:
        """W with a row for each row of X. A merged copy is joined to the first by a weight of 1."""
        n, first = len(self.node_of_row_), self._first_rows
        if self._nodes_are_rows:
            return self.node_affinity_
        edges = self.node_affinity_.tocoo()
        W = sparse.csr_array((edges.data, (first[edges.row], first[edges.col])), shape=(n, n))
        ties = membership(first[self.node_of_row_], n)
        return without_loops(Sparse(W + ties + ties.T))

    @property
    def has_units(self) -> bool:
        """Whether a parameter refers to X as it is given."""
        numbers = (self.gamma, getattr(self, "radius", None))
        return self.metric != "auto" or any(number is not None for number in numbers)

    @property
    def is_built(self) -> bool:
        """Whether the graph has been fitted."""
        return self._built_with is not None

    @property
    def recipe(self) -> tuple[type, dict[str, Any]]:
        """The kind of graph and its parameters."""
        return type(self), self.get_params()

    def with_params(self, **changes: Any) -> Self:
        """Return an unfitted copy, with some parameters changed."""
        return type(self)(**self.get_params() | changes)

    def describe(self) -> str:
        """Return a sentence on the fitted graph."""
        W, n = self.node_affinity_, len(self.node_of_row_)
        merged = f", after {n - W.shape[0]:,} duplicate rows were merged" * (W.shape[0] < n)
        settings = ", ".join(f"{name}={value!r}" for name, value in self.get_params().items())
        return (
            f"The graph, {type(self).__name__}({settings}), has {W.shape[0]:,} nodes and "
            f"{W.nnz // 2:,} edges{merged}, from an "
            f"{'exact' if self.search_.is_exact else 'approximate'} search."
        )

    def _taken_from(self, source: "Graph") -> Any:
        """Return a copy of a fitted graph if it has these parameters, else None."""
        return copy.copy(source) if source._built_with == self.recipe else None

    def _build(self, X: Matrix, hashes: Array | None = None) -> Self:
        if self.gamma is not None:
            check_real("gamma", self.gamma)
        check_choice("merge_duplicates", self.merge_duplicates, [False, True])
        self.check(X.shape[0])
        self._hashes, self._scaler = row_hashes(X) if hashes is None else hashes, None
        rows = np.arange(X.shape[0])
        first, node = distinct_rows(X, self._hashes) if self.merge_duplicates else (rows, rows)
        if len(first) > 50_000 and X.shape[1] <= TREE_FEATURES and not is_sparse(X):
            from .tree_index import TreeIndex  # Numba is slow to import

            # With near rows near in memory, every later pass over the edges stays in the cache.
            order, position = TreeIndex(X.take(first, axis=0)).order, np.empty_like(first)
            position[order] = np.arange(len(order))
            first, node = first[order], position[node]
        self._first_rows, self.node_of_row_ = first, node
        nodes = X if self._nodes_are_rows else X[first]
        if self.metric == "precomputed" and X.shape[0] != X.shape[1]:
            raise ValueError(f"A distance matrix must be square, but its shape is {X.shape}.")
        metric = "euclidean" if self.metric == "auto" and self.has_units else self.metric
        is_scaled = isinstance(step := self.preprocessor_, AutoScaler) and bool(step.winsorize)
        exact = vars(self).get("exact", False)
        self.search_ = NeighborSearch(
            self._columns(nodes), metric, exact=exact, is_scaled=is_scaled
        )
        self.node_affinity_ = self._join()
        self._built_with = self.recipe
        return self

    def check(self, n_rows: int) -> None:
        """Refuse bad parameters, or too many rows."""

    @property
    def _nodes_are_rows(self) -> bool:
        return np.array_equal(self._first_rows, np.arange(len(self.node_of_row_)))

    def _columns(self, X: Matrix) -> Matrix:
        """Given distances have a column for each row, and the search wants one for each node."""
        return X[:, self._first_rows] if self.metric == "precomputed" else X

    def _transform(self, X: Table, step: Any) -> Matrix:
        with config_context(transform_output="default"):
            return as_numbers(X if step is None else step.transform(X), self)

    def _weights(self, distances: Array, root_gamma: Array | float) -> Array:
        """Return RBF weights by the user's gamma, or else by ``root_gamma``, in search units."""
        if self.gamma is not None:
            root_gamma = np.sqrt(self.gamma) * self.search_.unit
        found = np.isfinite(distances)
        root = np.minimum(np.where(found, distances, 0) * root_gamma, np.sqrt(-np.log(MIN_WEIGHT)))
        return np.exp(-(root**2)) * found

    def _refuse_underflow(self, W: Sparse) -> Sparse:
        """Weights at the floor are all equal, so they say nothing about which rows are near."""
        has_edges = np.flatnonzero(np.diff(W.indptr))
        if self.gamma and len(has_edges):
            lost = np.mean(np.maximum.reduceat(W.data, W.indptr[has_edges]) < 2 * MIN_WEIGHT)
            if lost > 0.1:
                raise ValueError(
                    f"gamma={self.gamma:g} is too large for these distances: every weight of "
                    f"{lost:.0%} of the rows is below {MIN_WEIGHT:g}. Lower gamma, or leave it out."
                )
        return W

    def __sklearn_clone__(self) -> Self:
        return copy.copy(self)
