"""Fit one of AutoSSL's candidates, and get its scores for labels that it has not seen.

All scores are on one scale, that of ridge regression: probabilities less 1/K.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from sklearn.base import clone

from ..arrays import Array, Table
from ..base import Adapter, SemiSupervisedClassifier, final_step, score_kind
from ..calibration import tempered
from ..labels import UNLABELED
from ..methods.cluster.kernels import Kernel
from ..model_selection.sharing import share_label_free_work
from ..solvers.ridge import in_range, kernel_ridge, ridge_targets
from .candidates import Candidate
from .probabilities import temperature_for
from .problem import Problem

#: A kernel is tried with both. One of a few clusters cannot fit every label, and takes the second.
RIDGES = (0.03, 0.3)
#: Below this many labels, one of them can sway the held-out scores of the others.
FEW_LABELS = 300
#: To judge the weights, they are chosen anew without each of this many folds.
NESTED_FOLDS = 5


class Trial(NamedTuple):
    """A fitted candidate."""

    candidate: Candidate
    #: (m, K) scores of the judged rows, each from a fit without its label.
    held_out: Array
    #: The same for each nested fold, with that fold's labels hidden too if that needs no refit.
    without_fold: list[Array]
    #: Scores new rows in the candidate's space.
    function: Callable[[Table], Array]
    #: The transductive scores of the rows that it learned from; None if it is supervised.
    transductive: Array | None


def run(candidate: Candidate, problem: Problem) -> list[Trial]:
    """Return the trials of a candidate: one for each ridge of a kernel, one for a classifier."""
    X = problem.spaces(candidate.rows)(candidate.view, candidate.space)
    if isinstance(candidate.model, partial):
        graph = problem.graph(candidate.rows, candidate.view, candidate.space)
        candidate = candidate._replace(model=candidate.model(graph=graph))
    if not isinstance(candidate.model, Kernel):
        return [_classifier_trial(candidate, problem, X)]
    kernel = clone(candidate.model).fit(X, np.arange(len(problem.rows["anchors"])))
    ridges = RIDGES[1:] if candidate.family == "clusters" else RIDGES
    return [_ridge_trial(candidate, problem, kernel, X, ridge) for ridge in ridges]


def _ridge_trial(
    candidate: Candidate, problem: Problem, kernel: Kernel, X: Table, ridge: float
) -> Trial:
    Y = ridge_targets(problem.codes[problem.rows["anchors"]], problem.n_classes)
    fit = kernel_ridge(kernel.gram_, Y, ridge)
    function = kernel.function(fit.alpha)
    places = problem.places(problem.rows["judged"], "anchors")
    seen = places >= 0
    held_out = in_range(_scores_of_unseen(function, candidate, problem, seen))
    held_out[seen] = in_range(fit.leave_one_out()[places[seen]])
    without_fold = [held_out] * NESTED_FOLDS
    folds = problem.folds(NESTED_FOLDS) if len(Y) < FEW_LABELS and seen.all() else []
    for number, fold in enumerate(folds):
        scores = np.zeros_like(Y)
        scores[np.delete(range(len(Y)), places[fold])] = fit.without(places[fold]).leave_one_out()
        without_fold[number] = in_range(scores[places])
    candidate = candidate._replace(name=f"{candidate.name}, ridge {ridge}", model=None)
    transductive = in_range(kernel.on_training_rows(function, X).astype(np.float32))
    return Trial(candidate, held_out, without_fold, function, transductive)


def _classifier_trial(candidate: Candidate, problem: Problem, X: Table) -> Trial:
    codes = problem.codes_in(candidate.rows)
    places = problem.places(problem.rows["judged"], candidate.rows)
    seen = (places >= 0) & (codes[places] != UNLABELED)
    is_transductive = isinstance(final_step(candidate.model), SemiSupervisedClassifier)
    is_transductive &= candidate.rows != "labeled"
    classes = problem.classes if candidate.family == "user" else np.arange(problem.n_classes)
    fitted = Adapter(candidate.model, classes).fit(X, codes)
    scores = _scores_of_unseen(fitted.scores, candidate, problem, seen)
    if candidate.family == "trees" and hasattr(fitted.model_, "oob_decision_function_"):
        scores = fitted.model_.oob_decision_function_[places]
    else:
        model, Z = candidate.model, X
        if candidate.family == "user":
            ((model, Z),) = share_label_free_work([model], X)
        n_folds = (3 if len(seen) >= 30 else 5) if is_transductive else 8 if len(seen) < 150 else 5
        for fold in problem.folds(1 if problem.has_many_labels else n_folds):
            if len(fold := fold[seen[fold]]):
                hidden = codes.copy()
                hidden[places[fold]] = UNLABELED
                without = Adapter(model, classes).fit(Z, hidden)
                scores[fold] = without.training_scores(Z, places[fold])

    temperature = None
    if score_kind(fitted) != "probabilities":
        some = fitted.training_scores(X, np.arange(min(len(codes), 1000)))
        temperature = temperature_for(scores, problem.truth, some)
    held_out, function = _on_scale(scores, temperature), partial(_predict, fitted, temperature)
    transductive = _on_scale(fitted.training_scores(X), temperature) if is_transductive else None
    return Trial(candidate, held_out, [held_out] * NESTED_FOLDS, function, transductive)


def _scores_of_unseen(
    function: Callable[[Table], Array], candidate: Candidate, problem: Problem, seen: Array
) -> Array:
    """A judged row whose label the fit did not use needs no fold."""
    if seen.all():
        return np.zeros((len(seen), problem.n_classes))
    return function(problem.spaces("judged")(candidate.view, candidate.space))


def _on_scale(scores: Array, temperature: float | None) -> Array:
    return tempered(np.asarray(scores, dtype=float), temperature) - 1 / scores.shape[1]


def _predict(model: Adapter, temperature: float | None, X: Table) -> Array:
    return _on_scale(model.scores(X), temperature)
