"""Estimate the class shares for a graph method: from the features, or else from its own scores."""

from collections.abc import Callable

import numpy as np

from ..arrays import Array, Matrix, sample_rows
from ..graph import GivenGraph, Graph
from ..graph.labeling import LabeledGraph, degrees_of
from ..labels import UNLABELED
from ..solvers.threads import in_threads
from .estimate import shares_from_features
from .posterior import shares_from_counts, shares_from_scores

#: This many unlabeled rows at most enter the estimate.
MAX_POOL = 3000


def euclidean_rows(graph: Graph | GivenGraph, X: Matrix) -> Matrix | None:
    """Return the rows between which a graph measures Euclidean distances, if it does."""
    if isinstance(graph, Graph) and graph.metric in ("auto", "euclidean"):
        return graph.rescaled(X)
    return None


def shares_of_reached(
    graph: Graph | GivenGraph, part: LabeledGraph, X: Matrix, codes: Array
) -> Array | None:
    """Estimate the shares in ``part`` from its rows' features; None if they cannot show them."""
    if (Z := euclidean_rows(graph, X)) is None or not part.pool_sizes.any():
        return None
    rows = part.reached[graph.node_of_row_]
    return shares_from_features(Z if rows.all() else Z[rows], codes[rows])


def shares_by_fold(X: Matrix | None, codes: Array, folds: list[Array]) -> list[Array | None]:
    """Return the estimate without each fold's labels, or None for each if there is no X."""

    def without(rows: Array) -> Array | None:
        seen = codes.copy()
        seen[rows] = UNLABELED
        return None if X is None else shares_from_features(X, seen)

    return list(in_threads(without, folds))


def split_labels(part: LabeledGraph) -> Array:
    """Return [Y_1, Y_2] with Y_1 + Y_2 = Y: each class's labels, dealt into two folds.

    The methods are linear in Y, so one solve for these 2 K columns serves both folds and the
    answer. The labels are dealt in the order of their neighbours' degrees, not of the rows.
    """
    (nodes, classes), K = np.nonzero(part.Y), part.Y.shape[1]
    d = degrees_of(part.W)[:, 0]
    keys = part.W[nodes] @ (d / d.max()) / d.max()
    order = np.lexsort((keys.astype(np.float32), classes))  # rounding must not break ties
    nodes, classes = nodes[order], classes[order]
    fold = (np.arange(len(nodes)) - np.searchsorted(classes, classes)) % 2
    Y = np.zeros((len(part.Y), 2 * K))
    Y[nodes, fold * K + classes] = part.Y[nodes, classes]
    return Y


def held_out_shares(
    part: LabeledGraph, Y: Array, F: Array, balance: Callable[[Array, Array], Array]
) -> Array:
    """Estimate the class shares from the solution F for the split labels Y.

    A held-out label is scored as a new row is, by the weighted mean of its neighbours.
    ``balance(scores, counts)`` must return scores that favour no class.
    """
    K, counts = part.Y.shape[1], np.count_nonzero(part.Y, axis=0)
    pool = np.repeat(np.arange(len(F)), part.pool_sizes.astype(int))
    nodes, columns = np.nonzero(Y)
    nodes, columns = nodes[counts[columns % K] > 1], columns[counts[columns % K] > 1]
    if not len(pool):
        return shares_from_counts(part.Y.sum(axis=0))
    pool, edges = pool[sample_rows(F[pool, :1], MAX_POOL)], part.W[nodes]
    F = np.vstack([F[pool], edges @ F / np.maximum(edges.sum(axis=1), 1e-300)[:, None]])
    # A class with a single label has it in both folds, and is not tested.
    folds = np.arange(K), np.arange(K) + K * (counts > 1)
    scores = np.array([balance(F[:, fold], Y.sum(axis=0)[fold]) for fold in folds])
    held_out = scores[1 - columns // K, len(pool) + np.arange(len(nodes))]
    return shares_from_scores(part.Y.sum(axis=0), held_out, columns % K, scores[:, : len(pool)])
