"""Targets with several labels a row: an (n, K) table of 0 and 1, with NaN where unknown."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import check_array, check_consistent_length

from ...arrays import Array, Table
from ...labels import UNLABELED


def is_multilabel(y: Table) -> bool:
    """Whether y is a table of two or more columns."""
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def encode_cells(Y: Table) -> Array:
    """Return Y as 0, 1 and -1 for unknown. As for classes, -1 is "no" beside NaN or without 0."""
    Y = Y.toarray() if sparse.issparse(Y) else Y
    Y = check_array(Y, dtype=float, ensure_all_finite="allow-nan", input_name="y")
    unknown = np.isnan(Y)
    if not unknown.any() and (Y == 0).any():
        unknown = Y == -1
    known = Y[~unknown]
    if not (np.isin(known, [0, 1]).all() or np.isin(known, [-1, 1]).all()):
        raise ValueError(
            "A y with several columns must hold 0 and 1, and NaN where unknown; "
            f"got values such as {np.unique(known)[:5].tolist()}."
        )
    return np.where(unknown, UNLABELED, Y == 1).astype(np.int8)


class MultiLabelMixin:
    """Let a classifier with probabilities take a multi-label y as well.

    Its ``_fit_scores`` then gets the (n, K) cells in place of codes, and ``classes_`` numbers the
    columns. Predictions are tables of 0 and 1.
    """

    def fit(self: Any, X: Table, y: Table) -> Any:
        """Learn from all rows of X; NaN in y marks a row, or a single cell, as unlabeled."""
        vars(self).pop("transduction_", None)
        self.multilabel_ = is_multilabel(y)
        if not self.multilabel_:
            return super().fit(X, y)  # type: ignore[misc]
        X, cells = self._validate_X(X, reset=True), encode_cells(y)
        check_consistent_length(X, cells)
        known = cells != UNLABELED
        if not known.any(axis=0).all():
            raise ValueError(f"y has no labeled row in column {known.any(axis=0).argmin()}.")
        self.classes_ = np.arange(cells.shape[1])
        self.labeled_ = known.all(axis=1)
        self.unreached_ = np.empty(0, dtype=np.intp)
        self._transduce(self._run(X, cells), cells)
        return self

    def predict(self: Any, X: Table) -> Array:
        """Return each new row's class, or its row of 0 and 1."""
        if getattr(self, "multilabel_", False):
            return (self.predict_proba(X) > 0.5).astype(int)
        return super().predict(X)  # type: ignore[misc]

    def score(self: Any, X: Table, y: Table, sample_weight: Table = None) -> float:
        """Return the accuracy on the labeled rows, or on the known cells of a multi-label y."""
        if not getattr(self, "multilabel_", False):
            return super().score(X, y, sample_weight)  # type: ignore[misc]
        predicted, cells = self.predict(X), encode_cells(y)
        if cells.shape != predicted.shape:
            raise ValueError(f"y must have the shape {predicted.shape}, got {cells.shape}.")
        rows, columns = np.nonzero(cells != UNLABELED)
        if not len(rows):
            raise ValueError("y has no labeled row to score.")
        check_consistent_length(cells, sample_weight)
        weights = None if sample_weight is None else np.asarray(sample_weight)[rows]
        return float(np.average((predicted == cells)[rows, columns], weights=weights))

    def _transduce(self: Any, scores: Array, codes: Array) -> None:
        if codes.ndim == 1:
            super()._transduce(scores, codes)  # type: ignore[misc]
            return
        self.class_scores_ = scores
        self.label_distributions_ = np.where(codes == UNLABELED, scores, codes)
        self.transduction_ = (self.label_distributions_ > 0.5).astype(int)
