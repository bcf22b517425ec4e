"""Manifold regularisation: a kernel machine that is also smooth along a graph.

With f(x) = phi(x) . w + b, l labeled rows and n rows in all, Belkin, Niyogi and Sindhwani minimise

    (1 / l) sum_labeled loss(y_i, f(x_i))  +  gamma_A |w|^2  +  (gamma_I / n^2) f' L f.

The last term covers all rows, labeled or not. Unlike propagation, f is a function of the
features, so a new row needs no graph. phi is the identity or the feature map of an RBF kernel.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np

from ...arrays import Array, Matrix, Seed, Table, dense, sample_rows
from ...base import SemiSupervisedClassifier
from ...base.estimator import label_weights
from ...class_shares.imposing import fit_share_temperature, impose_shares
from ...graph.roughness import kernel_roughness, roughness
from ...labels import UNLABELED
from ...parameters import check_choice, check_integer, check_real
from ...solvers.kernels import KernelFeatures, rbf_gamma
from ...solvers.quadratic import Form, quadratic_form, solve_ridge
from ...solvers.svm.hinge import class_scores
from .graph_estimator import GraphEstimator

#: The most numbers in a matrix of kernel values: 2 GB.
MAX_KERNEL_SIZE = 250_000_000
#: With more features than this the linear kernel's system is never formed.
DIRECT_FEATURES = 3000
#: The shift to the class shares comes from this many unlabeled rows at most.
SHIFT_ROWS = 2000


class Problem(NamedTuple):
    """The features Phi of the labeled rows, and the penalty w' (S + ridge I) w.

    If there is a ``basis``, the columns of Phi are the features' products with its columns.
    """

    Phi: Matrix
    center: Array
    S: Form
    ridge: float
    basis: Array | None = None

    def scatter(self, c: Array) -> Form:
        """Return Z' C Z, where Z = Phi - center and C = diag(c)."""
        is_dense = isinstance(self.S, np.ndarray)
        return quadratic_form(self.Phi[c != 0], self.center, c[c != 0, None].__mul__, is_dense)

    def solve(
        self, Y: Array, c: Array, centered: bool, scatter: Form = None
    ) -> tuple[Array, Array]:
        """Minimise sum_i c_i |Y_i - f_i|^2 + penalty, and return w and b.

        That is (Z' C Z + S + ridge I) w = Z' C (Y - mean Y). The ``scatter`` may be known.
        """
        mean = c @ Y / c.sum() if centered else np.zeros(Y.shape[1])
        A = self.S + (self.scatter(c) if scatter is None else scatter)
        w = solve_ridge(A, self.ridge, self.Phi.T @ (c[:, None] * (Y - mean)))
        return w, mean - self.center @ w

    def penalty(self, w: Array) -> Array:
        """Return (S + ridge I) w."""
        return np.asarray(self.S @ w + self.ridge * w)

    def reduced(self) -> "Problem":
        """Return the same problem in l dimensions, if that is far fewer.

        By the representer theorem w lies in the span of (S + ridge I)^-1 Z', whatever the loss.
        """
        if 3 * self.Phi.shape[0] > len(self.center) or not isinstance(self.S, np.ndarray):
            return self
        Q = np.linalg.qr(solve_ridge(self.S, self.ridge, (dense(self.Phi) - self.center).T))[0]
        return Problem(self.Phi @ Q, self.center @ Q, Q.T @ self.S @ Q, self.ridge, Q)


