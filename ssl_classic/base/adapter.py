"""Fit and score any classifier so that it predicts exactly as it does outside this library.

The package works with class codes 0 to K - 1, and with one score per row and class. A user's
classifier works with class names, marks unlabeled rows in its own way or not at all, and may decide
by another rule than its highest score. :class:`Adapter` translates between the two.
"""

import copy
import traceback
from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metaestimators import available_if

from ..arrays import Array, Table, count_rows, take_rows
from ..labels import UNLABELED, inner_labels
from .classifier import ScoreKind, SemiSupervisedClassifier
from .estimator import SemiSupervisedEstimator
from .scores import class_scores, final_step, score_kind

#: The values of ``Adapter.fitted_on_``.
LABELED_ROWS = "labeled rows only"
ALL_ROWS_NAN = "all rows, unlabeled as NaN"
ALL_ROWS_MINUS_ONE = "all rows, unlabeled as -1"

_SUPERVISED_LIBRARIES = ("sklearn.", "xgboost.", "lightgbm.", "catboost.", "imblearn.")


class Adapter(ClassifierMixin, BaseEstimator):
    """Any classifier as one that is fitted on class codes, -1 for unlabeled, and answers in codes.

    Parameters
    ----------
    estimator : classifier or pipeline
        It is cloned, and fitted on the names of the classes, so that ``class_weight`` and the like
        keep their meaning. One that refuses the names, as XGBoost does, gets 0 to K - 1.
    classes : ndarray of shape (K,)
        The name of each code.
    marker : "auto", -1, NaN or None, default="auto"
        What marks an unlabeled row in the estimator's y; None leaves those rows out. "auto" is NaN
        for this library, -1 for ``sklearn.semi_supervised``, and None for the rest of scikit-learn
        and for the boosting libraries. Any other estimator gets -1, and is fitted again without
        those rows only if it takes -1 for a class name. Its exceptions are passed on.

    Attributes
    ----------
    model_ : classifier
        The fitted clone.
    fitted_on_ : str
        ``LABELED_ROWS``, ``ALL_ROWS_NAN`` or ``ALL_ROWS_MINUS_ONE``.
    """

    def __init__(self, estimator: Any, classes: Array, marker: Any = "auto") -> None:
        self.estimator = estimator
        self.classes = classes
        self.marker = marker

    def fit(self, X: Table, codes: Array, **fit_params: Any) -> Self:
        """Fit a clone. A fit argument with an entry for each row follows its rows."""
        self.classes_ = np.arange(len(self.classes))
        marker = known_marker(self.estimator) if self.marker == "auto" else self.marker
        if marker != "auto":
            self._fit(X, codes, marker, fit_params)
        elif UNLABELED not in codes or not self._takes_minus_one(X, codes, fit_params):
            self._fit(X, codes, None, fit_params)
        return self

    def _fit(self, X: Table, codes: Array, marker: Any, params: dict[str, Any]) -> None:
        self._columns: Any = None
        if marker is None and UNLABELED in codes:
            rows = np.flatnonzero(codes != UNLABELED)
            params = take_params(params, rows, len(codes))
            X, codes = training_part(self.estimator, X, rows, rows), codes[rows]
            self._columns = rows
        names = np.asarray(self.classes)
        if names.dtype.kind == "f" and np.abs(names).max() < 2**53:  # NaN made them floats
            names = names.astype(int)
        usual = known_marker(self.estimator) if marker is None else marker
        present = np.bincount(codes + 1, minlength=len(names) + 1)[1:] > 0
        numbers = np.empty(len(names), int)
        numbers[np.argsort(~present, kind="stable")] = self.classes_  # labeled classes come first

        is_named = _names_a_class(self.estimator)
        if usual == -1 and -1 in names.tolist():
            if is_named:
                raise ValueError("-1 cannot be both a class and the marker. Rename that class.")
            names = numbers

        def fit_as(names: Array) -> None:
            self.model_, self._names = fresh_copy(self.estimator), names
            self.model_.fit(
                X, inner_labels(names, codes, usual), **addressed(self.estimator, params)
            )
            learned, given = set(_classes_of(self.model_, [])), set(names.tolist())
            if unknown := learned - given - ({-1} if marker == -1 else set()):
                raise ValueError(f"y has no label of the estimator's classes {list(unknown)}.")
            if usual == "auto" and -1 in set(names[present].tolist()) - learned:
                raise ValueError("The estimator took the class -1 for unlabeled.")

        try:
            fit_as(names)
        except Exception as error:
            is_frozen = isinstance(final_step(self.estimator), FrozenEstimator)
            if is_named or is_frozen or np.array_equal(names, numbers):
                raise
            try:  # if classes 0 to K - 1 work, only the class names were at fault
                fit_as(numbers)
            except Exception as second:  # the first error may be only about -1 among strings
                raise (second if marker == -1 else error) from None
        how = ALL_ROWS_MINUS_ONE if marker == -1 else ALL_ROWS_NAN
        how = LABELED_ROWS if marker is None else how
        self.fitted_on_ = vars(final_step(self.model_)).get("fitted_on_", how)

    def _takes_minus_one(self, X: Table, codes: Array, params: dict[str, Any]) -> bool:
        """Fit with -1 for unlabeled rows, and return whether it was understood in that way."""
        try:
            self._fit(X, codes, -1, params)
            if hasattr(self.model_, "classes_"):
                return -1 not in _classes_of(self.model_, [])
            return UNLABELED not in self.predict(X)
        except (ValueError, TypeError) as error:
            # Refit on the labeled rows with shifted class numbers. An error at the same line shows
            # that the estimator only checks class names, and so is supervised.
            rows = np.flatnonzero(codes != UNLABELED)
            try:
                fresh_copy(self.estimator).fit(take_rows(X, rows), codes[rows] + len(self.classes))
            except Exception as control:
                if _origin(control) == _origin(error):
                    return False
            error.add_note(
                "The estimator was given all rows, with -1 for the unlabeled ones. Wrap it in "
                "LabeledOnly if it is supervised, or in WithUnlabeled to choose another marker."
            )
            raise

    @available_if(lambda self: hasattr(self.estimator, "partial_fit"))
    def partial_fit(self, X: Table, codes: Array, **fit_params: Any) -> Self:
        """Go on learning from labeled rows, after :meth:`fit`."""
        y = inner_labels(self._names, codes, known_marker(self.estimator))
        self.model_.partial_fit(X, y, **fit_params)
        return self

    def codes_of(self, labels: Table) -> Array:
        """Return the codes of classes as ``model_`` names them; -1 for anything else."""
        seen, inverse = np.unique(np.ravel(labels), return_inverse=True)
        code = {name: k for k, name in enumerate(self._names.tolist())}
        return np.array([code.get(name, UNLABELED) for name in seen.tolist()], np.intp)[inverse]

    def predict(self, X: Table) -> Array:
        """Return the codes of the classifier's own predictions."""
        return self.codes_of(self.model_.predict(self._input(X)))

    @available_if(lambda self: hasattr(self.estimator, "predict_proba"))
    def predict_proba(self, X: Table) -> Array:
        """Return its (n, K) probabilities."""
        return self.scores(X, "probabilities")

    @available_if(lambda self: hasattr(self.estimator, "decision_function"))
    def decision_function(self, X: Table) -> Array:
        """Return its margins; with two classes one number, positive for the second."""
        scores = self.scores(X, "margins")
        return scores[:, 1] if len(self.classes) == 2 else scores

    def scores(self, X: Table, kind: ScoreKind | None = None) -> Array:
        """Return :func:`class_scores`, with a column for every code."""
        names = _classes_of(self.model_, self._names)
        return self._by_code(class_scores(self.model_, self._input(X), kind, names), kind)

    def training_scores(self, X: Table, rows: Array | None = None) -> Array:
        """Return the scores of the rows given to :meth:`fit`: transductive ones if there are."""
        final = final_step(self.model_)
        if isinstance(final, SemiSupervisedClassifier) and self._columns is None:
            return self._by_code(final.class_scores_[slice(None) if rows is None else rows], None)
        return self.scores(X if rows is None else take_rows(X, rows))

    def _input(self, X: Table) -> Table:
        is_cut = self._columns is not None and is_pairwise(self.estimator)
        return take_rows(X.T, self._columns).T if is_cut else X

    def _by_code(self, scores: Array, kind: ScoreKind | None) -> Array:
        columns = self.codes_of(_classes_of(self.model_, self._names))
        if np.array_equal(columns, self.classes_):
            return scores
        full = np.zeros((len(scores), len(self.classes)))
        if (kind or score_kind(self.model_)) == "margins":  # an unseen class comes last
            full += np.minimum(scores.min(axis=1, keepdims=True), 0) - 1
        full[:, columns] = scores
        return full


