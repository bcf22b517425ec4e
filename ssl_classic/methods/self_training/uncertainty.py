"""Uncertainty-aware pseudo-label selection (UPS): accept confident predictions of low variance.

Each round the model f = softmax(W phi(x) + b) minimises

    sum_{i in P} -log f_{y_i}(x_i)
        + |P| / |N| sum_{j in N} -(1 / |g_j|) sum_{c in g_j} log(1 - f_c(x_j))  +  |W|^2 / (2 C).

P holds the rows with a true label or a positive pseudo-label. N holds the other rows with negative
pseudo-labels, g_j being the classes that row j is not. ``gates`` chooses both, ``losses`` has the
gradient, and ``ensembles`` makes the stochastic passes.
"""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.utils import Tags

from ...arrays import Array, Seed, Table
from ...base import Steps
from ...base.member_shares import shares_from_members
from ...base.members import Trainer, row_order
from ...class_shares.imposing import check_shares
from ...labels import UNLABELED
from ...parameters import check_choice, check_integer, check_real
from ...preprocessing.hidden_layer import Features
from ...pseudo_labels import Balanced
from .ensembles import Fitter, LinearFitter
from .gates import Gate, Moments, choose_cells, choose_classes, pool_moments
from .loop import Round, SelfTrainingLoop, no_labels
from .multilabel import MultiLabelClassifier


