"""The base class: validation, labels, transduction and prediction around a method's two hooks."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any, Literal, Self, TypeAlias

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Array, Table, count_rows
from ..labels import UNLABELED, encode_against, encode_labels, one_hot
from ..solvers.threads import own_threads

#: What a method's class scores are. "votes" are one-hot answers with no notion of confidence.
ScoreKind: TypeAlias = Literal["probabilities", "margins", "votes"]


class SemiSupervisedClassifier(ClassifierMixin, BaseEstimator, ABC):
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
        The same for a method that gives probabilities, with the given labels as certainties.
    labeled_ : ndarray of shape (n,)
        True for the training rows that came with a label.
    unreached_ : ndarray
        The indices of the training rows that no label reached.
    """

    _score_kind: ScoreKind = "probabilities"
    _accepts_sparse: bool = False

    @abstractmethod
    def _fit_scores(self, X: Table, codes: Array) -> Array:
        """Fit, and return the (n, K) class scores of the training rows.

        X is a float32 or float64 array, or a CSR array, and must not be modified. ``codes`` holds
        each row's index in ``self.classes_``, or -1 for an unlabeled row.
        """

    @abstractmethod
    def _predict_scores(self, X: Table) -> Array:
        """Return the (m, K) class scores of new rows, each computed without regard to the rest."""

    def fit(self, X: Table, y: Table) -> Self:
        """Learn from all rows of X; NaN or None in y marks a row as unlabeled."""
        self.__dict__.pop("transduction_", None)  # a refit that fails must not look fitted
        X = self._validate_X(X, reset=True)
        codes = self._read_labels(y, count_rows(X))
        self.unreached_ = np.empty(0, dtype=np.intp)
        with self._threads():
            self._transduce(self._run(X, codes), codes)
        return self

    def fit_predict(self, X: Table, y: Table) -> Array:
        """Fit, and return the class of every row of X (transduction)."""
        return self.fit(X, y).transduction_

    def predict(self, X: Table) -> Array:
        """Return the class of each new row (induction)."""
        best = self._scores_of(X).argmax(axis=1)
        return self.classes_[best]

    @available_if(lambda self: self._score_kind == "probabilities")
    def predict_proba(self, X: Table) -> Array:
        """Return each new row's distribution over ``classes_``."""
        return np.minimum(self._scores_of(X), 1)  # scikit-learn's metrics forgive no rounding

    @available_if(lambda self: self._score_kind == "margins")
    def decision_function(self, X: Table) -> Array:
        """Return each new row's margins; with two classes one number, positive for the second."""
        scores = self._scores_of(X)
        return (scores[:, 1] - scores[:, 0]) / 2 if len(self.classes_) == 2 else scores

    def score(self, X: Table, y: Table, sample_weight: Table = None) -> float:
        """Return the accuracy of :meth:`predict` on the labeled rows of (X, y)."""
        best = self._scores_of(X).argmax(axis=1)
        codes = encode_against(self.classes_, y)
        check_consistent_length(best, codes, sample_weight)
        labeled = codes != UNLABELED
        if not labeled.any():
            raise ValueError("y has no labeled row to score.")
        weights = None if sample_weight is None else np.asarray(sample_weight)[labeled]
        return float(np.average((best == codes)[labeled], weights=weights))

    def set_params(self, **parameters: Any) -> Self:
        """Set parameters. ``part__name`` also reaches a part that was left at its default."""
        for part in {name.split("__")[0] for name in parameters if "__" in name}:
            if parameters.get(part, getattr(self, part, ...)) is None:
                if part not in self._default_parts():
                    raise ValueError(f"{part} is None, so it has no parameters. Give one first.")
                parameters[part] = self._default_parts()[part]
        return super().set_params(**parameters)

    def _default_parts(self) -> dict[str, Any]:
        """Return the objects that None stands for, by parameter."""
        return {}

    def _read_labels(self, y: Table, n_rows: int) -> Array:
        classes, codes = encode_labels(y)
        _check_labels(classes, codes, n_rows)
        self.classes_, self.labeled_ = classes, codes != UNLABELED
        return codes

    def _run(self, X: Table, codes: Array) -> Array:
        return self._fit_scores(X, codes)

    def _scores_of(self, X: Table) -> Array:
        check_is_fitted(self)
        with self._threads():
            return self._predict_scores(self._validate_X(X, reset=False))

    def _threads(self) -> AbstractContextManager[object]:
        return own_threads()

    def _transduce(self, scores: Array, codes: Array) -> None:
        labeled = codes != UNLABELED
        self.class_scores_ = scores
        if self._score_kind == "probabilities":
            self.class_scores_ = np.minimum(scores, 1)
            self.label_distributions_ = np.array(self.class_scores_, dtype=float)
            self.label_distributions_[labeled] = one_hot(codes[labeled], len(self.classes_))
        self.transduction_ = self.classes_[np.where(labeled, codes, scores.argmax(axis=1))]

    def _validate_X(self, X: Table, reset: bool) -> Table:
        formats = "csr" if self._accepts_sparse else False
        try:
            X = validate_data(
                self, X, reset=reset, accept_sparse=formats, dtype=[float, np.float32]
            )
        except ValueError as error:
            if "could not convert string" not in str(error):
                raise
            raise ValueError(
                f"{type(self).__name__} needs numbers: {error}. Use AutoSSL, or a pipeline with "
                "ssl_classic.model_selection.FrameEncoder for a table or a vectorizer for texts."
            ) from error
        if sparse.issparse(X):
            X = sparse.csr_array(X)
            if not X.has_canonical_format:  # SciPy would tidy the user's arrays in place
                X = X.copy()
                X.sum_duplicates()
        return X

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "transduction_")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = self._accepts_sparse
        return tags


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
