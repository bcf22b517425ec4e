"""Kernels learned from all rows, without the labels.

A kernel machine needs k only between the labeled rows, and later one product with its
coefficients, so nothing n x n is formed. To centre k, the mean of all rows in feature space is
treated as one more point. It and the l labeled rows are called the *anchors*.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics.pairwise import laplacian_kernel, manhattan_distances
from sklearn.utils.extmath import safe_sparse_dot

from ...arrays import Array, Matrix, canonical_order, row_blocks, sample_rows, stack_rows
from ...parameters import Parameterized, check_choice, check_integer, check_real
from ...solvers.components import fit_kmeans, principal_components
from ...solvers.kernels import rbf_gamma, rbf_kernel
from ...solvers.softmax import softmax

#: The mean row of a distance kernel comes from this many rows.
SAMPLE_ROWS = 200


@dataclass
class Expansion:
    """The function x -> basis(x) @ coef + offset."""

    basis: Callable[[Matrix], Matrix]
    coef: Array
    offset: Array

    def __call__(self, X: Matrix) -> Array:
        blocks = row_blocks(X.shape[0], min(len(self.coef), 1000), 2**21)
        return np.vstack([self.basis(X[rows]) @ self.coef for rows in blocks]) + self.offset


class Kernel(Parameterized, ABC):
    """The parameters of a kernel and, after ``fit``, its (l, l) matrix on the labeled rows.

    That is ``gram_``: centred on all rows, scaled to a mean diagonal of 1, plus an intercept.
    """

    @abstractmethod
    def _learn(self, X: Matrix, labeled: Array) -> Array:
        """Learn from all rows, and return the (l + 1, l + 1) kernel between the anchors."""

    @abstractmethod
    def _expand(self, weights: Array) -> tuple[Callable[[Matrix], Matrix], Array]:
        """Return the basis and coefficients of x -> sum_j k(x, anchor j) weights_j."""

    def resolved_params(self) -> dict[str, Any]:
        """Return the parameters with each automatic choice filled in."""
        given = self.get_params(deep=False)
        return {name: getattr(self, f"{name}_", value) for name, value in given.items()}

    def fit(self, X: Matrix, labeled: Array, intercept_variance: float = 0.2) -> Self:
        """Learn the kernel from the rows of X; ``labeled`` holds positions, not labels."""
        self._intercept_variance = intercept_variance
        G = self._learn(X, labeled)
        self._to_mean = G[-1]
        centred = G[:-1, :-1] - G[:-1, -1:] - G[-1, :-1] + G[-1, -1]
        size = np.diag(centred).mean()
        self._scale = 1 / size if size > 1e-9 * np.diag(G).mean() + 1e-25 else 0.0
        self.gram_ = self._scale * (centred + centred.T) / 2 + intercept_variance
        return self

    def function(self, alpha: Array) -> Expansion:
        """Return x -> sum_j k(x, x_j) alpha_j over the labeled rows, with k as in ``gram_``."""
        total = alpha.sum(axis=0)
        weights = self._scale * np.vstack([alpha, -total])
        offset = self._intercept_variance * total - self._to_mean @ weights
        return Expansion(*self._expand(weights), offset)

    def on_training_rows(self, function: Expansion, X: Matrix) -> Array:
        """Return the values of :meth:`function` on the rows that the kernel was learned from."""
        return function(X)


class LinearKernel(Kernel):
    """k(a, b) = a . b. Subclasses replace the rows by learned features."""

    def _learn_features(self, X: Matrix) -> Callable[[Matrix], Matrix]:
        return _unchanged

    def _learn(self, X: Matrix, labeled: Array) -> Array:
        self._features = self._learn_features(X)
        features = self._features(X)
        mean = np.asarray(features.mean(axis=0)).reshape(1, -1)
        self._anchors = stack_rows(features[labeled], mean)
        return np.asarray(safe_sparse_dot(self._anchors, self._anchors.T, dense_output=True))

    def _expand(self, weights: Array) -> tuple[Callable[[Matrix], Matrix], Array]:
        return self._features, self._anchors.T @ weights


@dataclass(eq=False, repr=False)
class ComponentKernel(LinearKernel):
    """The inner product of two rows' leading principal components."""

    n_components: int = 10

    def _learn_features(self, X: Matrix) -> Callable[[Matrix], Matrix]:
        check_integer("n_components", self.n_components)
        return principal_components(X, self.n_components).apply


@dataclass(eq=False, repr=False)
class KMeansKernel(LinearKernel):
    """The chance that two rows lie in the same cluster, with k-means read as a Gaussian mixture.

    In many dimensions k-means has many poor optima, so it starts from a clustering of the first
    max(3, k / 2) principal components, and ends in the first ``n_components``.
    """

    n_clusters: int = 8
    _: KW_ONLY
    n_components: int = 100

    def _learn_features(self, X: Matrix) -> Callable[[Matrix], Matrix]:
        check_integer("n_clusters", self.n_clusters)
        check_integer("n_components", self.n_components)
        components = principal_components(X, self.n_components)
        Z = components.apply(X)[canonical_order(X)]
        leading = Z[:, : max(3, self.n_clusters // 2)]
        k = (first := fit_kmeans(leading, self.n_clusters, n_init=3, seed=0)).n_clusters
        members = np.eye(k)[first.labels_]
        start = members.T @ Z / np.maximum(members.sum(axis=0), 1)[:, None]
        kmeans = KMeans(k, init=start, n_init=1, max_iter=30).fit(Z)
        variance = max(kmeans.inertia_ / Z.size, 1e-6 * Z.var(), 1e-30)
        centers = kmeans.cluster_centers_
        coef = components.axes @ centers.T / variance
        intercept = -components.mean @ coef - (centers**2).sum(axis=1) / (2 * variance)
        return partial(_memberships, coef=coef, intercept=intercept)


@dataclass(eq=False, repr=False)
class DistanceKernel(Kernel):
    """k(a, b) = exp(-d(a, b) / (width * the median of d)).

    ``metric="sqeuclidean"`` is the RBF kernel. "cityblock" is the Laplace kernel.
    """

    width: float = 1.0
    metric: str = "sqeuclidean"

    def _learn(self, X: Matrix, labeled: Array) -> Array:
        check_real("width", self.width, ends="()")
        check_choice("metric", self.metric, ["sqeuclidean", "cityblock"])
        l, sample = len(labeled), sample_rows(X, SAMPLE_ROWS)
        self._rows = X[np.concatenate([labeled, sample])]
        if self.metric == "sqeuclidean":
            self._basis = partial(rbf_kernel, B=self._rows, gamma=rbf_gamma(X, 0.5) / self.width)
        else:
            D = manhattan_distances(X[sample])
            gamma = 1 / (self.width * np.median(D[D > 0])) if D.any() else 1.0
            self._basis = partial(laplacian_kernel, Y=self._rows, gamma=gamma)
        G = self._basis(self._rows)
        G = np.vstack([G[:l], G[l:].mean(axis=0)])
        return np.column_stack([G[:, :l], G[:, l:].mean(axis=1)])

    def _expand(self, weights: Array) -> tuple[Callable[[Matrix], Matrix], Array]:
        m = self._rows.shape[0] - len(self.gram_)
        return self._basis, np.vstack([weights[:-1], np.tile(weights[-1] / m, (m, 1))])


def _unchanged(X: Matrix) -> Matrix:
    return X


def _memberships(X: Matrix, coef: Array, intercept: Array) -> Array:
    return softmax(X @ coef + intercept)
