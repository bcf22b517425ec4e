"""Kernel ridge regression, with the answers that it would give if labels were left out."""

from typing import NamedTuple

import numpy as np
from scipy import linalg

from ..arrays import Array


class RidgeFit(NamedTuple):
    """H = (G + ridge I)^-1, the coefficients alpha = H Y, and the targets Y."""

    H: Array
    alpha: Array
    Y: Array

    def leave_one_out(self) -> Array:
        """Return for each row i the prediction of the fit without it: Y_i - alpha_i / H_ii."""
        return np.asarray(self.Y - self.alpha / np.diag(self.H)[:, None])

    def leave_out(self, rows: Array) -> Array:
        """Return the predictions at ``rows`` of the fit without any of them."""
        return self.Y[rows] - np.linalg.solve(self.H[np.ix_(rows, rows)], self.alpha[rows])

    def leave_two_out(self) -> Array:
        """Return (l, l, K): at [i, j] the prediction of row j by the fit without rows i and j."""
        h = np.diag(self.H)
        ratio = self.H / h[:, None]
        np.fill_diagonal(ratio, 0)
        alpha = self.alpha - ratio[:, :, None] * self.alpha[:, None]
        return np.asarray(self.Y - alpha / (h - ratio * self.H)[:, :, None])


def kernel_ridge(G: Array, Y: Array, ridge: float) -> RidgeFit:
    """Minimise |G alpha - Y|^2 + ridge trace(alpha' G alpha) for a positive semidefinite G."""
    factor = linalg.cholesky(G + ridge * np.eye(len(G)), check_finite=False)
    upper, _ = linalg.lapack.dpotri(factor, overwrite_c=True)
    H = upper + upper.T
    np.fill_diagonal(H, np.diag(upper))
    return RidgeFit(H, H @ Y, Y)
