"""Multinomial logistic regression: the supervised baseline, and the default learner of wrappers.

With p = softmax(W x + b), minimise

    sum_labeled -log p(y | x)  +  |W|^2 / (2 C)
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np

from ..arrays import Array, Matrix
from ..base import IterativeClassifier, Step, Steps
from ..parameters import check_integer, check_real
from ..solvers.precision import in_working_precision
from ..solvers.softmax import cross_entropy, linear_descent, logits, softmax


@dataclass(eq=False, repr=False)
class SoftmaxRegression(IterativeClassifier):
    """Logistic regression on the labeled rows, indifferent to the units of the features.

    It never sees the unlabeled rows, nor does its preprocessing.

    Parameters
    ----------
    C : float, default=30
        The inverse strength of the penalty on the weights of the preprocessed features.
    max_iter : int, default=500
    tol : float, default=1e-6
        Stop when a step gains less than this share of the objective.
    warm_start : bool, default=False
        Start from the previous fit's weights.
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    Attributes
    ----------
    coef_ : ndarray of shape (K, d)
    intercept_ : ndarray of shape (K,)
        In the units of X. They leave out ``AutoScaler``'s clipping and its row normalisation.

    Examples
    --------
    >>> SoftmaxRegression().fit([[0.0], [1e-9], [4e-9], [5e-9]], [0, 0, 1, 1]).predict([[2e-9]])
    array([0])
    """

    C: float = 30.0
    _: KW_ONLY
    max_iter: int = 500
    tol: float = 1e-6
    warm_start: bool = False
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "multinomial logistic regression with an L2 penalty, on the labeled rows alone"
    _accepts_sparse = True

    def _ignores_pool(self) -> bool:
        return True

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        check_real("C", self.C, ends="()")
        check_integer("max_iter", self.max_iter)
        check_real("tol", self.tol)
        K, start = len(self.classes_), None
        if self.warm_start and np.shape(vars(self).get("coef_", ())) == (K, X.shape[1]):
            start = vars(self)["_weights"]
        loss = partial(cross_entropy, codes=codes, weights=sample_weight)
        X = in_working_precision(X)
        fits = linear_descent(
            X, loss, K, 1 / self.C, start=start, max_iter=self.max_iter, tol=self.tol
        )
        for W, b, objective, self.converged_ in fits:
            self._weights = W, b
            self.coef_, self.intercept_ = self._in_given_units(W, b)
            yield Step(objective)
        return None

    def _predict_scores(self, X: Matrix) -> Array:
        return softmax(logits(X, *self._weights))
