"""The passive-aggressive learner with the polynomial kernel k(x, z) = (x . z + bias^2)^degree."""

from collections.abc import Iterable

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from ...arrays import Array, Matrix, row_blocks, stack_rows

#: Every row may have to be stored and compared with every other.
MAX_STORED_ROWS = 30_000


class KernelLearners:
    """K learners f(x) = sum_i A_i k(x_i, x), which store the rows that they update on."""

    def __init__(self, n_features: int, n_learners: int, degree: int, bias: float) -> None:
        self.degree, self.bias = degree, bias
        self.support: Matrix = np.empty((0, n_features))
        self.A = np.empty((0, n_learners))

    def learn(self, X: Matrix, signs: Array, passes: Iterable[Array], _: Array) -> None:
        """Visit the rows of X in the order of each pass; ``signs`` is (n, K), +1 or -1."""
        n_old, n = len(self.A), X.shape[0]
        if n_old + n > MAX_STORED_ROWS:
            raise ValueError(
                f"algorithm='kernel_pa' may have to store {n_old + n:,} rows, above its limit of "
                f"{MAX_STORED_ROWS:,}. Use a linear algorithm, after scikit-learn's Nystroem or "
                "PolynomialCountSketch if the boundary must bend."
            )
        rows = stack_rows(self.support, X)
        A = np.vstack([self.A, np.zeros(signs.shape)])
        for order in passes:
            for block in row_blocks(n, 1, 256):
                visited = n_old + order[block]
                stored = np.flatnonzero(A.any(axis=1))
                F = self._kernel(rows[visited], rows[stored]) @ A[stored]
                G = self._kernel(rows[visited], rows[visited])
                steps = np.zeros_like(F)
                for i, y in enumerate(signs[order[block]]):
                    if G[i, i] > 0:
                        m = y * (F[i] + G[i, :i] @ steps[:i])
                        steps[i] = y * np.maximum(0, 1 - m) / G[i, i]
                A[visited] += steps
        stored = np.flatnonzero(A.any(axis=1))
        self.support, self.A = rows[stored], A[stored]

    def margins(self, X: Matrix) -> Array:
        """Return f(x) for each row and learner."""
        blocks = row_blocks(X.shape[0], len(self.A), 2**22)
        return np.vstack([self._kernel(X[rows], self.support) @ self.A for rows in blocks])

    def _kernel(self, X: Matrix, Z: Matrix) -> Array:
        products = safe_sparse_dot(X.astype(float), Z.astype(float).T, dense_output=True)
        return (products + self.bias**2) ** self.degree