def fit_regressor(
    estimator: Any, X: Table, targets: Array, params: dict[str, Any], labeled_only: bool = False
) -> tuple[Any, Callable[[Table], Array]]:
    """Fit a clone, on the labeled rows alone unless it is ours. Return it, and its ``predict``."""
    model, rows = fresh_copy(estimator), np.flatnonzero(~np.isnan(targets))
    if not len(rows):
        raise ValueError("y has no labeled row.")
    if not labeled_only and known_marker(model) not in (None, "auto"):
        rows = np.arange(len(targets))
    params = addressed(model, take_params(params, rows, len(targets)))
    model.fit(training_part(model, X, rows, rows), targets[rows], **params)
    return model, partial(_predict_from_columns, model, rows)


def _predict_from_columns(model: Any, columns: Array, X: Table) -> Array:
    return np.asarray(model.predict(take_rows(X.T, columns).T if is_pairwise(model) else X))


def known_marker(estimator: Any) -> Any:
    """Return what marks an unlabeled row for the estimator, or "auto" if only a fit can tell."""
    final = final_step(estimator)
    if hasattr(type(final), "n_features_in_") and hasattr(final, "refit"):  # a parameter search
        return known_marker(final.estimator)
    if isinstance(final, SemiSupervisedEstimator):
        return np.nan
    module = getattr(type(final).fit, "__module__", "")
    if module.startswith("sklearn.semi_supervised"):
        return -1
    if module.startswith(_SUPERVISED_LIBRARIES):
        return None
    parts = final.get_params().values()
    return np.nan if any(isinstance(part, SemiSupervisedClassifier) for part in parts) else "auto"


