"""The graph Laplacian, and the smoothness penalty that it measures."""

import numpy as np
from scipy import sparse
from sklearn.utils import check_array

from ..arrays import Array, Sparse, Table, row_blocks
from ..solvers.laplacian.system import without_loops


def as_affinity(W: Table) -> Sparse:
    """Check a user's weights, and return them as a symmetric CSR array with a zero diagonal.

    The two directions of an edge are averaged, which leaves the smoothness penalty unchanged.
    """
    W = sparse.csr_array(check_array(W, accept_sparse="csr", dtype=float, input_name="affinity"))
    if W.shape[0] != W.shape[1]:
        raise ValueError(f"An affinity matrix must be square, but its shape is {W.shape}.")
    check_weights(W)
    W = without_loops(W + W.T)
    W.data /= 2
    return W


def check_weights(W: Sparse) -> None:
    """Refuse negative weights."""
    if W.min() < 0:
        raise ValueError("Negative values in data: an affinity is a similarity, 0 or more.")


def laplacian(W: Table, normalized: bool = False) -> Sparse:
    """Return L = D - W, or D^-1/2 L D^-1/2, as a CSR array. D holds the row sums of W.

    Examples
    --------
    >>> laplacian([[0, 2], [2, 0]]).toarray()
    array([[ 2., -2.],
           [-2.,  2.]])
    """
    W = as_affinity(W)
    degrees = W.sum(axis=1)
    L = sparse.diags_array(degrees) - W
    if normalized:
        scale = sparse.diags_array(np.where(degrees > 0, degrees, np.inf) ** -0.5)
        L = scale @ L @ scale
    return sparse.csr_array(L)


def smoothness(W: Table, f: Table) -> float:
    """Return f' L f = (1/2) sum_ij w_ij |f_i - f_j|^2: small if joined rows have similar values.

    ``f`` has one value or one row of values for each node.

    Examples
    --------
    >>> W = [[0, 2, 3, 0], [2, 0, 1, 0], [3, 1, 0, 1], [0, 0, 1, 0]]
    >>> smoothness(W, [1, 1, 1, 0]), smoothness(W, [0, 1, 1, 0])
    (1.0, 6.0)
    """
    edges = as_affinity(W).tocoo()
    F = check_array(f, ensure_2d=False, dtype=float, input_name="f")
    if len(F) != edges.shape[0]:
        raise ValueError(f"f has {len(F)} values, but the graph has {edges.shape[0]} nodes.")
    F = F.reshape(len(F), -1)
    total = 0.0
    for part in row_blocks(edges.nnz, F.shape[1]):
        total += edges.data[part] @ np.sum((F[edges.row[part]] - F[edges.col[part]]) ** 2, axis=1)
    return float(total / 2)


def cut_weight(W: Sparse, classes: Array) -> float:
    """Return the weight of the edges between classes."""
    return float(W.data @ (np.repeat(classes, np.diff(W.indptr)) != classes[W.indices]) / 2)
