"""Ridge regression of many targets on the same rows, and the projection on the simplex."""

import numpy as np
from scipy import linalg
from sklearn.utils.extmath import safe_sparse_dot

from ..arrays import Array, Matrix
from .inverse import inverse_and_log_det
from .products import times, transposed_times

#: The most rows of the matrix that is inverted.
MAX_ORDER = 10_000


class LeastSquares:
    """Minimise sum_i weight_i |W x_i + b - y_i|^2 + alpha |W|^2, for any Y.

    It inverts a d x d or an n x n matrix once, whichever is smaller. If there are many minima,
    W is the shortest.
    """

    def __init__(self, X: Matrix, weights: Array, alpha: float) -> None:
        if min(X.shape) > MAX_ORDER:
            raise ValueError(
                f"Least squares takes at most {MAX_ORDER:,} rows or that many features, and X is "
                f"{X.shape[0]:,} x {X.shape[1]:,}. Reduce the features first, as with TruncatedSVD."
            )
        self._X, self._shares = X, weights / weights.sum()
        self._root, self._mean = np.sqrt(weights)[:, None], self._shares @ X
        self._is_tall = X.shape[0] > X.shape[1]
        if self._is_tall:
            A = X * self._root
            G = safe_sparse_dot(A.T, A, dense_output=True) - weights.sum() * np.outer(
                self._mean, self._mean
            )
        else:
            G = safe_sparse_dot(X, X.T, dense_output=True)
            G -= self._shares @ G
            G -= (G @ self._shares)[:, None]
            G *= self._root * self._root.T
        is_definite = alpha > 1e-10 * G.trace()
        G.flat[:: len(G) + 1] += alpha
        self._inverse = inverse_and_log_det(G)[0] if is_definite else linalg.pinvh(G, rtol=1e-13)

    def __call__(self, Y: Array) -> tuple[Array, Array]:
        """Return the (K, d) W and the K intercepts for the (n, K) targets."""
        level = self._shares @ Y
        R = self._root * (Y - level)
        R = self._root * (R if self._is_tall else times(self._inverse, R))
        W = transposed_times(R, self._X) - np.outer(R.sum(axis=0), self._mean)
        W = W @ self._inverse if self._is_tall else W
        return W, level - W @ self._mean


def onto_simplex(V: Array) -> Array:
    """Return the nearest non-negative rows that sum to 1, by Michelot's algorithm."""
    level = (V.sum(axis=1, keepdims=True) - 1) / V.shape[1]
    for _ in range(V.shape[1] - 1):
        P = np.maximum(V - level, 0)
        excess = P.sum(axis=1, keepdims=True) - 1
        if excess.max(initial=0) < 1e-13:
            return np.asarray(P)
        level += excess / (P > 0).sum(axis=1, keepdims=True)
    return np.asarray(np.maximum(V - level, 0))
