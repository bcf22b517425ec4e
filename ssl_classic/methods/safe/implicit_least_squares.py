"""Implicitly constrained least squares: use the pool only as far as no labeling of it could object.

Let Y hold a one-hot row for each data row, and f(x) = W x + b. The loss on all rows is

    L(f) = sum_i |f(x_i) - Y_i|^2 + alpha |W|^2.

Each soft labeling Q of the pool gives a fit f_Q that minimises L. These fits form a convex set,
which holds the fit f* to the true labels. Project the supervised fit f_0 on that set, in the norm

    |f|^2 = sum_i |f(x_i)|^2 + alpha |W|^2.

L(f) is |f - f*|^2 plus a constant, and a projection comes no farther from any point of the set. So
whatever the true labels are, L does not rise.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Matrix, Table
from ...base import IterativeClassifier, Step, Steps
from ...base.estimator import row_weights
from ...labels import one_hot
from ...parameters import check_integer, check_real
from ...solvers.least_squares import LeastSquares, onto_simplex
from ...solvers.precision import centred
from ...solvers.softmax import logits


@dataclass(eq=False, repr=False)
class ImplicitlyConstrainedLeastSquares(IterativeClassifier):
    """A least squares classifier that the unlabeled rows can only improve.

    Its penalised squared loss on all training rows, with their true labels, is at most that of the
    supervised fit. ``fit``'s ``sample_weight`` multiplies a row's loss.

    Parameters
    ----------
    alpha : float, default=0.3
        The ridge penalty on the weights of the preprocessed features.
    class_shares : array-like of shape (K,) or "labels", optional
        Of the unlabeled rows; by default estimated. Each class's labels then weigh as much as its
        share of all rows, in the loss and so in the guarantee. With "labels", all weigh the same.
    max_iter : int, default=1000
    tol : float, default=1e-4
        Stop when the squared distance |f_Q - f_0|^2 can fall by at most tol (n + itself).
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    Attributes
    ----------
    coef_, intercept_ : ndarray of shapes (K, d) and (K,)
        As in :class:`SoftmaxRegression`.
    soft_labels_ : ndarray of shape (n, K)
        The given labels, and Q for the other rows.
    class_shares_ : ndarray of shape (K,) or None
    guaranteed_gain_ : float
        The loss is at least this much below the supervised fit's, for any labels of the pool.

    References
    ----------
    Krijthe and Loog (2017). Projected estimators for robust semi-supervised classification.

    Examples
    --------
    >>> X, y = [[0.0], [1.0], [-4.0], [5.0]], ["a", "b", None, None]
    >>> model = ImplicitlyConstrainedLeastSquares.textbook().fit(X, y)
    >>> model.coef_[1].round(2), round(model.guaranteed_gain_)  # the labels alone give the slope 1
    (array([0.12]), 63)
    """

    alpha: float = 0.3
    _: KW_ONLY
    class_shares: Table = None
    max_iter: int = 1000
    tol: float = 1e-4
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "the projected, implicitly constrained least squares of Krijthe and Loog (2017)"
    _published = {"alpha": 0, "class_shares": "labels"}
    _score_kind = "margins"
    _accepts_sparse = True

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        check_real("alpha", self.alpha)
        check_integer("max_iter", self.max_iter)
        check_real("tol", self.tol)
        given, pool, weights = self.labeled_, ~self.labeled_, row_weights(codes, 1, sample_weight)
        self.class_shares_, mean = None, np.zeros(X.shape[1])
        if pool.any() and str(self.class_shares) != "labels":
            sizes = np.bincount(codes[given], weights[given])
            q = self._shares_of_all_rows(X, codes, sizes)
            weights[given] *= (q * sizes.sum() / sizes)[codes[given]]
        X, mean = centred(X, np.inf) if isinstance(X, np.ndarray) else (X.astype(float), mean)
        Y = np.asfortranarray(one_hot(codes, len(self.classes_)))
        W_0, b_0 = LeastSquares(X[given], weights[given], self.alpha)(Y[given])
        fit_all = LeastSquares(X, weights, self.alpha)

        def project(V: Array) -> Array:
            Q = onto_simplex(V)
            Q[given] = Y[given]
            return Q

        # Accelerated projected gradient descent in Q. The gradient is f_Q - f_0 on the pool.
        Q = project(logits(X, W_0, b_0))
        previous, k, before = Q, -1, np.inf
        for _ in range(self.max_iter):
            W, b = fit_all(Q)
            D = logits(X, W - W_0, b - b_0)
            distance = weights @ np.einsum("ik,ik->i", D, D) + self.alpha * np.sum((W - W_0) ** 2)
            gap = (weights * pool) @ (np.einsum("ik,ik->i", D, Q) - D.min(axis=1))
            # Short of the optimum, the guarantee holds for this share t of the way from f_0.
            t = max(0, 1 - gap / distance) if distance else 0
            W, b = W_0 + t * (W - W_0), b_0 + t * (b - b_0)
            self._weights = W, b - W @ mean
            self.coef_, self.intercept_ = self._in_given_units(*self._weights)
            self.soft_labels_, self.guaranteed_gain_ = Q, float(t**2 * distance)
            self.converged_ = (1 - t**2) * distance <= self.tol * (weights.sum() + distance)
            yield Step(distance)
            if self.converged_:
                break
            k, before, V = k + 1 if distance < before else 0, distance, Q - D  # restart on a rise
            Q, previous = project(V + k / (k + 3) * (V - previous)), V
        return None

    def _predict_scores(self, X: Matrix) -> Array:
        return logits(X, *self._weights)
