"""The RBF kernel as an explicit feature map, so that a linear solver fits a kernel machine."""

import numpy as np
from scipy import linalg, sparse
from sklearn.utils import check_random_state
from sklearn.utils.extmath import row_norms, safe_sparse_dot

from ..arrays import Array, Matrix, Seed, row_blocks
from .scaling import isotropic_scaling


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """Return |a - b|^2 for every pair of rows. Centre dense rows first, or digits cancel."""
    D = safe_sparse_dot(A, B.T, dense_output=True)
    D *= -2
    D += row_norms(A, squared=True)[:, None]
    D += row_norms(B, squared=True)
    return np.maximum(D, 0, out=D)


class KernelFeatures:
    """A map phi with phi(a) . phi(b) = exp(-gamma |a - b|^2), from landmark rows of X.

    With G = R'R the kernel matrix of the landmarks, phi(x) = R'^-1 k(landmarks, x). This is exact
    on the rows of X if it has at most ``max_landmarks``, and Nystrom's approximation from a random
    sample otherwise. Pivoting drops the landmarks that the others already span.

    Parameters
    ----------
    X : array or CSR array
    gamma : float or None
        In the units of X. None takes ``sharpness`` over the mean squared distance between rows.
    """

    def __init__(
        self,
        X: Matrix,
        gamma: float | None = None,
        *,
        sharpness: float = 1.0,
        max_landmarks: int = 2000,
        random_state: Seed = None,
    ) -> None:
        self.scaling = isotropic_scaling(X)  # the mean squared distance becomes 2
        unit = self.scaling.scale[0]
        self._scaled_gamma = sharpness / 2 if gamma is None else gamma * unit**2
        self.gamma = self._scaled_gamma / unit**2
        if X.shape[0] > max_landmarks:
            X = X[check_random_state(random_state).choice(X.shape[0], max_landmarks, replace=False)]
        landmarks = self.scaling.apply(X)
        G = np.exp(-self._scaled_gamma * squared_distances(landmarks, landmarks))
        R, pivots, rank, _ = linalg.lapack.dpstrf(G, tol=1e-6)
        self._landmarks = landmarks[pivots[:rank] - 1]
        self._R_inverse = linalg.solve_triangular(R[:rank, :rank], np.eye(rank))

    @property
    def n_features(self) -> int:
        return len(self._R_inverse)

    def transform(self, X: Matrix, dtype: type = np.float64) -> Array:
        """Return phi(x) for each row."""
        return self._kernel_times(X, self._R_inverse, dtype)

    def scores(self, X: Matrix, weights: Array) -> Array:
        """Return phi(X) @ weights for (n_features, K) weights, without forming phi(X)."""
        return self._kernel_times(X, self._R_inverse @ weights, np.float64)

    def _kernel_times(self, X: Matrix, M: Array, dtype: type) -> Array:
        product: Array = np.empty((X.shape[0], M.shape[1]), dtype=dtype)
        width = self.n_features if sparse.issparse(X) else max(self.n_features, X.shape[1])
        for rows in row_blocks(X.shape[0], width, 2**20):
            G = squared_distances(self.scaling.apply(X[rows]), self._landmarks)
            G *= -self._scaled_gamma
            product[rows] = np.exp(G, out=G) @ M
        return product
