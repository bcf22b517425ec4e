"""Entropy regularisation: logistic regression that is also confident on the unlabeled rows.

With p = softmax(W x + b) and the entropy H(p) = -sum_k p_k log p_k, Grandvalet and Bengio minimise

    sum_labeled -log p(y | x)  +  lambda sum_unlabeled H(p)  +  |W|^2 / (2 C).

H is large only near the class boundary, so the boundary moves to where rows are few. It could also
move outside the data and put every row in one class. For l labeled and u unlabeled rows, the
defaults therefore multiply lambda by min(1, l / u), so that the pool weighs no more than the
labels, and add  mu l max(1, lambda) KL(q || mean p),  which ties the mean prediction on all rows to
their class shares q.
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from ...arrays import Array, Matrix, Table
from ...base import IterativeClassifier, Step, Steps
from ...parameters import check_choice, check_integer, check_real
from ...solvers.precision import in_working_precision
from ...solvers.softmax import (
    cross_entropy,
    fit_linear,
    linear_descent,
    log_softmax,
    logits,
    softmax,
)


def entropy_loss(
    Z: Array, codes: Array, weight: float, balance: float, q: Array, costs: Array | None = None
) -> tuple[float, Array]:
    """Return the loss of the logits Z, labeled rows first, and its gradient in Z.

    ``weight`` multiplies each unlabeled row's entropy, ``balance`` the KL divergence, and ``costs``
    the labeled rows' losses.
    """
    l, n = len(codes), len(Z)
    supervised, Z[:l] = cross_entropy(Z[:l], codes, costs)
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


@dataclass(eq=False, repr=False)
class EntropyRegularizedLogisticRegression(IterativeClassifier):
    """Logistic regression that also minimises the entropy of its unlabeled predictions.

    Minimises  cross-entropy + entropy_weight * entropy + balance_weight * KL + |W|^2 / (2 C),
    starting from the supervised fit. ``fit``'s ``sample_weight`` weighs the labeled rows.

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
    cap_pool : bool, default=True
        Multiply lambda by min(1, l / u).
    max_iter : int, default=1000
    tol : float, default=1e-6
        Stop when a step gains less than this share of the objective.
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    Attributes
    ----------
    coef_ : ndarray of shape (K, d)
    intercept_ : ndarray of shape (K,)
        As in :class:`SoftmaxRegression`.
    class_shares_ : ndarray of shape (K,) or None
        None if the KL term is off.
    entropy_weight_history_ : ndarray of shape (steps,)
        0 for the supervised start, and lambda for each later step.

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

    entropy_weight: float = 1.0
    _: KW_ONLY
    C: float = 30.0
    balance_weight: float = 3.0
    class_shares: Table = None
    cap_pool: bool = True
    max_iter: int = 1000
    tol: float = 1e-6
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "minimum entropy logistic regression (Grandvalet and Bengio 2005)"
    _published = {"balance_weight": 0, "cap_pool": False}
    _unlabeled_weight = "entropy_weight"
    _accepts_sparse = True

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        self._check_parameters()
        given, K = codes[self.labeled_], len(self.classes_)
        costs = None if sample_weight is None else sample_weight[self.labeled_]
        l, u = len(given), len(codes) - len(given)
        self.class_shares_, q = None, np.full(K, 1 / K)
        if u and self.balance_weight:
            q = self._shares_of_all_rows(X, codes, np.bincount(given))
        X = in_working_precision(X)[np.argsort(~self.labeled_, kind="stable")]
        limits: dict[str, Any] = {"max_iter": self.max_iter, "tol": self.tol}

        supervised = partial(cross_entropy, codes=given, weights=costs)
        start, lam = fit_linear(X[:l], supervised, K, 1 / self.C, **limits), self.entropy_weight
        weight = lam * l / max(l, u) if self.cap_pool else lam
        balance = self.balance_weight * l * max(1, lam)
        loss = partial(entropy_loss, codes=given, weight=weight, balance=balance, q=q, costs=costs)
        descent = linear_descent(X, loss, K, 1 / self.C, start=start[:2], **limits) if u else []
        for step, (W, b, objective, self.converged_) in enumerate(chain([start], descent)):
            self._weights, self.entropy_weight_history_ = (W, b), lam * (np.arange(step + 1) > 0)
            self.coef_, self.intercept_ = self._in_given_units(W, b)
            yield Step(objective)
        return None

    def _predict_scores(self, X: Matrix) -> Array:
        return softmax(logits(X, *self._weights))

    def _check_parameters(self) -> None:
        for name in ("entropy_weight", "balance_weight", "tol"):
            check_real(name, getattr(self, name))
        check_real("C", self.C, ends="()")
        check_choice("cap_pool", self.cap_pool, [False, True])
        check_integer("max_iter", self.max_iter)
