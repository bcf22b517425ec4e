"""Entropy regularisation: logistic regression that wants to be sure about the unlabeled rows.

With p = softmax(W x + b), l labeled rows and u unlabeled ones, minimise

    sum_labeled -log p(y | x)  +  lambda m mean_unlabeled H(p)  +  mu l KL(q || mean p)
                               +  |W|^2 / (2 C),                H(p) = -sum_k p_k log p_k

H is large only near the class boundary, so the boundary moves to where rows are few. It could
also move outside the data and put every row in one class; the third term forbids that by tying
the mean prediction to the class shares q. With m = min(l, u), lambda = 1 lets the pool weigh as
much as the labels, and no unlabeled row more than a labeled one.
"""

from functools import partial

import numpy as np

from ...arrays import Array, Matrix, Table
from ...base import IterativeClassifier
from ...labels import UNLABELED
from ...parameters import check_integer, check_real, check_shares
from ...shares import pool_shares
from ...solvers.scaling import range_scaling, working_dtype
from ...solvers.softmax import cross_entropy, fit_linear, log_softmax, logits, softmax

#: The loss is not convex, so lambda rises through these shares of its value.
ANNEALING = (0.25, 0.5, 1.0)


def entropy_loss(
    Z: Array, codes: Array, weight: float, balance: float, q: Array
) -> tuple[float, Array]:
    """Return the loss of the logits Z, labeled rows first, and its gradient in Z.

    ``weight`` multiplies each unlabeled row's entropy, and ``balance`` the KL divergence.
    """
    l, n = len(codes), len(Z)
    supervised, Z[:l] = cross_entropy(Z[:l], codes)
    log_P, P = log_softmax(Z[l:])
    H = -np.einsum("ik,ik->i", P, log_P)
    mean_p = (np.bincount(codes) + P.sum(axis=0)) / n  # a labeled row counts for its label
    divergence = q @ np.log(q / mean_p)

    # dH/dz_k = -p_k (log p_k + H), and with g = dKL/dp, dKL/dz_k = p_k (g_k - p . g).
    g = (-balance / n * q / mean_p).astype(Z.dtype)
    dZ = log_P
    dZ *= -weight
    dZ += g
    dZ -= (weight * H + P @ g)[:, None]
    dZ *= P
    return supervised + weight * float(H.sum(dtype=float)) + balance * divergence, Z


class EntropyRegularizedLogisticRegression(IterativeClassifier):
    """Logistic regression that also minimises the entropy of its unlabeled predictions.

    Minimises  cross-entropy + entropy_weight * entropy + balance_weight * KL + |W|^2 / (2 C),
    starting from the supervised fit. The features get equal ranges and a total variance of 1.

    Parameters
    ----------
    entropy_weight : float, default=1
        lambda. 0 gives the supervised model.
    C : float, default=30
        The inverse strength of the weight penalty, as in :class:`SoftmaxRegression`.
    balance_weight : float, default=3
        mu, the guard against collapse. It grows with lambda beyond 1.
    class_shares : array-like of shape (K,), optional
        Of the unlabeled rows, in the order of ``classes_``. By default they are estimated.
    max_iter : int, default=1000
        The limit on L-BFGS steps in each stage of annealing.
    tol : float, default=1e-6
        Stop when a step gains less than this share of the objective.
    verbose : bool, default=False

    Attributes
    ----------
    coef_ : ndarray of shape (K, d)
    intercept_ : ndarray of shape (K,)
        Both apply to the features as given, except that texts are first brought to one length.
    entropy_weight_history_ : ndarray of shape (steps,)
        lambda at each step. The objective falls while lambda stays the same.

    References
    ----------
    Grandvalet and Bengio (2005). Semi-supervised learning by entropy minimization.

    Examples
    --------
    >>> X = [[0.0], [0.2], [0.4], [0.6], [0.8], [3.0], [3.2], [3.4], [3.6], [3.8]]
    >>> y = [0, None, None, None, None, 1, None, None, None, None]
    >>> EntropyRegularizedLogisticRegression().fit(X, y).predict([[1.6]])  # nearer the 1's label
    array([0])
    """

    _accepts_sparse = True

    def __init__(
        self,
        entropy_weight: float = 1.0,
        *,
        C: float = 30.0,
        balance_weight: float = 3.0,
        class_shares: Table = None,
        max_iter: int = 1000,
        tol: float = 1e-6,
        verbose: bool = False,
    ) -> None:
        self.entropy_weight = entropy_weight
        self.C = C
        self.balance_weight = balance_weight
        self.class_shares = class_shares
        self.max_iter = max_iter
        self.tol = tol
        self.verbose = verbose

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        for name in ("entropy_weight", "balance_weight", "tol"):
            check_real(name, getattr(self, name))
        check_real("C", self.C, ends="()")
        check_integer("max_iter", self.max_iter)
        given = codes[codes != UNLABELED]
        l, u, K = len(given), len(codes) - len(given), len(self.classes_)
        self._scaling = scaling = range_scaling(X, codes)
        features = scaling.apply(X, working_dtype(X))[np.argsort(~self.labeled_, kind="stable")]
        lambdas: list[float] = []

        def record(objective: float, W: Array, b: Array) -> None:
            self.coef_, self.intercept_ = scaling.to_original(W, b)
            lambdas.append(lam)
            self._record_iteration(objective)

        solve = partial(fit_linear, n_outputs=K, penalty=1 / self.C, max_iter=self.max_iter)
        lam, counts = 0.0, np.bincount(given)
        fit = solve(features[:l], partial(cross_entropy, codes=given), tol=self.tol)
        record(fit.objective, fit.coef, fit.intercept)  # the supervised start counts as one step
        if (q := check_shares("class_shares", self.class_shares, K)) is None:
            q = pool_shares(counts, logits(features[l:], fit.coef, fit.intercept - np.log(counts)))
        q = (counts + u * q) / (l + u)  # the pool's shares, as shares of all rows
        for share in ANNEALING if u and self.entropy_weight else ():
            lam = share * self.entropy_weight
            balance = self.balance_weight * l * max(1, lam)
            loss = partial(
                entropy_loss, codes=given, weight=lam * min(l, u) / u, balance=balance, q=q
            )
            tol = self.tol * (1 if share == 1 else 100)
            fit = solve(features, loss, start=fit[:2], tol=tol, on_iteration=record)

        self.converged_, self.entropy_weight_history_ = fit.converged, np.array(lambdas)
        return self._predict_scores(X)

    def _predict_scores(self, X: Matrix) -> Array:
        return softmax(logits(self._scaling.leveled(X), self.coef_, self.intercept_))
