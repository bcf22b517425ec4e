"""Solve (diag(ground) + L) X = B, with L the Laplacian of a graph: every graph method's system.

``ground[i] >= 0`` ties node i to the value zero. The matrix is positive definite if every
connected component has some ground.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from ...arrays import Array, Sparse, membership
from ..threads import in_threads
from .stiff_edges import merge_map

#: Up to this many nodes a dense factorisation is the quickest way, as it is for a dense graph.
DENSE_NODES = 2000
#: A larger graph usually takes 10 to 20 steps of conjugate gradients with multigrid.
MAX_STEPS = 500
#: The most columns that a compiled loop takes at once.
MAX_LANES = 16


class Solution(NamedTuple):
    """X, whether it met the tolerance, and its estimated relative error after each step."""

    X: Array
    converged: bool
    history: list[float]


class LaplacianSolver:
    """Prepare a system once, and solve it for any right-hand sides.

    Parameters
    ----------
    W : CSR array of shape (n, n)
        Symmetric and non-negative, with a zero diagonal.
    ground : ndarray of shape (n,)
    sources : boolean ndarray of shape (n,), optional
        The nodes without ground at which B will be non-zero.
    """

    def __init__(self, W: Sparse, ground: Array, sources: Array | None = None) -> None:
        groups = merge_map(W, ground if sources is None else np.where(sources, np.inf, ground))
        self._node = np.arange(len(ground)) if groups is None else groups
        if groups is not None:
            W, ground = contracted(W, groups), np.bincount(groups, ground)
        if sources is not None:
            # Sources that hang on links below rounding level would make the matrix singular.
            ground = ground + 4e-15 * (W @ np.ones(len(ground)))
        self.is_direct = len(ground) <= DENSE_NODES or len(ground) ** 2 < 4 * W.nnz
        if self.is_direct:
            self._W, self._diagonal = W, (ground + W @ np.ones(len(ground)))[:, None]
            self._factor = cholesky(W, self._diagonal)
        else:
            from .multigrid import Multigrid  # Numba is slow to import

            W, order, position = renumbered(W)
            self._multigrid, self._node = Multigrid(W, ground[order]), position[self._node]

    def solve(self, B: Array, tol: float = 1e-6) -> Solution:
        """Solve for the (n, K) matrix B, to within about ``tol`` of X's largest entry."""
        B, K = membership(self._node) @ B, B.shape[1]
        if self.is_direct:
            X = linalg.cho_solve(self._factor, B, check_finite=False)
            error = _largest((B + self._W @ X) / self._diagonal - X) / (_largest(X) or 1)
            return Solution(X[self._node], True, [error])
        runs, history = [self._multigrid.steps(part) for part in _column_groups(B)], []
        for _ in range(MAX_STEPS):
            parts, sizes, errors = zip(*in_threads(_step, runs), strict=True)
            history.append(max(errors) / (max(sizes) or 1))
            if history[-1] <= tol:
                break
        return Solution(np.hstack(parts)[:, :K].take(self._node, 0), history[-1] <= tol, history)

    def precondition(self, B: Array) -> Array:
        """Return a rough solution: one step's worth of :meth:`solve`."""
        if self.is_direct:
            return self.solve(B).X
        return self._multigrid.cycle(membership(self._node) @ B).take(self._node, axis=0)


def cholesky(W: Sparse, diagonal: Array) -> tuple[Array, bool]:
    """Return the dense factor of diag(diagonal) - W, for ``scipy.linalg.cho_solve``."""
    A = (-W).toarray(order="F")
    np.fill_diagonal(A, diagonal)
    return linalg.cho_factor(A, lower=True, overwrite_a=True, check_finite=False)


def contracted(W: Sparse, groups: Array) -> Sparse:
    """Return the graph of the groups of nodes, in which parallel edges add up."""
    members = Sparse(membership(groups))
    return without_loops(members @ Sparse((W.data, groups[W.indices], W.indptr), members.T.shape))


def renumbered(W: Sparse) -> tuple[Sparse, Array, Array]:
    """Number the nodes in breadth-first order, if that brings neighbours closer in memory.

    Returns the new W, the old number of each new node, and the new number of each old one.
    """
    order, some = np.arange(W.shape[0], dtype=np.int32), np.arange(0, W.nnz, 1 + W.nnz // 200)
    gaps = np.abs(np.searchsorted(W.indptr, some) - W.indices[some])
    if np.sum(gaps < 2000) >= len(some) / 2 or _is_small_world(W):
        return W, order, order
    order = csgraph.reverse_cuthill_mckee(W, symmetric_mode=True).astype(np.int32)
    position, W = np.empty_like(order), W[order]
    position[order] = np.arange(len(order))
    return sparse.csr_array((W.data, position[W.indices], W.indptr), W.shape), order, position


def without_loops(W: Sparse) -> Sparse:
    """Remove the diagonal and the stored zeros of W, in place, and return it."""
    rows = np.arange(W.shape[0], dtype=W.indices.dtype).repeat(np.diff(W.indptr))
    W.data[rows == W.indices] = 0
    W.eliminate_zeros()
    return W


def _is_small_world(W: Sparse) -> bool:
    """Whether each hop from a typical node multiplies the reach, as in a random graph."""
    reach = np.argsort(np.diff(W.indptr))[[W.shape[0] // 2]]
    while len(reach) < W.shape[0] / 10:
        reach, before = np.flatnonzero(np.bincount(W[reach].indices)), len(reach)
        if len(reach) <= 5 * before:
            return False
    return True


def _column_groups(B: Array) -> list[Array]:
    """A few columns cost no more than one. More are split into an even number of groups."""
    K = B.shape[1]
    count = 1 if K <= 4 else 2 * -(-K // (2 * MAX_LANES))
    width = -(-K // count)
    width += width % 2 * (width > 1)  # each width is compiled anew, and an odd one is no quicker
    B = np.pad(B, [(0, 0), (0, -K % width)])
    return [np.ascontiguousarray(part) for part in np.hsplit(B, B.shape[1] // width)]


def _step(run: Iterator[tuple[Array, Array]]) -> tuple[Array, float, float]:
    X, direction = next(run)
    return X, _largest(X), _largest(direction)


def _largest(X: Array) -> float:
    return float(max(X.max(initial=0), -X.min(initial=0)))


def solve_decaying(W: Sparse, ground: Array, B: Array) -> Solution:
    """Solve for a B >= 0 whose solution fades with distance, with each row accurate at its scale.

    An iterative solver is accurate relative to the largest row. So the rows far below that are
    solved for again, with the others held fixed. Rows below 1e-250 are left at zero.
    """
    X, rows, history = np.zeros_like(B), np.arange(len(B)), []
    tol = 1e-7  # mostly one round will do. If not, longer rounds are fewer
    while B.max() > 1e-250:
        solver, size = LaplacianSolver(W, ground), B.max()
        part = solver.solve(B / size, tol)
        history += part.history
        totals = part.X.sum(axis=1)
        done = totals >= (0 if solver.is_direct else 1e4 * tol * totals.max())
        X[rows[done]] = solved = size * np.maximum(part.X[done], 0)
        if done.all() or not part.converged:
            return Solution(X, part.converged, history)
        border = W[~done][:, done]
        W, ground, rows = W[~done][:, ~done], ground[~done] + border.sum(axis=1), rows[~done]
        B, tol = B[~done] + border @ solved, 1e-11
    return Solution(X, True, history)
