"""Fit copies of a classifier on chosen rows of X, under true labels and pseudo-labels."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import check_array

from ..arrays import (
    Array,
    Seed,
    Table,
    canonical_order,
    count_rows,
    evenly_spaced,
    row_blocks,
    stack_rows,
    take_rows,
)
from ..class_shares.estimate import POOL_ROWS, cross_validate_shares, deal_folds, spreading
from ..class_shares.posterior import shares_from_counts
from ..labels import UNLABELED, class_counts
from ..preprocessing.scaling import AutoScaler
from ..preprocessing.validation import as_numbers
from ..pseudo_labels import Candidates
from .adapter import Adapter, is_pairwise, take_params, training_part
from .classifier import ScoreKind
from .wrapper import seeded_clone

#: Rows scored at once. It bounds the memory that a pipeline's transformers or a kernel need.
BLOCK_ROWS = 2**14


class Member(Adapter):
    """A fitted copy, which scores a large X block by block."""

    codes: Array

    def scores(self, X: Table, kind: ScoreKind | None = None) -> Array:
        """Return the (n, K) class scores of X."""
        if count_rows(X) <= BLOCK_ROWS:
            return super().scores(X, kind)
        rows = X.iloc if hasattr(X, "iloc") else X
        blocks = row_blocks(count_rows(X), 1, BLOCK_ROWS)
        return np.concatenate([self.scores(rows[block], kind) for block in blocks])


@dataclass
class Trainer:
    """An unfitted classifier, with the rows and the arguments that were given to ``fit``."""

    estimator: Any
    classes: Array
    X: Table
    fit_params: dict[str, Any] = field(default_factory=dict)

    def fit(self, rows: Array, codes: Array, weights: Any = 1, seed: Seed = None) -> Member:
        """Fit a copy on ``rows``, which may repeat. ``weights`` multiply any ``sample_weight``."""
        params = take_params(self.fit_params, rows, count_rows(self.X))
        if np.any(weights != 1):
            params["sample_weight"] = weights * params.get("sample_weight", 1)
        estimator = self.estimator if seed is None else seeded_clone(self.estimator, seed)
        member = Member(estimator, self.classes, None)
        member.fit(training_part(estimator, self.X, rows, rows), codes, **params)
        member._columns, member.codes = rows, codes
        return member

    def candidates(self, model: Member, X: Table, rows: Array, scores: Array) -> Candidates:
        """Return some ``rows`` of X for a selection rule, given the model's ``scores`` of all X."""
        view = Candidates(scores[rows], hasattr(model, "predict_proba"))
        if view.are_probabilities and hasattr(model, "decision_function"):
            view.decision_function = lambda: model.scores(take_rows(X, rows), "margins")

        def features() -> tuple[Table, Table, Array]:
            parts, fitted = [take_rows(X, rows), take_rows(self.X, model._columns)], model.model_
            if isinstance(fitted, Pipeline) and len(fitted) > 1:
                parts = [fitted[:-1].transform(part) for part in parts]
            return parts[0], parts[1], model.codes

        view.features = features
        return view

    def estimate_shares(self, codes: Array, order: Array, X_pool: Table = None) -> Array:
        """Estimate the pool's class shares with this classifier in place of ridge regression.

        ``order`` lists the rows to use. The pool is the unlabeled ones, or ``X_pool``.
        """
        counts = class_counts(codes[order], len(self.classes))
        is_labeled = codes[order] != UNLABELED
        rows, folds = deal_folds(order[is_labeled], codes)
        pool = order[~is_labeled] if X_pool is None else np.arange(count_rows(X_pool))
        pool = pool[evenly_spaced(len(pool), POOL_ROWS + len(rows))]
        X_pool = take_rows(self.X if X_pool is None else X_pool, pool)
        X_labeled = take_rows(self.X, rows)

        def scores(Y: Array) -> Array:
            train = rows[Y.any(axis=1)]
            model = self.fit(train, codes[train], seed=0)
            return np.vstack([model.scores(X_labeled), model.scores(X_pool)])

        features = self._as_features(X_labeled, X_pool, rows, codes[rows])
        graph = [] if features is None else [spreading(features)]
        try:
            return cross_validate_shares(counts, codes[rows], folds, [scores, *graph])
        except ValueError:  # the fit to all labels worked, so a fold has too few
            return shares_from_counts(counts)

    def _as_features(self, X_labeled: Table, X_pool: Table, rows: Array, codes: Array) -> Any:
        """Return the scaled numbers that the last step gets for both, or None if it gets none."""
        parts, estimator = [X_labeled, X_pool], self.estimator
        try:
            if isinstance(estimator, Pipeline) and len(estimator) > 1:
                # Steps that were fitted to a few labels would know only their words.
                guesses = self.classes[self.fit(rows, codes, seed=0).predict(X_pool)]
                first = seeded_clone(estimator[:-1], 0).fit(X_pool, guesses)
                parts = [first.transform(part) for part in parts]
            scaler = AutoScaler().set_output(transform="default")
            X = stack_rows(*(as_numbers(part, scaler) for part in parts))
        except (TypeError, ValueError):
            return None
        return None if is_pairwise(estimator) else scaler.fit_transform(X).astype(float)


def row_order(X: Table) -> Array:
    """Return the rows in the order in which they draw random numbers: by value, if X is numbers."""
    try:
        return canonical_order(check_array(X, "csr", dtype=float, ensure_all_finite=False))
    except (TypeError, ValueError):
        return np.random.default_rng(0).permutation(count_rows(X))


def bootstrap(strata: Array, rng: np.random.Generator) -> Array:
    """Return the positions drawn when each stratum is resampled with replacement."""
    drawn = np.arange(len(strata))
    fractions = rng.random(len(strata))
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        drawn[rows] = rows[(fractions[rows] * len(rows)).astype(int)]
    return drawn
