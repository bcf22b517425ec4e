"""The two steps of self-training around any classifier: choose pseudo-labels, and fit."""

import copy
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.base import clone

from ...arrays import Array, Table, take_rows
from ...labels import UNLABELED, class_counts
from ...pseudo_labels import Candidates, Selection, balancing_rounds, select
from ..supervised import SoftmaxRegression
from .loop import Learner, Round, no_labels
from .scoring import candidates_of, explain_empty_selection, scores_in_blocks


def drop_some(pseudo: Array, before: Array, drop_rate: float, rng: np.random.RandomState) -> None:
    """Send a random share of the rows that were in the last fit back to the pool.

    A dropped row sits out the next fit, so it is judged again by a model that has not learned it
    by heart. That is how an early mistake gets undone.
    """
    old = np.flatnonzero((before != UNLABELED) & (pseudo != UNLABELED))
    pseudo[old[rng.random_sample(len(old)) < drop_rate]] = UNLABELED


def hold_out(codes: Array, fraction: float, rng: np.random.RandomState) -> Array:
    """Return the rows of a share of each class's labels. No class loses its last one."""
    rows = []
    for code in range(codes.max() + 1):
        members = rng.permutation(np.flatnonzero(codes == code))
        rows.append(members[: min(max(1, round(fraction * len(members))), len(members) - 1)])
    if not any(map(len, rows)):
        raise ValueError("early_stopping needs labels to hold out, but every class has only one.")
    return np.sort(np.concatenate(rows))


@dataclass
class WrappedLearner(Learner):
    """The labeled rows ``held_out`` are never trained on: ``scorer`` grades each round on them."""

    estimator: Any
    X: Table
    codes: Array
    rule: Selection
    keep: bool
    drop_rate: float
    rng: np.random.RandomState
    held_out: Array
    scorer: Any = None
    patience: int | None = None

    def __post_init__(self) -> None:
        self.n_classes = int(self.codes.max()) + 1
        self.is_given = self.codes != UNLABELED
        self.pool = np.flatnonzero(~self.is_given)
        self.labeled = np.setdiff1d(np.flatnonzero(self.is_given), self.held_out)
        self.nothing = no_labels(len(self.codes), self.n_classes)

    def train(self, pseudo: Array, previous: Any) -> tuple[Any, Array]:
        selected = np.flatnonzero(pseudo != UNLABELED)
        X = take_rows(self.X, np.concatenate([self.labeled, selected]))
        y = np.concatenate([self.codes[self.labeled], pseudo[selected]])
        # This objective has one minimum, so the last weights save steps and bias nothing.
        resumes = isinstance(previous, SoftmaxRegression) and previous.warm_start
        model = copy.copy(previous) if resumes else clone(self.estimator)
        model.fit(X, y)
        return model, scores_in_blocks(model, self.X)

    def choose(self, last: Round) -> Array:
        pseudo = (last.pseudo if self.keep else self.nothing).copy()
        free = self.pool[pseudo[self.pool] == UNLABELED]
        if len(free):
            candidates = self._candidates(last, free, pseudo)
            picked = select(self.rule, candidates)
            pseudo[free[picked]] = candidates.labels[picked]
        drop_some(pseudo, last.pseudo, self.drop_rate, self.rng)
        return pseudo

    def _candidates(self, last: Round, free: Array, held: Array) -> Candidates:
        candidates = candidates_of(last.model, self.X, free, last.scores[free])
        if last.number == 0:
            self.first = class_counts(candidates.labels, self.n_classes)
        candidates.round, candidates.first = last.number + 1, self.first
        candidates.given = class_counts(self.codes, self.n_classes)
        candidates.held = class_counts(held, self.n_classes)
        return candidates

    def why_nothing(self, last: Round) -> str:
        return explain_empty_selection(self.rule, self._candidates(last, self.pool, self.nothing))

    def notes(self, current: Round) -> dict[str, float]:
        if self.scorer is None:
            return {}
        X, y = take_rows(self.X, self.held_out), self.codes[self.held_out]
        score = float(self.scorer(current.model, X, y))
        if np.isnan(score):
            raise ValueError("scoring gave NaN on the held-out labels, so no round can be best.")
        return {"validation_score": score}

    def is_warming_up(self, number: int) -> bool:
        return len(self.pool) > 0 and number <= balancing_rounds(self.rule)
