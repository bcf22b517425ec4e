"""Find the nearest row in the sense of a given clusterer."""

from typing import Any

import numpy as np
from sklearn.neighbors import NearestNeighbors
from sklearn.utils import check_array

from ...arrays import Array, Matrix, Sparse, Table, is_sparse, membership


def as_matrix(V: Table) -> Matrix:
    """Return what a clusterer was given as an array or a CSR matrix."""
    return check_array(V, accept_sparse="csr", dtype=[np.float64, np.float32])


def centers(V: Table, clusters: Array, chosen: Array) -> Matrix:
    """Return the mean row of each of the ``chosen`` clusters."""
    V, members = as_matrix(V), Sparse(membership(clusters + 1))[chosen + 1]
    return (members / members.sum(axis=1)[:, None]).astype(V.dtype) @ V


class NearestRow:
    """Callable: for each query, the nearest of the rows ``among`` of V, in the clusterer's metric.

    V and the queries may also be precomputed distances or affinities.
    """

    def __init__(self, clusterer: Any, V: Table, among: Array, algorithm: str = "auto") -> None:
        given = {name: getattr(clusterer, name, None) for name in ("metric", "p", "metric_params")}
        self._among, self._search = among, None
        self._is_affinity = getattr(clusterer, "affinity", None) == "precomputed"
        if not (self._is_affinity or str(given["metric"]).startswith("precomputed")):
            options = {name: value for name, value in given.items() if value}
            search = NearestNeighbors(n_neighbors=1, algorithm=algorithm, **options)
            self._search = search.fit(as_matrix(V)[among])

    def __call__(self, queries: Table) -> Array:
        if self._search is not None:
            return self._among[self._search.kneighbors(as_matrix(queries), 1, False)[:, 0]]
        closeness = as_matrix(queries)[:, self._among] * (1 if self._is_affinity else -1)
        if is_sparse(closeness) and not self._is_affinity:  # a distance not stored is infinite
            closeness.data -= 2 * closeness.data.min(initial=0)
        return self._among[np.ravel(closeness.argmax(axis=1))]
