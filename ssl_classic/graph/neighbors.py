"""Nearest neighbours, by whichever search suits the size and the dimension of the data."""

from typing import Any, NamedTuple

import numpy as np
from scipy.spatial import KDTree
from sklearn.metrics import pairwise_distances
from sklearn.preprocessing import normalize

from ..arrays import Array, Matrix, Sparse, dense, is_sparse, row_blocks, row_norms
from ..solvers.minkowski import ask_tree
from ..solvers.products import squared_distances
from ..solvers.threads import for_each

#: Up to this many features a k-d tree is exact and quick.
TREE_FEATURES = 8
#: Beyond this many rows the search is compiled, and for dense data with more features approximate.
EXACT_ROWS = 10_000
#: The limit of a search that must compare all pairs: sparse data, another metric, or exact.
ALL_PAIRS_ROWS = 250_000
#: The compiled tree's time grows with the square of k, and beyond this SciPy's is quicker.
TREE_NEIGHBORS = 100


class Neighbors(NamedTuple):
    """Two (m, k) arrays, nearest first. A row with no neighbour has infinite distances."""

    indices: Array
    distances: Array

    def nearest(self, k: int) -> "Neighbors":
        """Return the first k of each row."""
        return Neighbors(self.indices[:, :k], self.distances[:, :k])


