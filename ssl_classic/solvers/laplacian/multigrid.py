"""Aggregation multigrid for A X = B, where A = diag(ground) + L.

A Gauss-Seidel sweep removes the part of the error that varies along strong edges. What is left is
nearly constant on small groups of nodes, and is solved for on the graph of those groups, in the
same way. The work is linear in the number of edges. Each loop is compiled for the number of
columns, and treats a row as one vector.
"""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
from scipy import linalg

from ...arrays import Array, Sparse
from ..compiled import Lanes, compiled, load, store
from ..conjugate_gradients import conjugate_gradients
from ..threads import for_each
from .system import cholesky, contracted

#: A graph of up to this many nodes is factorised.
COARSEST_NODES = 300
#: A pass over this many edges repays two threads.
THREAD_EDGES = 400_000
#: A level takes two steps once it has this many times fewer edges than the last one that did.
SHRINK = 5


class Multigrid:
    """One level, which holds the coarser ones. Dense arrays are in C order.

    With no more edges than its ``budget`` it takes two steps of conjugate gradients, else one.
    """

    def __init__(self, W: Sparse, ground: Array, budget: float = 0) -> None:
        diagonal = ground + W @ np.ones(len(ground))
        self._multiply, self._n_steps = Operator(W, diagonal), 2 if W.nnz <= budget else 1
        self._factor = cholesky(W, diagonal) if len(ground) <= COARSEST_NODES else None
        if self._factor is None:
            self._group = _aggregate(W.indptr, W.indices, W.data, ground)
            coarse_ground = np.bincount(self._group, ground)
            coarse_ground[0] = coarse_ground[0] or 1
            budget = W.nnz / SHRINK if self._n_steps == 2 or not budget else budget
            self._coarse = Multigrid(contracted(W, self._group), coarse_ground, budget)
            self._halves, self._border = _halves(W)

    def steps(self, B: Array) -> Iterator[tuple[Array, Array]]:
        """Yield ever better solutions, each with an estimate of the last one's error."""
        lanes = (0,) * B.shape[1]
        dots, add = partial(_dots, lanes), partial(_add_multiple, lanes)
        return conjugate_gradients(self._multiply, self.cycle, B, dots, add)

    def cycle(self, B: Array) -> Array:
        """Return a rough solution: a sweep, a correction from the next level, a sweep back."""
        if self._factor is not None:
            return np.ascontiguousarray(linalg.cho_solve(self._factor, B, check_finite=False))
        X, lanes = np.zeros_like(B), (0,) * B.shape[1]
        sweep = partial(_sweep, lanes, self._multiply.arrays, B, X)
        for_each(sweep, self._halves)
        sweep(self._border)
        residual = _restrict(lanes, self._group, B, self._multiply(X))
        _prolong(lanes, self._group, self._coarse._correction(residual), X)
        sweep(self._border[::-1])
        for_each(sweep, [rows[::-1] for rows in self._halves])
        return X

    def _correction(self, B: Array) -> Array:
        if self._factor is not None:
            return self.cycle(B)
        return next(islice(self.steps(B), self._n_steps - 1, None))[0]


