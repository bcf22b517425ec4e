"""A sparse, approximate factorisation of a graph Laplacian, to precondition conjugate gradients.

Gaussian elimination replaces a node by a clique on its neighbours, and the cliques fill the
matrix. Here each clique is replaced by a random tree with the same expected weights (Kyng and
Sachdeva 2016; Gao, Kyng and Spielman 2023), so the graph never gains an edge. Nothing is ever
subtracted, so weights of very different sizes lose no digits.
"""

import numpy as np

from ..arrays import Array, Matrix
from .compiled import compiled


class ApproximateCholesky:
    """Callable: approximately solves (diag(ground) + L) X = R, with L the Laplacian of W.

    The substitution is compiled anew for each number of columns of R.
    """

    def __init__(self, W: Matrix, ground: Array) -> None:
        # Each round takes the most weakly attached quarter of the nodes that are left, in index
        # order, which keeps memory access local. The seed changes the speed, not the answer.
        n, jitter = len(ground), np.exp(np.random.default_rng(0).normal(0, 0.1, len(ground)))
        rounds = np.empty(n, np.int16)
        rounds[np.argsort(W.sum(axis=1) * jitter)] = np.log(1 - np.arange(n) / n) / np.log(0.75)
        self._order = np.argsort(rounds, kind="stable").astype(np.int32)
        arrays = W.indptr.astype(np.int64), W.indices.astype(np.int32, copy=False), W.data
        self._factor = _eliminate(*arrays, ground.copy(), self._order)

    def __call__(self, R: Array) -> Array:
        X = R.copy()
        _substitute(self._order, *self._factor, X, (0,) * X.shape[1])
        return X


@compiled()
def _eliminate(
    indptr: Array, indices: Array, data: Array, ground: Array, order: Array
) -> tuple[Array, Array, Array, Array]:
    n = len(order)
    rank = np.empty(n, np.int32)
    for step in range(n):
        rank[order[step]] = step

    # Each edge is in the linked list of whichever end goes first.
    head = np.full(n, -1, np.int32)
    after = np.empty(len(data) // 2, np.int32)
    other = np.empty(len(data) // 2, np.int32)
    weight = np.empty(len(data) // 2)
    edge = 0
    for v in range(n):
        for p in range(indptr[v], indptr[v + 1]):
            if rank[v] < rank[indices[p]]:
                after[edge], other[edge], weight[edge] = head[v], indices[p], data[p]
                head[v] = edge
                edge += 1

    starts, pivots = np.zeros(n + 1, np.int64), np.empty(n)
    targets, shares = np.empty(2 * len(data) + n, np.uint32), np.empty(2 * len(data) + n)
    slot_of, slots, tail = np.full(n, -1, np.int32), np.empty(n, np.int32), np.zeros(n + 1)
    state = 12345
    for step in range(n):
        v, degree = order[step], 0
        edge = head[v]
        while edge >= 0:  # gather the neighbours, merging parallel edges
            if slot_of[other[edge]] < 0:
                slot_of[other[edge]] = slots[degree] = edge
                degree += 1
            else:
                weight[slot_of[other[edge]]] += weight[edge]
            edge = after[edge]
        _sort_by(slots, degree, weight)

        first = starts[step]
        starts[step + 1] = first + degree
        if first + degree > len(targets):
            targets, shares = _doubled(targets), _doubled(shares)
        tail[degree] = 0.0
        for a in range(degree - 1, -1, -1):
            tail[a] = tail[a + 1] + weight[slots[a]]
        pivots[step] = tail[0] + ground[v]
        for a in range(degree):
            u = other[slots[a]]
            targets[first + a] = u
            shares[first + a] = weight[slots[a]] / pivots[step]
            ground[u] += shares[first + a] * ground[v]
            slot_of[u] = -1

        for a in range(degree - 1):  # join each neighbour to a heavier one, chosen by weight
            state = state * 48271 % 2147483647
            cut = tail[a + 1] * (state / 2147483647)
            low, high = a + 1, degree - 1
            while low < high:
                middle = (low + high + 1) // 2
                low, high = (middle, high) if tail[middle] >= cut else (low, middle - 1)
            u, t = np.int32(targets[first + a]), np.int32(targets[first + low])
            if rank[t] < rank[u]:
                u, t = t, u
            edge = slots[a]
            after[edge], other[edge], weight[edge] = head[u], t, shares[first + a] * tail[a + 1]
            head[u] = edge
    return starts, targets, shares, pivots


@compiled()
def _doubled(values: Array) -> Array:
    larger = np.empty(2 * len(values), values.dtype)
    for i in range(len(values)):
        larger[i] = values[i]
    return larger


@compiled()
def _sort_by(items: Array, count: int, keys: Array) -> None:
    """Shell sort in place: most lists hold a dozen items, where allocating would dominate."""
    gap = count
    while gap > 1:
        gap = 1 if gap < 24 else gap // 3 | 1
        for i in range(gap, count):
            item, j = items[i], i
            while j >= gap and keys[items[j - gap]] > keys[item]:
                items[j] = items[j - gap]
                j -= gap
            items[j] = item


@compiled(fastmath={"contract"})
def _substitute(
    order: Array,
    starts: Array,
    targets: Array,
    shares: Array,
    pivots: Array,
    X: Array,
    lanes: tuple[int, ...],
) -> None:
    """``lanes`` has an item for each column of X: the compiler knows a tuple's length."""
    K = len(lanes)
    flat, row = X.ravel(), np.empty(K)
    for step in range(len(order)):
        for k in range(K):
            row[k] = X[order[step], k]
        for p in range(np.uint64(starts[step]), np.uint64(starts[step + 1])):
            at, share = np.uint64(targets[p] * K), shares[p]
            for k in range(K):
                flat[at + np.uint64(k)] += share * row[k]
    for step in range(len(order) - 1, -1, -1):
        for k in range(K):
            row[k] = X[order[step], k] / pivots[step]
        for p in range(np.uint64(starts[step]), np.uint64(starts[step + 1])):
            at, share = np.uint64(targets[p] * K), shares[p]
            for k in range(K):
                row[k] += share * flat[at + np.uint64(k)]
        for k in range(K):
            X[order[step], k] = row[k]
