"""Diagnostics of a graph: its components, degrees, and edges between classes."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph

from ..arrays import Array, Sparse, Table
from ..labels import UNLABELED, encode_labels
from .networks import from_networkx, is_networkx
from .penalty import as_affinity


class Diagnosis(NamedTuple):
    """What :func:`diagnose` found. Degrees count edges; printing gives a few lines of text."""

    n_nodes: int
    n_edges: int
    component_sizes: Array
    min_degree: int
    median_degree: float
    max_degree: int
    unreached: Array
    n_labeled_edges: int
    cross_class_share: float

    def __str__(self) -> str:
        crossing = "no edge joins two labeled rows"
        if self.n_labeled_edges:
            crossing = (
                f"{self.cross_class_share:.1%} of {self.n_labeled_edges:,} between labeled rows"
            )
        return (
            f"nodes, edges:      {self.n_nodes:,}, {self.n_edges:,}\n"
            f"components:        {len(self.component_sizes):,}, the largest with "
            f"{self.component_sizes[0]:,} nodes\n"
            f"degrees:           {self.min_degree} to {self.max_degree}, "
            f"median {self.median_degree:g}\n"
            f"unreached rows:    {len(self.unreached):,}\n"
            f"cross-class edges: {crossing}"
        )


def components(W: Sparse) -> Array:
    """Return the number of each node's connected component, for a symmetric W."""
    # Strong components are the same here, and finding them needs no transposed copy.
    return np.asarray(csgraph.connected_components(W, connection="strong")[1])


def walk_length(W: Sparse) -> int:
    """Return h^2, about the number of steps in which a random walk crosses the graph.

    Nine in ten nodes of the largest component lie within h edges of its best-connected node.
    """
    component = components(W)
    sizes = np.bincount(component)
    hub = np.argmax((sizes[component] == sizes.max()) * (W @ np.ones(W.shape[0])))
    order, parent = csgraph.breadth_first_order(W, int(hub))
    node, h = order[-1 - len(order) // 10], 0
    while node != hub:
        node, h = parent[node], h + 1
    return max(h, 1) ** 2


def diagnose(W: Table, y: Table) -> Diagnosis:
    """Describe an affinity matrix, a fitted or NetworkX graph, and how the labels y lie on it.

    Examples
    --------
    >>> W = [[0, 1, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0]]
    >>> print(diagnose(W, ["a", "a", "b", None]))
    nodes, edges:      4, 2
    components:        2, the largest with 3 nodes
    degrees:           0 to 2, median 1
    unreached rows:    1
    cross-class edges: 50.0% of 2 between labeled rows
    """
    W = from_networkx(W).W if is_networkx(W) else as_affinity(getattr(W, "affinity_", W))
    codes = encode_labels(y).codes
    if len(codes) != W.shape[0]:
        raise ValueError(f"y has {len(codes)} entries, but the graph has {W.shape[0]} nodes.")
    labeled = np.flatnonzero(codes != UNLABELED)
    component, degrees = components(W), np.diff(W.indptr)
    known = W[labeled][:, labeled].tocoo()
    crossing = codes[labeled[known.row]] != codes[labeled[known.col]]
    return Diagnosis(
        n_nodes=len(codes),
        n_edges=W.nnz // 2,
        component_sizes=np.sort(np.bincount(component))[::-1],
        min_degree=int(degrees.min()),
        median_degree=float(np.median(degrees)),
        max_degree=int(degrees.max()),
        unreached=np.flatnonzero(~np.isin(component, component[labeled])),
        n_labeled_edges=known.nnz // 2,
        cross_class_share=float(crossing.mean()) if known.nnz else np.nan,
    )
