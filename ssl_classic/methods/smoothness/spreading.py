"""Label spreading: learning with local and global consistency.

Each row passes the share alpha of its scores on to its neighbours, and the labels are fed in
afresh:

    F  <-  alpha S F + (1 - alpha) Y,        S = D^-1/2 W D^-1/2

The limit is F = (1 - alpha) (I - alpha S)^-1 Y. Nothing is clamped, and a label's influence
fades with distance.
"""

from typing import Any

import numpy as np

from ...arrays import Array, Matrix
from ...base import IterativeClassifier
from ...parameters import check_real
from ...solvers.laplacian import Progress, Solution, solve_decaying
from .on_graph import OnGraphMixin, degrees_of


def spread(W: Matrix, Y: Array, alpha: float, progress: Progress | None = None) -> Solution:
    """With F = D^1/2 G the limit solves ((1 - alpha) D + alpha L) G = (1 - alpha) D^1/2 Y."""
    d = degrees_of(W)
    leak = (1 - alpha) / alpha
    G = solve_decaying(W, ground=leak * d[:, 0], B=leak * np.sqrt(d) * Y, progress=progress)
    return G._replace(X=np.sqrt(d) * G.X)


class GraphSpreading(OnGraphMixin, IterativeClassifier):
    """Let labels diffuse over a graph, fading as they go.

    Minimises  alpha trace(F' (I - S) F) + (1 - alpha) |F - Y|^2.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`.
    alpha : float, default=0.99
        Between 0 and 1. The nearer to 1, the further a label travels.
    verbose : bool, default=False

    References
    ----------
    Zhou, Bousquet, Lal, Weston and Schölkopf (2004). Learning with local and global consistency.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> GraphSpreading().fit_predict(X, [0, None, None, None, None, 1])
    array([0, 0, 0, 1, 1, 1])
    """

    def __init__(self, graph: Any = None, *, alpha: float = 0.99, verbose: bool = False) -> None:
        self.graph = graph
        self.alpha = alpha
        self.verbose = verbose

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        check_real("alpha", self.alpha, 0, 1, "()")
        return super()._fit_scores(X, codes)

    def _solve(self, W: Matrix, Y: Array, progress: Progress | None) -> Solution:
        return spread(W, Y, self.alpha, progress)

    def _sweep(self, W: Matrix, Y: Array, F: Array) -> Array:
        root_d = np.sqrt(degrees_of(W))
        return np.asarray(self.alpha * (W @ (F / root_d)) / root_d + (1 - self.alpha) * Y)
