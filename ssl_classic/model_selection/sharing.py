"""Work that needs no labels, done once for all folds and all the estimators of a grid.

This holds only while the rows stay the same and labels alone are hidden. Leading transformers and
the preprocessor are fitted once. A method can do more, with two class methods that get unfitted
``models`` and the preprocessed X:

``_share_work(models, X)``
    returns for each an equivalent (model, X), with a graph or a clustering finished.
``_score_folds(models, X, codes, folds)``
    returns, for each model and each fold (an array of labeled rows), the ``class_scores_`` that
    those rows would get from a fit without their labels, or None if that fit must be run.
"""

from typing import Any, TypeAlias

import joblib
import numpy as np
from sklearn.pipeline import Pipeline

from ..arrays import Array, Table
from ..base import final_step
from ..base.adapter import fresh_copy, is_pairwise, tags_of
from ..base.estimator import SemiSupervisedEstimator
from ..labels import UNLABELED, class_counts
from .folds import Fold

#: An estimator and its input.
Job: TypeAlias = tuple[Any, Table]


def share_label_free_work(estimators: list[Any], X: Table) -> list[Job]:
    """Return for each estimator an equivalent one, and its input, with that work finished."""
    done: dict[str, Table] = {}
    jobs = [_past_transformers(fresh_copy(estimator), X, done) for estimator in estimators]
    jobs = [_past_preprocessor(model, Z, done) for model, Z in jobs]
    for members in _by_hook(jobs, "_share_work"):
        models, Z = [jobs[j][0] for j in members], jobs[members[0]][1]
        with models[0]._threads():
            for j, job in zip(members, models[0]._share_work(models, Z), strict=True):
                jobs[j] = job
    return jobs


def shortcut_scores(jobs: list[Job], codes: Array, folds: list[Fold]) -> list[list[Array | None]]:
    """Return each job's scores of each fold's test rows, or None where that needs a fit."""
    scores: list[list[Array | None]] = [[None] * len(folds) for _ in jobs]
    hidden = [fold.withheld[codes[fold.withheld] != UNLABELED] for fold in folds]
    counts = class_counts(codes, codes.max() + 1)
    if any((class_counts(codes[rows], len(counts)) == counts).any() for rows in hidden):
        return scores
    for members in _by_hook(jobs, "_score_folds"):
        # A subclass may have changed the algorithm that the hook stands for.
        if members := [j for j in members if "_score_folds" in vars(type(jobs[j][0]))]:
            models, Z = [jobs[j][0] for j in members], jobs[members[0]][1]
            with models[0]._threads():
                found = models[0]._score_folds(models, Z, codes, hidden)
            for j, parts in zip(members, found, strict=True):
                scores[j] = [
                    None if part is None else part[np.searchsorted(rows, fold.test)]
                    for part, rows, fold in zip(parts, hidden, folds, strict=True)
                ]
    return scores


def _by_hook(jobs: list[Job], name: str) -> list[list[int]]:
    """Group the jobs that have the same input and the same hook."""
    groups: dict[Any, list[int]] = {}
    for j, (model, X) in enumerate(jobs):
        if isinstance(model, SemiSupervisedEstimator) and hasattr(model, name):
            groups.setdefault((id(X), getattr(model, name).__func__), []).append(j)
    return list(groups.values())


def _past_transformers(model: Any, X: Table, done: dict[str, Table]) -> Job:
    if not isinstance(final_step(model), SemiSupervisedEstimator):
        return model, X  # a supervised pipeline must not learn from the held-out rows at all
    while isinstance(model, Pipeline):
        step = model.steps[0][1]
        if len(model) == 1:
            model = step
        elif step in (None, "passthrough"):
            model = model[1:]
        elif _may_read_labels(step):
            break
        else:
            model, X = model[1:], _transform_once(step, X, done)
    return model, X


def _may_read_labels(step: Any) -> bool:
    """Only scikit-learn's transformers and ours are trusted to declare that they need y."""
    inner = step.get_params().values() if hasattr(step, "get_params") else ()
    return any(
        not type(part).__module__.startswith(("sklearn.", "ssl_classic."))
        or tags_of(part).target_tags.required
        for part in (step, *inner)
        if hasattr(part, "fit")
    )


def _past_preprocessor(model: Any, X: Table, done: dict[str, Table]) -> Job:
    if not isinstance(model, SemiSupervisedEstimator) or "preprocessing" not in vars(model):
        return model, X
    if model._ignores_pool():  # it is prepared on each fold's labeled rows
        return model, X
    step = vars(model)["preprocessing"]
    step = model._auto_preprocessor() if step == "auto" else step
    takes = model._takes_any_X(), model._accepts_sparse, is_pairwise(model)
    if (key := joblib.hash((id(X), step, takes))) not in done:
        probe = fresh_copy(model)
        with probe._threads():
            done[key] = probe._preprocess(probe._start_fit(X), fit_on=slice(None))
    return model.set_params(preprocessing=None), done[key]


def _transform_once(step: Any, X: Table, done: dict[str, Table]) -> Table:
    key = joblib.hash((id(X), step))
    if key not in done:
        done[key] = step.fit_transform(X)
    return done[key]
