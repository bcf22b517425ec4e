"""Out-of-fold scores: what a model says about each labeled row when it has not seen that label."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import ParameterGrid
from sklearn.utils import check_consistent_length, indexable
from sklearn.utils.parallel import Parallel, delayed

from ..arrays import Array, Table, take_rows
from ..base import Adapter, ScoreKind, final_step, score_kind
from ..base.adapter import fit_regressor, fresh_copy, is_regressor, take_params, training_part
from ..labels import UNLABELED, encode_against, encode_labels, one_hot, read_targets
from ..parameters import check_choice
from .accuracy import Accuracy, estimate_accuracy
from .folds import Fold, make_folds
from .scorers import Answers, labeled_scorer
from .sharing import share_label_free_work, shortcut_scores


class OutOfFold(NamedTuple):
    """The held-out ``rows``, their class ``codes`` and their (m, K) ``scores`` of one ``kind``."""

    rows: Array
    codes: Array
    scores: Array
    classes: Array
    kind: ScoreKind

    @property
    def predictions(self) -> Array:
        """The class that each held-out row was given."""
        return self.classes[self.scores.argmax(axis=1)]

    def score(self, metric: Any = None) -> float:
        """Return a metric over all folds together; ``metric`` is as in :func:`labeled_scorer`."""
        if metric in (None, "accuracy"):
            return float(np.mean(self.scores.argmax(axis=1) == self.codes))
        answers = Answers(self.classes, self.scores.argmax(axis=1), lambda: self.scores, self.kind)
        return labeled_scorer(metric)(answers, self.scores, self.classes[self.codes])

    def selection_score(self, metric: Any = None) -> float:
        """Return ``metric``, or by default the negative Brier score, which seldom ties."""
        if metric is not None:
            return self.score(metric)
        P = np.clip((self.scores + 1) / 2, 0, 1) if self.kind == "margins" else self.scores
        return -float(np.sum((P - one_hot(self.codes, len(self.classes))) ** 2) / len(P))

    def accuracy_on_pool(self, model: Any, balanced: bool = False) -> Accuracy:
        """Estimate the accuracy on the unlabeled rows of the same ``model``, fitted on all labels.

        It is one of this library's classifiers, or a pipeline that ends in one.
        """
        final = final_step(model)
        if not hasattr(final, "class_scores_"):
            raise ValueError("model must be fitted, and ours: wrap another in LabeledOnly.")
        codes = np.where(final.labeled_, encode_against(self.classes, final.transduction_), -1)
        pool = final.class_scores_[~final.labeled_]
        return estimate_accuracy(codes, self.rows, self.scores, pool, balanced)


class OutOfFoldTargets(NamedTuple):
    """The held-out ``rows`` of a regression, their ``targets`` and their ``predictions``."""

    rows: Array
    targets: Array
    predictions: Array

    def score(self, metric: Any = None) -> float:
        """Return a metric over all folds together; ``metric`` is as in :func:`labeled_scorer`."""
        return labeled_scorer(metric)(_Values(), self.predictions, self.targets)


def out_of_fold(
    estimator: Any,
    X: Table,
    y: Table,
    *,
    groups: Table = None,
    cv: Any = 5,
    protocol: str = "transductive",
    params: dict[str, Any] | None = None,
    n_jobs: int | None = None,
) -> Any:
    """Score every labeled row with a model that was fitted without its label.

    Parameters
    ----------
    estimator : classifier, regressor or pipeline, or a list of them
        A supervised one is fitted on the labeled rows alone.
    X, y : the data, with NaN or None in y for unlabeled rows
    groups : array-like of shape (n,), optional
        The labels of one group, such as a patient, are held out together.
    cv : int, "loo", splitter or list of (train, test), default=5
        Folds of :class:`LabeledKFold`, or leave one label or group out. With another splitter a fit
        sees only the labels of its training part. A class's only label is never held out.
    protocol : "transductive" or "inductive", default="transductive"
        Hide the other labels, or remove their rows. The first estimates ``transduction_`` and
        builds graphs, clusters and transformers once; the second estimates ``predict``.
    params : dict, optional
        Arguments of ``fit``, such as ``sample_weight``.
    n_jobs : int, optional

    Returns
    -------
    OutOfFold, for a regressor OutOfFoldTargets, or a list of them for a list of estimators

    Examples
    --------
    >>> from ssl_classic import GraphSpreading
    >>> from ssl_classic.graph import KNNGraph
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> result = out_of_fold(GraphSpreading(KNNGraph(2)), X, [0, None, 0, 1, None, 1], cv="loo")
    >>> result.rows, result.score("accuracy")
    (array([0, 2, 3, 5]), 1.0)
    """
    check_choice("protocol", protocol, ["transductive", "inductive"])
    check_consistent_length(X, y, groups)
    (X,), estimators, params = indexable(X), as_list(estimator), params or {}
    if len({is_regressor(model) for model in estimators}) > 1:
        raise ValueError("The estimators must be all classifiers or all regressors.")
    if is_regressor(estimators[0]):
        classes, known = None, read_targets(y)
        folds = make_folds(cv, X, np.where(np.isnan(known), UNLABELED, 0), groups)
    else:
        classes, known = encode_labels(y)
        folds = make_folds(cv, X, known, groups)

    jobs = [(model, X) for model in estimators]
    scores: list[list[Any]] = [[None] * len(folds) for _ in jobs]
    if protocol == "transductive" and not params:
        jobs = share_label_free_work(estimators, X)
        scores = scores if classes is None else shortcut_scores(jobs, known, folds)
    missing = [(j, f) for j in range(len(jobs)) for f in range(len(folds)) if scores[j][f] is None]
    found = Parallel(n_jobs)(
        delayed(_fold_scores)(*jobs[j], classes, known, folds[f], protocol, params)
        for j, f in missing
    )
    for (j, f), part in zip(missing, found, strict=True):
        scores[j][f] = part

    rows = np.concatenate([fold.test for fold in folds])
    order = np.argsort(rows, kind="stable")
    tested = rows[order], known[rows[order]]
    results = [
        OutOfFoldTargets(*tested, np.concatenate(parts)[order])
        if classes is None
        else OutOfFold(*tested, np.concatenate(parts)[order], classes, score_kind(model))
        for model, parts in zip(estimators, scores, strict=True)
    ]
    return results if isinstance(estimator, list | tuple) else results[0]


def _fold_scores(
    estimator: Any,
    X: Table,
    classes: Array | None,
    known: Array,
    fold: Fold,
    protocol: str,
    params: dict[str, Any],
) -> Array:
    """``known`` holds class codes, or the targets of a regression if ``classes`` is None."""
    if protocol == "inductive":
        train = fold.train(len(known))
        X, new = (training_part(estimator, X, rows, train) for rows in (train, fold.test))
        known, params = known[train], take_params(params, train, len(known))
        if classes is None:
            return np.ravel(fit_regressor(estimator, X, known, params)[1](new))
        return Adapter(estimator, classes).fit(X, known, **params).scores(new)
    known = known.copy()
    known[fold.withheld] = np.nan if classes is None else UNLABELED
    if classes is not None:
        return Adapter(estimator, classes).fit(X, known, **params).training_scores(X, fold.test)
    model, predict = fit_regressor(estimator, X, known, params)
    values = getattr(final_step(model), "transduction_", None)
    return np.ravel(predict(take_rows(X, fold.test)) if values is None else values[fold.test])


def grid_scores(
    estimator: Any, grid: Any, X: Table, y: Table, *, metric: Any = None, **options: Any
) -> pd.DataFrame:
    """Return the out-of-fold ``score`` of each point of a parameter grid, best first.

    ``grid`` is as in ``GridSearchCV``, ``metric`` as in :func:`labeled_scorer`, and ``options``
    go to :func:`out_of_fold`. The column ``params`` can be passed to ``set_params``.
    """
    points = list(ParameterGrid(grid))
    models = [fresh_copy(estimator).set_params(**clone(point, safe=False)) for point in points]
    scores = [result.score(metric) for result in out_of_fold(models, X, y, **options)]
    table = pd.DataFrame(points).assign(score=scores, params=points)
    return table.sort_values("score", ascending=False, kind="stable", ignore_index=True)


def as_list(estimators: Any) -> list[Any]:
    """Return one classifier, or a list of them, as a list."""
    models = list(estimators) if isinstance(estimators, list | tuple) else [estimators]
    models = [model[-1] if isinstance(model, tuple) else model for model in models]  # (name, model)
    if not models or not all(hasattr(m, "fit") and hasattr(m, "predict") for m in models):
        raise ValueError(
            f"Expected one or a list of classifiers or regressors, got {estimators!r}."
        )
    return models


class _Values(RegressorMixin, BaseEstimator):
    """A stand-in regressor that returns its input, so that a scorer takes stored predictions."""

    def predict(self, predictions: Array) -> Array:
        return predictions
