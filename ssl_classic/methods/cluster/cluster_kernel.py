"""Cluster kernels: the unlabeled rows shape the kernel, and the labels only fit a ridge on it.

With G the kernel between the l labeled rows and Y their one-hot classes less 1/K:

    minimise   |G alpha - Y|^2  +  ridge trace(alpha' G alpha)

    alpha = H Y,    H = (G + ridge I)^-1,    f(x) = sum_j k(x, x_j) alpha_j

The kernel has seen no label, so leaving one out changes only this small system, and the
prediction without label i is Y_i - alpha_i / H_ii.
"""

import numpy as np
from sklearn.base import clone

from ...arrays import Array, Matrix
from ...base import SemiSupervisedClassifier
from ...labels import one_hot
from ...parameters import check_choice, check_real
from ...solvers.ridge import kernel_ridge
from ...solvers.scaling import Scaling, distance_scaling
from .graph_kernel import GraphKernel
from .kernels import ComponentKernel, DistanceKernel, Kernel, KMeansKernel, LinearKernel

#: The ridge system is dense, so its size is limited.
MAX_LABELS = 10_000


def ridge_targets(codes: Array, n_classes: int) -> Array:
    """Return Y: one-hot rows less 1/K, so that knowing nothing means equal shares."""
    return one_hot(codes, n_classes) - 1 / n_classes


class ClusterKernel(SemiSupervisedClassifier):
    """Kernel ridge on the labeled rows, with a kernel that is learned from all rows.

    Parameters
    ----------
    kernel : str or kernel, default="graph"
        "graph" (:class:`GraphKernel`), "clusters" (:class:`KMeansKernel`, two clusters a class),
        "components" (:class:`ComponentKernel`, two a class), or for comparison "rbf" and "linear".
        The kernel objects take further parameters.
    ridge : float, default=0.1
        Beside a kernel whose mean diagonal is 1.

    Attributes
    ----------
    kernel_ : fitted kernel
    dual_coef_ : ndarray of shape (l, K)
    leave_one_out_scores_ : ndarray of shape (l, K)
        The scores of each labeled row if its label had been hidden.

    References
    ----------
    Chapelle, Weston and Schölkopf (2002). Cluster kernels for semi-supervised learning.
    Zhou and Belkin (2011). Semi-supervised learning by higher order regularization.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> ClusterKernel().fit_predict(X, [0, None, None, None, None, 1])
    array([0, 0, 0, 1, 1, 1])
    """

    _score_kind = "margins"
    _accepts_sparse = True

    def __init__(self, kernel: str | Kernel = "graph", *, ridge: float = 0.1) -> None:
        self.kernel = kernel
        self.ridge = ridge

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        check_real("ridge", self.ridge, 1e-8)
        labeled = np.flatnonzero(self.labeled_)
        if len(labeled) > MAX_LABELS:
            raise ValueError(
                f"ClusterKernel is limited to {MAX_LABELS:,} labeled rows, and y has "
                f"{len(labeled):,}. Use LaplacianRLS or GraphPropagation."
            )
        kernel = self._new_kernel()
        # A graph scales the rows itself, and a fitted one must meet the rows that it knows.
        as_given = Scaling(np.zeros(X.shape[1]), np.ones(X.shape[1]))
        self._scaling = as_given if isinstance(kernel, GraphKernel) else distance_scaling(X)
        X = self._scaling.apply(X)

        self.kernel_ = kernel.fit(X, labeled)
        Y = ridge_targets(codes[labeled], len(self.classes_))
        self._ridge_fit = kernel_ridge(kernel.gram_, Y, self.ridge)
        self.dual_coef_ = self._ridge_fit.alpha
        self.leave_one_out_scores_ = self._ridge_fit.leave_one_out()
        self._function = kernel.function(self.dual_coef_)
        return kernel.on_training_rows(self._function, X)

    def _predict_scores(self, X: Matrix) -> Array:
        return self._function(self._scaling.apply(X))

    def scores_without(self, rows: Array) -> Array:
        """Return the scores of these labeled rows had their labels been hidden, with no refit."""
        return self._ridge_fit.leave_out(np.cumsum(self.labeled_)[rows] - 1)

    def _new_kernel(self) -> Kernel:
        if isinstance(self.kernel, Kernel):
            return clone(self.kernel)
        size = 2 * len(self.classes_)
        kernels = {
            "graph": GraphKernel(),
            "clusters": KMeansKernel(size),
            "components": ComponentKernel(size),
            "rbf": DistanceKernel(),
            "linear": LinearKernel(),
        }
        check_choice("kernel", self.kernel, kernels)
        return kernels[self.kernel]
