"""The default clusterer: k-means on principal components, with its size chosen by the labels."""

from typing import Any

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer

from ...arrays import Array, Matrix, Sparse, canonical_order, row_norms, sample_rows
from ...labels import UNLABELED, one_hot
from ...preprocessing.scaling import sparsity
from ...solvers.components import fit_kmeans, principal_components

#: The numbers of clusters that are tried for each class, up to two for each label.
CLUSTERS_PER_CLASS = (1, 2, 4, 8, 16)
#: The most principal components that are tried, or two a class if that is more.
COMPONENTS = 30
#: The candidates are compared on at most this many labeled rows, and as many unlabeled ones.
SAMPLE_ROWS = 2500


def leave_one_out_loss(V: Array, Y: Array, clusters: Array, ratios: Array) -> float:
    """Return the squared error of predicting each labeled row from the others in its cluster.

    V holds the labeled rows and Y their one-hot classes. Each row gets one extra vote, half for the
    class of its nearest labeled neighbour and half spread evenly, in case its cluster has no other.
    ``ratios`` weighs the votes and the errors of each class.
    """
    votes = one_hot(clusters, clusters.max() + 1).T @ Y
    nearest = NearestNeighbors(n_neighbors=1).fit(V).kneighbors(return_distance=False)[:, 0]
    others = votes[clusters] - Y + (Y[nearest] + 1 / Y.shape[1]) / 2
    others *= ratios
    return float(Y @ ratios @ np.sum((others / others.sum(axis=1, keepdims=True) - Y) ** 2, axis=1))


class Projection:
    """Callable: the first ``width`` principal components of rows, as learned from X.

    t is ``AutoScaler``'s sparsity. At 0 this is plain PCA. At 1 it is latent semantic analysis:
    columns are weighed by inverse document frequency, and rows L2-normalised before and after.
    """

    def __init__(self, X: Matrix, width: int) -> None:
        n, counts = X.shape[0], np.asarray(X.astype(bool).sum(axis=0))
        self.width, self.t = width, sparsity(counts, n)
        self._weights = (1 + np.log((1 + n) / (1 + counts))) ** self.t
        self._components = principal_components(self._weighted(X), width)

    def __call__(self, X: Matrix) -> Array:
        return self.leading(self.components(X), self.width)

    def components(self, X: Matrix) -> Array:
        """Return all the components."""
        return self._components.apply(self._weighted(X))

    def leading(self, V: Array, width: int) -> Array:
        """Return the projection of rows whose components are V."""
        return np.asarray(self._normalized(V[:, :width]))

    def _weighted(self, X: Matrix) -> Matrix:
        return self._normalized(X @ sparse.diags_array(self._weights)) if self.t else X

    def _normalized(self, X: Matrix) -> Matrix:
        return Sparse(sparse.diags_array(np.maximum(row_norms(X), 1e-30) ** -self.t)) @ X


def choose_kmeans(
    X: Matrix, codes: Array, ratios: Array, n_clusters: Any, n_components: Any, seed: int
) -> Pipeline:
    """Return the k-means whose clusters best predict the labels, started at those clusters.

    ``n_clusters`` and ``n_components`` are "auto" or fixed. The centres of k clusters span k - 1
    dimensions, so each k is tried in that many principal components, and in ``COMPONENTS``.
    """
    K, groups = codes.max() + 1, map(np.flatnonzero, [codes != UNLABELED, codes == UNLABELED])
    rows = np.concatenate([group[sample_rows(X[group], SAMPLE_ROWS)] for group in groups])
    rows = rows[canonical_order(X[rows])]
    labeled = codes[rows] != UNLABELED
    Y, most = one_hot(codes[rows[labeled]], K), max(COMPONENTS, 2 * K)
    sizes = [K * each for each in CLUSTERS_PER_CLASS if K * each <= 2 * len(Y)]
    projection = Projection(X[rows], most if n_components == "auto" else max(most, n_components))
    V, best = projection.components(X[rows]), (np.inf, 0, np.empty(0))
    for k in sizes if n_clusters == "auto" else [n_clusters]:
        widths = [k - 1 + round(projection.t), most] if n_components == "auto" else [n_components]
        for width in np.unique(np.clip(widths, 1, V.shape[1])).tolist():
            W = projection.leading(V, width)
            kmeans = fit_kmeans(W, k, n_init=3 if k <= 2 * K else 1, seed=seed)
            loss = leave_one_out_loss(W[labeled], Y, kmeans.labels_[labeled], ratios)
            if loss < best[0] - 1e-9:
                best = loss, width, kmeans.cluster_centers_
    _, projection.width, centers = best
    first = FunctionTransformer(projection).set_output(transform="default")
    return make_pipeline(first, KMeans(len(centers), init=centers))
