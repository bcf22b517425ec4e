"""Label propagation: the harmonic function on a graph.

Find the class scores F that fit the labels Y and vary least along the edges:

    minimise   sum_labeled |F_i - Y_i|^2  +  s trace(F' L F),        L = D - W

As the smoothness weight s falls to 0 the labeled rows are clamped, and each other row becomes
the weighted mean of its neighbours. F_ik is then the chance that a random walk from row i meets
a label of class k first.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy import sparse

from ...arrays import Array, Matrix, Sparse, Table
from ...class_shares.on_graph import euclidean_rows, shares_by_fold
from ...graph import components
from ...graph.labeling import LabeledGraph, degrees_of, labeled_part
from ...parameters import check_real
from ...solvers.laplacian.system import DENSE_NODES, LaplacianSolver, Solution, without_loops
from .on_graph import LinearOnGraph


def harmonic(W: Sparse, Y: Array) -> Solution:
    """Clamp the labeled rows and solve L_uu F_u = W_ul Y_l."""
    l = np.asarray(Y.any(axis=1))
    F = Y.copy()
    F[l] /= F[l].sum(axis=1, keepdims=True)
    W_uu, W_ul = W[~l][:, ~l], W[l][:, ~l].T
    # L_uu is the Laplacian of W_uu, plus each row's weight to the labeled rows on the diagonal.
    solution = LaplacianSolver(W_uu, ground=W_ul.sum(axis=1)).solve(W_ul @ F[l])
    F[~l] = solution.X
    return solution._replace(X=F)


def softly_clamped(W: Sparse, Y: Array, s: float) -> Solution:
    """Solve (J + s L) F = Y, where the diagonal J counts each row's labels."""
    return LaplacianSolver(W, ground=Y.sum(axis=1) / s).solve(Y / s)


@dataclass(eq=False, repr=False)
class GraphPropagation(LinearOnGraph):
    """Give each row the class that its neighbours on a graph have.

    Minimises  sum_labeled |F_i - Y_i|^2 + smoothness * trace(F' L F).

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        ``KNNGraph()`` by default. A matrix or NetworkX graph has a node for each row of X. With
        "precomputed", X is the affinity matrix, and new rows are their weights to the nodes.
    smoothness : float, default=0
        0 clamps the labeled rows. More lets the graph outvote a wrong label.
    class_mass_normalization : bool, default=True
        Replace F_ik by (F_ik / m_k)^(1 / T) q_k, where the mass m_k is the sum of column k.
        Without it, few labels on a large graph can send nearly every row to one class.
    class_shares : array-like of shape (K,) or "counts", optional
        q, in the order of ``classes_``. "counts" is each class's number of labels plus 1, as in the
        paper. By default it is estimated.
    temperature : float, optional
        T. The paper has 1. By default it follows the spread of the scores, up to 1.
    labeled_mass : bool, default=True
        Count the labeled rows in the mass. The paper does not, which forces the shares on a pool
        of even a few rows.
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    References
    ----------
    Zhu, Ghahramani and Lafferty (2003). Semi-supervised learning using Gaussian fields and
    harmonic functions.

    Examples
    --------
    >>> W = [[0, 2, 3, 0], [2, 0, 1, 0], [3, 1, 0, 1], [0, 0, 1, 0]]
    >>> model = GraphPropagation("precomputed", class_mass_normalization=False)
    >>> 14 * model.fit(W, [1, None, None, 0]).label_distributions_[:, 1]
    array([14., 13., 11.,  0.])
    """

    graph: Any = None
    _: KW_ONLY
    smoothness: float = 0.0
    class_mass_normalization: bool = True
    class_shares: Table = None
    temperature: float | None = None
    labeled_mass: bool = True
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "the harmonic function of Zhu, Ghahramani and Lafferty (2003)"
    _published = {
        "class_shares": "counts",
        "temperature": 1,
        "labeled_mass": False,
        "smoothness": 0.0,
    }

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_real("smoothness", self.smoothness)

    def _solve(self, part: LabeledGraph, Y: Array) -> Solution:
        if self.smoothness == 0:
            return harmonic(part.W, Y)
        return softly_clamped(part.W, Y, self.smoothness)

    def _sweeps(self, part: LabeledGraph) -> Iterator[Array]:
        W, Y, s = part.W, part.Y, max(self.smoothness, 1e-12)
        F, J, d = np.zeros_like(Y), Y.sum(axis=1, keepdims=True), degrees_of(W)
        while True:
            F = (Y + s * (W @ F)) / (J + s * d)
            yield F

    @classmethod
    def _score_folds(
        cls, models: list[Any], X: Matrix, codes: Array, folds: list[Array]
    ) -> list[list[Array | None]]:
        return [list(model._scores_without(X, codes, folds)) for model in models]

    def _scores_without(
        self, X: Matrix, codes: Array, folds: list[Array]
    ) -> Iterator[Array | None]:
        """Eliminate the unlabeled nodes once (Kron reduction); each fold solves on the rest."""
        self._check_parameters()
        graph = self._build_graph(X)
        whole = labeled_part(graph, codes)
        W, ends = whole.W, np.flatnonzero(whole.Y.any(axis=1))
        if W.shape[0] > DENSE_NODES or not whole.reached.all():
            yield from [None] * len(folds)
            return
        # P[i, j] is the chance that a walk from node i meets the labeled node j first.
        P = harmonic(W, 1.0 * (np.arange(W.shape[0])[:, None] == ends)).X
        R = W[ends] @ P
        R = without_loops(sparse.csr_array(np.maximum(R + R.T, 0) / 2))
        piece = components(R)
        Z = euclidean_rows(graph, X) if self._estimates_shares else None
        for rows, estimate in zip(folds, shares_by_fold(Z, codes, folds), strict=True):
            part = whole.without(graph.node_of_row_[rows], codes[rows])
            if np.isin(piece, piece[part.Y[ends].any(axis=1)]).all():
                Y = self._right_hand_sides(part, estimate)
                F = P @ self._solve(part._replace(W=R), Y[ends]).X
                yield self._correct(part, self._merge_folds(part, Y, F))[graph.node_of_row_[rows]]
            else:
                yield None
