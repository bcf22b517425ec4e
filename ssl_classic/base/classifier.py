"""The base class: validation, labels, transduction and prediction around a method's two hooks."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Literal, NamedTuple, Self, TypeAlias

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.metrics import accuracy_score
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Matrix, Table, count_rows, take_rows
from ..class_shares.estimate import shares_from_features
from ..class_shares.imposing import check_shares
from ..labels import UNLABELED, encode_against, encode_labels, one_hot
from .estimator import SemiSupervisedEstimator, score_labeled

#: What a method's class scores are. "votes" are one-hot predictions, with no confidence.
ScoreKind: TypeAlias = Literal["probabilities", "margins", "votes"]


class Task(NamedTuple):
    """The prepared X and codes, the part of both that is ``seen`` by the fit, and its arguments."""

    X: Table
    codes: Array
    seen: tuple[Table, Array]
    fit_params: dict[str, Any]


class SemiSupervisedClassifier(ClassifierMixin, SemiSupervisedEstimator, ABC):
    """A classifier that learns from labeled and unlabeled rows together.

    A method writes ``__init__`` and two hooks, :meth:`_fit_scores` and :meth:`_predict_scores`.
    Both return one score per row and class, two columns for two classes; the highest score wins.
    Two class attributes describe the method: ``_score_kind`` and ``_accepts_sparse``.

    Attributes
    ----------
    classes_ : ndarray of shape (K,)
    transduction_ : ndarray of shape (n,)
        The class of every training row. Given labels are kept.
    class_scores_ : ndarray of shape (n, K)
        The method's scores of the training rows.
    label_distributions_ : ndarray of shape (n, K)
        The same for a method that gives probabilities, with one-hot rows for the given labels.
    labeled_ : ndarray of shape (n,)
        True for the training rows that came with a label.
    unreached_ : ndarray
        The indices of the training rows that no label reached.
    """

    _score_kind: ScoreKind = "probabilities"
    class_shares_: Array | None
    labeled_: Array
    #: The ``sample_weight`` of a fit that sees the pool.
    _row_weights: Array | None = None

    @abstractmethod
    def _fit_scores(self, X: Table, codes: Array) -> Array:
        """Fit, and return the (n, K) class scores of the training rows.

        X has been preprocessed. It is a float32 or float64 array, or a CSR array, and must not be
        modified. ``codes`` holds each row's index in ``self.classes_``, or -1 for an unlabeled
        row. ``fit`` takes whichever further keywords this method does, such as ``sample_weight``.
        """

    @abstractmethod
    def _predict_scores(self, X: Table) -> Array:
        """Return the (m, K) class scores of new rows, each computed without regard to the rest."""

    def fit(self, X: Table, y: Table, **fit_params: Any) -> Self:
        """Learn from all rows of X; NaN or None in y marks a row as unlabeled."""
        with self._threads():
            task = self._begin(X, y, fit_params)
            self._finish(task, self._fit_scores(*task.seen, **task.fit_params))
        return self

    def predict(self, X: Table) -> Array:
        """Return the class of each new row (induction)."""
        best = self._scores_of(X).argmax(axis=1)
        return self.classes_[best]

    @available_if(lambda self: self._score_kind == "probabilities")
    def predict_proba(self, X: Table) -> Array:
        """Return each new row's distribution over ``classes_``."""
        return np.minimum(self._scores_of(X), 1)  # scikit-learn's metrics refuse 1 + 1e-16

    @available_if(lambda self: self._score_kind == "margins")
    def decision_function(self, X: Table) -> Array:
        """Return each new row's margins; with two classes one number, positive for the second."""
        return as_decision(self._scores_of(X))

    def score(self, X: Table, y: Table, sample_weight: Table = None) -> float:
        """Return the accuracy of :meth:`predict` on the labeled rows of (X, y)."""
        best = self._scores_of(X).argmax(axis=1)
        codes = encode_against(self.classes_, y)
        return score_labeled(accuracy_score, codes, best, codes != UNLABELED, sample_weight)

    def _fit_hook(self) -> Callable[..., Any]:
        return self._fit_scores

    def _begin(self, X: Table, y: Table, fit_params: dict[str, Any]) -> Task:
        X = self._start_fit(X)
        codes = self._read_labels(y, count_rows(X))
        self.unreached_, self._row_weights = np.empty(0, dtype=np.intp), None
        fit_params = self._check_fit_params(self._fit_hook(), len(codes), fit_params)
        if self.labeled_.all() or not self._ignores_pool():
            X = self._preprocess(X, fit_on=slice(None))
            self._row_weights = fit_params.get("sample_weight")
            return Task(X, codes, (X, codes), fit_params)
        rows = np.flatnonzero(self.labeled_)
        X, self.labeled_ = self._preprocess(X, fit_on=rows), self.labeled_[rows]
        fit_params = {name: take_rows(value, rows) for name, value in fit_params.items()}
        return Task(X, codes, (take_rows(X, rows), codes[rows]), fit_params)

    def _finish(self, task: Task, scores: Array | None) -> None:
        if len(task.seen[1]) < len(task.codes):
            self.labeled_, scores = task.codes != UNLABELED, None
        self._transduce(self._predict_scores(task.X) if scores is None else scores, task.codes)

    def _settle_shares(self, X: Matrix, codes: Array, parameter: str = "class_shares") -> Array:
        """Set and return ``class_shares_``: the shares that the user gave, or else the estimate."""
        given = check_shares(parameter, getattr(self, parameter), len(self.classes_))
        shares = shares_from_features(X, codes, self._row_weights) if given is None else given
        self.class_shares_ = shares
        return shares

    def _shares_of_all_rows(self, X: Matrix, codes: Array, counts: Array) -> Array:
        """Settle the pool's shares, and combine them with the ``counts`` of the labels."""
        sizes = counts + np.sum(codes == UNLABELED) * self._settle_shares(X, codes)
        return np.asarray(sizes / sizes.sum())

    def _read_labels(self, y: Table, n_rows: int) -> Array:
        classes, codes = encode_labels(y)
        _check_labels(classes, codes, n_rows)
        self.classes_, self.labeled_ = classes, codes != UNLABELED
        return codes

    def _scores_of(self, X: Table) -> Array:
        check_is_fitted(self)
        with self._threads():
            return self._predict_scores(self._preprocess(self._validate_X(X, reset=False)))

    def _transduce(self, scores: Array, codes: Array) -> None:
        labeled = codes != UNLABELED
        self.class_scores_ = scores
        if self._score_kind == "probabilities":
            self.class_scores_ = np.minimum(scores, 1)
            self.label_distributions_ = np.array(self.class_scores_, dtype=float)
            self.label_distributions_[labeled] = one_hot(codes[labeled], len(self.classes_))
        self.transduction_ = self.classes_[np.where(labeled, codes, scores.argmax(axis=1))]


def as_decision(margins: Array) -> Array:
    """Return (m, K) margins as ``decision_function`` does: for two classes one number a row."""
    return (margins[:, 1] - margins[:, 0]) / 2 if margins.shape[1] == 2 else margins


def _check_labels(classes: Array, codes: Array, n_rows: int) -> None:
    if len(codes) != n_rows:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {n_rows} rows and {len(codes)} "
            "labels. y needs an entry for every row, NaN for the unlabeled ones."
        )
    if len(classes) == 0:
        raise ValueError("y has no labeled row: at least two classes need a label each.")
    if len(classes) == 1:
        raise ValueError(
            f"The labeled rows hold only one class, {classes.tolist()[0]!r}: "
            "at least two classes need a label each."
        )
