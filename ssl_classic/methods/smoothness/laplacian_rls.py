"""Laplacian regularised least squares: manifold regularisation with the squared loss.

With Phi_l the features of the labeled rows and S = Phi' L Phi those of all rows under the graph's
Laplacian, the objective of :mod:`.manifold` is least where

    (Phi_l' Phi_l / l  +  gamma_A I  +  (gamma_I / n^2) S) w  =  Phi_l' Y / l.

Y holds the targets of a regression, or a column of -1 and +1 for each class.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Matrix
from ...base import SemiSupervisedRegressor
from ...base.estimator import label_weights
from ...graph import KNNGraph
from ...labels import UNLABELED, one_hot
from .manifold import ManifoldClassifier, ManifoldRegularization


@dataclass(eq=False, repr=False, kw_only=True)
class LaplacianRLS(ManifoldClassifier):
    """Least squares on the labels, plus a penalty for varying along the edges of a graph.

    Minimises  mean squared error + ridge * |f|^2 + smoothness * f' L f / (total edge weight).
    ``fit``'s ``sample_weight`` weighs the labeled rows in that mean.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`. With "precomputed", X also serves as the features.
    kernel : {"rbf", "linear"}, default="rbf"
    ridge : float, default=1e-9
        gamma_A.
    smoothness : float, default=10
        gamma_I. 0 gives ridge regression on the labeled rows.
    power : int, default=2
        p, which replaces L by L (D^-1 L)^(p - 1). With 1, f can fit a label by a spike if the data
        has many dimensions.
    gamma : float, optional
        Of the kernel exp(-gamma |a - b|^2). By default 0.75 / q, where q is the squared distance
        within which 3% of the pairs of rows lie.
    normalization : {"edges", "rows", None}, default="edges"
        Divide f' L f by the total edge weight, or by n^2. None divides neither it nor the loss.
    center : bool, default=True
        Subtract their means from the targets and from the linear kernel's features.
    class_shares : array-like of shape (K,) or "labels", optional
        Of the unlabeled rows, in the order of ``classes_``; by default estimated. Each class's
        labels then weigh as much as its share of all rows, and its scores are shifted towards that
        share of the pool. With "labels", all weigh the same and nothing is shifted.
    max_landmarks : int or None, default=2000
        With more rows than this, the RBF kernel is approximated from so many random ones.
        None gives the exact kernel and the exact penalty.
    max_samples : int or None, default=10000
        With more rows than this, the RBF kernel's f' L f is estimated from so many.
    preprocessing : "auto", None or transformer, default="auto"
    random_state : int, RandomState or None

    Attributes
    ----------
    graph_ : fitted graph
    class_shares_ : ndarray of shape (K,) or None
    shift_ : ndarray of shape (K,)
        What is added to each class's score.
    gamma_ : float or None
        The RBF kernel's, for the preprocessed rows.

    References
    ----------
    Belkin, Niyogi and Sindhwani (2006). Manifold regularization: a geometric framework for
    learning from labeled and unlabeled examples.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from ssl_classic import hide_labels
    >>> X, y = make_moons(200, noise=0.05, random_state=0)
    >>> LaplacianRLS().fit(X, hide_labels(y, per_class=1, random_state=0)).score(X, y)
    1.0
    """

    center: bool = True

    _algorithm = "Laplacian regularised least squares (Belkin, Niyogi and Sindhwani 2006)"
    _published = ManifoldRegularization._published | {"center": False, "class_shares": "labels"}

    def _fit_scores(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Array:
        problem = self._state_problem(X, self.labeled_)
        Y = 2 * one_hot(codes[self.labeled_], len(self.classes_)) - 1
        c = self._class_costs(X, codes, sample_weight)
        self._adopt(problem, *problem.solve(Y, c, self.center))
        self._settle_shift(X, codes)
        return self._predict_scores(X)

    @classmethod
    def _score_folds(
        cls, models: list[Any], X: Matrix, codes: Array, folds: list[Array]
    ) -> list[list[Array | None]]:
        """The pass over all rows needs no label, and leaves each fold a small system."""
        labeled = np.flatnonzero(codes != UNLABELED)
        Y = 2 * one_hot(codes[labeled], codes.max() + 1) - 1

        def scores(model: LaplacianRLS) -> Iterator[Array]:
            problem = model._state_problem(model._start_fit(X), codes != UNLABELED)
            model.classes_ = np.arange(Y.shape[1])
            for fold in folds:
                hidden, c, seen = np.isin(labeled, fold), np.zeros(len(Y)), codes.copy()
                seen[fold] = UNLABELED
                c[~hidden] = model._class_costs(X, seen, None)
                model._adopt(problem, *problem.solve(Y, c, model.center))
                model._settle_shift(X, seen)
                yield model._predict_scores(X[fold])

        return [[None] * len(folds) if m._ignores_pool() else [*scores(m)] for m in models]


@dataclass(eq=False, repr=False, kw_only=True)
class LaplacianRLSRegressor(ManifoldRegularization, SemiSupervisedRegressor):
    """Kernel ridge regression, plus a penalty for varying along the edges of a graph.

    The objective, parameters and attributes are those of :class:`LaplacianRLS`, without
    ``class_shares``. The default graph is that of :class:`GraphRegressor`, with equal weights.

    Examples
    --------
    >>> X = np.linspace(0, 4, 41)[:, None]
    >>> y = [0.0] + [None] * 39 + [4.0]
    >>> LaplacianRLSRegressor().fit(X, y).predict([[2.0]]).round(1)
    array([2.])
    """

    center: bool = True

    _algorithm = LaplacianRLS._algorithm
    _published = ManifoldRegularization._published | {"center": False}

    def _fit_values(self, X: Matrix, y: Array, sample_weight: Array | None = None) -> Array:
        problem = self._state_problem(X, labeled := ~np.isnan(y))
        c = self._costs(label_weights(labeled, sample_weight))
        self._adopt(problem, *problem.solve(y[labeled, None], c, self.center))
        return self._predict_values(X)

    def _predict_values(self, X: Matrix) -> Array:
        return self._outputs(X)[:, 0]

    def _default_parts(self) -> dict[str, Any]:
        return {"graph": KNNGraph(sharpness=0, density_power=0)}
