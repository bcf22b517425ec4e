"""Pseudo-labelling smoothed over a graph: the candidate that learns from the whole pool.

Scores F start as kernel ridge regression on the labels. Each round then takes four steps.

1. Smooth: S <- (F + 2 P S) / 3 twice, where P averages over a row's neighbours.
2. Give each unlabeled row its best class in S as a pseudo-label.
3. Let F be the probabilities of a Gaussian for each of those classes, scaled to fit the labels.
4. Add kernel ridge regression on what F still gets wrong at the true labels.

The Gaussians learn from every row which features matter. Step 4 keeps them from drifting away from
the labels. It is akin to Iscen et al. (2019) and Lazarou et al. (2021), with no network to train.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import Array, lead, membership
from ..base import SemiSupervisedClassifier
from ..class_shares.imposing import matching_shift
from ..graph import KNNGraph
from ..graph.induction import neighbor_mean
from ..labels import UNLABELED
from ..solvers.products import squared_distances
from ..solvers.ridge import kernel_ridge, ridge_targets
from ..solvers.softmax import log_softmax
from .problem import ANCHOR_ROWS

#: The rounds end when fewer than this share of the pseudo-labels change.
MAX_ROUNDS, SETTLED = 8, 0.005
#: A class with a covariance of its own is modelled in this many components.
#: That covariance is this share of the class's own, and for the rest the pooled one.
QUADRATIC_COMPONENTS, OWN_SHARE = 20, 0.6
#: Step 4's kernel is exp(-GAMMA |a - b|^2 / the total variance).
GAMMA = 1.25
#: Step 2 meets the shares at a temperature of this part of the mean gap between the two highest
#: scores, and step 3 scales the log densities so that their mean gap is ``MEAN_LEAD``.
TEMPERATURE, MEAN_LEAD = 0.15, 2
#: Variances, gaps and shifts come from this many rows.
SAMPLE = 3000


@dataclass(eq=False, repr=False)
class SmoothedPseudoLabels(SemiSupervisedClassifier):
    """The rounds above, on principal components in random order, given their fitted ``graph``.

    Parameters
    ----------
    covariance : "total", "within" or "own"
        That of all rows, the pooled one within the classes, or a mean of that and the class's own.
    shrinkage : float
        This multiple of the mean variance is added to the covariance's diagonal.
    balance : float
        In the first round, step 2 shifts the scores so that the classes get their ``shares``.
        Later rounds go this part of the way; for the rest, the pseudo-labels' shares are the prior.
    gain, ridge : float
        The factor on step 4, and its ridge.
    """

    graph: KNNGraph
    shares: Array
    covariance: str
    shrinkage: float
    balance: float = 0.5
    gain: float = 1.0
    ridge: float = 0.1

    _score_kind = "margins"

    def _fit_scores(self, X: Array, codes: Array) -> Array:
        X, K = X.astype(np.float32, copy=False), len(self.classes_)
        W = self.graph.affinity_.copy()
        W.data **= 1 / 3  # flatter weights average over more neighbours
        P = (sparse.diags_array(1 / (W.sum(axis=1) + 1e-300)) @ W).astype(X.dtype)
        anchors = np.flatnonzero(codes != UNLABELED)[: max(ANCHOR_ROWS, 2 * K)]
        self._anchors, self._gamma = X[anchors], GAMMA / (X[-SAMPLE:].var(axis=0).sum() or 1)
        G, Y = self._kernel(X), ridge_targets(codes[anchors], K)
        H = self.gain * kernel_ridge(G[anchors].astype(float), Y, self.ridge).H
        Z = X[:, :QUADRATIC_COMPONENTS] if self.covariance == "own" else X
        squares = Z.T @ Z / len(Z)

        F, classes = np.zeros((len(X), K), X.dtype), codes
        for number in range(MAX_ROUNDS + 1):
            self._alpha = (H @ (Y - F[anchors])).astype(X.dtype)
            F += G @ self._alpha
            S = (F + 2 * (P @ ((F + 2 * (P @ F)) / 3))) / 3
            # The first scores vary so little that a slight bias would give one class every row.
            trust, T = self.balance if number else 1, TEMPERATURE * lead(S[-SAMPLE:]).mean() or 1
            self._shift = trust * T * matching_shift(S[-SAMPLE:] / T, self.shares)
            best = (S + self._shift).argmax(axis=1)
            before, classes = classes, np.where(codes == UNLABELED, best, codes)
            if number == MAX_ROUNDS or (number and np.mean(classes != before) < SETTLED):
                break
            self._fit_gaussians(Z, squares, classes)
            F = self._probabilities(X)
            self._scale = max(0.0, float(np.vdot(F[anchors], Y) / (np.sum(F[anchors] ** 2) or 1)))
            F *= self._scale
        self._of_nodes = np.empty((self.graph.node_of_row_.max() + 1, K), X.dtype)
        self._of_nodes[self.graph.node_of_row_] = S
        return np.asarray(S + self._shift)

    def _fit_gaussians(self, Z: Array, squares: Array, classes: Array) -> None:
        """Set the means, and a matrix for each class that multiplies rows as its precision does."""
        q = np.bincount(classes) / len(Z)
        self._means = M = membership(classes, dtype=Z.dtype) @ Z / (len(Z) * q[:, None])
        total = squares - np.outer(q @ M, q @ M)
        C = total if self.covariance == "total" else squares - (M.T * q) @ M
        extra = (self.shrinkage * abs(np.trace(total)) + 1e-5 * np.trace(squares) or 1) / len(C)
        C = C + extra * np.eye(len(C))
        if self.covariance == "own":
            offsets = (Z[classes == k] - mean for k, mean in enumerate(M))
            own = np.array([D.T @ D / len(D) for D in offsets]) + extra * np.eye(len(C))
            own = OWN_SHARE * own + (1 - OWN_SHARE) * C
            self._roots = np.linalg.inv(np.linalg.cholesky(own)).astype(Z.dtype)
        else:
            self._coef = np.linalg.solve(C, M.T).astype(Z.dtype)
        self._sharpness = MEAN_LEAD / float(lead(self._log_densities(Z[-1000:])).mean() or 1)
        self._log_prior = (max(0, 1 - 2 * self.balance) * np.log(q)).astype(Z.dtype)

    def _log_densities(self, X: Array) -> Array:
        M = self._means.astype(X.dtype)
        if self.covariance != "own":
            return np.asarray(X @ self._coef - np.sum(M.T * self._coef, axis=0) / 2)
        Z, pairs = np.ascontiguousarray(X[:, : M.shape[1]].T), zip(M, self._roots, strict=True)
        squares = [np.square(R @ (Z - m[:, None])).sum(axis=0) for m, R in pairs]
        log_dets = np.log(self._roots.diagonal(0, 1, 2)).sum(axis=1)
        return np.asarray(log_dets - np.array(squares).T / 2)

    def _probabilities(self, X: Array) -> Array:
        logits = np.asfortranarray(self._sharpness * self._log_densities(X) + self._log_prior)
        return np.subtract(log_softmax(logits)[1], 1 / logits.shape[1], order="C")

    def _kernel(self, X: Array) -> Array:
        D = squared_distances(X, self._anchors).astype(np.float32, copy=False)
        return np.asarray(np.exp(-np.minimum(self._gamma * D, 30)))

    def _predict_scores(self, X: Array) -> Array:
        F = self._scale * self._probabilities(X) + self._kernel(X) @ self._alpha
        around = neighbor_mean(self.graph, X, self._of_nodes, np.zeros(F.shape[1]))
        return np.asarray((F + 2 * around) / 3 + self._shift)
