"""The loop of self-training, and its round-by-round record.

Round 0 fits the true labels. Each later round chooses pseudo-labels with the latest model and fits
again. Pseudo-labels are a class code for each row, or 0 and 1 for each cell of a multi-label
target, with -1 where there is none.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ...arrays import Array, Table
from ...base import IterativeClassifier, Step, Steps, WrapperMixin
from ...base.adapter import check_classifier, tags_of
from ...labels import UNLABELED, class_counts, encode_against, encode_cells
from ...parameters import check_integer, check_real
from ...pseudo_labels import warn_of_no_pseudo_labels
from ..softmax_regression import SoftmaxRegression


class Round(NamedTuple):
    """A ``model`` fitted with the pseudo-labels ``pseudo``, and its scores of all training rows.

    ``notes`` are further columns of the record. "validation_score" drives early stopping.
    ``cells`` is the (n, K) table of a method that also has negative labels.
    """

    pseudo: Array
    model: Any
    scores: Array
    notes: dict[str, float]
    cells: Any = None


def disagreement(a: Array, b: Array) -> float:
    """Return the share of answers on which two models differ."""
    return np.count_nonzero(a != b) / max(1, a.size)


def has_settled(answers: list[Array], n_before: float, n_now: float, tol: float) -> bool:
    """Whether the pseudo-labels have stopped growing and the model has stopped moving.

    Random drops keep the predictions fluctuating. Without a trend, though, they differ no more from
    those of two rounds ago than from those of one round ago.
    """
    step = disagreement(answers[-1], answers[-2])
    drift = disagreement(answers[-1], answers[-3]) - step if len(answers) > 2 else step
    return tol > 0 and n_now - n_before <= tol * n_now and min(step, drift) <= tol


class SelfTrainingLoop(WrapperMixin, IterativeClassifier):
    """The base of methods that retrain one model on its own pseudo-labels."""

    estimator: Any
    max_iter: int
    tol: float
    pseudo_label_weight: Any

    def _self_train(
        self,
        first: Round,
        pool: Array,
        next_round: Callable[[Round, int], Round],
        why_nothing: Callable[[], str],
        warm_up: int = 0,
        patience: int | None = None,
    ) -> Steps:
        """Run the rounds after ``first``. ``next_round`` returns its argument if nothing changes.

        The fit does not settle in the first ``warm_up`` rounds. With ``patience`` it ends that many
        rounds after the best validation score, and goes back to that round.
        """

        def answers_of(scores: Array) -> Array:
            return (scores > 0.5 if first.pseudo.ndim == 2 else scores.argmax(axis=1))[pool]

        best, best_number, last, answers = first, 0, first, [answers_of(first.scores)]
        self.pseudo_label_history_ = [first.pseudo]
        self._lines = [self._line(first.pseudo, first.pseudo, 0.0) | first.notes]
        self._adopt(first, 0)
        yield Step(0.0, first.scores)

        for number in range(1, self.max_iter + 1):
            current = next_round(last, number) if len(pool) else last
            self.converged_ = current is last and (number > warm_up or not len(pool))
            if self.converged_:
                break
            answers = [*answers[-2:], answers_of(current.scores)]
            changed = disagreement(answers[-1], answers[-2])
            self.pseudo_label_history_.append(current.pseudo)
            self._lines.append(self._line(last.pseudo, current.pseudo, changed) | current.notes)
            self._adopt(last := current, number)
            yield Step(changed, last.scores)

            if not patience or last.notes["validation_score"] >= best.notes["validation_score"]:
                best, best_number = last, number
            totals = self._lines[-2]["total"], self._lines[-1]["total"]
            is_settled = number > warm_up and has_settled(answers, *totals, self.tol)
            self.converged_ = is_settled or number - best_number == patience
            if self.converged_:
                break

        self._adopt(best, best_number)
        if len(pool) and not any(line["total"] or line.get("negative") for line in self._lines):
            warn_of_no_pseudo_labels(why_nothing(), stacklevel=6)
        return best.scores

    def _inner(self) -> Any:
        return SoftmaxRegression(tol=1e-4) if self.estimator is None else self.estimator

    def _open_pool(self, codes: Array, sample_weight: Array | None) -> Array:
        """Check what the loop needs, and return the rows that lack a label and have a weight."""
        check_integer("max_iter", self.max_iter)
        check_real("tol", self.tol)
        weight = 1 if self.pseudo_label_weight is None else self.pseudo_label_weight
        check_real("pseudo_label_weight", weight)
        if tags_of(self._inner()).estimator_type == "regressor":
            raise ValueError(
                "estimator must be a classifier. A regressor already fits its own predictions "
                "exactly, so they would teach it nothing. For regression use CoRegressor."
            )
        check_classifier(self._inner())
        self._given = codes != UNLABELED
        weights = weight * (1 if sample_weight is None else sample_weight)
        return np.flatnonzero(~self.labeled_ & (weights > 0))

    def _adopt(self, chosen: Round, number: int) -> None:
        self._model, self.pseudo_labels_, self.best_round_ = chosen.model, chosen.pseudo, number
        self.estimator_ = getattr(chosen.model, "model_", chosen.model)

    def _line(self, before: Array, after: Array, changed: float) -> dict[str, float]:
        differs, K = before != after, len(self.classes_)
        counts = class_counts(after, K) if after.ndim == 1 else (after == 1).sum(axis=0)
        # Whole numbers become floats when NaN marks the unlabeled rows; name them as they were.
        names = [int(name) if isinstance(name, float) else name for name in self.classes_.tolist()]
        return {
            "added": int(np.count_nonzero(differs & (after != UNLABELED))),
            "dropped": int(np.count_nonzero(differs & (before != UNLABELED))),
            "total": int(np.count_nonzero(after != UNLABELED)),
            **{f"class_{name}": n for name, n in zip(names, counts.tolist(), strict=True)},
            "changed": changed,
        }

    def _transduce(self, scores: Array, codes: Array) -> None:
        self._history = [line["changed"] for line in self._lines[1:]] or [0.0]
        super()._transduce(scores, codes)

    def _predict_scores(self, X: Table) -> Array:
        return np.asarray(self._model.scores(X))

    @available_if(lambda self: self._score_kind == "probabilities")
    def predict_proba(self, X: Table) -> Array:
        """Return the classifier's probabilities, whatever threshold its ``predict`` has."""
        check_is_fitted(self)
        with self._threads():
            X = self._preprocess(self._validate_X(X, reset=False))
            return np.minimum(self._model.predict_proba(X), 1)

    @property
    def labeled_iter_(self) -> Array:
        """The round in which each row got the label that it has: 0 if given, -1 if it has none."""
        check_is_fitted(self)
        history, rounds = self.pseudo_label_history_, np.zeros(self._given.shape, int)
        for number in range(1, self.best_round_ + 1):
            rounds[history[number] != history[number - 1]] = number
        return np.where(self._given | (self.pseudo_labels_ != UNLABELED), rounds, -1)

    def record(self, y_true: Table = None) -> pd.DataFrame:
        """Return what happened in each round, as a data frame indexed by round.

        The columns count the pseudo-labels ``added``, ``dropped``, in ``total`` and of each class
        (``class_<name>``); one that changes its class is both dropped and added. ``changed`` is the
        share of the pool whose prediction changed. Given ``y_true``, the true classes of the
        training rows, ``correct``, ``added_correct`` and ``precision`` say how many were right.
        """
        check_is_fitted(self)
        table, history = pd.DataFrame(self._lines).rename_axis("round"), self.pseudo_label_history_
        if y_true is None:
            return table
        if len(history) != len(table):
            raise ValueError("A streamed pool leaves no pseudo-labels to compare with y_true.")
        shape = history[0].shape
        truth = encode_against(self.classes_, y_true) if len(shape) == 1 else encode_cells(y_true)
        if truth.shape != shape:
            raise ValueError(f"y_true must cover the training rows, {shape}, got {truth.shape}.")
        pseudo, truth = np.reshape(history, (len(history), -1)), truth.ravel()
        graded = (pseudo != UNLABELED) & (truth != UNLABELED)
        right = graded & (pseudo == truth)
        table["correct"] = right.sum(axis=1)
        table["added_correct"] = [0, *(right[1:] & ~right[:-1]).sum(axis=1)]
        table["precision"] = table["correct"] / graded.sum(axis=1)
        return table


def no_labels(shape: Any, n_classes: int) -> Array:
    """Return pseudo-labels that are all -1, in the smallest type: every round's are kept."""
    return np.full(shape, UNLABELED, dtype=np.min_scalar_type(-n_classes))
