"""The default clusterer: k-means on principal components, with k chosen by the labels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.extmath import randomized_svd

from ...arrays import Array, Matrix, row_blocks
from ...labels import UNLABELED, one_hot
from ...solvers.outliers import far_outliers
from ...solvers.scaling import Scaling, TextLengths, isotropic_scaling, range_scaling

#: The numbers of clusters that are tried, for each class.
CLUSTERS_PER_CLASS = (1, 2, 3, 4, 6, 10)
MAX_COMPONENTS = 30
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
    lengths = TextLengths(X[rows])
    sample = lengths.remove(X[rows])
    scaling = range_scaling(sample, codes[rows])
    if sparse.issparse(sample) or scaling.scale.max() <= 3 * scaling.scale.min():
        scaling = isotropic_scaling(sample)  # the ranges are alike, so one unit serves
    Z = scaling.apply(sample)
    basis = randomized_svd(Z, min(MAX_COMPONENTS, *Z.shape), random_state=rng)[2].T

    V, Y = Z @ basis, one_hot(codes[labeled], codes.max() + 1)
    candidates = _candidates(V, Y, not sparse.issparse(sample), rng)
    centers = min(candidates, key=lambda candidate: candidate[0])[1]
    width = centers.shape[1]
    limit = 2 * np.abs(V).max()
    projection = partial(
        project, lengths=lengths, scaling=scaling, basis=basis[:, :width], limit=limit
    )
    return make_pipeline(FunctionTransformer(projection), KMeans(len(centers), init=centers))


def project(X: Matrix, lengths: TextLengths, scaling: Scaling, basis: Array, limit: float) -> Array:
    """Return the rows' principal components. An outlier is pulled in, so that it takes no mean."""
    blocks = row_blocks(X.shape[0], X.size // X.shape[0], 2**20)
    V = np.vstack([scaling.apply(lengths.remove(X[rows])) @ basis for rows in blocks])
    return V / np.maximum(1, np.abs(V).max(axis=1, keepdims=True) / (limit or 1))


def _candidates(
    V: Array, Y: Array, centered: bool, rng: np.random.RandomState
) -> Iterator[tuple[float, Array]]:
    """Yield (loss, means), fewest clusters first.

    k centred means span k - 1 dimensions, so each k is tried in that many components, where there
    is little noise, and in all.
    """
    n_labeled, n_classes = Y.shape
    for per_class in CLUSTERS_PER_CLASS:
        k = per_class * n_classes
        if per_class > 1 and k > n_labeled:
            return
        for width in sorted({min(k - centered, V.shape[1]), V.shape[1]}):
            W = V[:, :width]
            n_distinct = len(np.unique(W.round(6), axis=0))
            kmeans = KMeans(min(k, n_distinct), n_init=3 if per_class <= 2 else 1, random_state=rng)
            clusters = kmeans.fit_predict(W)[:n_labeled]
            yield leave_one_out_loss(W[:n_labeled], Y, clusters), kmeans.cluster_centers_
