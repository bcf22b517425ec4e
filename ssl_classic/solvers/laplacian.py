"""Solve (diag(ground) + L) X = B, with L the Laplacian of a graph: every graph method's system.

``ground[i] >= 0`` ties node i to the value zero. The matrix is positive definite if every
connected component has some ground.
"""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy import linalg, sparse
from scipy.sparse import csgraph

from ..arrays import Array, Matrix
from .conjugate_gradients import conjugate_gradients
from .stiff_edges import merge_map

#: Up to this many nodes a dense factorisation is the quickest way, as it is for a dense graph.
DENSE_NODES = 1500
#: Steps allowed with the diagonal as preconditioner, and then with the approximate factorisation.
DIAGONAL_STEPS, FACTORED_STEPS = 300, 500

#: Told the estimated relative error after each step.
Progress: TypeAlias = Callable[[float], None]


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

    def __init__(self, W: Matrix, ground: Array, sources: Array | None = None) -> None:
        n = len(ground)
        groups = merge_map(W, ground if sources is None else np.where(sources, np.inf, ground))
        self._node = np.arange(n) if groups is None else groups
        if groups is not None:
            merge = self._gather()
            W, ground = sparse.csr_array(merge @ W @ merge.T), merge @ ground
            W = without_loops(W.maximum(W.T))
        self.is_direct = len(ground) <= DENSE_NODES or len(ground) ** 2 < 4 * W.nnz
        self._is_deep = False
        if not self.is_direct:
            # Numbering the nodes front by front keeps neighbours close in memory. Narrow fronts
            # mean long paths, which plain conjugate gradients would cross one edge in a step.
            order = csgraph.reverse_cuthill_mckee(W, symmetric_mode=True)
            position = np.empty_like(order)
            position[order] = np.arange(len(order))
            W, ground, self._node = W[order], ground[order], position[self._node]
            W = sparse.csr_array((W.data, position[W.indices], W.indptr), shape=W.shape)
            middle = W[len(order) // 2 :][:1000].indices
            self._is_deep = not len(middle) or np.ptp(middle) < 1000 + len(order) / 20
        self._W, self._ground = W, ground
        self._diagonal = ground + W.sum(axis=1)

    def solve(self, B: Array, tol: float = 1e-6, progress: Progress | None = None) -> Solution:
        """Solve for the (n, K) matrix B, to within about ``tol`` of X's largest entry."""
        history: list[float] = []

        def note(error: float) -> bool:
            history.append(error)
            if progress is not None:
                progress(error)
            return error <= tol

        if not len(B):
            note(0.0)
            return Solution(B, True, history)
        B = self._gather() @ B
        if self.is_direct:
            X, converged = linalg.cho_solve(self._cholesky, B, check_finite=False), True
            note(_share((B - self._multiply(X)) / self._diagonal[:, None], X))
        else:
            converged = False
            if not self._is_deep:
                X, converged = self._solve_by_diagonal(B, note)
            if not converged:
                self._is_deep = True
                X, converged = self._solve_by_factor(B, note)
        return Solution(X[self._node], converged, history)

    def _solve_by_diagonal(self, B: Array, note: Callable[[float], bool]) -> tuple[Array, bool]:
        # A small residual can hide a nearly separate cluster that is still wholly wrong. An extra
        # column whose solution is known, all ones, shows the true error.
        inverse = 1 / self._diagonal[:, None]
        steps = conjugate_gradients(
            self._multiply, lambda R: R * inverse, np.column_stack([B, self._ground])
        )
        for X, correction in islice(steps, DIAGONAL_STEPS):
            error = float(np.abs(X[:, -1] - 1).max())
            if note(error if error > 1e-2 else max(error, _share(correction[:, :-1], X[:, :-1]))):
                return X[:, :-1], True
        return X[:, :-1], False

    def _solve_by_factor(self, B: Array, note: Callable[[float], bool]) -> tuple[Array, bool]:
        for X, correction in islice(
            conjugate_gradients(self._multiply, self._factor, B), FACTORED_STEPS
        ):
            if note(_share(correction, X)):
                return X, True
        return X, False

    def _gather(self) -> Matrix:
        n = len(self._node)
        return sparse.csc_array((np.ones(n), self._node, np.arange(n + 1)))

    def _multiply(self, X: Array) -> Array:
        return np.asarray(self._matrix @ X)

    @cached_property
    def _matrix(self) -> Matrix:
        return sparse.csr_array(sparse.diags_array(self._diagonal) - self._W)

    @cached_property
    def _cholesky(self) -> tuple[Array, bool]:
        A = self._matrix.toarray(order="F")
        return linalg.cho_factor(A, lower=True, overwrite_a=True, check_finite=False)

    @cached_property
    def _factor(self) -> Callable[[Array], Array]:
        from .approximate_cholesky import ApproximateCholesky  # Numba is slow to import

        return ApproximateCholesky(self._W, self._ground)


def without_loops(W: Matrix) -> Matrix:
    """Return the CSR array W with no diagonal and no stored zero."""
    return sparse.csr_array(W - sparse.diags_array(W.diagonal()))


def _share(part: Array, whole: Array) -> float:
    return float(max(part.max(), -part.min()) / (max(whole.max(), -whole.min()) or 1))


def solve_decaying(
    W: Matrix, ground: Array, B: Array, progress: Progress | None = None
) -> Solution:
    """Solve for a B >= 0 whose solution fades with distance, giving every row its own digits.

    An iterative solver is accurate relative to the largest row. So the rows far below that are
    solved for again, with the others held fixed. Rows below 1e-250 are left at zero.
    """
    X, rows, history = np.zeros_like(B), np.arange(len(B)), []
    while B.max() > 1e-250:
        solver, size = LaplacianSolver(W, ground), B.max()
        part = solver.solve(B / size, 1e-11, progress)
        history += part.history
        totals = part.X.sum(axis=1)
        done = totals >= (0 if solver.is_direct else 1e-7 * totals.max())
        X[rows[done]] = solved = size * np.maximum(part.X[done], 0)
        if done.all() or not part.converged:
            return Solution(X, part.converged, history)
        border = W[~done][:, done]
        W, ground, rows = W[~done][:, ~done], ground[~done] + border.sum(axis=1), rows[~done]
        B = B[~done] + border @ solved
    return Solution(X, True, history)