class NeighborSearch:
    """An index of the rows of X.

    Distances come in multiples of ``unit``, a typical size of the data, so that their squares
    neither overflow nor vanish.

    Parameters
    ----------
    X : array or CSR array
    metric : str or callable
        "euclidean", "cosine" (the Euclidean distance between rows scaled to length 1), anything
        that ``sklearn.metrics.pairwise_distances`` takes, or "auto". Under the cosine an all-zero
        row, such as an empty text, is near only its copies. "auto" is Euclidean, and treats
        all-zero rows in that way if the others are non-negative and L2-normalised.
    exact : bool, default=False
        Never search approximately.
    is_scaled : bool, default=False
        X comes from ``AutoScaler`` and will not change, so it needs no centred copy.
    """

    def __init__(
        self, X: Matrix, metric: Any = "auto", *, exact: bool = False, is_scaled: bool = False
    ) -> None:
        if not isinstance(metric, str) and not callable(metric):
            raise ValueError(f"metric must be a name or a function, got {metric!r}.")
        self.metric = "euclidean" if metric == "auto" else metric
        self._by_direction = metric == "cosine" or (metric == "auto" and _is_normalized(X))
        self._is_euclidean = self.metric in ("euclidean", "cosine")
        self._is_sparse, self._n_rows = is_sparse(X) and X.shape[1] > TREE_FEATURES, X.shape[0]
        is_plain = self._is_euclidean and not self._is_sparse
        self._uses_tree = is_plain and X.shape[1] <= TREE_FEATURES
        self.is_exact = self._uses_tree or exact or not is_plain or self._n_rows <= EXACT_ROWS
        if self.is_exact and not self._uses_tree and self._n_rows > ALL_PAIRS_ROWS:
            raise ValueError(
                "Sparse data, exact=True and metrics other than Euclidean or cosine need all pairs "
                f"compared, which is limited to {ALL_PAIRS_ROWS:,} rows; X has {self._n_rows:,}. "
                "Reduce X to a few dense features, for example with sklearn's TruncatedSVD."
            )
        self._dtype = np.float64 if self.is_exact else np.float32
        self.points: Matrix
        if is_scaled and metric == "auto" and not is_sparse(X) and X.dtype == self._dtype:
            self._center, self.unit, self.points = 0.0, 1.0, X
        else:
            self._center, self.unit = self._center_and_unit(X)
            self.points = self._prepare(X)
        self._is_empty = self._without_direction(X) & (not self._without_direction(X).all())
        self._rows = np.flatnonzero(~self._is_empty)
        self._indexed = self.points if len(self._rows) == self._n_rows else self.points[self._rows]
        self._index: Any = None
        if len(self._rows) > EXACT_ROWS and (self._uses_tree or not self.is_exact):
            from . import cell_index, tree_index  # Numba is slow to import

            kind = tree_index.TreeIndex if self._uses_tree else cell_index.CellIndex
            self._index = kind(dense(self._indexed))
        self.is_exact |= self._index is None

    def among_themselves(self, k: int, rows: Array | None = None) -> Neighbors:
        """Return the k nearest other rows of these ``rows`` or of all; fewer if X has no more."""
        Q = self.points if rows is None else self.points[rows]
        rows = np.arange(self._n_rows) if rows is None else rows
        indices, distances = self._nearest(Q, k + 1, self._is_empty[rows])
        own = indices == rows[:, None]
        if own[:, 0].all():
            return Neighbors(indices[:, 1:], distances[:, 1:])
        own[~own.any(axis=1), -1] = True  # crowded out by its own copies
        return Neighbors(*(part[~own].reshape(len(rows), -1) for part in (indices, distances)))

    def query(self, X: Matrix, k: int) -> Neighbors:
        """Return each new row's k nearest indexed rows."""
        return self._nearest(self._prepare(X), k, self._without_direction(X))

    def within(self, X: Matrix | None, radius: float, max_pairs: int) -> tuple[Array, Array, Array]:
        """Return (row, indexed row, distance) of all pairs within ``radius``; None is X itself."""
        Q = self.points if X is None else self._prepare(X)
        sample = Q[:: max(1, Q.shape[0] // 100)]
        found = sum(len(part[0]) for part in self._pairs(sample, radius, count_only=True))
        if found * Q.shape[0] / sample.shape[0] > max_pairs:
            raise ValueError(
                f"This radius would join about {found * Q.shape[0] / sample.shape[0]:.2g} pairs of "
                f"rows, and the limit is {max_pairs:,}. Use a smaller radius, or a KNNGraph."
            )
        rows, columns, distances = map(np.concatenate, zip(*self._pairs(Q, radius), strict=True))
        keep = ~(self._is_empty if X is None else self._without_direction(X))[rows]
        return rows[keep], self._rows[columns[keep]], distances[keep]

    def _pairs(self, Q: Matrix, radius: float, count_only: bool = False) -> Any:
        if self._uses_tree and np.isfinite(radius) and not count_only:
            asking, tree = KDTree(dense(Q)), KDTree(dense(self._indexed))
            pairs = asking.sparse_distance_matrix(tree, radius, output_type="ndarray")
            yield pairs["i"], pairs["j"], pairs["v"]
            return
        for block in row_blocks(Q.shape[0], len(self._rows), 2**21):
            D = np.sqrt(self._squared_distances(Q[block]))
            rows, columns = np.nonzero(radius >= D)
            yield rows + block.start, columns, D[rows, columns]

    def _nearest(self, Q: Matrix, k: int, is_empty: Array) -> Neighbors:
        k = min(k, len(self._rows))
        if self._index is not None and (k <= TREE_NEIGHBORS or not self._uses_tree):
            indices, distances = self._index.query(Q, k)
        elif self._uses_tree:
            indices, distances = ask_tree(dense(Q), dense(self._indexed), k)
        else:
            indices, distances = self._compare_all(Q, k)
        distances[is_empty] = np.inf
        if self._is_empty.any():
            indices = self._rows.astype(np.int32)[indices]
            indices[is_empty, 0], distances[is_empty, 0] = self._is_empty.argmax(), 0
        return Neighbors(indices, distances)

    def _compare_all(self, Q: Matrix, k: int) -> tuple[Array, Array]:
        indices, squares = np.empty((Q.shape[0], k), np.int32), np.empty((Q.shape[0], k))
        n, points = len(self._rows), self._indexed
        shortlists = self._is_euclidean and not self._is_sparse and n > 100 * k
        if shortlists:
            right = np.vstack(
                [-2 * dense(points).T, row_norms(points, squared=True)], dtype=np.float32
            )

        def search(block: slice) -> None:
            q = Q[block]
            pairs = _shortlist(dense(q), right, k) if shortlists else None
            if pairs is None:
                pairs = _near_smallest(D := self._squared_distances(q), k)
                values = D[pairs]
            else:
                values = row_norms(q[pairs[0]] - points[pairs[1]], squared=True)
            starts = np.searchsorted(pairs[0], np.arange(q.shape[0]))
            best = np.lexsort((values, pairs[0]))[starts[:, None] + np.arange(k)]
            indices[block], squares[block] = pairs[1][best], values[best]

        for_each(search, row_blocks(Q.shape[0], n, max(2**18, 128 * n)))
        return indices, np.sqrt(squares)

    def _squared_distances(self, Q: Matrix) -> Array:
        if self._is_euclidean:
            return squared_distances(Q, self._indexed)
        D = pairwise_distances(Q, self._indexed, metric=self.metric)
        return np.where(np.isnan(D), np.inf, D**2)

    def _center_and_unit(self, X: Matrix) -> tuple[Any, float]:
        """Medians of a sample, which an outlier cannot drag away from the bulk of the data."""
        if self.metric != "euclidean":
            return 0.0, 1.0
        sample = X[:: max(1, X.shape[0] // 256)]
        center: Any = 0.0
        if not self._is_sparse:
            sample = dense(sample)
            center = np.quantile(sample, 0.5, axis=0, method="lower").astype(float)
            sample = sample - center
        sizes = np.abs(sample.data if is_sparse(sample) else sample.ravel())
        # A power of two divides without rounding, so ties between distances stay ties.
        return center, 2.0 ** np.round(np.log2(np.median(sizes[sizes > 0]))) if sizes.any() else 1.0

    def _prepare(self, X: Matrix) -> Matrix:
        if self._is_sparse:
            X = Sparse(X).astype(float)
            X.data /= self.unit
            return normalize(X) if self.metric == "cosine" else X
        points: Array = np.empty(X.shape, self._dtype)

        def fill(rows: slice) -> None:
            block = dense(X[rows])
            if self.metric == "cosine":
                largest = np.abs(block).max(axis=1, keepdims=True)
                block = block / np.maximum(largest, 1e-300, dtype=float)
                block /= np.maximum(row_norms(block), 1)[:, None]
            np.clip((block - self._center) / self.unit, -1e15, 1e15, out=points[rows])

        for_each(fill, row_blocks(*X.shape))
        return points

    def _without_direction(self, X: Matrix) -> Array:
        if not self._by_direction:
            return np.zeros(X.shape[0], bool)
        return np.asarray(X.astype(bool).sum(axis=1) == 0)


def _near_smallest(D: Array, k: int, slack: Any = None) -> tuple[Array, Array]:
    """Return the rows and columns of a few entries, among them each row's k smallest.

    The k-th smallest of the minima of groups of columns is a bound that few entries pass.
    """
    m, n = D.shape
    width = min(n, max(256, 8 * k))
    minima = D[:, : n - n % width].reshape(m, -1, width).min(axis=1)
    bound = np.partition(minima, k - 1, axis=1)[:, k - 1]
    if slack is not None:
        bound += slack(bound)
    return np.divmod(np.flatnonzero(bound[:, None] >= D), n)


def _shortlist(Q: Array, right: Array, k: int) -> tuple[Array, Array] | None:
    """Return the pairs that single precision cannot rule out, or None if they are too many."""
    keys = np.hstack([Q, np.ones((len(Q), 1))], dtype=np.float32) @ right  # |x|^2 - 2 q . x
    sizes = 2 * row_norms(Q, squared=True)
    pairs = _near_smallest(keys, k, lambda bound: 1e-6 * len(right) * np.abs(sizes + bound))
    return pairs if len(pairs[0]) < 3 * k * len(Q) else None


def _is_normalized(X: Matrix) -> bool:
    """Whether X is non-negative, and all its rows but the all-zero ones have one length."""
    if X[:100].min() < 0:
        return False
    with np.errstate(over="ignore"):
        lengths = row_norms(X)
    return bool(0 < lengths.max() < np.inf and lengths[lengths > 0].min() > 0.9999 * lengths.max())
