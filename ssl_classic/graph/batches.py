"""Mini-batches of a graph, for stochastic gradients of the smoothness penalty."""

from collections.abc import Iterator
from itertools import repeat

import numpy as np
from scipy import sparse

from ..arrays import Array, Matrix, Sparse, canonical_order
from .penalty import laplacian


def batches(
    X: Matrix, Y: Array, W: Sparse, size: int | None, rng: np.random.Generator
) -> Iterator[tuple[Matrix, Array, Sparse]]:
    """Yield rows, their weighted labels and a Laplacian on them, without end.

    A batch has ``size`` edges and at most half as many labeled rows, or for None everything.
    On average its f' L f and its sum over Y are those of the whole graph.
    """
    if size is None:
        yield from repeat((X, Y, laplacian(W).astype(X.dtype)))
        return
    order = canonical_order(X)
    edges, labeled = W[order][:, order].sorted_indices().tocoo(), order[Y[order].any(axis=1)]
    cumulative, total = np.cumsum(edges.data), edges.data.sum()
    n_edges, n_labels = size if edges.nnz else 0, min(len(labeled), -(-size // 2))
    # Edges are drawn in proportion to their weights, and both ends of each are in the batch.
    pairs = sparse.kron([[1, -1], [-1, 1]], sparse.eye_array(size) * (total / (2 * size)))
    L = Sparse(pairs).astype(X.dtype)
    L.resize((2 * n_edges + n_labels, 2 * n_edges + n_labels))
    factors = np.repeat([0, len(labeled) / n_labels], [2 * n_edges, n_labels]).astype(Y.dtype)
    while True:
        drawn = np.searchsorted(cumulative[:-1], rng.uniform(0, total, n_edges))
        labels = rng.choice(labeled, n_labels, replace=False)
        rows = np.concatenate([order[edges.row[drawn]], order[edges.col[drawn]], labels])
        yield X[rows], Y[rows] * factors[:, None], L
