"""Gaussian classes, fitted to labeled and unlabeled rows by expectation-maximisation.

Each of C components belongs to a class, and p(x, c) = pi_c N(x; mu_c, Sigma_c). p(x, y) adds up the
components of class y, and p(x) all of them. Maximise

    sum_labeled log p(x, y)  +  lambda sum_unlabeled log p(x)  -  nu sum_Sigma KL(T || Sigma).

The E step shares each row among the components that it may belong to, r_ic ~ p(x_i, c). The M step
refits each Gaussian to the rows with these weights. The last term, which Nigam et al. do not have,
is the divergence between two centred Gaussians. It acts as nu pseudo-observations of covariance T.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Seed, canonical_order, row_blocks
from ...base import IterativeClassifier, Step, Steps
from ...base.estimator import row_weights
from ...labels import one_hot
from ...parameters import check_choice, check_integer, check_real
from ...preprocessing.scaling import AutoScaler
from ...solvers.em import em_steps, far_rows, split_classes
from ...solvers.gaussians import EStep, Gaussians, Moments, TiedUpdates, moments, oas_rows, scatter
from ...solvers.precision import centred, varying_columns
from ...solvers.softmax import softmax
from ...solvers.threads import in_threads

#: The most numbers that the covariance matrices may hold: one matrix of 10,000 features.
MAX_COVARIANCE_SIZE = 10**8
#: Beyond this many features, inverting a tied covariance would be most of an iteration.
WIDE_FEATURES = 500


class Prior(NamedTuple):
    """``nu`` pseudo-observations with the covariance ``T``, a matrix or only its diagonal."""

    nu: float
    T: Array
    log_det: float

    @classmethod
    def of(cls, nu: float, T: Array) -> "Prior":
        diagonal = T if T.ndim == 1 else T.diagonal()
        is_diagonal = np.count_nonzero(T) == len(T)
        return cls(nu, T, np.log(diagonal).sum() if is_diagonal else np.linalg.slogdet(T)[1])


def m_step(statistics: Moments, covariance_type: str, prior: Prior) -> Gaussians:
    """Return the weights, means and covariances that maximise the expected objective."""
    nu, T, _ = prior
    N = statistics.counts + 1e-12  # a component may have lost all its rows
    pi = N / N.sum()
    mu = statistics.sums / N[:, None]
    if covariance_type == "tied":
        S = statistics.squares - statistics.sums.T @ mu
        Sigma = (S + nu * T) / (N.sum() + nu)
    elif covariance_type == "full":
        S = statistics.squares - statistics.sums[:, :, None] * mu[:, None, :]
        Sigma = (S + nu * T) / (N + nu)[:, None, None]
    else:
        S = statistics.squares - statistics.sums * mu
        Sigma = (S + nu * T) / (N + nu)[:, None]
    if covariance_type == "spherical":
        Sigma[:] = Sigma.mean(axis=1, keepdims=True)
    return Gaussians(pi, mu, Sigma)


def penalty(model: Gaussians, prior: Prior) -> float:
    """Return nu times the sum of KL( N(0, T) || N(0, Sigma) ) over the covariances."""
    nu, T, log_det = prior
    traces = np.tensordot(model.precisions, T, T.ndim)
    return nu * float(np.sum(traces + model.log_dets - log_det - len(T))) / 2


def shrinkage_target(X: Array, R: Array, variances: Array, spherical: bool) -> Array:
    """Return the diagonal of T, given the labeled rows X and their weighted one-hot classes R.

    It holds the features' variances, scaled down to the spread within the classes. Each counts as
    at least half the mean one, so that a feature that is nearly constant does not look precise.
    """
    typical = variances.mean()
    shape = np.full(len(variances), typical) if spherical else np.maximum(variances, typical / 2)
    means = R.T @ X / R.sum(axis=0)[:, None]
    within = R.sum(axis=1) @ np.mean((X - means[R.argmax(axis=1)]) ** 2 / shape, axis=1)
    # One pseudo-observation with the total variance covers the case of one label a class.
    return np.asarray(shape * (within + 1) / (max(R.sum() - R.shape[1], 0) + 1))


@dataclass(eq=False, repr=False)
class GaussianEM(IterativeClassifier):
    """Fit Gaussian classes to labeled and unlabeled rows by expectation-maximisation.

    Constant features are left out. ``fit``'s ``sample_weight`` counts a row as that many.

    Parameters
    ----------
    covariance_type : {"tied", "full", "diag", "spherical"}, default="tied"
        One matrix for all components, one for each, a diagonal for each, or one variance each.
    n_components_per_class : int, default=1
    unlabeled_weight : float, default=1
        lambda. With 0 the unlabeled rows are ignored, which gives discriminant analysis.
    shrinkage : "auto" or float in [0, 1], default="auto"
        The share of T in the covariance of a component of average size. "auto" shrinks as far
        as the correlations between features could be sampling noise.
    init : {"kmeans", "random"}, default="kmeans"
        How a class with several components is split at the start: by k-means, or by giving its
        labeled rows random responsibilities.
    init_samples : int, default=5000
        k-means looks at the labeled rows and at most this many others.
    trim : float or None, default=3
        Leave out the rows that are this many times farther from the labeled rows' mean than 95%
        of the rows, and than any labeled one. They are classified, and listed in ``unreached_``.
    max_iter : int, default=300
    tol : float, default=1e-4
        Stop when an iteration gains less than this for each row. 0 runs ``max_iter`` iterations.
    preprocessing : "auto", None or transformer, default="auto"
        "auto" gives the features equal ranges, but for "spherical" keeps their proportions.
    random_state : int, RandomState or None
        Seeds ``init``.
    verbose : bool, default=False

    Attributes
    ----------
    weights_ : ndarray of shape (C,)
    means_ : ndarray of shape (C, d)
    covariances_ : ndarray
        Of shape (d, d) if tied, (C, d, d) if full, (C, d) if diagonal and (C,) if spherical.
        Both are in the units of X, apart from ``AutoScaler``'s clipping and row normalisation.
    component_class_ : ndarray of shape (C,)
        The index in ``classes_`` of each component's class.
    shrinkage_ : float
    shrinkage_target_ : ndarray
        T for the preprocessed features that vary, or its diagonal.

    References
    ----------
    Nigam, McCallum, Thrun and Mitchell (2000). Text classification from labeled and unlabeled
    documents using EM. Machine Learning 39.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [8.0], [9.0], [10.0]]
    >>> model = GaussianEM().fit(X, ["a", None, None, "b", None, None])
    >>> model.means_.round(1).tolist(), model.predict([[4.5]]).tolist()
    ([[1.0], [9.0]], ['a'])
    """

    covariance_type: str = "tied"
    n_components_per_class: int = 1
    unlabeled_weight: float = 1.0
    _: KW_ONLY
    shrinkage: str | float = "auto"
    init: str = "kmeans"
    init_samples: int = 5000
    trim: float | None = 3.0
    max_iter: int = 300
    tol: float = 1e-4
    preprocessing: Any = "auto"
    random_state: Seed = None
    verbose: bool = False

    _algorithm = "a Gaussian mixture fitted by EM (Nigam, McCallum, Thrun and Mitchell 2000)"
    _published = {"shrinkage": 0, "init": "random", "trim": None}
    _unlabeled_weight = "unlabeled_weight"

    def _auto_preprocessor(self) -> AutoScaler:
        return AutoScaler(as_given=1 if self.covariance_type == "spherical" else 0)

    def _steps(self, X: Array, codes: Array, sample_weight: Array | None = None) -> Steps:
        self._check_parameters(*X.shape)
        kind = self.covariance_type
        weights = row_weights(codes, self.unlabeled_weight, sample_weight)
        self.component_class_ = np.arange(len(self.classes_)).repeat(self.n_components_per_class)
        self._varies, self._origin = varying_columns(X), X[0].astype(float)
        for precision in ({}, {"single_from": np.inf}):
            Z, self._origin[self._varies] = centred(self._varying(X), **precision)
            if self.trim is not None:
                self.unreached_ = far_rows(Z, self.labeled_, self.trim)
                weights[self.unreached_] = 0
            expect = EStep(Z, codes, weights, self.component_class_, kind)
            prior, ridge = self._prior(expect)
            if Z.dtype == float or ridge > (1e-2 if kind == "full" else 2e-4):
                break  # the shrinkage exceeds the rounding error

        def e_step(model: Gaussians) -> tuple[Moments, float]:
            statistics, log_likelihood = expect(model)
            return statistics, log_likelihood - penalty(model, prior)

        update: Callable[[Moments], Gaussians] = partial(m_step, covariance_type=kind, prior=prior)
        if kind == "tied" and Z.shape[1] > WIDE_FEATURES and self.shrinkage_ > 1e-4:
            update = TiedUpdates(expect.scatter + prior.nu * prior.T, prior.nu)
        start = self._start(Z, codes, weights, prior)
        steps = em_steps(start, e_step, update, self.max_iter, self.tol * weights.sum())
        for model, objective, self.converged_ in steps:
            log_jacobian = self._store(model)
            yield Step(objective + weights.sum() * log_jacobian)

        # The last E step has scored the rows already, unless a label or a weight overrode it.
        scores, others = self._by_class(expect.R), self.labeled_ | (weights < 1e-9)
        scores[others] = self._predict_scores(X[others])
        return np.divide(scores, scores.sum(axis=1, keepdims=True), out=scores)

    def _prior(self, rows: EStep) -> tuple[Prior, float]:
        """Return the prior, and the least variance that it adds, over a feature's mean variance."""
        kind, n, S = self.covariance_type, rows.weights.sum(), rows.covariance()
        C, d, given = len(self.component_class_), len(S), self.labeled_
        variances = S if S.ndim == 1 else S.diagonal()
        variances = np.where(variances > 0, variances, variances.mean() or 1)
        R = one_hot(rows.codes[given], len(self.classes_)) * rows.weights[given, None]
        T = shrinkage_target(rows.X[given], R, variances, kind == "spherical")
        nu, narrowest = d if kind == "diag" else 1.0, T.min()
        if S.ndim == 2:  # C means explain C - 1 directions, and Sigma has d (d + 1) / 2 parameters
            nu = min(oas_rows(S * T**-0.5 * T[:, None] ** -0.5, n, C - 1), d * (d + 1) / 2)
            T = np.diag(T)
        if kind == "full":
            # Under a diagonal T a large component is shrunk less than a small one, fits collinear
            # features more tightly, and takes all the rows. So T gets the data's correlations.
            nu = max(nu, d)
            T = (nu * T + n * S * T.trace() / variances.sum()) / (nu + n)
            narrowest = np.linalg.eigvalsh(T)[0]

        size = n if kind == "tied" else n / C
        self.shrinkage_target_ = T
        self.shrinkage_ = nu / (size + nu) if isinstance(self.shrinkage, str) else self.shrinkage
        nu, floor = size * self.shrinkage_ / (1 + 1e-6 - self.shrinkage_), 1e-9 * size
        # A billionth of each feature's variance keeps Sigma invertible without any shrinkage.
        T = (nu * T + floor * (variances if T.ndim == 1 else np.diag(variances))) / (nu + floor)
        return Prior.of(nu + floor, T), self.shrinkage_ * narrowest / variances.mean()

    def _start(self, X: Array, codes: Array, weights: Array, prior: Prior) -> Gaussians:
        """Fit the labeled rows. They are too few for full covariances, which start as tied."""
        kind, per_class = self.covariance_type, self.n_components_per_class
        rows, owner = np.flatnonzero(self.labeled_), self.component_class_
        R = 1.0 * (codes[rows, None] == owner)
        if per_class > 1 and self.init == "kmeans":
            size, seed = self.init_samples, self.random_state_
            rows, components = split_classes(X, codes, weights, per_class, size, seed)
            R = one_hot(components, len(owner))
        elif per_class > 1:
            R[canonical_order(X[rows])] *= np.random.default_rng(self.random_state_).random(R.shape)
        X, R = X[rows].astype(float), R * (weights[rows] / R.sum(axis=1))[:, None]
        if kind in ("diag", "spherical"):
            return m_step(moments(X, R, kind), kind, prior)
        squares = scatter(X, weights[rows])[None]
        tied = m_step(moments(X, R, "tied")._replace(squares=squares), "tied", prior)
        if kind == "tied":
            return tied
        return Gaussians(tied.weights, tied.means, tied.covariances.repeat(len(owner), axis=0))

    def _store(self, model: Gaussians) -> float:
        """Set the attributes in the units of X, and return what that adds to a row's log p."""
        self._gaussians, self.weights_, varies = model, model.weights, self._varies
        step, Sigma = self.preprocessor_, model.covariances
        center, w = np.zeros(len(varies)), np.ones(len(varies))
        if isinstance(step, AutoScaler):
            center, w = step.center_, step.weights_
        means = np.tile(self._origin, (len(model.means), 1))
        means[:, varies] += model.means
        self.means_ = center + means / w
        scale, source = varies / w, np.cumsum(varies) - 1  # a constant feature gets the variance 0
        if Sigma.ndim == 3:
            Sigma = (Sigma if varies.all() else Sigma[:, source[:, None], source]) * scale[:, None]
            Sigma *= scale
        else:
            Sigma = Sigma[:, source] * scale * scale
        shapes = {"tied": Sigma[0], "spherical": Sigma[:, varies.argmax()]}
        self.covariances_ = shapes.get(self.covariance_type, Sigma)
        return float(np.log(w[varies]).sum())

    def _predict_scores(self, X: Array) -> Array:
        def of_block(rows: slice) -> Array:
            Z = self._varying(X[rows] - self._origin).clip(-1e100, 1e100)  # squares stay finite
            return self._by_class(softmax(self._gaussians.log_joint(Z)))

        return np.vstack([*in_threads(of_block, row_blocks(len(X), 1, 4096))])

    def _varying(self, X: Array) -> Array:
        return X if self._varies.all() else X[:, self._varies]

    def _by_class(self, R: Array) -> Array:
        parts = R.T.reshape(len(self.classes_), -1, len(R))
        return (parts[:, 0] if parts.shape[1] == 1 else parts.sum(axis=1)).T.astype(float)

    def _check_parameters(self, n_rows: int, n_features: int) -> None:
        check_choice("covariance_type", self.covariance_type, ["tied", "full", "diag", "spherical"])
        for name in ("n_components_per_class", "init_samples", "max_iter"):
            check_integer(name, getattr(self, name))
        check_real("unlabeled_weight", self.unlabeled_weight)
        if not (isinstance(self.shrinkage, str) and self.shrinkage == "auto"):
            check_real("shrinkage, unless it is 'auto',", self.shrinkage, 0, 1, "[]")
        check_choice("init", self.init, ["kmeans", "random"])
        if self.trim is not None:
            check_real("trim", self.trim, low=1)
        check_real("tol", self.tol)
        if self.n_components_per_class > n_rows:
            raise ValueError(
                f"n_components_per_class={self.n_components_per_class}, but X has {n_rows} rows."
            )
        n_components = len(self.classes_) * self.n_components_per_class
        n_matrices = {"tied": 1, "full": n_components}.get(self.covariance_type, 0)
        if n_matrices * n_features**2 > MAX_COVARIANCE_SIZE:
            raise ValueError(
                f"covariance_type={self.covariance_type!r} needs {n_matrices} x {n_features} x "
                f"{n_features} numbers, above the limit of {MAX_COVARIANCE_SIZE:,}. Use "
                "covariance_type='diag', or reduce the features first, for example with PCA."
            )
