"""The inverse of a positive definite matrix, from its Cholesky factor."""

import numpy as np
from scipy import linalg

from ..arrays import Array, row_blocks
from .threads import threads_for_lapack


def inverse_and_log_det(A: Array) -> tuple[Array, float]:
    """Return the inverse of A, and the logarithm of its determinant."""
    with threads_for_lapack(len(A)):
        L = linalg.cholesky(A.T, lower=True, check_finite=False)
        log_det = 2 * np.log(L.diagonal()).sum()
        lower = linalg.lapack.dpotri(L, lower=True, overwrite_c=True)[0]
    for rows in row_blocks(len(A), 1, 256):  # mirrored in tiles, which fit the cache
        lower[rows, rows] += np.tril(lower[rows, rows], -1).T
        lower[rows, rows.stop :] = lower[rows.stop :, rows].T
    return lower.T, log_det
