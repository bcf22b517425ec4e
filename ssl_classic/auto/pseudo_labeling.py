"""Pseudo-labelling smoothed over a graph: the candidate that learns from the whole pool.

Scores F start as kernel ridge regression on the labels. Each round then takes four steps.

1. Smooth: S <- (1 - a) F + a P S a few times, where P averages over a row's neighbours.
2. Give each unlabeled row its best class in S as a pseudo-label.
3. Let F be the soft nearest-mean classifier of those pseudo-labels, scaled to fit the true labels.
4. Add kernel ridge regression on what F still gets wrong at the true labels.

The means learn from every row which features matter. Step 4 keeps them from drifting away from the
labels. It is akin to Iscen et al. (2019) and Lazarou et al. (2021), with no network to train.
"""

import numpy as np
from scipy import sparse

from ..arrays import Array, lead, membership
from ..base import SemiSupervisedClassifier
from ..class_shares import shares_from_counts
from ..graph import KNNGraph
from ..graph.induction import neighbor_mean
from ..labels import UNLABELED, class_counts
from ..solvers.products import squared_distances
from ..solvers.ridge import kernel_ridge, ridge_targets
from ..solvers.softmax import log_softmax
from .probabilities import TRUST_IN_SHARES, matching_shift
from .problem import ANCHOR_ROWS

#: The ridge of the kernel regression.
RIDGE = 0.1
#: The rounds end when fewer than this share of the pseudo-labels change.
MAX_ROUNDS, SETTLED = 8, 0.02


class SmoothedPseudoLabels(SemiSupervisedClassifier):
    """The rounds above, on principal components in random order, given their fitted graph.

    Parameters
    ----------
    graph : KNNGraph
    steps : int
        The steps of smoothing; a is steps / (steps + 1).
    whiten : bool
        In step 3, divide each squared component by its variance plus the mean variance.
    balance : bool
        In the first round, step 2 shifts the scores to the shares that the label counts suggest.
        Go halfway to them in the later rounds too.
    """

    _score_kind = "margins"

    def __init__(self, graph: KNNGraph, steps: int, whiten: bool, balance: bool) -> None:
        self.graph = graph
        self.steps = steps
        self.whiten = whiten
        self.balance = balance

    def _fit_scores(self, X: Array, codes: Array) -> Array:
        X, K, a = X.astype(np.float32), len(self.classes_), self.steps / (self.steps + 1)
        W = self.graph.affinity_ ** (1 / 3)  # flatter weights average over more neighbours
        aP = (sparse.diags_array(a / (W.sum(axis=1) + 1e-300)) @ W).astype(X.dtype)
        anchors = np.flatnonzero(codes != UNLABELED)[: max(ANCHOR_ROWS, 2 * K)]
        variances = X[-3000:].var(axis=0)
        metric = 1 / (1 + self.whiten * variances / (variances.mean() or 1))
        shares = shares_from_counts(class_counts(codes, K))
        self._anchors, self._gamma = X[anchors], 1.5 / (variances.sum() or 1)
        G, Y = self._kernel(X), ridge_targets(codes[anchors], K)
        H = kernel_ridge(G[anchors].astype(float), Y, RIDGE).H

        self._coef, self._intercept, self._scale = np.zeros((X.shape[1], K)), np.zeros(K), 0.0
        F, classes = np.zeros((len(X), K), X.dtype), codes
        for number in range(MAX_ROUNDS + 1):
            self._alpha = (H @ (Y - F[anchors])).astype(X.dtype)
            F += G @ self._alpha
            S, own = F, (1 - a) * F
            for _ in range(self.steps):
                S = aP @ S
                S += own
            # The first scores vary so little that a slight bias would give one class every row.
            trust, T = 1 if number == 0 else self.balance * TRUST_IN_SHARES, lead(S[-3000:]).mean()
            self._shift = trust * T / 2 * matching_shift(2 * S[-3000:] / (T or 1), shares)
            best = (S + self._shift).argmax(axis=1)
            before, classes = classes, np.where(codes == UNLABELED, best, codes)
            if number == MAX_ROUNDS or np.mean(classes != before) < SETTLED:
                break
            F = self._fit_means(X, metric, classes, anchors, Y)
        self._of_nodes = np.empty((self.graph.node_of_row_.max() + 1, K), X.dtype)
        self._of_nodes[self.graph.node_of_row_] = S
        return np.asarray(S + self._shift)

    def _fit_means(
        self, X: Array, metric: Array, classes: Array, anchors: Array, Y: Array
    ) -> Array:
        means = membership(classes, dtype=X.dtype) @ X / np.bincount(classes)[:, None]
        coef, intercept = (means * metric).T, -(means**2) @ metric / 2
        sharpness = 1 / (lead(X[-1000:] @ coef + intercept).mean() or 1)
        self._coef, self._intercept = ((sharpness * c).astype(X.dtype) for c in (coef, intercept))
        F = self._nearest_mean(X)
        self._scale = max(0.0, float(np.vdot(F[anchors], Y) / (np.sum(F[anchors] ** 2) or 1)))
        return self._scale * F

    def _nearest_mean(self, X: Array) -> Array:
        return log_softmax(X @ self._coef + self._intercept)[1] - 1 / len(self._intercept)

    def _kernel(self, X: Array) -> Array:
        D = squared_distances(X, self._anchors).astype(np.float32, copy=False)
        return np.asarray(np.exp(-np.minimum(self._gamma * D, 30)))

    def _predict_scores(self, X: Array) -> Array:
        F = self._scale * self._nearest_mean(X) + self._kernel(X) @ self._alpha
        around = neighbor_mean(self.graph, X, self._of_nodes, np.zeros(F.shape[1]))
        return np.asarray((F + self.steps * around) / (self.steps + 1) + self._shift)
