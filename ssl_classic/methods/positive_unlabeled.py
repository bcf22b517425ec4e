"""Learning from positive and unlabeled rows, when no row is known to be negative.

If each positive row got its label with the same chance c, then (Elkan and Noto 2008)

    g(x) = p(labeled | x) = c p(positive | x).

So a classifier of labeled against unlabeled rows ranks the rows rightly, and only c is missing.
With l labels and u other rows, of which the share pi is positive, c = l / (l + pi u).
"""

import math
import warnings
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import diags_array
from scipy.special import expit, log_expit, logit, softmax
from sklearn.utils import Tags, check_consistent_length

from ..arrays import Array, Seed, Table
from ..base import SemiSupervisedClassifier, WrapperMixin, score_kind
from ..base.adapter import check_classifier
from ..base.members import Trainer, row_order
from ..graph import KNNGraph
from ..graph.induction import neighbor_mean
from ..labels import UNLABELED, AmbiguousLabelsWarning, encode_labels
from ..parameters import check_choice, check_integer, check_real
from ..preprocessing.hidden_layer import Features
from ..preprocessing.validation import as_numbers
from .softmax_regression import SoftmaxRegression

#: Each member leaves out one of this many folds, so that every row has a held-out score.
N_FOLDS = 5


def fit_sigmoid(s: Array, is_labeled: Array, c: float) -> Array:
    """Return the likeliest a and b of g = c sigmoid(a s + b), and their log-likelihood."""
    mean, std = s.mean(), s.std() or 1
    z = (s - mean) / std
    z_l, (z_u, counts) = z[is_labeled], np.unique(z[~is_labeled].round(2), return_counts=True)

    def loss(theta: Array) -> tuple[float, Array]:
        a, b = theta
        t_l, t_u = a * z_l + b, a * z_u + b
        g = np.minimum(c * expit(t_u), 1 - 1e-12)
        value = -np.sum(np.log(c) + log_expit(t_l)) - counts @ np.log1p(-g)
        d_l, d_u = -expit(-t_l), counts * g / (1 - g) * expit(-t_u)
        # A normal prior of deviation 10 keeps the slope finite where the classes are separable.
        gradient = [d_l @ z_l + d_u @ z_u + a / 100, d_l.sum() + d_u.sum()]
        return value + a**2 / 200, np.array(gradient)

    fit = minimize(loss, [2, 0], jac=True, bounds=[(0, None), (None, None)], tol=1e-12)
    a, b = fit.x
    return np.array([a / std, b - a * mean / std, -fit.fun])


def estimate_prior(s: Array, is_labeled: Array, l: int, u: int) -> float:
    """Return the median of pi, each value weighted by the likelihood of its best sigmoid.

    With few labels that likelihood is nearly flat, and its maximum is often at pi = 0 by chance.
    """
    low, high = np.log(l / (l + u)), 0
    for _ in range(2):  # a grid of log c, and a finer one where the first has its weight
        edges = np.linspace(low, high, 13)
        c = np.exp((edges[1:] + edges[:-1]) / 2)
        weights = softmax([fit_sigmoid(s, is_labeled, c_i)[2] for c_i in c] - np.log(c))
        likely = np.convolve(weights > 1e-3, np.ones(3), "same") > 0
        low, high = edges[:-1][likely][0], edges[1:][likely][-1]
    median = np.exp(np.interp(0.5, np.append(0, weights.cumsum()), edges))
    return float((l / median - l) / u)