class Operator:
    """Callable: multiplies by diag(diagonal) - W."""

    def __init__(self, W: Sparse, diagonal: Array) -> None:
        self.arrays, n = (*_padded(W.indptr, W.indices, W.data), diagonal), len(diagonal)
        self._parts = [(0, n)] if W.nnz < THREAD_EDGES else [(0, n // 2), (n // 2, n)]

    def __call__(self, X: Array) -> Array:
        out = np.empty_like(X)
        for_each(partial(_multiply, (0,) * X.shape[1], self.arrays, X, out), self._parts)
        return out


def _halves(W: Sparse) -> tuple[list[Array], Array]:
    """Return two sets of nodes that share no edge and can be swept at once, and the others."""
    nodes = np.arange(n := W.shape[0])
    if W.nnz < THREAD_EDGES:
        return [], nodes
    low, is_border = nodes[: n // 2], (W @ (nodes >= n // 2))[: n // 2] > 0
    return [low[~is_border], nodes[n // 2 :]], low[is_border]


@compiled()
def _aggregate(indptr: Array, indices: Array, weights: Array, ground: Array) -> Array:
    """Return each node's group. Group 0 has the nodes that their ground holds near zero.

    A node joins a group only by an edge of at least half the weight of its strongest.
    """
    n, n_groups = len(ground), 1
    degree, top, partner = np.zeros(n), np.zeros(n), np.zeros(n, np.int32)
    group = np.empty(n, np.int32)
    for i in range(n):
        for p in range(indptr[i], indptr[i + 1]):
            degree[i] += weights[p]
            partner[i] = indices[p] if weights[p] > top[i] else partner[i]
            top[i] = max(top[i], weights[p])
        group[i] = 0 if ground[i] >= degree[i] else -1
    for i in range(n):  # a node founds a group if those who would join have half of its degree
        if group[i] < 0:
            support = 0.0
            for p in range(indptr[i], indptr[i + 1]):
                j = indices[p]
                support += weights[p] * ((group[j] < 0) & (2 * weights[p] >= top[j]))
            if 2 * support >= degree[i]:
                for p in range(indptr[i], indptr[i + 1]):
                    j = indices[p]
                    if group[j] < 0 and 2 * weights[p] >= top[j]:
                        group[j] = n_groups
                group[i], n_groups = n_groups, n_groups + 1
    for i in range(n):  # the others follow their strongest edge
        if group[i] < 0:
            if group[partner[i]] < 0:
                group[partner[i]], n_groups = n_groups, n_groups + 1
            group[i] = group[partner[i]]
    return group


@compiled()
def _padded(indptr: Array, indices: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Fill up each row with zeros to a multiple of 4 edges: the loops take 4 at once."""
    starts, at = np.zeros(len(indptr), np.uint64), 0
    size = len(indices) + 3 * len(indptr)
    ends, padded = np.empty(size, np.uint32), np.empty(size, weights.dtype)
    for i in range(len(indptr) - 1):
        for p in range(indptr[i], indptr[i + 1]):
            ends[at], padded[at], at = indices[p], weights[p], at + 1
        while at % 4:
            ends[at], padded[at], at = i, 0, at + 1
        starts[i + 1] = at
    return starts, ends, padded


@compiled(inline="always")
def _add_neighbors(lanes: Lanes, arrays: tuple[Array, ...], X: Array, i: int, total: Any) -> Any:
    """Return total + sum_j w_ij X_j."""
    (starts, j, w, _), K = arrays, len(lanes)
    for p in range(starts[i], starts[i + 1], np.uint64(4)):
        q, r, s = p + np.uint64(1), p + np.uint64(2), p + np.uint64(3)
        first = load(X, j[p] * K, lanes) * w[p] + load(X, j[q] * K, lanes) * w[q]
        total = total + (first + load(X, j[r] * K, lanes) * w[r] + load(X, j[s] * K, lanes) * w[s])
    return total


@compiled(error_model="numpy")
def _sweep(lanes: Lanes, arrays: tuple[Array, ...], B: Array, X: Array, rows: Array) -> None:
    diagonal, K = arrays[3], len(lanes)
    for i in rows:
        total = _add_neighbors(lanes, arrays, X, i, load(B, i * K, lanes))
        store(X, i * K, total * (1 / diagonal[i]))


@compiled()
def _multiply(lanes: Lanes, arrays: tuple[Array, ...], X: Array, out: Array, rows: Any) -> None:
    diagonal, K = arrays[3], len(lanes)
    for i in range(rows[0], rows[1]):
        total = _add_neighbors(lanes, arrays, X, i, load(X, i * K, lanes) * -diagonal[i])
        store(out, i * K, total * -1)


@compiled()
def _restrict(lanes: Lanes, group: Array, B: Array, AX: Array) -> Array:
    """Return each group's sum of B - A X."""
    K = len(lanes)
    R = np.zeros((group.max() + 1, K))
    for i, g in enumerate(group):
        store(R, g * K, load(R, g * K, lanes) + (load(B, i * K, lanes) - load(AX, i * K, lanes)))
    return R


@compiled()
def _prolong(lanes: Lanes, group: Array, correction: Array, X: Array) -> None:
    K = len(lanes)
    for i, g in enumerate(group):
        store(X, i * K, load(X, i * K, lanes) + load(correction, g * K, lanes))


@compiled()
def _dots(lanes: Lanes, U: Array, V: Array) -> Array:
    sums = np.zeros(len(lanes))
    total = load(sums, 0, lanes)
    for at in range(0, U.size, len(lanes)):
        total = total + load(U, at, lanes) * load(V, at, lanes)
    store(sums, 0, total)
    return sums


@compiled()
def _add_multiple(lanes: Lanes, U: Array, factors: Array, V: Array) -> None:
    for at in range(0, U.size, len(lanes)):
        store(U, at, load(U, at, lanes) + load(V, at, lanes) * load(factors, 0, lanes))
