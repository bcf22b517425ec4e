"""The held-out scores of all folds from one factorisation, for the methods that allow it."""

from typing import Any

import numpy as np
from scipy import sparse

from ..arrays import Array, Table
from ..graph import Graph
from ..labels import UNLABELED, one_hot, with_nan
from ..methods.cluster.cluster_kernel import ClusterKernel
from ..methods.smoothness.spreading import GraphSpreading, spread
from ..parameters import check_real
from ..solvers.laplacian import DENSE_NODES

#: The most numbers that the right-hand sides of one solve may hold.
MAX_ENTRIES = 2**24


def closed_form(model: Any, X: Table, codes: Array, folds: list[Array]) -> list[Array | None]:
    """Return each fold's transductive scores, or None for a fold that needs a fit of its own."""
    if type(model) is ClusterKernel:
        model.fit(X, with_nan(codes))
        return [model.scores_without(test) for test in folds]
    if type(model) is GraphSpreading and isinstance(model.graph, Graph):
        return _spreading(model, codes, folds)
    return [None] * len(folds)


def _spreading(model: GraphSpreading, codes: Array, folds: list[Array]) -> list[Array | None]:
    """Spreading is linear in Y, so each fold's labels are just K more right-hand sides."""
    check_real("alpha", model.alpha, 0, 1, "()")
    W, node, K = model.graph.node_affinity_, model.graph.node_of_row_, codes.max() + 1
    labeled = np.flatnonzero(codes != UNLABELED)
    l, n = len(labeled), W.shape[0]
    if n * min(l, K * len(folds)) > MAX_ENTRIES:
        return [None] * len(folds)
    Y = one_hot(codes[labeled], K)
    kept = sparse.hstack([sparse.csr_array(Y * ~np.isin(labeled, test)[:, None]) for test in folds])
    at_node = sparse.csc_array((np.ones(l), node[labeled], np.arange(l + 1)), shape=(n, l))
    if kept.shape[1] <= l:
        F = spread(W, (at_node @ kept).toarray(), model.alpha).X[node[labeled]]
    else:  # leave-one-out: fewer columns if each label is spread on its own
        F = spread(W, at_node.toarray(), model.alpha).X[node[labeled]] @ kept

    scores: list[Array | None] = []
    for fold, test in enumerate(folds):
        rows = F[np.searchsorted(labeled, test)]
        part = rows[:, fold * K : (fold + 1) * K]
        totals = part.sum(axis=1, keepdims=True)
        # A row's own label, in the other folds' columns, can drown what reaches it from afar.
        is_accurate = totals > max(1e-9 * F.max() * (n > DENSE_NODES), 1e-200)
        scores.append(part / totals if is_accurate.all() else None)
    return scores
