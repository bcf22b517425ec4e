"""Poisson learning: labels as sources and sinks, for one to five labels a class.

With very few labels the harmonic function is flat, with a spike at each label. Here a label is
not a clamped value but a point source, so its effect is felt across the whole graph:

    L U = B,        B_i = y_i - mean(y) at the labeled rows and 0 elsewhere,

with sum_i d_i U_i = 0. The largest entry of a row of U names its class.

Where the graph has nearly separate clusters, the differences in U across their weak links dominate.
In the screened equation  (L + epsilon D) U = B  a source's influence decays with distance instead.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Sparse, Table, membership
from ...class_shares.imposing import (
    fit_share_temperature,
    impose_shares,
    match_shares,
)
from ...graph.labeling import LabeledGraph, degrees_of
from ...parameters import check_choice, check_real
from ...solvers.laplacian.system import LaplacianSolver, Solution, solve_decaying
from .on_graph import LinearOnGraph


def component_mean(values: Array, weights: Array, component: Array) -> Array:
    """Return for each node sum(values) / sum(weights) over its connected component."""
    members = membership(component)
    return np.asarray((members @ values / (members @ weights))[component])


def sources(Y: Array, component: Array) -> Array:
    """Return B. It must sum to 0 on each component, so each has its own mean label."""
    n_labels = Y.sum(axis=1, keepdims=True)
    return np.asarray(Y - n_labels * component_mean(Y, n_labels, component))


def poisson(W: Sparse, Y: Array, component: Array) -> Solution:
    """Solve L U = B with sum_i d_i U_i = 0 on each component."""
    B, d, labeled = sources(Y, component), degrees_of(W), np.flatnonzero(Y.any(axis=1))
    # L is singular: adding a constant changes nothing. Tie one node of each component to zero.
    tied = labeled[np.unique(component[labeled], return_index=True)[1]]
    ground = np.zeros(len(Y))
    ground[tied] = d[tied, 0]
    solution = LaplacianSolver(W, ground, sources=np.asarray(B.any(axis=1))).solve(B)
    return solution._replace(X=solution.X - component_mean(d * solution.X, d, component))


def classes_present(part: LabeledGraph) -> Array:
    """Mark for each node the classes that have a label in its component."""
    return np.asarray(membership(part.component) @ part.Y > 0)[part.component]


def unanimous(part: LabeledGraph) -> Array:
    """Mark the components whose labels all agree. They have no source, and are of that class."""
    return np.asarray(classes_present(part).sum(axis=1) == 1)


def choose_screening(U: Array, Y: Array) -> float:
    """Return sqrt(l c) / n, where U contradicts c of the l labeled nodes."""
    labeled = np.flatnonzero(Y.any(axis=1))
    c = np.sum(Y[labeled, U[labeled].argmax(axis=1)] == 0)
    return float(np.sqrt(len(labeled) * c) / len(Y))


def winsorize(U: Array) -> Array:
    """Clip each column at its 5th and 95th percentiles."""
    ranks = [len(U) // 20, -1 - len(U) // 20]
    return np.clip(U, *np.sort(U.T)[:, ranks].T)


@dataclass(eq=False, repr=False)
class PoissonLearning(LinearOnGraph):
    """Treat each label as a point source on a graph, and solve Poisson's equation L U = B.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`.
    class_shares : array-like of shape (K,), optional
        q, in the order of ``classes_``. By default it is estimated.
    screening : float, optional
        epsilon. By default sqrt(l c) / n, where the paper's solution contradicts c of the l
        labeled nodes: so 0, the paper's equation, if it contradicts none.
    correction : {"auto", "prior", "exact", "scale"}, default="auto"
        How the shares act on column k of U. "prior" divides it by K times the labels' share of
        class k, centres it, and adds T log(K q_k). "exact" adds whatever gives the class its share
        of the rows. "scale", the paper's, multiplies it by q_k over the labels' share, if q is
        given. "auto" is "exact" for given shares and "prior" for estimated ones.
    temperature : float, optional
        T. By default it follows the spread of the scores.
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    Attributes
    ----------
    screening_ : float
    correction_ : str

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

    graph: Any = None
    _: KW_ONLY
    class_shares: Table = None
    screening: float | None = None
    correction: str = "auto"
    temperature: float | None = None
    preprocessing: Any = "auto"
    verbose: bool = False

    _score_kind = "margins"
    _algorithm = "Poisson learning (Calder, Cook, Thorpe and Slepčev 2020), solved to convergence"
    _published = {"screening": 0, "correction": "scale"}

    def _check_parameters(self) -> None:
        if self.screening is not None:
            check_real("screening", self.screening)
        check_choice("correction", self.correction, ["auto", "prior", "exact", "scale"])
        auto = "prior" if self.class_shares is None else "exact"
        self.correction_ = auto if self.correction == "auto" else self.correction

    @property
    def _uses_shares(self) -> bool:
        return self.correction_ != "scale" or self.class_shares is not None

    def _solve(self, part: LabeledGraph, Y: Array) -> Solution:
        """With screening, return P = (L + epsilon D)^-1 Y, from which U follows by linearity."""
        self.screening_ = self.screening or 0.0
        if self.screening_ == 0:
            solution, agreed = poisson(part.W, Y, part.component), unanimous(part)
            if agreed.any():
                mean = component_mean(Y, Y.sum(axis=1, keepdims=True), part.component)
                solution.X[agreed] = mean[agreed]
            if self.screening is None:
                U = solution.X.reshape(len(Y), -1, part.Y.shape[1]).sum(axis=1)
                self.screening_ = choose_screening(U, part.Y)
        if self.screening_ > 0:
            return solve_decaying(part.W, self.screening_ * degrees_of(part.W)[:, 0], Y)
        return solution

    def _sweeps(self, part: LabeledGraph) -> Iterator[Array]:
        epsilon, d, U = self.screening_, degrees_of(part.W), np.zeros_like(part.Y)
        B = part.Y if epsilon else sources(part.Y, part.component)
        while True:  # half steps, because whole ones oscillate on a bipartite graph
            U = (U + (B + part.W @ U) / ((1 + epsilon) * d)) / 2
            yield U

    def _balance(self, F: Array, counts: Array) -> Array:
        return super()._balance(F, counts) if self.screening_ else F / counts

    def _correct(self, part: LabeledGraph, F: Array) -> Array:
        q, mean_label = self.class_shares_, part.Y.sum(axis=0) / part.Y.sum()
        if self.screening_ and self.correction_ == "prior":
            # Screened scores fade with distance, so each row is first scaled to sum to 1.
            P = super()._correct(part, F)
            return np.asarray(P - P.mean(axis=1, keepdims=True))
        U = F - F.sum(axis=1, keepdims=True) * mean_label if self.screening_ else F
        if q is None or self.correction_ == "scale":
            return U if q is None else np.asarray(U * q / mean_label)
        if self.correction_ == "exact":
            return np.asarray(match_shares(U, q, part.sizes) * U.any(axis=1, keepdims=True))
        U, mixed = U / (len(q) * mean_label), ~unanimous(part) & U.any(axis=1)
        if mixed.any():
            # A weakly attached group with a label takes huge values, which would set the mean.
            bulk, d = winsorize(U[mixed]), degrees_of(part.W)[mixed, 0]
            Z, present = U[mixed] - d @ bulk / d.sum(), classes_present(part)[mixed]
            T = self.temperature or fit_share_temperature(bulk[:, present.any(axis=0)], d)
            self.temperature_, Z = T, impose_shares(Z, part.among_nodes(q, U.argmax(axis=1)), T)
            U[mixed] = np.where(present, Z, Z.min(axis=1, keepdims=True))
        return np.asarray(U)
