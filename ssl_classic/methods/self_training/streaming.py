"""Self-training on a pool that arrives in chunks, around a classifier with ``partial_fit``."""

import copy
from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils import indexable

from ...arrays import Array, Table, count_rows, take_rows
from ...labels import UNLABELED, class_counts
from ...pseudo_labels import Selection, select
from .loop import disagreement, warn_of_no_pseudo_labels
from .record import summarize
from .scoring import candidates_of, explain_empty_selection, scores_in_blocks


def learn_from_chunks(
    model: Any,
    X_l: Table,
    y_l: Array,
    chunks: Iterable[Table],
    rule: Selection,
    rng: np.random.RandomState,
) -> list[dict[str, float]]:
    """Update a fitted ``model`` in place, and return a line of the record for each chunk."""
    supervised, given = copy.deepcopy(model), np.bincount(y_l)
    lines, reason = [], "the pool yielded no rows."
    for number, chunk in enumerate(filter(count_rows, chunks), start=1):
        if isinstance(chunk, str | bytes):
            raise ValueError("pool must yield chunks of rows, such as lists of texts, not texts.")
        (X,) = indexable(chunk)
        rows = np.arange(count_rows(X))
        first = scores_in_blocks(supervised, X).argmax(axis=1)
        candidates = candidates_of(model, X, rows, scores_in_blocks(model, X))
        candidates.round, candidates.given = number, given
        candidates.first = class_counts(first, len(given))
        picked = select(rule, candidates)
        if picked.any():
            # An online learner follows what it saw last, so the true labels close each chunk.
            for data, y, taken in (X, candidates.labels, rows[picked]), (X_l, y_l, len(y_l)):
                order = rng.permutation(taken)
                model.partial_fit(take_rows(data, order), y[order])
        else:
            reason = explain_empty_selection(rule, candidates)
        pseudo = np.where(picked, candidates.labels, UNLABELED)
        changed = disagreement(first, candidates.labels)
        lines.append(summarize(np.full_like(pseudo, UNLABELED), pseudo, len(given), changed))
    if not any(line["added"] for line in lines):
        warn_of_no_pseudo_labels(reason, stacklevel=3)
    return lines
