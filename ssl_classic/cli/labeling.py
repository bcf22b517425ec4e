"""Fill in the missing labels of one data set, and estimate how well that went."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, softmax
from sklearn.pipeline import Pipeline

from ..arrays import Array, lead, take_rows
from ..base import score_kind, seeded_clone
from ..benchmark.draws import without_empty_columns
from ..benchmark.estimators import BASELINE, named_estimator
from ..datasets import FileDataset
from ..labels import UNLABELED, with_nan
from ..model_selection.accuracy import Accuracy, estimate_accuracy
from ..model_selection.folds import testable_rows
from ..model_selection.held_out import OutOfFold, out_of_fold


@dataclass
class Labeling:
    """Each row's class code and confidence, and the classes' ``names`` as the file spells them."""

    model: Any
    names: pd.Series
    codes: Array
    confidence: Array
    held_out: OutOfFold | None
    accuracy: Accuracy
    baseline_accuracy: float


def fill_labels(
    data: FileDataset, method: str, options: dict[str, Any], seed: int, tell: Callable[[str], None]
) -> Labeling:
    """Fit a named method with the parameters ``options``, and ``tell`` each step."""
    data = replace(data, X=without_empty_columns(data).X)
    given, classes = pd.factorize(data.y, sort=True)
    is_given = given != UNLABELED
    names = [data.spellings[label] for label in classes]
    if len(names) == 1:  # the positive class of PositiveUnlabeled
        (name,), given = names, np.where(is_given, 1, UNLABELED)
        names = [f"not {name}" if isinstance(name, str) else type(name)(not name), name]
    model = seeded_clone(named_estimator(method, data), seed).set_params(**options)
    tell(f"fitting {method}")
    encoded = data
    if isinstance(model, Pipeline):  # its steps read no label, so the folds need not repeat them
        encoded, model = replace(data, X=model[:-1].fit_transform(data.X)), model[-1]
    model.fit(encoded.X, with_nan(given))
    tell("estimating the accuracy")
    if hasattr(model, "accuracy_interval_"):
        held_out, baseline = model.held_out_, model.baseline_accuracy_
        accuracy = Accuracy(model.estimated_accuracy_, *model.accuracy_interval_)
    else:
        held_out, accuracy = _held_out(method, model, encoded, given)
        baseline = accuracy.estimate
        if method != BASELINE and held_out:
            supervised = seeded_clone(named_estimator(BASELINE, data), seed)
            supervised.fit(data.X, with_nan(given))
            baseline = _held_out(BASELINE, supervised, data, given)[1].estimate

    scores = as_probabilities(model.class_scores_, score_kind(model))
    codes = model.transduction_.astype(int)
    confidence = scores[np.arange(len(codes)), codes].astype(float)
    if data.is_graph and held_out:  # a graph method's scores stay close to the class shares
        reached = np.setdiff1d(np.flatnonzero(~is_given), model.unreached_)
        confidence[reached] = _chance_of_being_right(held_out, model.class_scores_[reached])
    confidence[is_given] = 1
    spelled = pd.Series(names, dtype=object)
    return Labeling(model, spelled, codes, confidence, held_out, accuracy, baseline)


def as_probabilities(scores: Array, kind: str) -> Array:
    """Return probabilities as they are, and margins through a softmax."""
    return softmax(2 * scores, axis=1) if kind == "margins" else scores


def _held_out(
    method: str, fitted: Any, data: FileDataset, given: Array
) -> tuple[OutOfFold | None, Accuracy]:
    if len(testable_rows(given)) < 2 or len(data.spellings) < 2:
        return None, Accuracy(np.nan, np.nan, np.nan)
    # The baseline's folds have no use for the unlabeled rows.
    rows = np.flatnonzero((given != UNLABELED) | (method != BASELINE) | data.is_graph)
    X = data.X if len(rows) == len(given) else take_rows(data.X, rows)
    held_out = out_of_fold(fitted, X, with_nan(given[rows]))
    held_out = held_out._replace(rows=rows[held_out.rows])
    pool = fitted.class_scores_[given == UNLABELED]
    return held_out, estimate_accuracy(given, held_out.rows, held_out.scores, pool)


def _chance_of_being_right(held_out: OutOfFold, pool: Array) -> Array:
    """Platt scaling: fit sigmoid(a + b z), for the rank z of a row's lead within the pool's."""
    from sklearn.linear_model import LogisticRegression

    leads = np.sort(lead(pool))

    def rank(scores: Array) -> Array:  # from -2 to 2
        return 4 * (np.searchsorted(leads, lead(scores)) + 0.5) / (len(leads) + 1) - 2

    # Half a right and half a wrong row keep a few labels from implying certainty.
    z = np.append(rank(held_out.scores), [0, 0])
    is_right = np.append(held_out.scores.argmax(axis=1) == held_out.codes, [True, False])
    weights = np.append(np.ones(len(held_out.rows)), [0.5, 0.5])
    fit = LogisticRegression().fit(z[:, None], is_right, weights)
    return np.asarray(expit(fit.intercept_[0] + fit.coef_[0, 0] * rank(pool)))
