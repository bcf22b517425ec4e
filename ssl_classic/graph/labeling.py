"""Labels on the nodes of a graph."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, Sparse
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

    def among_nodes(self, shares: Array, classes: Array) -> Array:
        """Turn shares of the rows into shares of the nodes, given a guess of their ``classes``."""
        rows, nodes = (np.bincount(classes, w, len(shares)) for w in (self.sizes, None))
        scaled = shares * np.maximum(nodes, 1) / np.maximum(rows, 1)
        return np.asarray(scaled / scaled.sum())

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
