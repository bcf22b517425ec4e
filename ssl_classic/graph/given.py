"""A graph that the user brings, and the choice among the forms of the ``graph`` parameter."""

import warnings
from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Array, Matrix, Sparse, Table, membership
from ..preprocessing.validation import as_numbers
from .base import Graph
from .builders import KNNGraph
from .networks import from_networkx, is_networkx
from .penalty import as_affinity, check_weights


class GivenGraph:
    """Given weights W, with the interface of a fitted :class:`Graph`.

    With features X, a new row is joined to its nearest rows of X. Without, a new row is its
    vector of weights to the nodes.
    """

    def __init__(self, W: Table, X: Matrix | None = None, preprocessor: Any = None) -> None:
        self.preprocessor_ = preprocessor
        self.affinity_ = self.node_affinity_ = as_affinity(W)
        self.node_of_row_: Array = np.arange(self.affinity_.shape[0])
        if X is not None and X.shape[0] != len(self.node_of_row_):
            raise ValueError(
                f"The given graph has {len(self.node_of_row_)} nodes, but X has {X.shape[0]} rows. "
                "To cross-validate with a fixed graph, use out_of_fold or grid_scores."
            )
        if _looks_like_distances(self.affinity_):
            warnings.warn(
                "The matrix obeys the triangle inequality, so it seems to hold distances, but it "
                'is read as similarities. For distances use graph=KNNGraph(metric="precomputed").',
                stacklevel=2,
            )
        self._X = None if X is None else X.copy()
        self.metric = None if X is None else "auto"
        self._by_features: KNNGraph | None = None

    def describe(self) -> str:
        """Return a sentence on the graph."""
        W = self.affinity_
        return f"The graph was given, and has {W.shape[0]:,} nodes and {W.nnz // 2:,} edges."

    def affinity_to(self, X: Table) -> Sparse:
        """Return the (m, nodes) weights from new rows to the nodes."""
        X = X if self.preprocessor_ is None else self.preprocessor_.transform(X)
        return self.weights_to(as_numbers(X, KNNGraph()))

    def weights_to(self, X: Matrix) -> Sparse:
        """Return the same for rows that have been through ``preprocessor_``."""
        if self._X is None:
            check_weights(W := Sparse(X).astype(float))
            return W
        graph = self._by_features = self._by_features or KNNGraph().fitted_to(self._X)
        copies = membership(graph.node_of_row_)
        return sparse.csr_array(graph.weights_to(X) @ (copies / copies.sum(axis=1)[:, None]))


def _looks_like_distances(W: Sparse) -> bool:
    D = W[:30][:, :30].toarray()
    apart = D[~np.eye(len(D), dtype=bool)]
    if len(D) < 10 or not 0 < 2 * np.quantile(apart, 0.05) < apart.max():
        return False
    return bool(np.all((D[:, :, None] + D).min(axis=1) * (1 + 1e-6) >= D))


def is_precomputed(graph: Any) -> bool:
    """Say whether a method's ``graph`` parameter makes X the affinity matrix."""
    return isinstance(graph, str) and graph == "precomputed"


def build_graph(graph: Any, X: Matrix, preprocessor: Any = None) -> Graph | GivenGraph:
    """Return the graph that a method's ``graph`` parameter asks for, on its preprocessed rows."""
    if graph is None or isinstance(graph, Graph):
        return (KNNGraph() if graph is None else graph).fitted_to(X, preprocessor)
    if is_precomputed(graph):
        return GivenGraph(X, None, preprocessor)
    if isinstance(graph, GivenGraph):
        return GivenGraph(graph.affinity_, X, preprocessor)
    if is_networkx(graph) or hasattr(graph, "shape"):
        return GivenGraph(from_networkx(graph).W if is_networkx(graph) else graph, X, preprocessor)
    raise ValueError(
        "graph must be a KNNGraph, RadiusGraph or FullGraph, an affinity matrix, a NetworkX graph "
        f'or "precomputed", got {graph!r}.'
    )
