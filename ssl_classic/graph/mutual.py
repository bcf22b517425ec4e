"""A graph that favours mutual neighbours: edges across classes, and to hubs, are seldom mutual."""

import numpy as np
from scipy import sparse

from ..arrays import Array, Sparse
from .neighbors import Neighbors


def distance_weights(neighbors: Neighbors, sharpness: float) -> Array:
    """Return exp(-sharpness d^2 / r^2), for a neighbour at distance d and the farthest at r."""
    found = np.isfinite(neighbors.distances)
    d = np.where(found, neighbors.distances, 0)
    r = d.max(axis=1, keepdims=True, initial=1e-100)
    return np.asarray(found * np.exp(-sharpness * (d / r) ** 2))


def mutual_affinity(neighbors: Neighbors, weights: Array, one_sided: float) -> Sparse:
    """Return sqrt(a_ij a_ji) + one_sided (a_ij + a_ji), for the neighbours' (n, k) weights a."""
    n, k = weights.shape
    parts = weights.ravel(), neighbors.indices.flatten(), k * np.arange(n + 1)
    A = sparse.csr_array(parts, shape=(n, n))
    return sparse.csr_array(A.multiply(A.T).sqrt() + one_sided * (A + A.T))
