"""The loop that every pseudo-labelling method runs.

Round 0 fits the true labels. Each later round chooses pseudo-labels with the latest model and fits
again. A method supplies the two steps as a :class:`Learner`.
"""

import warnings
from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from ...arrays import Array, Table
from ...labels import UNLABELED
from ...parameters import check_integer, check_real
from ...pseudo_labels import NoPseudoLabelsWarning
from .record import label_rounds, round_table, summarize

if TYPE_CHECKING:
    import pandas as pd


class Round(NamedTuple):
    """A ``model`` fitted with the pseudo-labels ``pseudo``, and its scores of all training rows.

    ``pseudo`` has an entry for each training row, or for each of its classes; -1 stands for none.
    """

    number: int
    pseudo: Array
    model: Any
    scores: Array


class Learner(ABC):
    """The data of one fit, and a method's steps on them.

    Attributes
    ----------
    pool : ndarray
        The numbers of the rows that may get pseudo-labels.
    nothing : ndarray
        The pseudo-labels of round 0: all -1.
    is_given : ndarray
        True for each row, or each cell of a multi-label target, that has a true label.
    patience : int or None
        With held-out labels, how many rounds in a row may score below the best.
    """

    pool: Array
    nothing: Array
    is_given: Array
    patience: int | None = None

    @abstractmethod
    def train(self, pseudo: Array, previous: Any) -> tuple[Any, Array]:
        """Return a model fitted on true labels and pseudo-labels, and its scores of all rows."""

    @abstractmethod
    def choose(self, last: Round) -> Array:
        """Return the pseudo-labels of the round after ``last``."""

    @abstractmethod
    def why_nothing(self, last: Round) -> str:
        """Say why no row was chosen."""

    def answers(self, scores: Array) -> Array:
        """Return the model's hard answers on the pool."""
        return scores.argmax(axis=1)[self.pool]

    def class_labels(self, pseudo: Array) -> Array:
        """Return the part of the pseudo-labels that goes on record."""
        return pseudo

    def notes(self, current: Round) -> dict[str, float]:
        """Return further columns of the record; "validation_score" drives early stopping."""
        return {}

    def is_warming_up(self, number: int) -> bool:
        """Whether a schedule will still change the selection after this round."""
        return False


def disagreement(a: Array, b: Array) -> float:
    """Return the share of answers on which two models differ."""
    return np.count_nonzero(a != b) / max(1, a.size)


def has_settled(answers: list[Array], n_before: int, n_now: int, tol: float) -> bool:
    """Whether the pseudo-labels have stopped growing and the model has stopped moving.

    Random drops shake the model for ever. But a model that only shakes is no farther from where
    it stood two rounds ago than from where it stood one round ago.
    """
    step = disagreement(answers[-1], answers[-2])
    drift = disagreement(answers[-1], answers[-3]) - step if len(answers) > 2 else step
    return n_now - n_before <= tol * n_now and min(step, drift) <= tol


class SelfTrainingLoop:
    """Run a :class:`Learner` inside an ``IterativeClassifier``, and keep the record."""

    max_iter: int
    tol: float
    classes_: Array
    _record_iteration: Any

    def record(self, y_true: Table = None) -> "pd.DataFrame":
        """Return what happened in each round, as a data frame indexed by round.

        The columns count the pseudo-labels ``added``, ``dropped``, in ``total`` and of each class
        (``class_<name>``); one that changes its class is both dropped and added. ``changed`` is the
        share of the pool whose prediction changed. Given ``y_true``, the true classes of the
        training rows, ``correct``, ``added_correct`` and ``precision`` say how many were right.
        """
        check_is_fitted(self)
        return round_table(self._rows, self.pseudo_label_history_, self.classes_, y_true)

    def _self_train(self, learner: Learner) -> Array:
        check_integer("max_iter", self.max_iter)
        check_real("tol", self.tol)
        best = last = Round(0, learner.nothing, *learner.train(learner.nothing, None))
        answers = [learner.answers(last.scores)]
        history = [learner.class_labels(last.pseudo)]
        rows = [summarize(history[0], history[0], len(self.classes_), 0.0) | learner.notes(last)]
        self.converged_, self._given = False, learner.is_given

        for number in range(1, self.max_iter + 1):
            pseudo = learner.choose(last) if len(learner.pool) else last.pseudo
            if np.array_equal(pseudo, last.pseudo):  # the same labels would give the same model
                if not learner.is_warming_up(number):
                    self.converged_ = True
                    break
                current = last._replace(number=number)
            else:
                current = Round(number, pseudo, *learner.train(pseudo, last.model))
            answers = [*answers[-2:], learner.answers(current.scores)]
            changed = disagreement(answers[-1], answers[-2])
            history.append(learner.class_labels(pseudo))
            rows.append(summarize(history[-2], history[-1], len(self.classes_), changed))
            rows[-1] |= learner.notes(current)
            last = current
            self._adopt(last, history, rows)
            self._record_iteration(changed, last.scores)

            score = "validation_score"
            if learner.patience is None or rows[-1][score] >= rows[best.number][score]:
                best = last
            self.converged_ = number - best.number == learner.patience or (
                not learner.is_warming_up(number)
                and has_settled(answers, int(rows[-2]["total"]), int(rows[-1]["total"]), self.tol)
            )
            if self.converged_:
                break

        self._adopt(best, history, rows)
        if last.number == 0:
            self._record_iteration(0.0, last.scores)
        if len(learner.pool) and not any(row["total"] or row.get("negative") for row in rows):
            warn_of_no_pseudo_labels(learner.why_nothing(last), stacklevel=5)
        return best.scores

    def _adopt(self, chosen: Round, history: list[Array], rows: list[dict[str, float]]) -> None:
        """Make the fitted attributes describe the round ``chosen``."""
        self.estimator_ = chosen.model
        self.best_round_ = chosen.number
        self.pseudo_label_history_ = history
        self.pseudo_labels_ = history[chosen.number]
        self._rows = rows

    @property
    def labeled_iter_(self) -> Array:
        """The round in which each row got the label that it has: 0 if given, -1 if it has none."""
        check_is_fitted(self)
        rounds = label_rounds(self.pseudo_label_history_[: self.best_round_ + 1])
        rounds[self._given] = 0
        return rounds


def no_labels(shape: Any, n_classes: int) -> Array:
    """Return pseudo-labels that are all -1, in the smallest type: every round's are kept."""
    return np.full(shape, UNLABELED, dtype=np.min_scalar_type(-n_classes))


def warn_of_no_pseudo_labels(reason: str, stacklevel: int) -> None:
    """Say that the fit was merely supervised."""
    warnings.warn(
        f"No pseudo-label was added, so this is the supervised model: {reason}",
        NoPseudoLabelsWarning,
        stacklevel=stacklevel + 1,
    )
