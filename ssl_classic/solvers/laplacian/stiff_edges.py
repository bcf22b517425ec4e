"""Merge nodes that floating point cannot tell apart.

Think of the weights as conductances. The current into a group of nodes is limited by the weakest
link on its best path to an anchor, a node that is held at a value or fed. An edge that is very
much stronger than that link carries no voltage, so its ends have the same value. Left in the
matrix it would do harm: the weak link vanishes in the rounding of the diagonal.
"""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ...arrays import Array, Sparse

#: Merging errs by about the inverse of this ratio, and not merging by 1e-16 times it.
STIFFNESS = 1e8


def merge_map(W: Sparse, anchor: Array) -> Array | None:
    """Return each node's group, or None if no edge is stiff.

    ``anchor`` is the weight that ties each node to a given value: 0 for none, inf for a source.
    """
    if not W.nnz or W.data.max() <= STIFFNESS * min(W.data.min(), anchor[anchor > 0].min()):
        return None
    weakest = _weakest_links(W, anchor)
    edges = W.tocoo()
    stiff = edges.data / STIFFNESS > weakest[edges.row]
    if not stiff.any():
        return None
    ties = sparse.coo_array((edges.data[stiff], (edges.row[stiff], edges.col[stiff])), W.shape)
    return np.asarray(csgraph.connected_components(ties, directed=False)[1])


def _weakest_links(W: Sparse, anchor: Array) -> Array:
    """The best paths are those of the maximum spanning tree, rooted in an extra node."""
    n = len(anchor)
    to_root = sparse.csr_array(np.minimum(anchor, np.finfo(float).max)[None])
    rows = sparse.vstack([sparse.tril(W, format="csr"), to_root], format="csr")
    graph = Sparse((rows.data, rows.indices, rows.indptr), (n + 1, n + 1))
    # Before SciPy 1.17 the spanning tree takes only 32-bit indices.
    graph.indices, graph.indptr = sparse.safely_cast_index_arrays(graph, np.int32)
    tree = -csgraph.minimum_spanning_tree(-graph)
    parent = csgraph.breadth_first_order(tree, n, directed=False)[1]
    parent[parent < 0] = n
    weakest = np.append(np.asarray((tree + tree.T)[np.arange(n), parent[:n]]).ravel(), np.inf)
    while np.any(parent != n):  # each pass doubles the length of path that has been seen
        weakest, parent = np.minimum(weakest, weakest[parent]), parent[parent]
    return weakest[:n]
