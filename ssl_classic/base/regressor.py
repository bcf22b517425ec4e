"""The base class of the regressors: validation, targets and transduction around two hooks."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Matrix, Table, count_rows
from ..labels import read_targets
from .estimator import SemiSupervisedEstimator, score_labeled


class SemiSupervisedRegressor(RegressorMixin, SemiSupervisedEstimator, ABC):
    """A regressor that learns from labeled and unlabeled rows together.

    A method writes ``__init__`` and two hooks, :meth:`_fit_values` and :meth:`_predict_values`.

    Attributes
    ----------
    transduction_ : ndarray of shape (n,)
        The value of every training row. Given values are kept.
    labeled_ : ndarray of shape (n,)
        True for the training rows that came with a value.
    unreached_ : ndarray
        The indices of the training rows that no label reached.
    """

    @abstractmethod
    def _fit_values(self, X: Matrix, y: Array) -> Array:
        """Fit, and return the values of the training rows. Those of labeled rows are not used.

        X has been preprocessed, and y is NaN in the unlabeled rows. ``fit`` takes whichever
        further keywords this method does, such as ``sample_weight``.
        """

    @abstractmethod
    def _predict_values(self, X: Matrix) -> Array:
        """Return the values of new rows, each computed without regard to the rest."""

    def fit(self, X: Table, y: Table, **fit_params: Any) -> Self:
        """Learn from all rows of X; NaN or None in y marks a row as unlabeled."""
        with self._threads():
            X, y = self._start_fit(X), read_targets(y)
            check_consistent_length(range(count_rows(X)), y)
            self.labeled_, self.unreached_ = ~np.isnan(y), np.empty(0, dtype=np.intp)
            if not self.labeled_.any():
                raise ValueError("y has no labeled row: at least one row needs a value.")
            fit_params = self._check_fit_params(self._fit_values, len(y), fit_params)
            if self._ignores_pool():
                rows = np.flatnonzero(self.labeled_)
                X = self._preprocess(X, fit_on=rows)
                self._fit_values(X[rows], y[rows], **{k: v[rows] for k, v in fit_params.items()})
                values = self._predict_values(X)
            else:
                values = self._fit_values(self._preprocess(X, fit_on=slice(None)), y, **fit_params)
            self.transduction_ = np.where(self.labeled_, y, values)
        return self

    def predict(self, X: Table) -> Array:
        """Return the value of each new row (induction)."""
        check_is_fitted(self)
        with self._threads():
            return self._predict_values(self._preprocess(self._validate_X(X, reset=False)))

    def score(self, X: Table, y: Table, sample_weight: Table = None) -> float:
        """Return R^2 of :meth:`predict` on the labeled rows of (X, y)."""
        predicted, y = self.predict(X), read_targets(y)
        return score_labeled(r2_score, y, predicted, ~np.isnan(y), sample_weight)
