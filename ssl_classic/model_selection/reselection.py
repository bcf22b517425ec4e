"""Feature re-selection: fit, drop the columns of low permutation importance, and fit again."""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from statistics import fmean
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Array, Seed, Table, count_rows, is_polars, is_sparse, take_rows
from ..base import Adapter, SemiSupervisedClassifier, WrapperMixin, score_kind, seeded_clone
from ..base.adapter import tags_of
from ..methods.softmax_regression import SoftmaxRegression
from ..parameters import check_integer, check_real
from ..preprocessing.frames import FrameEncoder
from .folds import make_folds
from .held_out import OutOfFold, as_list

#: Importance is measured on at most this many labeled rows, and for at most this many columns.
MAX_ROWS, MAX_COLUMNS = 10_000, 5_000


@dataclass(eq=False, repr=False)
class PermutationSelector(WrapperMixin, SemiSupervisedClassifier):
    """Drop the columns that the best models can do without, and fit the best one again.

    A column's importance is how much the score on held-out labels falls when the column is
    replaced by that of random rows. Each fold's model is scored on the fold that it has not seen.
    ``fit`` takes ``groups`` for the folds.

    Parameters
    ----------
    estimator : classifier or list of classifiers, optional
        :class:`~ssl_classic.SoftmaxRegression` by default.
    threshold : float, optional
        Keep the columns whose importance exceeds it. With no rule given, this is 0.
    quantile : float, optional
        Drop this share of the columns, the weakest.
    n_features : int or float, optional
        Keep this number of columns, or this share if a float.
    n_best : int, default=3
        How many of the estimators measure importance.
    metric : str or callable, optional
        As in :func:`labeled_scorer`. By default the negative squared error of the class scores,
        which ties less often than accuracy.
    n_repeats : int, default=5
    cv : int or splitter, default=5
    n_jobs : int, optional
    random_state : int, RandomState or None

    Attributes
    ----------
    importances_ : ndarray of shape (d,)
    support_ : ndarray of shape (d,)
        True for the columns kept. If none would be, all are, with a warning.
    estimator_ : classifier
        The best estimator of the first stage, fitted on the columns kept.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(100, 4))
    >>> PermutationSelector(n_features=1, random_state=0).fit(X, X[:, 2] > 0).support_
    array([False, False,  True, False])
    """

    estimator: Any = None
    _: KW_ONLY
    threshold: float | None = None
    quantile: float | None = None
    n_features: int | float | None = None
    n_best: int = 3
    metric: Any = None
    n_repeats: int = 5
    cv: Any = 5
    n_jobs: int | None = None
    random_state: Seed = None

    def _models(self) -> list[Any]:
        if self.estimator is not None:
            return as_list(self.estimator)
        model = SoftmaxRegression()
        return [
            make_pipeline(FrameEncoder(), model) if hasattr(self, "feature_names_in_") else model
        ]

    def _inner(self) -> Any:
        return self._models()[0]

    def select(self, X: Table) -> Table:
        """Return the columns that were kept, in the container that X came in."""
        check_is_fitted(self)
        return take_columns(self._validate_X(X, reset=False), np.flatnonzero(self.support_))

    def _fit_scores(self, X: Table, codes: Array, groups: Table = None) -> Array:
        self._check_parameters(X)
        rng = check_random_state(self.random_state)
        models = [seeded_clone(model, rng) for model in self._models()]
        folds = make_folds(self.cv, X, codes, groups)
        trains = [fold.train(len(codes)) for fold in folds]
        tests = [fold.test[: MAX_ROWS // 5] for fold in folds]
        rows, K, parallel = np.concatenate(tests), len(self.classes_), Parallel(self.n_jobs)
        result = OutOfFold(rows, codes[rows], np.empty(0), self.classes_, score_kind(models[0]))
        metric, n_repeats = self.metric, self.n_repeats

        def judge(fits: list[Adapter], parts: list[Table], n_copies: int = 1) -> float:
            """Score the models of all folds together, each on copies of its held-out rows."""
            by_fold = [fit.scores(part) for fit, part in zip(fits, parts, strict=True)]
            copies = np.concatenate([scores.reshape(n_copies, -1, K) for scores in by_fold], axis=1)
            return fmean(result._replace(scores=S).selection_score(metric) for S in copies)

        fitted = [
            parallel(
                delayed(Adapter(model, self.classes_).fit)(take_rows(X, train), codes[train])
                for train in trains
            )
            for model in models
        ]
        before = np.array([judge(fits, [take_rows(X, test) for test in tests]) for fits in fitted])
        best = np.argsort(-before, kind="stable")[: self.n_best]
        copies = [take_rows(X, np.tile(test, n_repeats)) for test in tests]
        donors = [take_rows(X, rng.randint(len(codes), size=count_rows(part))) for part in copies]

        def score_without(column: int) -> float:
            parts = [_with_column(*pair, column) for pair in zip(copies, donors, strict=True)]
            return fmean(judge(fitted[j], parts, n_repeats) for j in best)

        after = parallel(map(delayed(score_without), range(X.shape[1])))
        self.importances_ = before[best].mean() - np.array(after)
        self.support_ = self._choose(self.importances_)
        kept = take_columns(X, np.flatnonzero(self.support_))
        self._final = Adapter(models[best[0]], self.classes_).fit(kept, codes)
        self.estimator_ = self._final.model_
        return self._final.training_scores(kept)

    def _predict_scores(self, X: Table) -> Array:
        return self._final.scores(take_columns(X, np.flatnonzero(self.support_)))

    def _validate_X(self, X: Table, reset: bool) -> Table:
        if hasattr(X, "columns"):
            return super()._validate_X(X, reset)
        # A dropped column never reaches the model, so its values are validated here.
        inner = self._inner()
        is_strict = not isinstance(inner, Pipeline) and not tags_of(inner).input_tags.allow_nan
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=None, ensure_all_finite=is_strict
        )

    def _check_parameters(self, X: Table) -> None:
        check_integer("n_best", self.n_best)
        check_integer("n_repeats", self.n_repeats)
        if sum(rule is not None for rule in (self.threshold, self.quantile, self.n_features)) > 1:
            raise ValueError("Give only one of threshold, quantile and n_features.")
        if self.threshold is not None:
            check_real("threshold", self.threshold, -math.inf)
        if self.quantile is not None:
            check_real("quantile", self.quantile, 0, 1)
        if isinstance(self.n_features, float):
            check_real("n_features, as a share,", self.n_features, 0, 1, "(]")
        elif self.n_features is not None:
            check_integer("n_features", self.n_features)
        if len({score_kind(model) for model in self._models()}) > 1:
            raise ValueError("The estimators must all give probabilities, or all give margins.")
        if X.shape[1] > MAX_COLUMNS:
            raise ValueError(
                f"Permutation importance predicts once for each column and is limited to "
                f"{MAX_COLUMNS:,}; X has {X.shape[1]:,}. Use sklearn's SelectKBest first."
            )

    def _choose(self, importances: Array) -> Array:
        d = len(importances)
        if self.quantile is None and self.n_features is None:
            support = importances > (self.threshold or 0) + 1e-12
            if not support.any():
                warnings.warn("No column passed the threshold, so all are kept.", stacklevel=5)
            return support | ~support.any()
        number = self.n_features or 1.0 - (self.quantile or 0)
        number = math.ceil(number * d - 1e-9) if isinstance(number, float) else number
        return np.isin(np.arange(d), np.argsort(-importances, kind="stable")[: max(1, number)])


def _with_column(X: Table, donor: Table, column: int) -> Table:
    """Return a copy of X with one column taken from ``donor``."""
    if is_sparse(X):
        only = np.arange(X.shape[1]) == column
        return sparse.csr_array(X.multiply(~only) + donor.multiply(only))
    if is_polars(X):
        return X.with_columns(donor.to_series(column))
    X = X.copy()
    if hasattr(X, "iloc"):
        X.isetitem(column, donor.iloc[:, column].array)
    else:
        X[:, column] = donor[:, column]
    return X


def take_columns(X: Table, columns: Array) -> Table:
    """Return the columns at these positions, in the container that X came in."""
    return X.iloc[:, columns] if hasattr(X, "iloc") else X[:, columns]
