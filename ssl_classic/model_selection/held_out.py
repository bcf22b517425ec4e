"""Out-of-fold scores: what a model says about each labeled row when it has not seen that label."""

from typing import Any, NamedTuple

import numpy as np
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils import check_consistent_length, indexable
from sklearn.utils.metaestimators import available_if

from ..arrays import Array, Table, take_rows
from ..base import ScoreKind, SemiSupervisedClassifier, class_scores, score_kind
from ..labels import UNLABELED, encode_labels, with_nan
from ..parameters import check_choice, check_integer
from .folds import LabeledKFold, labeled_scorer, testable_rows


class OutOfFold(NamedTuple):
    """The held-out ``rows``, their class ``codes`` and their (m, K) ``scores`` of one ``kind``."""

    rows: Array
    codes: Array
    scores: Array
    classes: Array
    kind: ScoreKind

    @property
    def predictions(self) -> Array:
        """The class that each held-out row was given."""
        return self.classes[self.scores.argmax(axis=1)]

    def score(self, metric: Any = "accuracy") -> float:
        """Return a metric over all folds together; ``metric`` is as in :func:`labeled_scorer`."""
        if metric == "accuracy":
            return float(np.mean(self.scores.argmax(axis=1) == self.codes))
        answers = _Answers(self.classes, self.kind)
        return labeled_scorer(metric)(answers, self.scores, self.classes[self.codes])


def out_of_fold(
    estimator: Any,
    X: Table,
    y: Table,
    *,
    cv: Any = 5,
    protocol: str = "transductive",
    n_jobs: int | None = None,
) -> OutOfFold:
    """Score every labeled row with a model that was fitted without its label."""
    check_choice("protocol", protocol, ["transductive", "inductive"])
    check_consistent_length(X, y)
    (X,) = indexable(X)
    classes, codes = encode_labels(y)
    folds = make_folds(cv, X, codes)
    scores = Parallel(n_jobs)(
        delayed(_fold_scores)(estimator, X, codes, test, protocol) for test in folds
    )
    rows = np.concatenate(folds)
    order = np.argsort(rows, kind="stable")
    rows = rows[order]
    return OutOfFold(rows, codes[rows], np.vstack(scores)[order], classes, score_kind(estimator))


def make_folds(cv: Any, X: Table, codes: Array) -> list[Array]:
    """Return the rows that each fold holds out."""
    if not hasattr(cv, "split"):
        check_integer("cv", cv, 2)
        cv = LabeledKFold(max(2, min(cv, len(testable_rows(codes)))))
    return [test for _, test in cv.split(X, with_nan(codes))]


def fit_on_codes(estimator: Any, X: Table, codes: Array) -> Any:
    """Fit any classifier: a supervised one gets the labeled rows alone."""
    final = estimator[-1] if isinstance(estimator, Pipeline) else estimator
    if isinstance(final, SemiSupervisedClassifier):
        return estimator.fit(X, with_nan(codes))
    if type(final).__module__.startswith("sklearn.semi_supervised"):
        return estimator.fit(X, codes)
    labeled = np.flatnonzero(codes != UNLABELED)
    return estimator.fit(take_rows(X, labeled), codes[labeled])


def _fold_scores(estimator: Any, X: Table, codes: Array, test: Array, protocol: str) -> Array:
    if protocol == "inductive":
        train = np.setdiff1d(np.arange(len(codes)), test)
        model = fit_on_codes(clone(estimator), take_rows(X, train), codes[train])
        return class_scores(model, take_rows(X, test))
    hidden = codes.copy()
    hidden[test] = UNLABELED
    model = fit_on_codes(clone(estimator), X, hidden)
    if isinstance(model, SemiSupervisedClassifier):
        return model.class_scores_[test]
    return class_scores(model, take_rows(X, test))


class _Answers(ClassifierMixin, BaseEstimator):
    """Shows a scorer a matrix of class scores as if a classifier had just computed it."""

    def __init__(self, classes: Array, kind: ScoreKind) -> None:
        self.classes = self.classes_ = classes
        self.kind = kind

    def predict(self, scores: Array) -> Array:
        return self.classes[scores.argmax(axis=1)]

    @available_if(lambda self: self.kind == "probabilities")
    def predict_proba(self, scores: Array) -> Array:
        return scores

    @available_if(lambda self: self.kind == "margins")
    def decision_function(self, scores: Array) -> Array:
        return scores[:, 1] - scores[:, 0] if len(self.classes) == 2 else scores
