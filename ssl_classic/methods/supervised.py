"""The supervised baseline: what the labels alone can do."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone
from sklearn.dummy import DummyClassifier
from sklearn.utils import RegressorTags, Tags, check_consistent_length
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Seed, Table
from ..base import (
    Adapter,
    SemiSupervisedClassifier,
    SemiSupervisedRegressor,
    WrapperMixin,
    final_step,
    seeded_clone,
)
from ..base.adapter import LABELED_ROWS, check_classifier, fit_regressor, is_regressor
from ..base.description import describe
from ..graph.given import is_precomputed
from ..labels import read_targets
from .softmax_regression import SoftmaxRegression

#: With any of these parameters at 0, a method ignores the unlabeled rows.
UNLABELED_WEIGHTS = ("unlabeled_weight", "entropy_weight", "C_unlabeled")


class _AroundOne(WrapperMixin, SemiSupervisedClassifier):
    """One fit of an inner classifier, whose answers are passed on."""

    estimator: Any
    random_state: Seed
    marker: Any = None

    def _inner(self) -> Any:
        return SoftmaxRegression() if self.estimator is None else self.estimator

    def _default_parts(self) -> dict[str, Any]:
        return {"estimator": self._inner()}

    def _fit_scores(
        self, X: Table, codes: Array, sample_weight: Table = None, **fit_params: Any
    ) -> Array:
        check_classifier(self._inner())
        inner = seeded_clone(self._inner(), self.random_state_)
        self._adapter = Adapter(inner, self.classes_, self.marker)
        self._adapter.fit(X, codes, sample_weight=sample_weight, **fit_params)
        self.estimator_ = self._adapter.model_
        self.fitted_on_ = LABELED_ROWS if self.marker is None else self._adapter.fitted_on_
        return self._adapter.training_scores(X)

    def _details(self) -> list[str]:
        return [describe(self.estimator_)]

    def _predict_scores(self, X: Table) -> Array:
        return self._adapter.scores(X)

    @available_if(lambda self: self._score_kind == "probabilities")
    def predict_proba(self, X: Table) -> Array:
        """Return the inner classifier's probabilities, whatever threshold its ``predict`` has."""
        check_is_fitted(self)
        with self._threads():
            return np.minimum(self._adapter.predict_proba(self._validate_X(X, reset=False)), 1)


@dataclass(eq=False, repr=False)
class LabeledOnly(_AroundOne):
    """Fit any classifier or regressor on the labeled rows and ignore the others.

    Unlabeled data helped only if a method beats this. Further arguments of ``fit``, such as
    ``sample_weight``, go to the estimator.

    Parameters
    ----------
    estimator : classifier, regressor or pipeline, optional
        :class:`SoftmaxRegression` by default. It gets the rows of X and the classes as they are.
    random_state : int, RandomState or None
        Seeds the parts of ``estimator`` that have no seed of their own.

    Attributes
    ----------
    estimator_ : classifier or regressor
        The fitted copy.

    Examples
    --------
    >>> LabeledOnly().fit_predict([[0.0], [1.0], [4.0], [5.0]], ["low", None, None, "high"])
    array(['low', 'low', 'high', 'high'], dtype=object)
    """

    estimator: Any = None
    _: KW_ONLY
    random_state: Seed = None

    _algorithm = "its estimator, fitted on the labeled rows alone"

    def fit(self, X: Table, y: Table, **fit_params: Any) -> Self:
        """Learn from the rows of X for which y is not NaN or None."""
        if not is_regressor(self.estimator):
            return super().fit(X, y, **fit_params)
        X, targets = self._start_fit(X), read_targets(y)
        check_consistent_length(X, targets)
        inner = seeded_clone(self.estimator, self.random_state_)
        self.estimator_, self._predict = fit_regressor(
            inner, X, targets, self._routed(fit_params), labeled_only=True
        )
        self.labeled_, self.fitted_on_ = ~np.isnan(targets), LABELED_ROWS
        self.transduction_ = np.where(self.labeled_, targets, self._predict(X))
        return self

    def predict(self, X: Table) -> Array:
        """Return the class, or the value, of each new row."""
        if not is_regressor(self.estimator):
            return super().predict(X)
        check_is_fitted(self)
        return self._predict(self._validate_X(X, reset=False))

    def score(self, X: Table, y: Table, sample_weight: Table = None) -> float:
        """Return the accuracy, or a regressor's R^2, on the labeled rows of (X, y)."""
        if not is_regressor(self.estimator):
            return super().score(X, y, sample_weight)
        return SemiSupervisedRegressor.score(self, X, y, sample_weight)  # type: ignore[arg-type]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if is_regressor(self.estimator):
            tags.estimator_type, tags.classifier_tags = "regressor", None
            tags.regressor_tags = RegressorTags()
        return tags


@dataclass(eq=False, repr=False)
class WithUnlabeled(_AroundOne):
    """Fit your own semi-supervised classifier on all rows, in its own convention.

    Parameters
    ----------
    estimator : classifier or pipeline, optional
    marker : -1 or NaN, default=-1
        What the estimator expects in y for an unlabeled row.
    random_state : int, RandomState or None

    Examples
    --------
    >>> from sklearn.semi_supervised import LabelSpreading
    >>> X, y = [[0.0], [0.1], [0.9], [1.0]], ["low", None, None, "high"]
    >>> WithUnlabeled(LabelSpreading(), marker=-1).fit_predict(X, y)
    array(['low', 'low', 'high', 'high'], dtype=object)
    """

    estimator: Any = None
    marker: float = -1
    _: KW_ONLY
    random_state: Seed = None

    _algorithm = "its estimator, fitted on all rows"

    def fit(self, X: Table, y: Table, **fit_params: Any) -> Self:
        """Learn from all rows of X; NaN or None in y marks a row as unlabeled."""
        if self.marker != -1 and not (isinstance(self.marker, float) and np.isnan(self.marker)):
            raise ValueError(f"marker must be -1 or NaN, got {self.marker!r}.")
        return super().fit(X, y, **fit_params)


def supervised_twin(estimator: Any) -> Any:
    """Return the same method without the unlabeled rows.

    That is the estimator with its weight on unlabeled rows at zero if it has one, and otherwise
    the estimator fitted on the labeled rows alone. Its preprocessing does not see them either.

    Examples
    --------
    >>> from ssl_classic import GraphPropagation, TransductiveSVM
    >>> supervised_twin(TransductiveSVM())
    TransductiveSVM(C_unlabeled=0)
    >>> supervised_twin(GraphPropagation())
    LabeledOnly(estimator=GraphPropagation())
    """
    final = final_step(estimator)
    parameters = final.get_params(deep=False)
    if is_precomputed(parameters.get("graph")):
        return LabeledOnly(DummyClassifier())
    if final is estimator and (weights := set(UNLABELED_WEIGHTS) & set(parameters)):
        return clone(estimator).set_params(**dict.fromkeys(weights, 0))
    return LabeledOnly(clone(estimator))
