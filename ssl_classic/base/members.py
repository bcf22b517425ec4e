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
    row_blocks,
    take_rows,
)
from ..pseudo_labels import Candidates
from .adapter import Adapter, take_params, training_part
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
            new, old = last_inputs(model, take_rows(X, rows), take_rows(self.X, model._columns))
            return new, old, model.codes

        view.features = features
        return view


def last_inputs(model: Member, *parts: Table) -> list[Table]:
    """Return what the last step of a fitted pipeline gets for some rows."""
    fitted = model.model_
    is_pipeline = isinstance(fitted, Pipeline) and len(fitted) > 1
    return [fitted[:-1].transform(part) if is_pipeline else part for part in parts]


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
