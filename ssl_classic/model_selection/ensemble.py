"""Greedy ensemble selection on out-of-fold scores.

P_j holds candidate j's out-of-fold probabilities. Start from S = 0, and at step t add to S the P_j
for which (S + P_j) / t scores best. A candidate may be added again, so its weight is the share of
the steps that picked it.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils import Tags

from ..arrays import Array, Seed, Table
from ..base import Adapter, SemiSupervisedClassifier, WrapperMixin, score_kind, seeded_clone
from ..base.adapter import tags_of
from ..calibration import fit_temperature, tempered
from ..labels import inner_labels
from ..methods.generative.gaussian_em import GaussianEM
from ..methods.smoothness.spreading import GraphSpreading
from ..methods.softmax_regression import SoftmaxRegression
from ..parameters import check_integer
from .folds import testable_rows
from .held_out import OutOfFold, as_list, out_of_fold


def forward_selection(
    P: Array, score: Callable[[Array], float], max_size: int, patience: int
) -> tuple[Array, list[float]]:
    """Return the weights of the (C, m, K) candidates at the best step, and each step's score."""
    S, picks, history = np.zeros_like(P[0]), [], []
    for t in range(1, max_size + 1):
        scores = [score((S + P_j) / t) for P_j in P]
        picks.append(int(np.argmax(scores)))
        history.append(scores[picks[-1]])
        S += P[picks[-1]]
        best = int(np.argmax(np.round(history, 12))) + 1
        if t - best >= patience:
            break
    return np.bincount(picks[:best], minlength=len(P)) / best, history


@dataclass(eq=False, repr=False)
class GreedyEnsemble(WrapperMixin, SemiSupervisedClassifier):
    """Average the classifiers that forward selection, with replacement, picks on held-out labels.

    ``fit`` takes ``groups`` for the folds, and ``sample_weight`` for the members.

    Parameters
    ----------
    estimators : list of classifiers, optional
        Supervised or semi-supervised. By default softmax regression, Gaussian EM and graph
        spreading. Margins and votes become probabilities by a softmax with a fitted temperature.
    max_size : int, default=20
        The most steps.
    patience : int, default=5
        Stop after this many steps without a gain, and go back to the best step.
    metric : str or callable, optional
        As in :func:`labeled_scorer`. By default the negative Brier score, which ties less often
        than accuracy and, unlike log loss, is bounded for a confident mistake.
    cv, protocol, n_jobs
        As in :func:`out_of_fold`.
    random_state : int, RandomState or None

    Attributes
    ----------
    weights_ : ndarray of shape (len(estimators),)
        Equal if no label can be held out.
    estimators_ : dict
        The members with a weight, by position, refitted on all labels.
    score_history_ : list of float
        The score after each step. It guided the selection, so it is optimistic.

    References
    ----------
    Caruana, Niculescu-Mizil, Crew and Ksikes (2004). Ensemble selection from libraries of models.

    Examples
    --------
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = np.arange(8.0)[:, None], [0, 0, 0, None, None, 1, 1, 1]
    >>> GreedyEnsemble([DummyClassifier(), SoftmaxRegression()]).fit(X, y).weights_
    array([0., 1.])
    """

    estimators: list[Any] | None = None
    _: KW_ONLY
    max_size: int = 20
    patience: int = 5
    metric: Any = None
    cv: Any = 5
    protocol: str = "transductive"
    n_jobs: int | None = None
    random_state: Seed = None

    _score_kind = "probabilities"

    def _models(self) -> list[Any]:
        if self.estimators is None:
            return [SoftmaxRegression(), GaussianEM(), GraphSpreading()]
        return as_list(self.estimators)

    def _inner(self) -> Any:
        return self._models()[0]

    def _takes_any_X(self) -> bool:
        return self.estimators is not None

    def _fit_scores(
        self, X: Table, codes: Array, sample_weight: Table = None, groups: Table = None
    ) -> Array:
        check_integer("max_size", self.max_size)
        check_integer("patience", self.patience)
        models = [seeded_clone(model, self.random_state) for model in self._models()]
        self.weights_ = np.full(len(models), 1 / len(models))
        self.score_history_: list[float] = []
        self._temperatures = [None if score_kind(m) == "probabilities" else 1.0 for m in models]
        params = {} if sample_weight is None else {"sample_weight": sample_weight}
        if len(testable_rows(codes)):
            y = inner_labels(self.classes_, codes, np.nan)
            options = {"cv": self.cv, "protocol": self.protocol, "n_jobs": self.n_jobs}
            self._select(out_of_fold(models, X, y, groups=groups, params=params, **options))
        self._members = {
            j: Adapter(models[j], self.classes_).fit(X, codes, **params)
            for j in np.flatnonzero(self.weights_).tolist()
        }
        self.estimators_ = {j: member.model_ for j, member in self._members.items()}
        return self._average(Adapter.training_scores, X)

    def _predict_scores(self, X: Table) -> Array:
        return self._average(Adapter.scores, X)

    def _select(self, results: list[OutOfFold]) -> None:
        self._temperatures = [
            None if r.kind == "probabilities" else fit_temperature(r.scores, r.codes)
            for r in results
        ]
        P = [tempered(r.scores, t) for r, t in zip(results, self._temperatures, strict=True)]
        held_out = results[0]._replace(classes=self.classes_, kind="probabilities")

        def score(mean: Array) -> float:
            return held_out._replace(scores=mean).selection_score(self.metric)

        self.weights_, self.score_history_ = forward_selection(
            np.array(P), score, self.max_size, self.patience
        )

    def _average(self, scores_of: Callable[[Any, Table], Array], X: Table) -> Array:
        parts = [
            self.weights_[j] * tempered(scores_of(model, X), self._temperatures[j])
            for j, model in self._members.items()
        ]
        return np.asarray(np.sum(parts, axis=0))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inputs = [tags_of(model).input_tags for model in self._models()]
        tags.input_tags.sparse = all(each.sparse for each in inputs)
        tags.input_tags.allow_nan = all(each.allow_nan for each in inputs)
        return tags
