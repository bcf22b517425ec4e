"""Eight online learners, which see one row at a time and keep only their weights.

With y = +1 or -1 and the margin m = y w . x, the linear ones step by  w += tau y x :

=====================  ================================================================
perceptron             tau = 1 if m <= 0
averaged_perceptron    the same, and new rows are scored by the mean of all w so far
pa                     tau = max(0, 1 - m) / |x|^2
pa1                    tau = min(C, max(0, 1 - m) / |x|^2)
pa2                    tau = max(0, 1 - m) / (|x|^2 + 1 / (2 C))
kernel_pa              pa, with (x . z)^degree in place of x . z
cw                     a step for each feature, large where its weight is still uncertain
alma                   for unit x, tau = sqrt(2 / k) at the k-th update, made if
                       m <= (1 - alpha) / (alpha sqrt(k)); then w is cut back to length 1
=====================  ================================================================

The intercept is the weight of one more feature that is always 1. ``solvers.online`` has the
steps and the loop.
"""

from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.utils import check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ...arrays import Array, Matrix, Seed, Table, canonical_order, stack_rows
from ...base import SemiSupervisedClassifier
from ...base.estimator import check_sample_weight
from ...labels import UNLABELED, encode_against, encode_labels
from ...parameters import check_choice, check_integer, check_real
from ...preprocessing.scaling import AutoScaler
from ...solvers.online.kernel import KernelLearners
from ...solvers.online.linear import LinearLearners
from ...solvers.svm.hinge import class_scores, signs
from ...solvers.threads import own_threads

SOURCES = {
    "perceptron": "Rosenblatt 1958",
    "averaged_perceptron": "Collins 2002",
    **dict.fromkeys(["pa", "pa1", "pa2", "kernel_pa"], "Crammer et al. 2006"),
    "cw": "Dredze, Crammer and Pereira 2008",
    "alma": "Gentile 2001",
}
#: The learners for which ``sample_weight`` has a meaning: it multiplies tau, or C.
WEIGHTED = ("perceptron", "averaged_perceptron", "pa1", "pa2")