@dataclass(eq=False, repr=False)
class ManifoldRegularization(GraphEstimator):
    """The parameters, features and penalty of Laplacian RLS and the Laplacian SVM."""

    graph: Any = None
    _: KW_ONLY
    kernel: str = "rbf"
    ridge: float = 1e-9
    smoothness: float = 10.0
    power: int = 2
    gamma: float | None = None
    normalization: str | None = "edges"
    max_landmarks: int | None = 2000
    max_samples: int | None = 10_000
    preprocessing: Any = "auto"
    random_state: Seed = None

    center = True  # a parameter of Laplacian RLS. For the SVM it is a change of variables
    _in_units_of_X = ("gamma",)
    _unlabeled_weight = "smoothness"
    _published = {
        "power": 1,
        "normalization": "rows",
        "max_landmarks": None,
        "max_samples": None,
    }

    def _state_problem(self, X: Matrix, labeled: Array) -> Problem:
        """Do the work that needs no label."""
        self._check_parameters(X.shape[0], labeled.sum())
        self._features, self.gamma_ = None, None
        Phi: Matrix
        if self.kernel == "rbf":
            self.gamma_ = self.gamma or 0.75 * rbf_gamma(X)
            self._features = KernelFeatures(
                X,
                self.gamma_,
                max_landmarks=self.max_landmarks or X.shape[0],
                tol=1e-6 if self.max_landmarks else 1e-12,
                random_state=self.random_state_,
            )
            Phi, center = self._features.transform(X[labeled]), np.zeros(self._features.n_features)
        else:
            Phi, center = X[labeled].astype(float), self.center * X.mean(axis=0, dtype=float)
        return Problem(Phi, center, self._smoothness_penalty(X), self.ridge).reduced()

    def _smoothness_penalty(self, X: Matrix) -> Form:
        (n, d), phi = X.shape, self._features
        W = self._penalty_weights(X)
        if phi is None:
            S = roughness(X.astype(float, copy=False), W, self.power, d <= DIRECT_FEATURES)
        elif self.max_landmarks is None:
            S = roughness(phi.transform(X), W, self.power)
        else:
            S = kernel_roughness(phi, X, W, self.power, self.max_samples)
        divisor = {"edges": W.sum() or 1, "rows": n**2, None: 1}[self.normalization]
        return S * (self.smoothness / divisor)

    def _costs(self, weights: Array) -> Array:
        """Return each labeled row's factor in the objective, given its weight."""
        return weights / weights.sum() if self.normalization else weights

    def _adopt(self, problem: Problem, w: Array, b: Array) -> None:
        self._w, self._b = w if problem.basis is None else problem.basis @ w, b

    def _outputs(self, X: Matrix) -> Array:
        F = X @ self._w if self._features is None else self._features.scores(X, self._w)
        return np.asarray(F + self._b)

    def _check_parameters(self, n: int, l: int) -> None:
        check_choice("kernel", self.kernel, ["rbf", "linear"])
        check_choice("normalization", self.normalization, ["edges", "rows", None])
        check_choice("center", self.center, [False, True])
        check_real("ridge", self.ridge, ends="()")
        check_real("smoothness", self.smoothness)
        check_integer("power", self.power)
        for name in ("max_landmarks", "max_samples"):
            if getattr(self, name) is not None:
                check_integer(name, getattr(self, name))
        if self.gamma is not None:
            check_real("gamma", self.gamma, ends="()")
        m = min(n, self.max_landmarks or n)
        rows = max(l, m, min(n, self.max_samples or n))
        if self.kernel == "rbf" and rows * m > MAX_KERNEL_SIZE:
            raise ValueError(
                f"The kernel matrix would be {rows:,} x {m:,}, and is limited to "
                f"{MAX_KERNEL_SIZE:,} numbers. Set max_landmarks={MAX_KERNEL_SIZE // rows} or "
                "less, or use GraphPropagation or GraphRegressor."
            )


@dataclass(eq=False, repr=False, kw_only=True)
class ManifoldClassifier(ManifoldRegularization, SemiSupervisedClassifier):
    """Allows for the class shares q twice.

    Each class's labels get the share of the loss that it has of all rows. That has no effect where
    f can fit every label, as it can a few. So the class scores S are then shifted by

        (u / n) (T log(K q_k) - the mean of S_k on the u unlabeled rows).

    For that mean and the temperature T, the scores are clipped to the targets' range.
    """

    class_shares: Table = None

    _score_kind = "margins"

    def _class_costs(self, X: Matrix, codes: Array, sample_weight: Array | None) -> Array:
        """Return each labeled row's factor in the objective, and set ``class_shares_``."""
        labeled, self.class_shares_ = codes != UNLABELED, None
        weights = label_weights(labeled, sample_weight)
        if not (isinstance(self.class_shares, str) and self.class_shares == "labels"):
            counts = np.bincount(given := codes[labeled], weights > 0)
            q = self._shares_of_all_rows(X, codes, counts)
            weights = weights * (q * counts.sum() / np.maximum(counts, 1))[given]
        return self._costs(weights)

    def _settle_shift(self, X: Matrix, codes: Array) -> None:
        """Set ``shift_`` for the adopted weights, from a sample of the unlabeled rows."""
        self.shift_, pool = np.zeros(len(self.classes_)), np.flatnonzero(codes == UNLABELED)
        if self.class_shares_ is not None and len(pool):
            S = self._predict_scores(X[pool[sample_rows(X[pool], SHIFT_ROWS)]]).clip(-1, 1)
            T = fit_share_temperature(S, np.ones(len(S)))
            shift = impose_shares(-S.mean(axis=0), self.class_shares_, T)
            self.shift_ = len(pool) / len(codes) * (shift - shift.mean())

    def _predict_scores(self, X: Matrix) -> Array:
        return np.asarray(class_scores(self._outputs(X).T).T + self.shift_)
