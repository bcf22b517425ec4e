"""Exact nearest rows under a Minkowski distance of any order."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from ..arrays import Array, row_blocks
from .threads import for_each, in_threads

#: Up to this many features a k-d tree is the quickest search.
TREE_FEATURES = 6
#: A search of more terms than this repays importing Numba.
COMPILED_TERMS = 10**7


def nearest_rows(Q: Array, X: Array, k: int, p: float) -> Array:
    """Return for each row of Q the indices of its k nearest rows of X, nearest first."""
    k, terms = min(k, len(X)), len(Q) * X.size
    if terms > COMPILED_TERMS and X.shape[1] <= TREE_FEATURES:
        return ask_tree(Q, X, k, p)[0]
    if terms > COMPILED_TERMS and p in range(1, 8):
        from .minkowski_loop import scan  # Numba is slow to import

        columns = np.ascontiguousarray(X.T)
        blocks = row_blocks(len(Q), X.size, 2**24)
        parts = in_threads(lambda rows: scan(Q[rows], columns, k, int(p)), blocks)
    else:
        parts = in_threads(
            lambda rows: cdist(Q[rows], X, "minkowski", p=p).argsort(kind="stable")[:, :k].copy(),
            row_blocks(len(Q), len(X)),
        )
    return np.vstack([np.empty((0, k), np.intp), *parts])


def ask_tree(Q: Array, X: Array, k: int, p: float = 2) -> tuple[Array, Array]:
    """Return the same indices, and the distances, from SciPy's k-d tree."""
    tree = KDTree(X, balanced_tree=False, compact_nodes=False)
    indices, distances = np.empty((len(Q), k), np.int32), np.empty((len(Q), k))

    def search(rows: slice) -> None:
        distances[rows], indices[rows] = tree.query(Q[rows], range(1, k + 1), p=p)

    for_each(search, row_blocks(len(Q), 1, 2500))
    return indices, distances
