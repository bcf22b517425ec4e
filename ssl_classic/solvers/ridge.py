"""Kernel ridge regression, with the answers that it would give if labels were left out."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from .inverse import inverse_and_log_det

#: The first fit is kept unless another's summed leave-one-out loss is lower by this much.
HANDICAP = 0.5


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

    def without(self, rows: Array) -> "RidgeFit":
        """Return the fit to the other rows, by the inverse of a partitioned matrix."""
        kept = np.delete(np.arange(len(self.Y)), rows)
        H_kr = self.H[np.ix_(kept, rows)]
        H = self.H[np.ix_(kept, kept)] - H_kr @ np.linalg.solve(self.H[np.ix_(rows, rows)], H_kr.T)
        return RidgeFit(H, H @ self.Y[kept], self.Y[kept])


def ridge_targets(codes: Array, n_classes: int) -> Array:
    """Return Y: one-hot rows minus 1/K, so that a prediction of 0 favours no class."""
    return np.eye(n_classes)[codes] - 1 / n_classes


def kernel_ridge(G: Array, Y: Array, ridge: float) -> RidgeFit:
    """Minimise |G alpha - Y|^2 + ridge trace(alpha' G alpha) for a positive semidefinite G."""
    H, _ = inverse_and_log_det(G + ridge * np.eye(len(G)))
    return RidgeFit(H, H @ Y, Y)


def in_range(scores: Array) -> Array:
    """Clip a regression's scores to the range of its targets."""
    return np.clip(scores, -1 / scores.shape[-1], 1 - 1 / scores.shape[-1])


def squared_loss(scores: Array, Y: Array) -> Array:
    """Return each row's squared error, after clipping the scores to the range of the targets."""
    errors = in_range(scores) - Y
    return np.asarray(np.einsum("...k,...k->...", errors, errors))


def best_fit(fits: list[RidgeFit]) -> int:
    """Return the index of the fit with the least leave-one-out loss, allowing for ``HANDICAP``.

    A class's only label is skipped, since no fit can predict it from the others.
    """
    own = fits[0].Y > 0
    judged = own @ own.sum(axis=0) > 1
    losses = np.array([squared_loss(fit.leave_one_out(), fit.Y) @ judged for fit in fits])
    return int(np.argmin(losses + (np.arange(len(fits)) > 0) * HANDICAP))
