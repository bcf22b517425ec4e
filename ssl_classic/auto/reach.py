"""Find the groups of rows that no label reaches. They may belong to a class that has no label.

A row's reach is the chance that a random walk on the graph from it meets a label within about
10 n / l steps. A connected group of rows with a reach below 1/2 is unreached if

- its median row is farther from a label than most labels are from the next. A random sample would
  have put e labels in the group, and the more that is, the less it takes: the limit is the
  quantile max(0.7, 1 - e / 10) of the labels' distances, times 1 + 1 / (2 e);
- no label has half of its neighbours in it, as the few labels of a large class would; and
- it is a cluster of its own, and not just a part of one that happened to get no label.
"""

import numpy as np
import pandas as pd

from ..arrays import Array, dense, row_norms
from ..graph import KNNGraph, NeighborSearch, components
from ..graph.induction import neighbor_mean
from ..solvers.laplacian.system import LaplacianSolver
from .inputs import Inputs
from .problem import Problem
from .views import Spaces

#: The walk's length in multiples of n / l.
PATIENCE = 10
#: A cluster's least :func:`separation`. That of one half of a Gaussian from the other is 2.65.
SEPARATED = 2.8


def reach(graph: KNNGraph, labeled: Array) -> Array:
    """Return each node's reach, given the positions of the labeled rows."""
    W, has_label = graph.node_affinity_, np.zeros(graph.node_of_row_.max() + 1, bool)
    has_label[graph.node_of_row_[labeled]] = True
    degrees = W.sum(axis=1) + 1e-100
    ends = degrees * has_label.mean() / PATIENCE
    meets = 100 * degrees * has_label
    return LaplacianSolver(W, ground=ends + meets).solve(meets[:, None], tol=1e-2).X[:, 0]


def separation(Z: Array, is_inside: Array) -> float:
    """Return how many standard deviations lie between a group and as many rows around it.

    Both are projected on the line through their means.
    """
    inside, outside = Z[is_inside].astype(float), Z[~is_inside]
    center = inside.mean(axis=0)
    around = outside[np.argsort(row_norms(outside - center))[: len(inside)]].astype(float)
    a, b = (rows @ (around.mean(axis=0) - center) for rows in (inside, around))
    return float((b.mean() - a.mean()) / np.sqrt((a.var() + b.var()) / 2 + 1e-300))


def unreached_nodes(graph: KNNGraph, Z: Array, labeled: Array) -> Array:
    """Return whether each node of the graph of the rows Z is in a group that no label reaches."""
    is_low, node = reach(graph, labeled) < 0.5, graph.node_of_row_
    if not is_low.any():
        return is_low
    group = np.full(len(is_low), -1)
    group[is_low] = components(graph.node_affinity_[is_low][:, is_low])
    search, rows = NeighborSearch(Z[labeled], "euclidean"), np.flatnonzero(is_low[node])
    gaps = search.query(Z[labeled[:2000]], 2).distances[:, 1]
    distances = pd.Series(search.query(Z[rows], 1).distances[:, 0]).groupby(group[node[rows]])
    expected = distances.size() * len(labeled) / len(Z)
    limit = np.quantile(gaps, np.maximum(0.7, 1 - expected / 10)) * (1 + 0.5 / expected)
    far = np.flatnonzero(distances.median() > limit)
    around_labels = group[graph.neighbors_.indices[node[labeled]]]
    far = far[[np.mean(around_labels == g, axis=1).max() < 0.5 for g in far]]
    return np.isin(group, [g for g in far if separation(Z, group[node] == g) > SEPARATED])


class Unreached:
    """Says of any row whether most of its neighbours are in a group that no label reaches."""

    def __init__(self, problem: Problem) -> None:
        self._views, self._where = problem.views, (problem.main_view, "main")
        labeled, self._graph = np.arange(len(problem.rows["labeled"])), None
        if len(labeled) < len(problem.codes):
            graph = problem.graph("pool", *self._where)
            Z = dense(problem.spaces("pool")(*self._where))
            self._nodes = unreached_nodes(graph, Z, labeled)
            self._graph = graph if self._nodes.any() else None

    def __call__(self, inputs: Inputs, rows: Array) -> Array:
        if self._graph is None or not len(rows):
            return np.zeros(len(rows), bool)
        Z = Spaces(self._views, inputs.take(rows))(*self._where)
        return neighbor_mean(self._graph, Z, 1.0 * self._nodes[:, None], np.zeros(1))[:, 0] > 0.5

    def among_training_rows(self, problem: Problem) -> Array:
        """Return the same for the training rows; those of the pool are nodes themselves."""
        found, pool = np.zeros(len(problem.codes), bool), problem.rows["pool"]
        if self._graph is not None:
            others = np.setdiff1d(problem.rows["all"], pool)
            found[pool] = self._nodes[self._graph.node_of_row_]
            found[others] = self(problem.inputs, others)
        return found
