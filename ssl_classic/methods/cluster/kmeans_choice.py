"""The default clusterer: k-means on principal components, with k chosen by the labels."""

from collections.abc import Iterator

import numpy as np
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, normalize

from ...arrays import Array, Matrix, row_blocks
from ...labels import UNLABELED, one_hot
from ...solvers.components import principal_components
from ...solvers.outliers import far_outliers
from ...solvers.scaling import Scaling, isotropic_scaling, range_scaling
from ...solvers.tf_idf import TfIdf
from ...solvers.units import is_text_like, unlike_units

#: The numbers of clusters that are tried, for each class.
CLUSTERS_PER_CLASS = (1, 2, 3, 4, 6, 10)
#: The number of principal components, or two a class if that is more.
COMPONENTS = 30
#: The candidates are compared on at most this many labeled rows, and as many unlabeled ones.
SAMPLE_ROWS = 2500


def leave_one_out_loss(V: Array, Y: Array, clusters: Array) -> float:
    """Return the squared error of predicting each labeled row from the others in its cluster.

    One more vote, half for the nearest other label and half spread evenly, speaks for a row that
    is alone in its cluster.
    """
    votes = one_hot(clusters, clusters.max() + 1).T @ Y
    nearest = NearestNeighbors(n_neighbors=1).fit(V).kneighbors(return_distance=False)[:, 0]
    others = votes[clusters] - Y + (Y[nearest] + 1 / Y.shape[1]) / 2
    return float(np.sum((others / others.sum(axis=1, keepdims=True) - Y) ** 2))


def choose_kmeans(X: Matrix, codes: Array, rng: np.random.RandomState) -> Pipeline:
    """Return the pipeline whose clusters best predict the labels, started at those clusters."""
    labeled = rng.permutation(np.flatnonzero(codes != UNLABELED))[:SAMPLE_ROWS]
    pool = rng.permutation(np.flatnonzero(codes == UNLABELED))[:SAMPLE_ROWS]
    rows = np.concatenate([labeled, pool])
    rows = np.delete(rows, far_outliers(X[rows], codes[rows] != UNLABELED))
    Y = one_hot(codes[labeled], codes.max() + 1)
    projection = Projection(X[rows], codes[rows], max(COMPONENTS, 2 * Y.shape[1]))
    candidates = _candidates(projection.components(X[rows]), Y, projection.is_text, rng)
    centers = min(candidates, key=lambda candidate: candidate[0])[1]
    projection.width = centers.shape[1]
    kmeans = KMeans(len(centers), init=centers)
    return make_pipeline(FunctionTransformer(projection), kmeans)


class Projection:
    """Callable: the first ``width`` principal components of rows, as learned from a sample."""

    def __init__(self, X: Matrix, codes: Array, width: int) -> None:
        few, many = np.percentile((X != 0).sum(axis=1), [10, 90])
        # One-hot codes are mostly zeros too, but every row has about as many ones.
        self.is_text, self.width = bool(is_text_like(X) and many - few > 3), width
        self._rescale = TfIdf(X) if self.is_text else _table_scaling(X, codes).apply
        Z = self._rescale(X)
        self._axes = principal_components(Z, width)
        self._limit = 2 * np.abs(self._axes.apply(Z)).max() or 1

    def components(self, X: Matrix) -> Array:
        """Return all the components."""
        return self._axes.apply(self._rescale(X))

    def __call__(self, X: Matrix) -> Array:
        V = np.empty((X.shape[0], self.width))
        for rows in row_blocks(X.shape[0], X.size // X.shape[0], 2**19):
            block = _leading(self.components(X[rows]), self.width, self.is_text)
            # An outlier is pulled in, so that it takes no mean for itself.
            V[rows] = block / np.maximum(1, np.abs(block).max(axis=1, keepdims=True) / self._limit)
        return V


def _table_scaling(X: Matrix, codes: Array) -> Scaling:
    """Scale X as a whole, unless its features are in unlike units."""
    scaling = range_scaling(X, codes)
    are_alike = scaling.scale.max() <= 3 * scaling.scale.min()
    # A gap between clusters widens a range too, but is no unit.
    if are_alike or (not is_text_like(X) and unlike_units(X, factor=2) is None):
        return isotropic_scaling(X)
    return scaling


def _leading(V: Array, width: int, is_text: bool) -> Array:
    """A text's direction is its topic. Its length only says how clear that is."""
    return normalize(V[:, :width]) if is_text else V[:, :width]


def _candidates(
    V: Array, Y: Array, is_text: bool, rng: np.random.RandomState
) -> Iterator[tuple[float, Array]]:
    """Yield (loss, means), fewest clusters first.

    k means span k - 1 dimensions, so each k is tried in that many components, where there is
    little noise, and in all.
    """
    n_labeled, n_classes = Y.shape
    for per_class in CLUSTERS_PER_CLASS:
        k = per_class * n_classes
        if per_class > 1 and k > n_labeled:
            return
        for width in sorted({min(k - 1 + is_text, V.shape[1]), V.shape[1]}):
            W = _leading(V, width, is_text)
            n_distinct = len(np.unique(W.round(6), axis=0))
            kmeans = KMeans(min(k, n_distinct), n_init=3 if per_class <= 2 else 1, random_state=rng)
            clusters = kmeans.fit_predict(W)[:n_labeled]
            yield leave_one_out_loss(W[:n_labeled], Y, clusters), kmeans.cluster_centers_
