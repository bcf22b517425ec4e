"""Give rows to classes of fixed sizes, so that their total score is high.

``scores`` has a row for each class and a column for each data row. With two classes
``assign`` finds the best labeling. With more, it leaves no two rows that should trade places.
"""

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from ..arrays import Array, Matrix


def assign(scores: Array, counts: Array) -> Array:
    """Return labels with ``counts[k]`` rows in class k."""
    n_classes, n = scores.shape
    if n_classes > 2 and n > 0:
        scores = scores - _prices(scores, counts)[:, None]
    labels = np.full(n, n_classes - 1)
    free = np.arange(n)
    for k in range(n_classes - 1):
        lead = scores[k, free] - scores[k + 1 :, free].max(axis=0)
        order = free[np.argsort(-lead, kind="stable")]
        labels[order[: counts[k]]] = k
        free = order[counts[k] :]
    while n_classes > 2 and switch_pairs(scores, labels):
        pass
    return labels


def switch_pairs(scores: Array, labels: Array, max_switches: int | None = None) -> int:
    """Swap, in place, the labels of pairs of rows that gain by it, best first. Count the pairs."""
    n_classes, n = scores.shape
    if n == 0:
        return 0
    limit = n if max_switches is None else max_switches
    rounding = 1e-9 * np.abs(scores).max()
    if n_classes == 2:
        return _switch_between(scores[1] - scores[0], labels, 0, 1, limit, rounding)

    # best[a, b] is the most that a row of class a gains by moving to class b.
    gains = (scores - scores[labels, np.arange(n)]).T
    best = np.array([gains[labels == a].max(axis=0, initial=-np.inf) for a in range(n_classes)])
    pair_gain = np.triu(best + best.T, 1)
    first, second = np.nonzero(pair_gain > rounding)
    n_switched = 0
    for pair in np.argsort(-pair_gain[first, second]):
        a, b = first[pair], second[pair]
        n_switched += _switch_between(
            scores[b] - scores[a], labels, a, b, limit - n_switched, rounding
        )
        if n_switched == limit:
            break
    return n_switched


def least_squares_form(X: Matrix, cost: Array, origin: Array | None) -> Array:
    """Return Q such that y'Q y / 2 is the SVM's minimum when every row is inside the margin.

    That is the minimum of |w|^2 / 2 + sum cost (y - X w - b)^2; ``origin`` is as in ``svm``.
    """
    X = X.astype(float)
    G = safe_sparse_dot(X, X.T, dense_output=True)
    if origin is not None:
        point = origin[:-1] / origin[-1]
        shift = X @ point
        G += point @ point + origin[-1] ** -2 - shift - shift[:, None]
    Q = np.linalg.inv(G + np.diag(0.5 / cost + 1e-12 * G.trace()))
    totals = Q.sum(axis=0)
    return Q if origin is not None else Q - np.outer(totals, totals) / totals.sum()


def switch_with_refit(Q: Array, codes: Array, pool: Array) -> Array:
    """Lower sum_k y_k'Q y_k, where y_k marks class k, by the best switch in turn.

    Only the rows ``pool`` of ``codes`` take part, and their new labels are returned.
    """
    labels, rows = codes[pool], np.arange(len(pool))
    slope = (codes == np.arange(codes.max() + 1)[:, None]) @ Q[:, pool]
    Q = Q[np.ix_(pool, pool)]
    bend = Q.diagonal() + Q.diagonal()[:, None] - 2 * Q
    for _ in range(10 * len(pool)):
        move = slope[labels] - slope[labels, rows]  # [j, i]: row i takes the class of row j
        change = np.where(labels == labels[:, None], 0, move + move.T + bend)
        i, j = np.unravel_index(change.argmin(), change.shape)
        if change[i, j] >= -1e-9 * bend[i, j]:
            break
        slope[labels[i]] += Q[j] - Q[i]
        slope[labels[j]] += Q[i] - Q[j]
        labels[[i, j]] = labels[[j, i]]
    return labels


def _switch_between(lead: Array, labels: Array, a: int, b: int, limit: int, rounding: float) -> int:
    """Pair off the rows of class a that most prefer b with the rows of b that least do."""
    in_a, in_b = np.flatnonzero(labels == a), np.flatnonzero(labels == b)
    lead_a, lead_b = lead[in_a], lead[in_b]
    # Only the rows where the two classes overlap need sorting.
    in_a = in_a[lead_a > lead_b.min(initial=np.inf)]
    in_b = in_b[lead_b < lead_a.max(initial=-np.inf)]
    limit = min(limit, len(in_a), len(in_b))
    in_a, in_b = in_a[np.argsort(-lead[in_a])[:limit]], in_b[np.argsort(lead[in_b])[:limit]]
    n_pairs = int(np.count_nonzero(lead[in_a] - lead[in_b] > rounding))
    labels[in_a[:n_pairs]], labels[in_b[:n_pairs]] = b, a
    return n_pairs


def _prices(scores: Array, counts: Array, n_sweeps: int = 3) -> Array:
    """Return a handicap for each class under which about ``counts[k]`` rows prefer class k."""
    n_classes, n = scores.shape
    prices = np.zeros(n_classes)
    for _ in range(n_sweeps):
        # The best offer among the classes after k, and among those before it, newly priced.
        later = np.maximum.accumulate((scores - prices[:, None])[::-1])[::-1]
        earlier = np.full(n, -np.inf)
        for k in range(n_classes):
            rival = np.maximum(earlier, later[k + 1]) if k + 1 < n_classes else earlier
            rank = min(n - counts[k], n - 1)
            prices[k] = np.partition(scores[k] - rival, rank)[rank]
            earlier = np.maximum(earlier, scores[k] - prices[k])
    return prices
