"""Scorers that skip the unlabeled rows."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import accuracy_score, get_scorer, log_loss, make_scorer, r2_score
from sklearn.utils import check_consistent_length, indexable
from sklearn.utils.metaestimators import available_if

from ..arrays import Array, Table, take_rows
from ..base.adapter import is_regressor
from ..base.classifier import as_decision
from ..labels import UNLABELED, encode_against, read_targets
from ..parameters import check_choice


def labeled_scorer(metric: Any = None, **options: Any) -> Callable[..., float]:
    """Return a scikit-learn scorer that skips the unlabeled rows, whatever marks them.

    Parameters
    ----------
    metric : str or callable, optional
        The name of a scikit-learn scorer, a scorer ``(estimator, X, y)``, or a metric
        ``(y_true, y_pred)``. By default "accuracy", and "r2" for a regressor.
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
    if metric is None:
        metric = _usual_score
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

    def __call__(self, estimator: Any, X: Table, y: Table, sample_weight: Table = None) -> float:
        check_consistent_length(X, y, sample_weight)
        if is_regressor(estimator):
            targets = read_targets(y)
            rows = np.flatnonzero(~np.isnan(targets))
            truth = targets[rows]
        else:
            estimator, rows, truth = self._classes(estimator, y)
        if not len(rows):
            raise ValueError("y has no labeled row to score. Split it with LabeledKFold.")
        more = {} if sample_weight is None else {"sample_weight": np.asarray(sample_weight)[rows]}
        return float(self.scorer(estimator, take_rows(indexable(X)[0], rows), truth, **more))

    def _classes(self, estimator: Any, y: Table) -> tuple[Any, Array, Array]:
        classes = np.asarray(estimator.classes_)
        codes = encode_against(classes, y)
        rows = np.flatnonzero(codes != UNLABELED)
        all_known = codes.max() < len(classes)
        truth = classes[codes[rows]] if all_known else np.array(np.array(y, object)[rows].tolist())
        if self.has_positive_class and len(classes) == 2 and all_known:
            names = classes.tolist()
            positive = (1 if 1 in names else names[1]) if self.positive is None else self.positive
            check_choice("pos_label", positive, names)
            estimator, truth = _YesOrNo(estimator, positive), (truth == positive).astype(int)
        return estimator, rows, truth

    def __repr__(self) -> str:
        return f"labeled_scorer({self.scorer!r})"


class Answers(ClassifierMixin, BaseEstimator):
    """A stand-in classifier that returns stored predictions, so that a scorer can take them."""

    def __init__(self, classes: Array, codes: Array, scores: Callable[[], Array], kind: str):
        self.classes = self.classes_ = classes
        self.codes, self.scores, self.kind = codes, scores, kind

    def predict(self, _: Table) -> Array:
        return self.classes[self.codes]

    @available_if(lambda self: self.kind == "probabilities")
    def predict_proba(self, _: Table) -> Array:
        return self.scores()

    @available_if(lambda self: self.kind == "margins")
    def decision_function(self, _: Table) -> Array:
        return as_decision(self.scores())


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


def _usual_score(estimator: Any, X: Table, y: Table, **weights: Array) -> float:
    metric = r2_score if is_regressor(estimator) else accuracy_score
    return float(metric(y, estimator.predict(X), **weights))


def _log_likelihood(estimator: Any, X: Table, y: Table, **weights: Array) -> float:
    """scikit-learn's own scorer fails on a small fold that lacks a class."""
    return -float(log_loss(y, estimator.predict_proba(X), labels=estimator.classes_, **weights))
