"""Quadratic forms in the weights of a linear model, and the ridge systems that they add up to."""

from collections.abc import Callable
from itertools import islice
from typing import Any, TypeAlias

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator

from ..arrays import Array, Matrix, is_sparse, row_blocks
from .conjugate_gradients import conjugate_gradients
from .threads import for_each

#: A (d, d) array, or an operator that multiplies as one would. Both can be added and scaled.
Form: TypeAlias = Any
MAX_STEPS = 5000


def quadratic_form(X: Matrix, center: Array, M: Callable[[Array], Array], dense: bool) -> Form:
    """Return Z' M Z, with Z = X - center and a symmetric M, as an array if ``dense``.

    M is given by its product with an (n, k) array, and Z is never formed: sparse stays sparse.
    """
    n, d = X.shape

    def multiply(w: Array) -> Array:
        R = M(X @ w - center @ w)
        return np.asarray(X.T @ R - np.outer(center, R.sum(axis=0)))

    if not dense:
        return LinearOperator((d, d), multiply, matmat=multiply, dtype=float)
    A = np.empty((d, d))

    def fill(columns: slice) -> None:
        """A is symmetric, so these columns are needed only down to the diagonal."""
        block = X[:, columns].toarray() if is_sparse(X) else X[:, columns]
        R, upper = M(block - center[columns]), slice(columns.stop)
        A[upper, columns] = X[:, upper].T @ R - np.outer(center[upper], R.sum(axis=0))
        A[columns, upper] = A[upper, columns].T

    for_each(fill, row_blocks(d, 1, max(16, min(256, 2**24 // (n + 1)))))
    return A


def solve_ridge(A: Form, ridge: float, B: Array) -> Array:
    """Solve (A + ridge I) w = B for a positive semi-definite A."""
    if isinstance(A, np.ndarray):
        A = A.copy()
        A.flat[:: len(A) + 1] += ridge
        try:
            L = np.linalg.cholesky(A.T)  # unlike SciPy's, it lets other threads run
            return np.asarray(linalg.cho_solve((L.T, False), B, check_finite=False))
        except np.linalg.LinAlgError:  # the ridge is below the rounding error
            return np.asarray(linalg.lu_solve(linalg.lu_factor(A), B))
    steps = conjugate_gradients(lambda w: A.matmat(w) + ridge * w, np.copy, B)
    for w, direction in islice(steps, MAX_STEPS):
        if np.linalg.norm(direction) <= 1e-7 * np.linalg.norm(B):
            return w
    raise ValueError(f"With {len(B):,} features the ridge is too small to solve for. Raise it.")
