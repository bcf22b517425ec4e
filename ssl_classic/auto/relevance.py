"""A Gaussian process that learns which columns matter: automatic relevance determination.

Column j is multiplied by exp(t_j / 2), and all are then scaled to a total variance of 1. The kernel
is 0.3 a . b + exp(-|a - b|^2 / 2) + 0.2. Gradient ascent on t raises the marginal likelihood of the
labels, with the kernel's amplitude maximised out, under the prior t_j ~ N(0, 9).
"""

import numpy as np

from ..arrays import Array
from ..base import SemiSupervisedClassifier
from ..labels import UNLABELED
from ..solvers.products import squared_distances
from ..solvers.ridge import kernel_ridge, ridge_targets

LINEAR, INTERCEPT, NOISE, PRIOR_VARIANCE = 0.3, 0.2, 0.2, 9
#: The number of steps, and their size.
STEPS, RATE = 15, 0.3


def kernel(A: Array, B: Array) -> tuple[Array, Array]:
    """Return the kernel between scaled rows, and its RBF term."""
    R = np.exp(-squared_distances(A, B) / 2)
    return LINEAR * A @ B.T + R + INTERCEPT, R


class RelevanceRegression(SemiSupervisedClassifier):
    """The model above, for centred rows. It ignores unlabeled ones. Scores lie in [0, 1]."""

    def _fit_scores(self, rows: Array, codes: Array) -> Array:
        X, codes = rows[codes != UNLABELED], codes[codes != UNLABELED]
        Y, variances = ridge_targets(codes, len(self.classes_)), np.mean(X**2, axis=0, dtype=float)
        t = np.zeros(X.shape[1])
        for _ in range(STEPS):
            self._scales = np.sqrt(np.exp(t) / (np.exp(t) @ variances or 1))
            self._rows = Z = X * self._scales
            G, R = kernel(Z, Z)
            H, self._alpha, _ = kernel_ridge(G, Y, NOISE)
            # The gradient with respect to the Gram matrix, and then to the logarithmic scales.
            M = self._alpha @ self._alpha.T * len(Y) / np.vdot(self._alpha, Y) - H
            M *= (Y.shape[1] - 1) / 2
            gradient = np.sum(Z * ((M * (LINEAR + R)) @ Z), axis=0) - np.sum(M * R, axis=1) @ Z**2
            gradient -= gradient.sum() * variances * self._scales**2
            t += RATE * np.clip(gradient - t / PRIOR_VARIANCE, -2, 2)
        return self._predict_scores(rows)

    def _predict_scores(self, X: Array) -> Array:
        G, _ = kernel(X * self._scales, self._rows)
        return np.asarray(np.clip(G @ self._alpha + 1 / len(self.classes_), 0, 1))
