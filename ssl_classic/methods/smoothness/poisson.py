"""Poisson learning: labels as sources and sinks, for one to five labels a class.

With very few labels the harmonic function is flat, with a spike at each label. Here a label is
not a clamped value but a point source, so its effect is felt across the whole graph:

    L U = B,        B_i = y_i - mean(y) at the labeled rows and 0 elsewhere,

with sum_i d_i U_i = 0. The largest entry of a row of U names its class.
"""

from typing import Any

import numpy as np
from scipy import sparse

from ...arrays import Array, Matrix, Table
from ...base import IterativeClassifier
from ...graph import components
from ...parameters import check_shares
from ...solvers.laplacian import LaplacianSolver, Progress, Solution
from .on_graph import OnGraphMixin, degrees_of


def component_mean(values: Array, weights: Array, component: Array) -> Array:
    """Return for each node sum(values) / sum(weights) over its connected component."""
    members = sparse.csc_array((np.ones(len(values)), component, np.arange(len(values) + 1)))
    return np.asarray((members @ values / (members @ weights))[component])


def sources(Y: Array, component: Array) -> Array:
    """Return B. What flows in must flow out, so each component has its own mean label."""
    n_labels = Y.sum(axis=1, keepdims=True)
    return np.asarray(Y - n_labels * component_mean(Y, n_labels, component))


def poisson(W: Matrix, Y: Array, progress: Progress | None = None) -> Solution:
    """Solve L U = B with sum_i d_i U_i = 0 on each component."""
    d, component, labeled = degrees_of(W), components(W), np.flatnonzero(Y.any(axis=1))
    B = sources(Y, component)
    # L is singular: adding a constant changes nothing. Tie one node of each component to zero.
    tied = labeled[np.unique(component[labeled], return_index=True)[1]]
    ground = np.zeros(len(Y))
    ground[tied] = d[tied, 0]
    solution = LaplacianSolver(W, ground, sources=np.abs(B).sum(axis=1) > 0).solve(
        B, progress=progress
    )
    U = solution.X - component_mean(d * solution.X, d, component)
    # A component whose labels all agree has no source and no sink. It is all of their class.
    unanimous = np.bincount(component, np.abs(B).sum(axis=1))[component] == 0
    if unanimous.any():
        U[unanimous] = component_mean(Y, Y.sum(axis=1, keepdims=True), component)[unanimous]
    return solution._replace(X=U)


def shift_to_shares(U: Array, shares: list[float]) -> Array:
    """Add a constant to each column, which leaves L U = B true, so that argmax has these shares."""
    U = U.copy()
    for _ in range(30):
        for k, share in enumerate(shares):
            lead = U[:, k] - np.delete(U, k, axis=1).max(axis=1)
            U[:, k] -= np.quantile(lead, 1 - share)
        if (
            np.abs(np.bincount(U.argmax(axis=1), minlength=len(shares)) / len(U) - shares).max()
            < 2e-3
        ):
            break
    return U


class PoissonLearning(OnGraphMixin, IterativeClassifier):
    """Treat each label as a point source on a graph, and solve Poisson's equation L U = B.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`.
    class_shares : array-like of shape (K,), optional
        Known shares, in the order of ``classes_``. Each column of U is then shifted until its
        class has that share of the rows. By default this is done only if many labels, in
        unequal numbers, plainly contradict the result.
    verbose : bool, default=False

    References
    ----------
    Calder, Cook, Thorpe and Slepčev (2020). Poisson learning: graph based semi-supervised
    learning at very low label rates.

    Examples
    --------
    >>> W = [[0, 2, 3, 0], [2, 0, 1, 0], [3, 1, 0, 1], [0, 0, 1, 0]]
    >>> PoissonLearning("precomputed").fit(W, ["A", None, None, "B"]).class_scores_[:, 0].round(4)
    array([ 0.1039,  0.0584, -0.0325, -0.5325])
    """

    _score_kind = "margins"

    def __init__(
        self, graph: Any = None, *, class_shares: Table = None, verbose: bool = False
    ) -> None:
        self.graph = graph
        self.class_shares = class_shares
        self.verbose = verbose

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        self._counts, self._shares = np.bincount(codes[self.labeled_]), None
        if self.class_shares is not None:
            self._shares = check_shares("class_shares", self.class_shares, len(self.classes_))
        return super()._fit_scores(X, codes)

    def _solve(self, W: Matrix, Y: Array, progress: Progress | None) -> Solution:
        return poisson(W, Y, progress)

    def _sweep(self, W: Matrix, Y: Array, F: Array) -> Array:
        # Half steps, because whole ones oscillate on a bipartite graph.
        return np.asarray((F + (sources(Y, components(W)) + W @ F) / degrees_of(W)) / 2)

    def _calibrate(self, F: Array, rows_per_node: Array) -> Array:
        if self._shares is not None:
            return shift_to_shares(F, self._shares)
        won = np.bincount(F.argmax(axis=1), rows_per_node, F.shape[1]) / rows_per_node.sum()
        labels_are_a_sample = self._counts.mean() >= 15 and np.ptp(self._counts) > 1
        if labels_are_a_sample and np.abs(won - self._prior).sum() / 2 > 0.15:
            return shift_to_shares(F, self._prior.tolist())
        return F