def fresh_copy(estimator: Any) -> Any:
    """Return a clone, or a deep copy where ``clone`` fails (CatBoost with ``class_weights``)."""
    try:
        return clone(estimator)
    except RuntimeError:
        return copy.deepcopy(estimator)


def tags_of(estimator: Any) -> Tags:
    """Return scikit-learn's tags, or the default ones for a class that declares none."""
    return get_tags(estimator if hasattr(estimator, "__sklearn_tags__") else BaseEstimator())


def is_regressor(estimator: Any) -> bool:
    """Whether the estimator declares that it predicts numbers."""
    return not isinstance(estimator, type) and tags_of(estimator).estimator_type == "regressor"


def check_classifier(estimator: Any) -> None:
    """Refuse anything but an estimator that predicts classes."""
    is_estimator = all(hasattr(estimator, name) for name in ("fit", "predict", "get_params"))
    is_estimator &= not isinstance(estimator, type)
    if not is_estimator or tags_of(estimator).estimator_type not in ("classifier", None):
        raise ValueError(f"estimator must be a classifier, got {estimator!r}.")


def is_pairwise(estimator: Any) -> bool:
    """Whether X is a precomputed affinity or kernel, whose columns are the training rows."""
    return bool(tags_of(estimator).input_tags.pairwise)


def training_part(estimator: Any, X: Table, rows: Array, train: Array) -> Table:
    """Return ``rows`` of X as input for an estimator whose training rows are ``train``."""
    X = take_rows(X, rows)
    return take_rows(X.T, train).T if is_pairwise(estimator) else X


def take_params(params: dict[str, Any], rows: Array, n_rows: int) -> dict[str, Any]:
    """Cut down to ``rows`` those fit arguments that have an entry for each of ``n_rows`` rows."""

    def is_by_row(value: Any) -> bool:
        is_table = isinstance(value, list) or len(getattr(value, "shape", ())) > 0
        return is_table and count_rows(value) == n_rows

    return {name: take_rows(v, rows) if is_by_row(v) else v for name, v in params.items()}


def addressed(estimator: Any, params: dict[str, Any]) -> dict[str, Any]:
    """Drop arguments that are None. Without routing, prefix the rest for a pipeline's last step."""
    params = {name: value for name, value in params.items() if value is not None}
    if not isinstance(estimator, Pipeline) or get_config()["enable_metadata_routing"]:
        return params
    name, last = estimator.steps[-1]
    plain = addressed(last, {key: params.pop(key) for key in list(params) if "__" not in key})
    return params | {f"{name}__{key}": value for key, value in plain.items()}


def _classes_of(model: Any, default: Any) -> list[Any]:
    return list(np.asarray(getattr(model, "classes_", default)).tolist())


def _names_a_class(estimator: Any) -> bool:
    """Whether a parameter refers to a class by name, so that classes must not be renumbered."""
    return any(
        name.split("__")[-1] in ("class_weight", "class_weights", "pos_label", "constant")
        and not isinstance(value, str | None)
        for name, value in estimator.get_params().items()
    )


def _origin(error: BaseException) -> tuple[str, int | None]:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return frame.filename, frame.lineno
