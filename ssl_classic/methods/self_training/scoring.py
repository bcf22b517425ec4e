"""Ask any classifier about a pool, a block at a time, and show its answers to a rule."""

from typing import Any

import numpy as np
from sklearn.base import is_classifier, is_regressor
from sklearn.utils import check_array

from ...arrays import Array, Table, count_rows, row_blocks, take_rows
from ...base import ScoreKind, class_scores, score_kind
from ...pseudo_labels import Candidates, Selection
from ...solvers.outliers import far_outliers

#: Rows scored at once. It bounds what a pipeline's transformers and a kernel make of the pool.
BLOCK_ROWS = 2**14


def check_classifier(estimator: Any) -> None:
    """Refuse an estimator that cannot give hard labels."""
    is_estimator = hasattr(estimator, "__sklearn_tags__") and not isinstance(estimator, type)
    if is_estimator and is_regressor(estimator):
        raise ValueError(
            f"estimator must be a classifier, but {type(estimator).__name__} is a regressor. A "
            "regressor already fits its own predictions exactly, so they would teach it nothing. "
            "Self-training works by rounding predictions to hard classes."
        )
    if not (is_estimator and is_classifier(estimator)):
        raise ValueError(f"estimator must be a scikit-learn classifier, got {estimator!r}.")


def strays(X: Table, labeled: Array) -> Array:
    """Return the unlabeled rows of a numeric table that lie absurdly far from the others.

    A linear model is surest of just these, and one of them would set the scale of every feature.
    """
    return far_outliers(check_array(X, "csr", dtype=[np.float64, np.float32]), labeled)


def scores_in_blocks(classifier: Any, X: Table, kind: ScoreKind | None = None) -> Array:
    """Return the (n, K) class scores of X."""
    if count_rows(X) <= BLOCK_ROWS:
        return class_scores(classifier, X, kind)
    rows = X.iloc if hasattr(X, "iloc") else X
    blocks = row_blocks(count_rows(X), 1, BLOCK_ROWS)
    return np.concatenate([class_scores(classifier, rows[block], kind) for block in blocks])


def candidates_of(classifier: Any, X: Table, rows: Array, scores: Array) -> Candidates:
    """Return the ``rows`` of X, whose ``scores`` are known, as a rule sees them."""

    def margins() -> Array:
        return scores_in_blocks(classifier, take_rows(X, rows), "margins")

    are_probabilities = score_kind(classifier) == "probabilities"
    has_both = are_probabilities and hasattr(classifier, "decision_function")
    return Candidates(scores, are_probabilities, decision_function=margins if has_both else None)


def explain_empty_selection(rule: Selection, candidates: Candidates) -> str:
    """Say how near the best candidate came."""
    best = f"the largest margin is {candidates.margins.max():.3g}"
    if candidates.are_probabilities:
        best = f"the highest probability is {candidates.scores.max():.3g} and {best}"
    return f"{rule!r} passed none of {len(candidates.scores)} rows, where {best}. Loosen the rule."