@dataclass(eq=False, repr=False)
class UncertaintyAwareSelfTraining(MultiLabelClassifier, SelfTrainingLoop):
    """Self-training with positive and negative pseudo-labels, gated by confidence and by spread.

    A y of shape (n, K), holding 0, 1 and NaN, selects the multi-label form, which is never
    balanced.

    Parameters
    ----------
    estimator : classifier or pipeline with ``predict_proba``, optional
        It is bagged, and gets positive pseudo-labels only. The default is the model above.
    kernel : "auto", "linear", "rbf" or float in [0, 1], default="auto"
        t in phi(x) = (sqrt(t) x, sqrt(1 - t) h(x)), where h is a fixed hidden layer of RBF units.
        "linear" is 1 and "rbf" 0. "auto" is ``AutoScaler``'s sparsity, which is 1 for word counts.
    gamma : float, optional
        h has max(300, 10 K) units of the kernel exp(-gamma |a - b|^2), for K classes. By default
        1 / gamma is the 0.4 quantile of the squared distances.
    spread : {"auto", "dropout", "bagging"}, default="auto"
        What differs between passes. "auto" is dropout if phi has 20 features or more.
    n_passes : int, default=10
    dropout : float, default=0.1
        The share of features that are zeroed, in training and in each pass.
    positive_confidence : float, optional
        tau_p, the least mean probability of a positive label: 0.7, or 0.5 for a multi-label y.
    positive_uncertainty : float, default=0.1
        kappa_p: its standard deviation must be below this. 1 turns this test off.
    negative_labels : bool, default=True
    negative_confidence : float, optional
        tau_n: a negative label's mean probability must be below this. It is min(0.05, 0.5 / K),
        which a uniform prediction cannot pass; 0 with two classes, where a negative label implies a
        positive one; and 0.4 for a multi-label y.
    negative_uncertainty : float, optional
        kappa_n, the bound on its standard deviation: 0.005, or 0.05 for a multi-label y.
    uncertainty_quantile : float, default=0
        Raise each kappa, where needed, until this share of the confident labels passes.
    temperature : float, default=2
        Divides the logits when negative labels are chosen.
    balance : {"expected", "equal"}, default="expected"
    balance_rounds : int, default=9
        In this many first rounds the positive labels of most spread are cut to the shares expected
        in the pool, but not below l / 2K for l labels; or as in the paper to equal shares, but not
        below 25. "expected" goes on while less than a tenth of the pool has a class.
    class_shares : array-like of shape (K,), optional
        Of the unlabeled rows. By default they are estimated.
    pseudo_label_weight : float, optional
        The weight of each of the u rows with no true label; it multiplies ``sample_weight``. By
        default min(1, l / u), so that the pool weighs as much as the labels; 1 with ``estimator``.
    C : float, default=300
        The inverse penalty, as in :class:`~ssl_classic.SoftmaxRegression`.
    max_iter : int, default=50
    tol : float, default=0.01
        Stop when the pseudo-labels grow, and the pool's predictions move, by less than this share.
    solver_tol : float, default=1e-3
        A round's fit ends when a step gains less than this share of the objective.
    preprocessing : "auto", None or transformer, default="auto"
        "auto" is None if ``estimator`` or ``gamma`` is given.
    random_state : int, RandomState or None
    verbose : bool, default=False

    Attributes
    ----------
    estimator_ : ensemble
        The last round's model.
    negative_labels_ : ndarray of shape (n, K)
        True where that round learned that a row is not of a class.
    kernel_, gamma_, spread_, class_shares_ and so on
        The value used for each parameter that has an automatic one; None if it was not needed.
    multilabel_ : bool
    pseudo_labels_, pseudo_label_history_, labeled_iter_, objective_history_
        As in :class:`~ssl_classic.SelfTraining`; for a multi-label y, an entry for each cell.

    References
    ----------
    Rizve, Duarte, Rawat and Shah (2021), In defense of pseudo-labeling: an uncertainty-aware
    pseudo-label selection framework for semi-supervised learning.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [7.0], [8.0], [9.0]]
    >>> y = ["low", None, None, None, None, "high"]
    >>> UncertaintyAwareSelfTraining(random_state=0).fit_predict(X, y).tolist()
    ['low', 'low', 'low', 'high', 'high', 'high']
    """

    estimator: Any = None
    _: KW_ONLY
    kernel: str | float = "auto"
    gamma: float | None = None
    spread: str = "auto"
    n_passes: int = 10
    dropout: float = 0.1
    positive_confidence: float | None = None
    positive_uncertainty: float = 0.1
    negative_labels: bool = True
    negative_confidence: float | None = None
    negative_uncertainty: float | None = None
    uncertainty_quantile: float = 0.0
    temperature: float = 2.0
    balance: str = "expected"
    balance_rounds: int = 9
    class_shares: Table = None
    pseudo_label_weight: float | None = None
    C: float = 300.0
    max_iter: int = 50
    tol: float = 0.01
    solver_tol: float = 1e-3
    preprocessing: Any = "auto"
    random_state: Seed = None
    verbose: bool = False

    _algorithm = (
        "uncertainty-aware pseudo-label selection (Rizve, Duarte, Rawat and Shah 2021), with this "
        "library's model in place of their network"
    )
    _published = {"kernel": "linear", "dropout": 0.3, "positive_uncertainty": 0.05}
    _published |= {"negative_confidence": 0.05, "negative_uncertainty": 0.005, "balance": "equal"}
    _published |= {"max_iter": 19, "tol": 0, "pseudo_label_weight": 1, "uncertainty_quantile": 0}
    _resolved_in = {"estimator": "estimator"}
    _in_units_of_X = ("gamma",)
    _accepts_sparse = True

    def _steps(self, X: Table, codes: Array, **fit_params: Any) -> Steps:
        pool = self._open_pool(codes, fit_params.get("sample_weight"))
        self._check_parameters()
        given, gates, K = codes, self._gates(), len(self.classes_)
        if not self.multilabel_:
            given = np.where(self._given[:, None], codes[:, None] == np.arange(K), UNLABELED)
        is_given = (given != UNLABELED).any(axis=1)
        fitter = self._fitter(X, is_given, fit_params)
        self.pseudo_label_weight_: Any = self.pseudo_label_weight
        if self.pseudo_label_weight is None:  # or thousands of guesses would drown a few labels
            l, u = is_given.sum(), np.sum(~is_given[pool])
            self.pseudo_label_weight_ = float(l / max(l, u)) if self.estimator is None else 1.0
        weights = np.where(is_given, 1, self.pseudo_label_weight_)

        def train(chosen: Array, previous: Any) -> Round:
            model, scores = fitter.fit(np.maximum(given, chosen), weights, previous)
            pseudo = chosen
            if not self.multilabel_:
                pseudo, (rows, classes) = no_labels(len(codes), K), np.nonzero(chosen == 1)
                pseudo[rows] = classes
            return Round(pseudo, model, scores, {"negative": int(np.sum(chosen == 0))}, chosen)

        first = train(no_labels(given.shape, 2), None)
        warm_up = 0 if self.multilabel_ or not len(pool) else self.balance_rounds
        balance = Balanced(floor=25)
        if warm_up and self.balance == "expected":
            if self.estimator is None:
                self._settle_shares(X, codes)
            elif self.class_shares is None:
                trainer = Trainer(self.estimator, self.classes_, X, fit_params)
                self.class_shares_ = shares_from_members([trainer], codes, fitter.order)
            floor = math.ceil(is_given.sum() / (2 * K))
            balance = Balanced(proportions=self.class_shares_, floor=floor)

        def moments_of(model: Any) -> list[Moments]:
            return pool_moments(model, fitter.X, pool, self.temperature, self.multilabel_)

        def next_round(last: Round, number: int) -> Round:
            chosen, (sharp, soft) = first.cells.copy(), moments_of(last.model)
            if self.multilabel_:
                chosen[pool] = choose_cells(sharp, soft, *gates)
                chosen[self._given] = UNLABELED
            else:  # If balancing has stalled for want of one class, another would flood the pool.
                has_stalled = self.balance == "expected" and np.mean(last.pseudo[pool] >= 0) < 0.1
                cut = balance if number <= warm_up or (warm_up and has_stalled) else None
                chosen[pool] = choose_classes(sharp, soft, *gates, cut)
            return last if np.array_equal(chosen, last.cells) else train(chosen, last.model)

        def why_nothing() -> str:
            p, s = moments_of(first.model)[0]
            return (
                f"the highest mean probability is {p.max():.3g}, with a spread of "
                f"{s.flat[p.argmax()]:.3g}. Lower positive_confidence or raise "
                "positive_uncertainty."
            )

        return self._self_train(first, pool, next_round, why_nothing, warm_up)

    def _fitter(self, X: Table, is_given: Array, fit_params: dict[str, Any]) -> Fitter:
        self.spread_, self.kernel_, self.gamma_ = "bagging", None, None
        if self.estimator is not None:
            return Fitter(self, X, row_order(X), is_given, fit_params)
        if unknown := fit_params.keys() - {"sample_weight"}:
            raise TypeError(f"fit takes {unknown.pop()!r} only to pass it on to an estimator.")
        t = {"linear": 1.0, "rbf": 0.0}.get(str(self.kernel), self.kernel)
        features = Features(X, t, self.gamma, max(300, 10 * len(self.classes_)), self.random_state_)
        self.kernel_, self.gamma_, phi = features.t, features.gamma, features.for_training(X)
        # With few features, dropping one removes the signal instead of perturbing it.
        usual = "dropout" if phi.shape[1] >= 20 else "bagging"
        self.spread_ = usual if self.spread == "auto" else self.spread
        return LinearFitter(self, phi, row_order(X), is_given, fit_params, features)

    def _gates(self) -> tuple[Gate, Gate]:
        K = len(self.classes_)
        # Negative cells are a multi-label model's only counterweight, so more of them must pass.
        usual = (0.5, 0.4, 0.05) if self.multilabel_ else (0.7, min(0.05, 0.5 / K) * (K > 2), 0.005)
        given = self.positive_confidence, self.negative_confidence, self.negative_uncertainty
        tau_p, tau_n, kappa_n = (a if b is None else b for a, b in zip(usual, given, strict=True))
        check_real("positive_confidence", tau_p, 0, 1, "[]")
        check_real("negative_confidence", tau_n, 0, 1, "[]")
        check_real("positive_uncertainty", self.positive_uncertainty, ends="[]")
        check_real("negative_uncertainty", kappa_n, ends="[]")
        check_real("uncertainty_quantile", self.uncertainty_quantile, 0, 1, "[]")
        self.positive_confidence_, self.negative_confidence_ = tau_p, tau_n
        self.negative_uncertainty_ = kappa_n
        has_negatives = self.negative_labels and self.estimator is None
        return (
            Gate(tau_p, self.positive_uncertainty, self.uncertainty_quantile),
            Gate(tau_n if has_negatives else 0, kappa_n, self.uncertainty_quantile),
        )

    def _check_parameters(self) -> None:
        if self.kernel not in ("auto", "linear", "rbf"):
            check_real("kernel, unless it is 'auto', 'linear' or 'rbf',", self.kernel, 0, 1, "[]")
        check_choice("spread", self.spread, ["auto", "dropout", "bagging"])
        check_choice("balance", self.balance, ["expected", "equal"])
        check_choice("negative_labels", self.negative_labels, [False, True])
        check_integer("n_passes", self.n_passes, 2)
        check_integer("balance_rounds", self.balance_rounds, 0)
        check_real("dropout", self.dropout, 0, 1)
        for name in ("C", "temperature", "solver_tol", *["gamma"] * (self.gamma is not None)):
            check_real(name, getattr(self, name), ends="()")
        if not hasattr(self._inner(), "predict_proba"):
            raise ValueError("estimator needs predict_proba. For margins use SelfTraining.")
        if self.estimator is not None and (self.spread == "dropout" or self.multilabel_):
            raise ValueError("spread='dropout' and a multi-label y need estimator=None.")
        self.class_shares_ = check_shares("class_shares", self.class_shares, len(self.classes_))

    def _adopt(self, chosen: Round, number: int) -> None:
        super()._adopt(chosen, number)
        self.negative_labels_ = chosen.cells == 0

    def _takes_any_X(self) -> bool:
        return self.estimator is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = self.estimator is None
        return tags