@dataclass(eq=False, repr=False)
class OnlineClassifier(SemiSupervisedClassifier):
    """A margin classifier that learns row by row, for self-training on large sparse data.

    It skips unlabeled rows; wrap it in :class:`SelfTraining` to learn from them. A row's
    ``sample_weight`` multiplies the step of a perceptron, and C for "pa1" and "pa2".

    Parameters
    ----------
    algorithm : str, default="pa1"
        "perceptron", "averaged_perceptron", "pa", "pa1", "pa2", "kernel_pa", "cw" or "alma".
    C : float, default=1
        The aggressiveness of "pa1" and "pa2", and the confidence phi of "cw".
    alpha : float in (0, 1], default=0.9
        "alma" aims for 1 - alpha times the largest possible margin.
    degree : int, default=2
        Of the polynomial kernel of "kernel_pa".
    fit_intercept : bool, default=True
    scale : bool, default=True
        False turns "auto" preprocessing off.
    n_passes : int, default=10
    shuffle : bool, default=True
        How often ``fit`` visits each row, and whether in a new random order each time.
    preprocessing : "auto", None or transformer, default="auto"
        It is fitted on the labeled rows. "auto" centres them only if there is an intercept.
    n_scaling_rows : int, default=50
        Until it has this many labeled rows, ``partial_fit`` keeps them, and starts afresh with each
        batch: a few rows cannot set the scale for good.
    random_state : int, RandomState or None

    Attributes
    ----------
    coef_ : ndarray of shape (K, d), or (1, d) for two classes
    intercept_ : ndarray of shape (K,), or (1,)
        In the units of X, as in :class:`SoftmaxRegression`. "kernel_pa" has neither.

    References
    ----------
    Crammer, Dekel, Keshet, Shalev-Shwartz and Singer (2006). Online passive-aggressive algorithms.
    ``SOURCES`` names the paper of each learner.

    Examples
    --------
    >>> model = OnlineClassifier("pa", fit_intercept=False, scale=False)
    >>> model.partial_fit([[2.0, 0.0], [0.0, 1.0]], ["yes", None], classes=["no", "yes"]).coef_
    array([[0.5, 0. ]])
    """

    algorithm: str = "pa1"
    C: float = 1.0
    _: KW_ONLY
    alpha: float = 0.9
    degree: int = 2
    fit_intercept: bool = True
    scale: bool = True
    n_passes: int = 10
    shuffle: bool = True
    preprocessing: Any = "auto"
    n_scaling_rows: int = 50
    random_state: Seed = None

    _score_kind = "margins"
    _accepts_sparse = True
    _published = {"n_passes": 1, "shuffle": False}

    @property
    def _algorithm(self) -> str:  # type: ignore[override]
        return f"the online learner {self.algorithm!r} ({SOURCES.get(self.algorithm)})"

    @own_threads()
    def partial_fit(
        self, X: Table, y: Table, classes: Table = None, sample_weight: Table = None
    ) -> Self:
        """Make one pass, in order, over the labeled rows; the first call must list all classes.

        ``transduction_`` and the other attributes of training rows describe the latest batch.
        """
        first = not self.__sklearn_is_fitted__()
        X = self._start_fit(X) if first else self._validate_X(X, reset=False)
        if first and classes is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        # With a None among them, -1 is read as a class.
        known = self.classes_ if classes is None else encode_labels([*classes, None]).classes
        if not first and not np.array_equal(known, self.classes_):
            raise ValueError(f"classes={classes!r} differs from the earlier {self.classes_!r}.")
        if len(known) < 2:
            raise ValueError(f"classes must name more than one class, got {classes!r}.")
        codes = encode_against(known, y)
        check_consistent_length(X, codes)
        if np.any(codes >= len(known)):
            stranger = np.asarray(y, dtype=object).ravel()[codes.argmax()]
            raise ValueError(f"y holds {stranger!r}, which is not in classes={known.tolist()!r}.")

        labeled = np.flatnonzero(codes != UNLABELED)
        labels, costs = codes[labeled], self._costs(sample_weight, len(codes))[labeled]
        if first:
            self.classes_ = known
            self._early: Any = X[:0], labels[:0], costs[:0]
        if self._early is None:
            rows = (Z := self._preprocess(X))[labeled]
        else:  # Start afresh from all the labeled rows so far, with a new scale.
            early = stack_rows(self._early[0], X[labeled])
            labels, costs = np.append(self._early[1], labels), np.append(self._early[2], costs)
            rows = self._preprocess(early if len(labels) else X, fit_on=slice(None))
            self._start((Z := self._preprocess(X)).shape[1])
            is_settled = self.preprocessor_ is None or len(labels) >= self.n_scaling_rows
            self._early = None if is_settled else (early, labels, costs)
        if len(labels):
            self._learn(rows, labels, costs, [np.arange(len(labels))])
        self.labeled_, self.unreached_ = codes != UNLABELED, np.empty(0, dtype=np.intp)
        self._transduce(self._predict_scores(Z), codes)
        return self

    @property
    def coef_(self) -> Array:
        return self._linear_model()[0]

    @property
    def intercept_(self) -> Array:
        return self._linear_model()[1]

    def _ignores_pool(self) -> bool:
        return True

    def _auto_preprocessor(self) -> Any:
        return AutoScaler(center=self.fit_intercept) if self.scale else None

    def _fit_scores(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Array:
        self._start(X.shape[1])
        self._early, rng = None, np.random.default_rng(self.random_state_)
        order = canonical_order(X) if self.shuffle else np.arange(len(codes))
        passes = (rng.permutation(order) if self.shuffle else order for _ in range(self.n_passes))
        self._learn(X, codes, self._costs(sample_weight, len(codes)), passes)
        return self._predict_scores(X)

    def _predict_scores(self, X: Matrix) -> Array:
        return class_scores(self._learners.margins(X).T).T

    def _costs(self, sample_weight: Table, n_rows: int) -> Array:
        if sample_weight is None:
            return np.ones(n_rows)
        if self.algorithm not in WEIGHTED:
            raise ValueError(f"sample_weight needs one of the algorithms {WEIGHTED}.")
        return check_sample_weight(sample_weight, n_rows)

    def _start(self, n_features: int) -> None:
        check_choice("algorithm", self.algorithm, SOURCES)
        check_real("C", self.C, ends="()")
        check_real("alpha", self.alpha, 0, 1, "(]")
        for name in ("degree", "n_passes", "n_scaling_rows"):
            check_integer(name, getattr(self, name))
        for name in ("fit_intercept", "scale", "shuffle"):
            check_choice(name, getattr(self, name), [True, False])
        n_learners = len(self.classes_) if len(self.classes_) > 2 else 1
        bias = float(self.fit_intercept)
        self._learners: LinearLearners | KernelLearners = (
            KernelLearners(n_features, n_learners, self.degree, bias)
            if self.algorithm == "kernel_pa"
            else LinearLearners(self.algorithm, n_features, n_learners, self.C, self.alpha, bias)
        )

    def _learn(self, X: Matrix, codes: Array, costs: Array, passes: Iterable[Array]) -> None:
        passes = (order[costs[order] > 0] for order in passes)
        self._learners.learn(X, signs(codes, len(self.classes_), np.int8).T, passes, costs)

    def _linear_model(self) -> tuple[Array, Array]:
        check_is_fitted(self)
        if isinstance(self._learners, KernelLearners):
            raise AttributeError("algorithm='kernel_pa' is not linear: it has no weights.")
        W, intercept = self._learners.weights()
        return self._in_given_units(W.T.copy(), intercept)
