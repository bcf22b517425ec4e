"""Graph mincut: the labeling that cuts the least edge weight.

Keep the given labels, and choose a class c_i for each other row to minimise

    E(c) = sum_(i<j) w_ij [c_i != c_j]  +  a sum_i d_i [c_i != g_i],        d_i = sum_j w_ij.

Blum and Chawla have a = 0. With few labels the cheapest cut then tends to isolate the labeled rows
themselves, so the default also ties each row to the class g_i that label propagation gives it.

An expansion lets any set of rows switch to one class, and the best set is a minimum cut. With two
classes, expansions reach the minimum of E. With more, they end within twice the minimum.
"""

from dataclasses import KW_ONLY, dataclass
from itertools import cycle, islice
from typing import Any

import numpy as np

from ...arrays import Array, Matrix, Sparse, Table
from ...base import Step, Steps
from ...graph import is_precomputed
from ...graph.labeling import labeled_part
from ...graph.penalty import cut_weight
from ...labels import one_hot, with_nan
from ...parameters import check_integer, check_real
from ...solvers.mincut import source_side
from .on_graph import NodeClassifier
from .propagation import GraphPropagation


def energy(W: Sparse, costs: Array, c: Array) -> float:
    """Return the weight of the cut edges, plus each node's cost of its class."""
    return cut_weight(W, c) + float(costs[np.arange(len(c)), c].sum())


def expand(W: Sparse, costs: Array, c: Array, k: int) -> Array:
    """Return the labeling of least energy in which each node keeps its class or takes class k."""
    others = np.flatnonzero(c != k)
    edges, kept = W[others][:, others].tocoo(), c[others]
    gain = costs[others, kept] - costs[others, k] + (W @ (c == k))[others]
    # An edge between two classes stays cut unless both ends switch. That equals a gain of half
    # its weight for each end that switches, less half its weight if only one does.
    half = edges.data / 2 * (kept[edges.row] != kept[edges.col])
    edges.data = edges.data - half
    c = c.copy()
    c[others[source_side(edges, gain + np.bincount(edges.row, half, len(others)))]] = k
    return c


@dataclass(eq=False, repr=False)
class GraphMincut(NodeClassifier):
    """Separate the classes' labels by cutting as little edge weight as possible.

    A training row gets a class, with no confidence. A new row's probabilities are the shares of
    its neighbours' weighted votes.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`.
    association : float, default=0.5
        a, the weight of each row's tie to label propagation, as a share of its degree.
    class_shares : array-like of shape (K,), optional
        Passed on to label propagation.
    max_iter : int, default=20
        The limit on sweeps, of one expansion for each class.
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    Attributes
    ----------
    cut_ : float
        The total weight of the edges between classes.
    graph_ : fitted graph

    References
    ----------
    Blum and Chawla (2001). Learning from labeled and unlabeled data using graph mincuts.
    Boykov, Veksler and Zabih (2001). Fast approximate energy minimization via graph cuts.

    Examples
    --------
    >>> W = [[0, 2, 3, 0], [2, 0, 1, 0], [3, 1, 0, 1], [0, 0, 1, 0]]
    >>> model = GraphMincut.textbook("precomputed").fit(W, [1, None, None, 0])
    >>> model.transduction_, model.cut_
    (array([1, 1, 1, 0]), 1.0)
    """

    graph: Any = None
    _: KW_ONLY
    association: float = 0.5
    class_shares: Table = None
    max_iter: int = 20
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = (
        "graph mincut (Blum and Chawla 2001), with the expansion moves of Boykov, Veksler and "
        "Zabih (2001) for more than two classes"
    )
    _published = {"association": 0}
    _convergence_advice = "Raise max_iter."

    def _steps(self, X: Matrix, codes: Array) -> Steps:
        check_real("association", self.association)
        check_integer("max_iter", self.max_iter)
        part = labeled_part(self._build_graph(X), codes)
        W, K, fixed = part.W, len(self.classes_), part.Y.sum(axis=1) > 0
        g, free = self._guess(X, codes)[part.reached], np.flatnonzero(~fixed)
        c = np.where(fixed, part.Y.argmax(axis=1), g)
        # An edge to a labeled node is a cost of every class but that node's.
        ties = W[free] @ (one_hot(c, K) * fixed[:, None])
        ties += self.association * W[free].sum(axis=1)[:, None] * one_hot(g[free], K)
        inner, costs = W[free][:, free], ties.sum(axis=1, keepdims=True) - ties
        least, settled = energy(inner, costs, c[free]), 0
        for k in islice(cycle(range(K)), K * self.max_iter):
            proposal = expand(inner, costs, c[free], k)
            if (value := energy(inner, costs, proposal)) < least * (1 - 1e-12):
                c[free], least, settled = proposal, value, 0
            settled += 1
            self.converged_ = settled == K
            if self.converged_ or k == K - 1:
                self.cut_ = cut_weight(W, c)
                yield Step(least, scores := self._store(part, one_hot(c, K), X))
            if self.converged_:
                break
        return scores

    def _guess(self, X: Matrix, codes: Array) -> Array:
        """Return g for each node. Without the association it is the class with the most labels."""
        graph, self.class_shares_ = self.graph_, None
        g = np.full(graph.node_affinity_.shape[0], np.bincount(codes[self.labeled_]).argmax())
        if self.association:
            given = self.graph if is_precomputed(self.graph) else graph
            guide = GraphPropagation(given, class_shares=self.class_shares, preprocessing=None)
            g[graph.node_of_row_] = guide.fit(X, with_nan(codes)).class_scores_.argmax(axis=1)
            self.class_shares_ = guide.class_shares_
        return g
