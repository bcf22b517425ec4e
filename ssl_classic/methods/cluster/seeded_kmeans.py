"""Seeded k-means: one mean for each class, started from the labels.

    minimise   sum_i |x_i - mu_(c_i)|^2

Each mean mu_k starts as that of class k's labeled rows. Then two steps alternate: give each row the
class c_i of the nearest mean, and move each mean to the centre of its rows. In the constrained form
the labeled rows keep their classes throughout; in the seeded form they only provide the start.

k-means prefers clusters of equal size. So by default a row goes to the class with the least
|x - mu_k|^2 / 2 - s^2 log q_k, where q_k is the class's share and s^2 the variance of a feature
within the clusters: Bayes' rule for spherical Gaussians.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from ...arrays import Array, Matrix, Table, membership, row_norms
from ...base import IterativeClassifier, Step, Steps
from ...base.estimator import row_weights
from ...parameters import check_choice, check_integer
from ...preprocessing.scaling import column_extremes
from ...solvers.softmax import logits


def class_means(X: Matrix, classes: Array, weights: Array, previous: Array) -> Array:
    """Return the weighted mean of each class. One that has lost all its rows stays where it was."""
    members = membership(classes, len(previous)) * weights
    totals, sizes = safe_sparse_dot(members, X, dense_output=True), members.sum(axis=1)[:, None]
    return np.divide(totals, sizes, out=previous.copy(), where=sizes > 0)


def closeness(X: Matrix, means: Array) -> Array:
    """Return -|x - mu_k|^2 / 2 minus its mean over k, which is linear in x."""
    offsets = means - means.mean(axis=0)
    midpoints = np.sum(offsets * (means + means.mean(axis=0)), axis=1) / 2
    return logits(X, offsets, midpoints.mean() - midpoints)


@dataclass(eq=False, repr=False)
class SeededKMeans(IterativeClassifier):
    """k-means with one cluster for each class, whose starting means come from the labels.

    Minimises the summed squared distances from the rows to their classes' means, weighted by
    ``fit``'s ``sample_weight``.

    Parameters
    ----------
    constrained : bool, default=True
        Keep the labeled rows in their classes. False lets the clusters overrule wrong labels.
    use_shares : bool, default=True
        Favour the larger classes, by the term s^2 log q_k.
    class_shares : array-like of shape (K,), optional
        Of the unlabeled rows, in the order of ``classes_``. By default they are estimated.
    max_iter : int, default=300
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    Attributes
    ----------
    cluster_centers_ : ndarray of shape (K, d)
        The means, in the preprocessed features.
    class_shares_ : ndarray of shape (K,) or None

    References
    ----------
    Basu, Banerjee and Mooney (2002). Semi-supervised clustering by seeding.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [8.0], [9.0], [10.0]]
    >>> SeededKMeans.textbook().fit(X, ["a", None, None, "b", None, None]).cluster_centers_
    array([[1.],
           [9.]])
    """

    constrained: bool = True
    _: KW_ONLY
    use_shares: bool = True
    class_shares: Table = None
    max_iter: int = 300
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "k-means seeded with the labeled rows (Basu, Banerjee and Mooney 2002)"
    _published = {"use_shares": False}
    _score_kind = "margins"
    _accepts_sparse = True

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        for name in ("constrained", "use_shares"):
            check_choice(name, getattr(self, name), [False, True])
        check_integer("max_iter", self.max_iter)
        X = X.astype(float, copy=False)
        weights = row_weights(codes, 1, sample_weight)
        seeds = np.flatnonzero(self.labeled_)
        means = np.zeros((len(self.classes_), X.shape[1]))
        means = class_means(X[seeds], codes[seeds], weights[seeds], means)
        self.class_shares_, log_q = None, np.zeros(len(means))
        if self.use_shares:
            log_q = np.log(np.maximum(self._settle_shares(X, codes), 1e-12))
        squares, classes = weights @ row_norms(X, squared=True), codes
        n_varying, variance = max(1, np.count_nonzero(np.subtract(*column_extremes(X)))), 0.0
        for _ in range(self.max_iter):
            self.cluster_centers_, self._bias = means, variance * (log_q - log_q.mean())
            classes, previous = self._predict_scores(X).argmax(axis=1), classes
            if self.constrained:
                classes[seeds] = codes[seeds]
            means = class_means(X, classes, weights, means)
            sizes = np.bincount(classes, weights, len(means))
            inertia = squares - sizes @ row_norms(means, squared=True)
            variance = inertia / (sizes.sum() * n_varying)
            self.converged_ = np.array_equal(classes, previous)
            yield Step(float(inertia))
            if self.converged_:
                break
        return None

    def _predict_scores(self, X: Matrix) -> Array:
        return closeness(X, self.cluster_centers_) + self._bias
