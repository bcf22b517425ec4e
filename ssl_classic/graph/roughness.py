"""The penalty f' L (D^-1 L)^(p - 1) f, as a quadratic form in the weights of a model f = Phi w.

It equals u' M u, where u = (D^-1 L)^(p // 2) f, and M is L for an odd p and D for an even one.
That is a sum over the edges or over the nodes, which a sample of its terms can estimate.
"""

import numpy as np
from scipy import sparse

from ..arrays import Array, Matrix, Sparse, canonical_order, evenly_spaced, row_blocks
from ..solvers.kernels import KernelFeatures, rbf_kernel
from ..solvers.quadratic import Form, quadratic_form
from ..solvers.threads import for_each
from .penalty import laplacian


def penalty_factors(W: Sparse, power: int) -> tuple[list[Sparse], Sparse]:
    """Return the matrices that take f to u, and M."""
    L = laplacian(W)
    d = L.diagonal()
    step = sparse.csr_array(sparse.diags_array(1 / np.maximum(d, 1e-300)) @ L)
    return [step] * (power // 2), L if power % 2 else sparse.diags_array(d, format="csr")


def roughness(Phi: Matrix, W: Sparse, power: int, dense: bool = True) -> Form:
    """Return S = Phi' L (D^-1 L)^(p - 1) Phi."""
    steps, M = penalty_factors(W, power)

    def times_penalty(F: Array) -> Array:
        for factor in [*steps, M, *(step.T for step in steps)]:
            F = np.asarray(factor @ F)
        return F

    return quadratic_form(Phi, Phi.mean(axis=0), times_penalty, dense)


def kernel_roughness(
    phi: KernelFeatures, X: Matrix, W: Sparse, power: int, max_samples: int | None
) -> Array:
    """Return S for Phi = phi(X), from u at ``max_samples`` nodes at most. Phi is never formed."""
    steps, M = penalty_factors(W, power)
    if max_samples is not None and X.shape[0] > max_samples:
        M = _sampled(M, canonical_order(X), max_samples)
    rows = np.flatnonzero(M.diagonal())
    M = M[rows][:, rows]
    for i in reversed(range(len(steps))):  # keep the rows that each step needs of the one before
        step = steps[i][rows]
        rows = np.flatnonzero(np.bincount(step.indices))
        steps[i] = step[:, rows]
    if not len(rows):
        return np.zeros((phi.n_features, phi.n_features))
    X, U = X[rows], np.empty((M.shape[0], phi.n_features))

    def fill(columns: slice) -> None:
        F = rbf_kernel(X, phi.landmarks[columns], phi.gamma)
        for step in steps:
            F = step @ F
        U[:, columns] = F

    for_each(fill, row_blocks(phi.n_features, 1, min(max(2**23 // len(rows), 64), 512)))
    return phi.in_features(quadratic_form(U, np.zeros(phi.n_features), M.dot, dense=True))


def _sampled(M: Sparse, order: Array, n_nodes: int) -> Sparse:
    """Keep the terms of about ``n_nodes`` nodes, evenly spaced in ``order``, and scale them up."""
    edges = sparse.triu(M[order][:, order], 1, "csr").sorted_indices().tocoo()
    total = edges.nnz or len(order)
    size = len(kept := evenly_spaced(total, -(-n_nodes // 2) if edges.nnz else n_nodes))
    if not edges.nnz:
        return sparse.diags_array(
            M.diagonal() * np.bincount(order[kept], minlength=total) * total / size, format="csr"
        )
    ends = order[edges.row[kept]], order[edges.col[kept]]
    return laplacian(sparse.csr_array((-2 * total / size * edges.data[kept], ends), M.shape))
