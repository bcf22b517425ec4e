"""Ridge regression with a second, quadratic penalty on the predictions of all rows."""

from collections.abc import Callable
from itertools import islice

import numpy as np
from scipy import linalg, sparse

from ..arrays import Array, Matrix, row_blocks
from .conjugate_gradients import conjugate_gradients
from .threads import for_each

#: With more features than this the matrix is never formed.
DIRECT_FEATURES = 3000
MAX_STEPS = 5000


def solve_normal_equations(
    X: Matrix, center: Array, M: Callable[[Array], Array], ridge: float, T: Array
) -> Array:
    """Solve (Z' M Z + ridge I) w = Z' T, with Z = X - center and M positive semi-definite.

    M is given by its product with an (n, k) array, and Z is never formed: sparse stays sparse.
    """
    n, d = X.shape

    def back(R: Array) -> Array:
        return np.asarray(X.T @ R - np.outer(center, R.sum(axis=0)))

    if d <= DIRECT_FEATURES:
        A = ridge * np.eye(d)

        def fill(columns: slice) -> None:
            """A is symmetric, so these columns are needed only down to the diagonal."""
            block = X[:, columns].toarray() if sparse.issparse(X) else X[:, columns]
            R, upper = M(block - center[columns]), slice(columns.stop)
            A[upper, columns] += X[:, upper].T @ R - np.outer(center[upper], R.sum(axis=0))

        for_each(fill, row_blocks(d, 1, max(16, min(128, 2**24 // n))))
        return np.asarray(linalg.lu_solve(linalg.lu_factor(np.triu(A) + np.triu(A, 1).T), back(T)))

    B = back(T)
    steps = conjugate_gradients(lambda w: back(M(X @ w - center @ w)) + ridge * w, lambda R: R, B)
    for w, residual in islice(steps, MAX_STEPS):
        if np.linalg.norm(residual) <= 1e-7 * np.linalg.norm(B):
            return w
    raise ValueError(f"With {d:,} features the ridge is too small to solve for. Raise it.")