@dataclass(eq=False, repr=False)
class PositiveUnlabeled(WrapperMixin, SemiSupervisedClassifier):
    """Tell one labeled class from the rest, given a random sample of it and unlabeled rows.

    y holds the positive class and NaN. If it has a second class, the greater is the positive one,
    and the other's rows are learned from as if unlabeled.

    Parameters
    ----------
    estimator : classifier or pipeline, optional
        It is fitted to the classes 0, unlabeled, and 1. By default it is softmax regression on the
        hidden layer of :class:`~ssl_classic.UncertaintyAwareSelfTraining`.
    prior : float in [0, 1], optional
        pi, the share of positives among the unlabeled rows. By default it is estimated.
    n_estimators : int, default=10
    sample_ratio : "auto", float or None, default="auto"
        Each member draws this many unlabeled rows for each labeled one. None takes all. "auto" is
        5, or 1 if ``estimator`` is given, since many classifiers neglect the smaller class.
    smoothing : float in [0, 0.99], optional
        alpha in s = (1 - alpha) s_0 + alpha P s, where s_0 is a member's score and P averages
        over a row's graph neighbours. It is 0.9, or 0 if ``estimator`` is given.
    correction : {"sigmoid", "mean"}, default="sigmoid"
        Fit g = c sigmoid(a s + b) to the held-out scores, or take c as the mean of g on the
        held-out labeled rows, as Elkan and Noto do.
    negative_class : optional
        The name of the class that has no label. By default 0 beside 1, 1 beside 0, False beside
        True, and "not spam" beside "spam".
    preprocessing : "auto", None or transformer, default="auto"
        "auto" is None if ``estimator`` is given.
    random_state : int, RandomState or None

    Attributes
    ----------
    prior_, sample_ratio_, smoothing_ : float
    label_frequency_ : float
        c, the share of all positive rows that are labeled.
    positive_class_ : label
    estimators_ : list of classifier
    held_out_ : ndarray of shape (n, n_estimators)
        True where a member did not see a row.

    References
    ----------
    Elkan and Noto (2008). Learning classifiers from only positive and unlabeled data.
    Mordelet and Vert (2014). A bagging SVM to learn from positive and unlabeled examples.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> X[:80] += 6
    >>> model = PositiveUnlabeled(random_state=0).fit(X, ["spam"] * 30 + [None] * 170)
    >>> model.predict([[6, 6], [0, 0]]).tolist(), round(model.prior_, 1)
    (['spam', 'not spam'], 0.3)
    """

    estimator: Any = None
    prior: float | None = None
    _: KW_ONLY
    n_estimators: int = 10
    sample_ratio: Any = "auto"
    smoothing: float | None = None
    correction: str = "sigmoid"
    negative_class: Any = None
    preprocessing: Any = "auto"
    random_state: Seed = None

    _algorithm = "learning from positive and unlabeled rows (Elkan and Noto 2008)"
    _published = {"n_estimators": 1, "sample_ratio": None, "smoothing": 0, "correction": "mean"}
    _resolved_in = {"estimator": "estimator"}
    _score_kind = "probabilities"
    _accepts_sparse = True

    def _fit_scores(self, X: Table, codes: Array, **fit_params: Any) -> Array:
        self._check_parameters()
        is_labeled, seed = codes == self._positive, self.random_state_
        l, n = int(is_labeled.sum()), len(codes)
        self._features = Features(X, "auto", None, 300, seed) if self.estimator is None else None
        phi = self._features.for_training(X) if self._features else X
        trainer = Trainer(self._inner(), np.arange(2), phi, fit_params)

        rng = np.random.default_rng(seed)
        order = rng.permutation(row_order(X))
        groups = order[is_labeled[order]], order[~is_labeled[order]]
        self._members, held_out = [], np.ones((n, self.n_estimators), bool)
        for i, member_seed in enumerate(rng.integers(2**31, size=self.n_estimators).tolist()):
            fold = slice(i % N_FOLDS, None, N_FOLDS)
            P, U = (np.delete(rows, fold) if len(rows) > 1 else rows for rows in groups)
            size = math.ceil(self.sample_ratio_ * len(P)) if self.sample_ratio_ else len(U)
            rows = np.append(P, rng.permutation(U)[:size])
            self._members.append(trainer.fit(rows, 1 * is_labeled[rows], seed=member_seed))
            held_out[rows, i] = False
        self._offset = np.log(min(1, size / len(U)))  # the odds of a label among all rows

        S = S_0 = self._member_scores(phi)
        if alpha := self.smoothing_:
            self._graph = KNNGraph(merge_duplicates=False).fitted_to(as_numbers(X, self))
            W, self._typical = self._graph.affinity_, S_0.mean()
            P, S = diags_array(1 / np.maximum(W.sum(axis=1), 1e-300)) @ W, S_0 - self._typical
            for _ in range(math.ceil(math.log(1e-3, alpha))):
                S = (1 - alpha) * (S_0 - self._typical) + alpha * (P @ S)
            S += self._typical  # what a row with no neighbour is pulled to
            self._smoothed = S.mean(axis=1, keepdims=True)
        self.held_out_, tested = held_out, held_out.sum(axis=1) > 0
        s = np.mean(S, axis=1, where=held_out | ~tested[:, None])
        self._correct(s[tested], is_labeled[tested], l, n - l)

        # Bayes' rule: given that a row is unlabeled, it is less likely positive than a new one.
        p, c = self._positive_chance(s), self.label_frequency_
        return self._by_class(np.where(is_labeled, p, (1 - c) * p / np.maximum(1 - c * p, 1e-300)))

    def _correct(self, s: Array, is_labeled: Array, l: int, u: int) -> None:
        """Set the prior, c and the sigmoid, from held-out scores."""
        if (prior := self.prior) is None:
            if s[is_labeled].mean() <= s[~is_labeled].mean() + 1e-9:
                message = "Held-out labels score no higher than other rows: prior_ means nothing."
                warnings.warn(message, stacklevel=4)
            if self.correction == "sigmoid":
                prior = estimate_prior(s, is_labeled, l, u)
            else:
                c = max(self._g(s[is_labeled]).mean(), l / (l + u))
                prior = np.clip((l / c - l) / u, 0, 1)
        self.prior_ = float(prior)
        self.label_frequency_ = c = l / (l + self.prior_ * u)
        self._sigmoid = fit_sigmoid(s, is_labeled, c) if self.correction == "sigmoid" else None

    def _positive_chance(self, s: Array) -> Array:
        if self._sigmoid is None:
            return np.minimum(1, self._g(s) / self.label_frequency_)
        return expit(self._sigmoid[0] * s + self._sigmoid[1])

    def _g(self, s: Array) -> Array:
        return expit(logit(s) + self._offset)

    def _member_scores(self, phi: Table) -> Array:
        return np.column_stack([h.scores(phi, score_kind(h))[:, 1] for h in self._members])

    def _predict_scores(self, X: Table) -> Array:
        s = self._member_scores(self._features.apply(X) if self._features else X).mean(axis=1)
        if alpha := self.smoothing_:
            near = neighbor_mean(self._graph, as_numbers(X, self), self._smoothed, self._typical)
            s = (1 - alpha) * s + alpha * near[:, 0]
        return self._by_class(self._positive_chance(s))

    def _by_class(self, p: Array) -> Array:
        return np.column_stack([1 - p, p] if self._positive else [p, 1 - p])

    @property
    def estimators_(self) -> list[Any]:
        return [member.model_ for member in self._members]

    def _read_labels(self, y: Table, n_rows: int) -> Array:
        classes, codes = encode_labels(y)
        check_consistent_length(range(n_rows), codes)
        self.labeled_, self._positive = codes != UNLABELED, 1
        if (K := len(classes)) > 2:
            raise ValueError(f"Only binary classification is supported; y has {K} classes.")
        if not K or np.sum(codes == K - 1) < 2 or (K == 1 and self.labeled_.all()):
            raise ValueError(
                "y needs two or more labels of one class, and NaN in the other rows, "
                f"but {self.labeled_.sum()} of its {n_rows} rows are labeled."
            )
        self.positive_class_ = name = classes.tolist()[-1]
        if K == 1:
            other = self.negative_class
            if other is None:
                other = f"not {name}" if isinstance(name, str) else type(name)(not name)
            if isinstance(other, str) != isinstance(name, str) or other == name:
                raise ValueError(f"negative_class must be a name like {name!r}, got {other!r}.")
            classes = encode_labels([name, other, None]).classes
            self._positive = int(name > other)
            codes = np.where(self.labeled_, self._positive, UNLABELED)
        elif self.labeled_.all():
            message = (
                f"y has no unlabeled row, so transduction_ repeats it. If {classes.tolist()[0]!r} "
                "means unlabeled, replace it with NaN."
            )
            warnings.warn(message, AmbiguousLabelsWarning, stacklevel=4)
        self.classes_ = classes
        return codes

    def _check_parameters(self) -> None:
        check_classifier(self._inner())
        check_integer("n_estimators", self.n_estimators)
        check_choice("correction", self.correction, ["sigmoid", "mean"])
        if self.correction == "mean" and not hasattr(self._inner(), "predict_proba"):
            raise ValueError("correction='mean' needs an estimator with predict_proba.")
        if self.prior is not None:
            check_real("prior", self.prior, 0, 1, "[]")
        ratio, usual = (5, 0.9) if self.estimator is None else (1, 0)
        self.sample_ratio_ = ratio if self.sample_ratio == "auto" else self.sample_ratio
        if self.sample_ratio_ is not None:
            check_real("sample_ratio", self.sample_ratio_, ends="()")
        self.smoothing_ = usual if self.smoothing is None else self.smoothing
        check_real("smoothing", self.smoothing_, 0, 0.99, "[]")

    def _inner(self) -> Any:
        default = SoftmaxRegression(C=3, tol=1e-5, preprocessing=None)
        return default if self.estimator is None else self.estimator

    def _takes_any_X(self) -> bool:
        return self.estimator is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
