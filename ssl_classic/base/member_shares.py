"""Estimate the class shares with a user's classifiers, which may read any X."""

from contextlib import suppress
from itertools import chain

import numpy as np
from sklearn.pipeline import Pipeline

from ..arrays import Array, Table, count_rows, evenly_spaced, stack_rows, take_rows
from ..class_shares.estimate import (
    POOL_ROWS,
    Classifier,
    counted_rows,
    cross_validate_shares,
    deal_folds,
    spreading,
)
from ..labels import UNLABELED, class_counts
from ..preprocessing.scaling import AutoScaler
from ..preprocessing.validation import as_numbers
from .adapter import is_pairwise
from .members import Trainer, last_inputs


def shares_from_members(
    trainers: list[Trainer], codes: Array, order: Array, X_pool: Table = None
) -> Array:
    """Let each classifier stand in for ridge regression, beside a graph of what it sees.

    ``order`` lists the rows to use. The pool is the unlabeled ones, or ``X_pool``.
    """
    order = order[counted_rows(codes, trainers[0].fit_params.get("sample_weight"))[order]]
    counts = class_counts(codes[order], len(trainers[0].classes))
    rows, folds = deal_folds(order[codes[order] != UNLABELED], codes)
    pool = order[codes[order] == UNLABELED] if X_pool is None else np.arange(count_rows(X_pool))
    pool = pool[evenly_spaced(len(pool), POOL_ROWS + len(rows))]

    def classifiers(trainer: Trainer) -> tuple[Classifier, list[Classifier]]:
        parts = take_rows(trainer.X, rows), take_rows(trainer.X if X_pool is None else X_pool, pool)

        def scores(Y: Array) -> Array:
            train = rows[Y.any(axis=1)]
            model = trainer.fit(train, codes[train], seed=0)
            return np.vstack([model.scores(part) for part in parts])

        if not is_pairwise(trainer.estimator):
            with suppress(TypeError, ValueError):  # its last step takes something else than numbers
                seen, scaler = [*parts], AutoScaler().set_output(transform="default")
                if isinstance(trainer.estimator, Pipeline):
                    model = trainer.fit(rows, codes[rows], seed=0)
                    if X_pool is None:  # a vectoriser of the labeled texts knows only their words
                        guesses = np.append(codes[rows], model.predict(parts[1]))
                        model = trainer.fit(np.append(rows, pool), guesses, seed=0)
                    seen = last_inputs(model, *parts)
                X = scaler.fit_transform(stack_rows(*(as_numbers(part, scaler) for part in seen)))
                return scores, [spreading(X.astype(float))]
        return scores, []

    supervised, graphs = zip(*map(classifiers, trainers), strict=True)
    return cross_validate_shares(counts, codes[rows], folds, [*supervised], [*chain(*graphs)])
