"""Labels on the nodes of a graph, and the class shares that their held-out scores imply."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Sparse, sample_rows
from ..class_shares import MAX_POOL, shares_from_counts, shares_from_scores
from .base import Graph
from .diagnosis import components
from .given import GivenGraph


class LabeledGraph(NamedTuple):
    """The connected components that have a label."""

    W: Sparse
    #: (nodes, K): the number of each node's labels in each class, or their summed weight.
    Y: Array
    #: The number of rows that each node stands for.
    sizes: Array
    #: How many of them are unlabeled.
    pool_sizes: Array
    #: Each node's component, numbered from 0.
    component: Array
    #: Which nodes of the whole graph these are.
    reached: Array

    def without(self, nodes: Array, codes: Array) -> "LabeledGraph":
        """Return the same nodes with these labels hidden."""
        Y = self.Y.copy()
        np.subtract.at(Y, (nodes, codes), 1)
        return self._replace(Y=Y, pool_sizes=self.pool_sizes + np.bincount(nodes, minlength=len(Y)))


def labeled_part(
    graph: Graph | GivenGraph, codes: Array, weights: Array | None = None
) -> LabeledGraph:
    """Put the rows' class codes on the nodes, and drop the components that get none."""
    weights = np.ones(len(codes)) if weights is None else weights
    W, node, labeled = graph.node_affinity_, graph.node_of_row_, (codes >= 0) & (weights > 0)
    Y, sizes, component = np.zeros((W.shape[0], codes.max() + 1)), np.bincount(node), components(W)
    np.add.at(Y, (node[labeled], codes[labeled]), weights[labeled])
    pool_sizes = np.bincount(node, ~labeled)
    has_label = np.isin(np.arange(component.max() + 1), component[node[labeled]])
    if not (reached := has_label[component]).all():
        W, Y = W[reached][:, reached], Y[reached]
        sizes, pool_sizes = sizes[reached], pool_sizes[reached]
        component = (np.cumsum(has_label) - 1)[component[reached]]
    return LabeledGraph(W, Y, sizes, pool_sizes, component, reached)


def degrees_of(W: Sparse) -> Array:
    """Return the row sums of W as a column, with 1 for a node that has no edge."""
    degrees = W @ np.ones(W.shape[0])
    return np.where(degrees > 0, degrees, 1.0)[:, None]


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
