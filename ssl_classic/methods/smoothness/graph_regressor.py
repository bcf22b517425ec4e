"""Regression on a graph: the values that fit the labels and vary least along the edges.

With the edge weights W, their row sums D, L = D - W and the mean degree d, minimise

    sum_labeled (f_i - y_i)^2  +  (s / d) (f' L f + kappa f' L D^-1 L f).

As s falls to 0 the labeled rows are clamped, and kappa = 0 then gives the harmonic function. That
is flat far from the labels and has a spike at each. The last term, the curvature, is the squared
gap between each value and the mean of its neighbours. It continues a trend through a label.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Matrix
from ...base import SemiSupervisedRegressor
from ...base.estimator import label_weights
from ...graph import KNNGraph, components
from ...graph.induction import fill_unreached, neighbor_mean
from ...parameters import check_real
from ...solvers.laplacian.spline import solve_spline
from .graph_estimator import GraphEstimator


@dataclass(eq=False, repr=False)
class GraphRegressor(GraphEstimator, SemiSupervisedRegressor):
    """Interpolate the labeled values smoothly along the edges of a graph.

    A new row gets the weighted mean of its neighbours' values. ``fit``'s ``sample_weight``
    weighs the labeled rows.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`. The default joins 10 neighbours by equal weights, since
        weights that fall steeply turn a slope into steps.
    smoothness : float, default=0.03
        s. 0 clamps the labeled rows. More suits noisier labels.
    curvature : float, default=30
        kappa. With 0, every value lies within the range of the labels.
    preprocessing : "auto", None or transformer, default="auto"

    Attributes
    ----------
    fitted_values_ : ndarray of shape (n,)
        f. Unlike ``transduction_`` it is smoothed at the labeled rows too.
    graph_ : fitted graph

    References
    ----------
    Zhu, Ghahramani and Lafferty (2003). Semi-supervised learning using Gaussian fields and
    harmonic functions.
    Zhou and Belkin (2011). Semi-supervised learning by higher order regularization.

    Examples
    --------
    >>> W = [[0, 2, 3, 0], [2, 0, 1, 0], [3, 1, 0, 1], [0, 0, 1, 0]]
    >>> GraphRegressor.textbook("precomputed").fit_predict(W, [14.0, None, None, 0.0])
    array([14., 13., 11.,  0.])
    """

    graph: Any = None
    _: KW_ONLY
    smoothness: float = 0.03
    curvature: float = 30.0
    preprocessing: Any = "auto"

    _algorithm = "the harmonic function on a graph (Zhu, Ghahramani and Lafferty 2003)"
    _published = {"smoothness": 0, "curvature": 0}

    def _fit_values(self, X: Matrix, y: Array, sample_weight: Array | None = None) -> Array:
        check_real("smoothness", self.smoothness)
        check_real("curvature", self.curvature)
        graph, c = self._build_graph(X), label_weights(self.labeled_, sample_weight)
        W, node, y = graph.node_affinity_, graph.node_of_row_, y[self.labeled_]
        self._mean = np.average(y, weights=c, keepdims=True)
        # A node of several labeled rows has their total weight J and their mean value.
        J, sums = (
            np.bincount(node[self.labeled_], v, W.shape[0]) for v in (c, c * (y - self._mean))
        )
        component = components(W)
        reached = (np.bincount(component, J) > 0)[component]
        self.unreached_ = np.flatnonzero(~reached[node])

        f, s = sums / np.where(J > 0, J, 1), self.smoothness * len(J) / (W.sum() or 1)
        f[reached] = solve_spline(W[reached][:, reached], J[reached], f[reached], s, self.curvature)
        self._values = fill_unreached(graph, X, f[:, None] + self._mean, reached, self._mean)
        self.fitted_values_ = self._values[node, 0]
        return self.fitted_values_

    def _predict_values(self, X: Matrix) -> Array:
        return neighbor_mean(self.graph_, X, self._values, self._mean)[:, 0]

    def _default_parts(self) -> dict[str, Any]:
        return {"graph": KNNGraph(sharpness=0, density_power=0)}
