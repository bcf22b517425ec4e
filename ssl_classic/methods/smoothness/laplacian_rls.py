"""Laplacian regularised least squares: ridge regression that is smooth along a graph.

With f(x) = phi(x) . w, l labeled rows and centred targets y in {-1, +1}^K, minimise

    (1 / l) sum_labeled |y_i - f(x_i)|^2  +  gamma_A |w|^2  +  gamma_I f' L f / sum_ij w_ij

The last term covers all rows, labeled or not. Unlike propagation, f is a function of the
features, so a new row needs no graph. phi is the identity or the feature map of an RBF kernel.
"""

from typing import Any

import numpy as np

from ...arrays import Array, Matrix, Seed
from ...base import SemiSupervisedClassifier
from ...graph import build_graph, laplacian
from ...labels import one_hot
from ...parameters import check_choice, check_integer, check_real
from ...solvers.kernels import KernelFeatures
from ...solvers.quadratic import solve_normal_equations
from ...solvers.scaling import distance_scaling
from .on_graph import GraphTagsMixin

#: The most numbers in the kernel's feature matrix: 8 GB.
MAX_FEATURE_SIZE = 1_000_000_000


def laplacian_ridge(
    Phi: Matrix,
    center: Array,
    Y: Array,
    labeled: Array,
    L: Matrix,
    gamma_A: float,
    gamma_I: float,
    power: int,
) -> Array:
    """Solve (Phi' (J / l + gamma_I L / sum(d)) Phi + gamma_A I) w = Phi' J Y / l.

    J selects the labeled rows. A ``power`` p above 1 puts L (D^-1 L)^(p - 1) in place of L.
    """
    J = labeled[:, None] / labeled.sum()
    d = np.maximum(L.diagonal(), 1e-300)[:, None]

    def penalties(F: Array) -> Array:
        LF = L @ F
        for _ in range(power - 1):
            LF = L @ (LF / d)
        return np.asarray(J * F + gamma_I / max(d.sum(), 1e-200) * LF)

    return solve_normal_equations(Phi, center, penalties, gamma_A, J * Y)


class LaplacianRLS(GraphTagsMixin, SemiSupervisedClassifier):
    """Least squares on the labels, plus a penalty for varying along the edges of a graph.

    Minimises  mean squared error + ridge * |f|^2 + smoothness * f' L f / (total edge weight).

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`. With "precomputed", X also serves as the features.
    kernel : {"rbf", "linear"}, default="rbf"
        The linear kernel sees X centred and scaled to a total variance of 1.
    ridge : float, default=1e-9
        gamma_A.
    smoothness : float, default=10
        gamma_I. 0 gives ridge regression on the labeled rows.
    power : int, default=2
        Of the Laplacian. 1 is the paper's penalty, under which f can fit a label by a spike if
        the data has many dimensions.
    gamma : float, optional
        Of the kernel exp(-gamma |a - b|^2). By default from the distances of near rows.
    max_landmarks : int, default=2000
        With more rows than this, the kernel is approximated from so many random ones.
    random_state : int, RandomState or None

    Attributes
    ----------
    graph_ : fitted graph
    gamma_ : float
        The RBF kernel's.

    References
    ----------
    Belkin, Niyogi and Sindhwani (2006). Manifold regularization: a geometric framework for
    learning from labeled and unlabeled examples.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from ssl_classic import hide_labels
    >>> X, y = make_moons(200, noise=0.05, random_state=0)
    >>> LaplacianRLS().fit(X, hide_labels(y, per_class=1, random_state=0)).score(X, y)
    1.0
    """

    _score_kind = "margins"
    _accepts_sparse = True

    def __init__(
        self,
        graph: Any = None,
        *,
        kernel: str = "rbf",
        ridge: float = 1e-9,
        smoothness: float = 10.0,
        power: int = 2,
        gamma: float | None = None,
        max_landmarks: int = 2000,
        random_state: Seed = None,
    ) -> None:
        self.graph = graph
        self.kernel = kernel
        self.ridge = ridge
        self.smoothness = smoothness
        self.power = power
        self.gamma = gamma
        self.max_landmarks = max_landmarks
        self.random_state = random_state

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        self._check_parameters(X.shape[0])
        self.graph_ = build_graph(self.graph, X)
        if self.kernel == "rbf":
            self._features = KernelFeatures(
                X,
                self.gamma,
                sharpness=1.5,
                neighbourhood=0.03,
                max_landmarks=self.max_landmarks,
                random_state=self.random_state,
            )
            self.gamma_ = self._features.gamma
            Phi, center = self._features.transform(X), np.zeros(self._features.n_features)
        else:
            self._scaling = distance_scaling(X)
            Phi = self._scaling.apply(X)
            center = Phi.mean(axis=0)

        Y = 2 * one_hot(codes, len(self.classes_)) - 1
        mean_label = Y[self.labeled_].mean(axis=0)
        L = laplacian(self.graph_.affinity_)
        self._w = laplacian_ridge(
            Phi, center, Y - mean_label, self.labeled_, L, self.ridge, self.smoothness, self.power
        )
        self._offset = mean_label - center @ self._w
        return np.asarray(Phi @ self._w + self._offset)

    def _predict_scores(self, X: Matrix) -> Array:
        if self.kernel == "rbf":
            return np.asarray(self._features.scores(X, self._w) + self._offset)
        return np.asarray(self._scaling.apply(X) @ self._w + self._offset)

    def _check_parameters(self, n_rows: int) -> None:
        check_choice("kernel", self.kernel, ["rbf", "linear"])
        check_real("ridge", self.ridge, ends="()")
        check_real("smoothness", self.smoothness)
        check_integer("power", self.power)
        check_integer("max_landmarks", self.max_landmarks)
        if self.gamma is not None:
            check_real("gamma", self.gamma, ends="()")
        if self.kernel == "rbf" and n_rows * min(n_rows, self.max_landmarks) > MAX_FEATURE_SIZE:
            raise ValueError(
                f"Rows times max_landmarks is limited to {MAX_FEATURE_SIZE:,}. For {n_rows:,} rows "
                f"set max_landmarks={MAX_FEATURE_SIZE // n_rows}, or use GraphPropagation."
            )
