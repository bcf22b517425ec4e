"""The RBF kernel, its default width, and its feature map. Nothing here scales X."""

import numpy as np
from scipy import linalg
from sklearn.utils import check_random_state

from ..arrays import Array, Matrix, Seed, canonical_order, row_blocks, row_norms, sample_rows
from .products import squared_distances
from .threads import for_each, in_threads

#: The default width comes from the distances between this many rows at most.
WIDTH_ROWS = 400


def rbf_kernel(A: Matrix, B: Matrix, gamma: float) -> Array:
    """Return exp(-gamma |a - b|^2) for every pair of rows, in double precision."""
    A, B = _centred(A, B)
    if isinstance(A, np.ndarray) and isinstance(B, np.ndarray) and A.shape[1] < len(B):
        # With two more columns, one product gives the whole exponent.
        left = np.column_stack([A, row_norms(A, squared=True), np.ones(len(A))])
        G = left @ (-gamma * np.column_stack([-2 * B, np.ones(len(B)), row_norms(B, True)])).T
    else:
        G = squared_distances(A, B)
        G *= -gamma
    return np.exp(G.clip(-100, 0, out=G), out=G)  # the floor keeps clear of denormals


def rbf_gamma(X: Matrix, quantile: float = 0.03) -> float:
    """Return 1 / q, where q is a quantile of the squared distances between distinct rows.

    The kernel then falls to 1 / e at the edge of a neighbourhood that holds this share of the
    rows, or three rows if that is more. ``quantile=0.5`` is the median heuristic.
    """
    sample = X[sample_rows(X, WIDTH_ROWS)]
    sample, _ = _centred(sample, sample)
    D = squared_distances(sample, sample)
    distinct = D[1e-13 * row_norms(sample, squared=True) < D]
    quantile = max(quantile, min(0.5, 3 / X.shape[0]))
    return 1 / float(np.quantile(distinct, quantile)) if len(distinct) else 1.0


def _centred(A: Matrix, B: Matrix) -> tuple[Matrix, Matrix]:
    """Move the origin to a row of B, so that an offset cancels no digits. Distances are kept."""
    if isinstance(A, np.ndarray) and isinstance(B, np.ndarray):
        origin = B[len(B) // 2].astype(float)
        return A - origin, B - origin
    return A.astype(float, copy=False), B.astype(float, copy=False)


class KernelFeatures:
    """A map phi with phi(a) . phi(b) = exp(-gamma |a - b|^2), from landmark rows of X.

    With G = R'R the kernel matrix of the landmarks, phi(x) = R'^-1 k(landmarks, x). This is exact
    on the rows of X if it has at most ``max_landmarks``, and Nystrom's approximation from a random
    sample otherwise. Pivoting drops the landmarks that the others span to within ``tol``, which
    bounds the error of each kernel value. The order of the rows does not matter.
    """

    def __init__(
        self,
        X: Matrix,
        gamma: float,
        *,
        max_landmarks: int = 2000,
        tol: float = 1e-6,
        random_state: Seed = None,
    ) -> None:
        self.gamma, rows = gamma, canonical_order(X)
        if len(rows) > max_landmarks:
            drawn = check_random_state(random_state).choice(len(rows), max_landmarks, replace=False)
            rows = rows[np.sort(drawn)]
        G = rbf_kernel(X[rows], X[rows], gamma)
        np.fill_diagonal(G, 1)
        R, pivots, rank, _ = linalg.lapack.dpstrf(G, tol=tol)
        self.landmarks = X[rows[pivots[:rank] - 1]]
        self._R = np.triu(R[:rank, :rank])

    @property
    def n_features(self) -> int:
        return len(self._R)

    def transform(self, X: Matrix, dtype: type = np.float64) -> Array:
        """Return phi(x) for each row."""
        features: Array = np.empty((X.shape[0], self.n_features), dtype=dtype)
        inverse = linalg.lapack.dtrtri(self._R)[0]
        half = self.n_features // 2

        def fill(rows: slice) -> None:
            G = rbf_kernel(X[rows], self.landmarks, self.gamma)
            # The inverse is triangular, so its first columns need only the first of G.
            block = np.hstack([G[:, :half] @ inverse[:half, :half], G @ inverse[:, half:]])
            block[np.abs(block) < 1e-15] = 0  # their products are denormal in single precision
            features[rows] = block

        for_each(fill, self._blocks(X))
        return features

    def in_features(self, A: Array) -> Array:
        """Turn G' M G, with G = k(X, landmarks), into Phi' M Phi: m^3 work, not n m^2."""
        upper = linalg.lapack.dsygst(A, self._R)[0]
        return np.asarray(np.triu(upper) + np.triu(upper, 1).T)

    def scores(self, X: Matrix, weights: Array) -> Array:
        """Return phi(X) @ weights for (n_features, K) weights, without forming phi(X)."""
        alpha = linalg.solve_triangular(self._R, weights, check_finite=False)

        def of_block(rows: slice) -> Array:
            return rbf_kernel(X[rows], self.landmarks, self.gamma) @ alpha

        return np.vstack(list(in_threads(of_block, self._blocks(X))))

    def _blocks(self, X: Matrix) -> list[slice]:
        width = max(self.n_features, X.size // X.shape[0])
        return row_blocks(X.shape[0], width, max(2**19, 256 * width))
