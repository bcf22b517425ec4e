"""Exact nearest neighbours of many rows with few features, by a k-d tree.

Queries that lie close together go down the tree at once, as the lanes of a vector. Each has a
sorted list of squared distances, as doubles whose lowest bits are replaced by the row's number.
"""

from functools import partial

import numpy as np

from ..arrays import Array, row_blocks
from ..solvers.compiled import below, compiled, load, store, tagged
from ..solvers.threads import for_each

#: The most rows in a leaf, and the number of queries in a vector.
LEAF = 16
LANES = (0,) * LEAF


class TreeIndex:
    """An index of the rows of X. ``order`` puts near rows together."""

    def __init__(self, X: Array) -> None:
        self._X, self._points, self.order = X, np.array(X, float, order="C"), np.arange(len(X))
        self._nodes, self._boxes = _grow(self._points, self.order)

    def query(self, Q: Array, k: int) -> tuple[Array, Array]:
        """Return the indices and distances of the k nearest rows, nearest first."""
        asking = self if Q is self._X else TreeIndex(Q)
        found = np.empty((len(Q), k), np.int32), np.empty((len(Q), k))
        tree = self._nodes, self._boxes, self._points, self.order
        leaves = asking._nodes[asking._nodes[:, 2] == 0]
        search = partial(_search, tree, asking._points, asking.order, found)
        for_each(search, [leaves[block] for block in row_blocks(len(leaves), 1, 512)])
        return found


@compiled()
def _grow(X: Array, order: Array) -> tuple[Array, Array]:
    """Sort the rows in place, by halving each node's bounding box along its longest side.

    Returns each node's (first row, end of rows, first child or 0), and its box's two corners.
    """
    nodes = np.zeros((len(X) // 4 + 2, 3), np.int64)
    boxes = np.empty((len(nodes), 2, X.shape[1]))
    nodes[0, 1], node, n_nodes = len(X), 0, 1
    while node < n_nodes:
        start, stop, axis, widest = nodes[node, 0], nodes[node, 1], 0, 0.0
        for f in range(X.shape[1]):
            low = high = X[start, f]
            for i in range(start, stop):
                low, high = min(low, X[i, f]), max(high, X[i, f])
            boxes[node, 0, f], boxes[node, 1, f] = low, high
            axis, widest = (f, high - low) if high - low > widest else (axis, widest)
        if stop - start > LEAF:
            cut, middle = boxes[node, 0, axis] + widest / 2, start
            for i in range(start, stop):  # swapping every row leaves no branch to mispredict
                is_low = X[i, axis] < cut
                for f in range(X.shape[1]):
                    X[i, f], X[middle, f] = X[middle, f], X[i, f]
                order[i], order[middle], middle = order[middle], order[i], middle + is_low
            middle = middle if start < middle < stop else (start + stop) // 2
            if n_nodes + 2 > len(nodes):
                nodes, boxes = np.concatenate((nodes, 0 * nodes)), np.concatenate((boxes, boxes))
            nodes[node, 2], nodes[n_nodes, 0], nodes[n_nodes + 1, 1] = n_nodes, start, stop
            nodes[n_nodes, 1] = nodes[n_nodes + 1, 0] = middle
            n_nodes += 2
        node += 1
    return nodes[:n_nodes], boxes[:n_nodes]


@compiled()
def _search(
    tree: tuple[Array, ...], Q: Array, rows: Array, found: tuple[Array, Array], leaves: Array
) -> None:
    """Fill the ``rows`` of ``found`` for some leaves of the queries' own tree."""
    (nodes, boxes, X, order), (indices, distances) = tree, found
    d, k = Q.shape[1], indices.shape[1]
    group, best, stack = np.empty((d, LEAF)), np.empty((k, LEAF)), np.empty(len(nodes), np.int64)
    mask = 2 ** int(np.log2(len(X)) + 1) - 1
    tiny = load(np.full(LEAF, 1e-300), 0, LANES)  # a zero with a tag would be subnormal, and slow
    for leaf in range(len(leaves)):
        start, stop = leaves[leaf, 0], leaves[leaf, 1]
        for f in range(d):
            for lane in range(LEAF):
                group[f, lane] = Q[min(start + lane, stop - 1), f]
        best[:], stack[0], top = np.inf, 0, 1
        while top:
            node, top, squares = stack[top - 1], top - 1, tiny
            for f in range(d):
                q = load(group, f * LEAF, LANES)
                gap = q - min(max(q, boxes[node, 0, f]), boxes[node, 1, f])
                squares = squares + gap * gap
            if not below(tagged(squares, mask, mask), load(best, (k - 1) * LEAF, LANES)):
                continue
            child = nodes[node, 2]
            if child:
                lead = 0.0  # how much nearer the second child's box is
                for f in range(d):
                    x = Q[start, f]
                    lead += (x - min(max(x, boxes[child, 0, f]), boxes[child, 1, f])) ** 2
                    lead -= (x - min(max(x, boxes[child + 1, 0, f]), boxes[child + 1, 1, f])) ** 2
                stack[top], stack[top + 1], top = child + (lead <= 0), child + (lead > 0), top + 2
                continue
            for i in range(nodes[node, 0], nodes[node, 1]):
                entry = tiny
                for f in range(d):
                    gap = load(group, f * LEAF, LANES) - X[i, f]
                    entry = entry + gap * gap
                entry = tagged(entry, mask, i)
                if below(entry, load(best, (k - 1) * LEAF, LANES)):
                    for at in range(0, k * LEAF, LEAF):
                        old = load(best, at, LANES)
                        store(best, at, min(old, entry))
                        entry = max(old, entry)
        bits = best.view(np.int64)
        for j in range(start, stop):
            for c in range(k):
                i, square = bits[c, j - start] & mask, 0.0
                for f in range(d):
                    square += (Q[j, f] - X[i, f]) ** 2
                indices[rows[j], c], distances[rows[j], c] = order[i], np.sqrt(square)
