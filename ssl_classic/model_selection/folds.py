"""A splitter and a scorer that make scikit-learn's searches right on partly labeled data."""

import inspect
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import get_scorer, log_loss, make_scorer
from sklearn.model_selection import BaseCrossValidator
from sklearn.utils import check_consistent_length, check_random_state, indexable
from sklearn.utils.metaestimators import available_if

from ..arrays import Array, Seed, Table, take_rows
from ..labels import UNLABELED, encode_against, row_strata
from ..parameters import check_choice, check_integer


class LabeledKFold(BaseCrossValidator):
    """Stratified folds whose test parts hold labeled rows only.

    Every training part keeps all unlabeled rows and a label of every class: a class's only label
    is never held out. The rows of a multi-label y are dealt out at random.

    Parameters
    ----------
    n_splits : int, default=5
    shuffle : bool, default=True
    random_state : int, RandomState or None, default=0

    Examples
    --------
    >>> y = ["a", "a", "b", "b", "c", None]
    >>> [test.tolist() for _, test in LabeledKFold(2, shuffle=False).split(y, y)]
    [[0, 2], [1, 3]]
    """

    def __init__(self, n_splits: int = 5, *, shuffle: bool = True, random_state: Seed = 0) -> None:
        check_integer("n_splits", n_splits, 2)
        check_choice("shuffle", shuffle, [False, True])
        self.n_splits = n_splits
        self.shuffle = shuffle
        self.random_state = random_state

    def get_n_splits(self, X: Table = None, y: Table = None, groups: Table = None) -> int:
        """Return the number of folds."""
        return self.n_splits

    def _iter_test_indices(
        self, X: Table = None, y: Table = None, groups: Table = None
    ) -> Iterator[Array]:
        codes = row_strata(y)
        rows = testable_rows(codes)
        if len(rows) < self.n_splits:
            raise ValueError(
                f"n_splits={self.n_splits}, but only {len(rows)} labeled rows can be held out: "
                "a class's only label never is. Use fewer folds, or label more rows."
            )
        if self.shuffle:
            rows = check_random_state(self.random_state).permutation(rows)
        # Dealt out class by class like cards, no fold gets all the labels of one class.
        rows = rows[np.argsort(codes[rows], kind="stable")]
        for fold in range(self.n_splits):
            yield rows[fold :: self.n_splits]


def testable_rows(codes: Array) -> Array:
    """Return the labeled rows whose class has another label."""
    rows = np.flatnonzero(codes != UNLABELED)
    return rows[np.bincount(codes[rows])[codes[rows]] > 1]


def labeled_scorer(metric: Any = "accuracy", **options: Any) -> Callable[..., float]:
    """Return a scikit-learn scorer that skips the unlabeled rows, whatever marks them.

    Parameters
    ----------
    metric : str or callable, default="accuracy"
        The name of a scikit-learn scorer, a scorer ``(estimator, X, y)``, or a metric
        ``(y_true, y_pred)``.
    **options
        For a metric: what ``sklearn.metrics.make_scorer`` takes, such as ``response_method``,
        ``greater_is_better`` or ``pos_label``. A name takes ``pos_label`` alone: by default the
        class 1 if there is one, and otherwise the second.

    Examples
    --------
    >>> from ssl_classic import LabeledOnly
    >>> X, y = [[0.0], [1.0], [4.0], [5.0]], [0, -1, -1, 1]
    >>> labeled_scorer("f1")(LabeledOnly().fit(X, y), X, y)
    1.0
    """
    if not isinstance(metric, str) and not callable(metric):
        raise ValueError(f"metric must be a scorer's name or a function, got {metric!r}.")
    if callable(metric) and not _is_scorer(metric):
        return _LabeledScorer(make_scorer(metric, **options))
    positive = options.pop("pos_label", None)
    if options:
        raise ValueError(f"The options {sorted(options)} need a metric function, not {metric!r}.")
    if not isinstance(metric, str):
        return _LabeledScorer(metric)
    scorer = _log_likelihood if metric == "neg_log_loss" else get_scorer(metric)
    return _LabeledScorer(scorer, has_positive_class=True, positive=positive)


@dataclass(repr=False)
class _LabeledScorer:
    scorer: Callable[..., float]
    has_positive_class: bool = False
    positive: Any = None

    def __call__(self, estimator: Any, X: Table, y: Table) -> float:
        check_consistent_length(X, y)
        classes = np.asarray(estimator.classes_)
        codes = encode_against(classes, y)
        rows = np.flatnonzero(codes != UNLABELED)
        if not len(rows):
            raise ValueError("y has no labeled row to score. Split it with LabeledKFold.")
        all_known = codes.max() < len(classes)
        truth = classes[codes[rows]] if all_known else np.array(np.array(y, object)[rows].tolist())
        if self.has_positive_class and len(classes) == 2 and all_known:
            names = classes.tolist()
            positive = (1 if 1 in names else names[1]) if self.positive is None else self.positive
            check_choice("pos_label", positive, names)
            estimator, truth = _YesOrNo(estimator, positive), (truth == positive).astype(int)
        return float(self.scorer(estimator, take_rows(indexable(X)[0], rows), truth))

    def __repr__(self) -> str:
        return f"labeled_scorer({self.scorer!r})"


class _YesOrNo(ClassifierMixin, BaseEstimator):
    """A model of two classes, renamed 0 and 1, as scikit-learn's named scorers expect them."""

    def __init__(self, model: Any, positive: Any) -> None:
        self.model, self.positive, self.classes_ = model, positive, np.array([0, 1])
        self._sign = 1 if model.classes_[1] == positive else -1

    def predict(self, X: Table) -> Array:
        return np.asarray(self.model.predict(X) == self.positive, dtype=int)

    @available_if(lambda self: hasattr(self.model, "predict_proba"))
    def predict_proba(self, X: Table) -> Array:
        return np.asarray(self.model.predict_proba(X)[:, :: self._sign])

    @available_if(lambda self: hasattr(self.model, "decision_function"))
    def decision_function(self, X: Table) -> Array:
        return np.asarray(self._sign * self.model.decision_function(X))


def _is_scorer(function: Callable[..., float]) -> bool:
    """A scorer needs three arguments and a metric two."""
    parameters = inspect.signature(function).parameters.values()
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters) == 3


def _log_likelihood(estimator: Any, X: Table, y: Table) -> float:
    """scikit-learn's own scorer fails on a small fold that lacks a class."""
    return -float(log_loss(y, estimator.predict_proba(X), labels=estimator.classes_))
