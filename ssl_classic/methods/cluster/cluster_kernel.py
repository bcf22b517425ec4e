"""Cluster kernels: kernel ridge regression on the labels, with a kernel learned from all rows.

With G the kernel k between the l labeled rows, and Y their one-hot classes minus 1/K for K classes:

    minimise   |G alpha - Y|^2  +  ridge trace(alpha' G alpha)

    alpha = H Y,    H = (G + ridge I)^-1,    f(x) = sum_j k(x, x_j) alpha_j

The kernel has seen no label, so leaving one out changes only this small system, and the
prediction without label i is Y_i - alpha_i / H_ii.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from ...arrays import Array, Matrix
from ...base import SemiSupervisedClassifier
from ...labels import with_nan
from ...parameters import check_choice, check_real
from ...solvers.ridge import best_fit, kernel_ridge, ridge_targets
from .graph_kernel import GraphKernel
from .kernels import ComponentKernel, DistanceKernel, Kernel, KMeansKernel, LinearKernel

#: The ridge system is dense, so its size is limited.
MAX_LABELS = 10_000


@dataclass(eq=False, repr=False)
class ClusterKernel(SemiSupervisedClassifier):
    """Kernel ridge on the labeled rows, with a kernel that is learned from all rows.

    Parameters
    ----------
    kernel : str or kernel, default="auto"
        "graph" (:class:`GraphKernel`), "clusters" (:class:`KMeansKernel`, two clusters a class),
        "components" (:class:`ComponentKernel`, two a class), or for comparison "rbf" and "linear".
        The kernel objects take further parameters. "auto" takes whichever of the first two
        predicts each label better from the others.
    ridge : float, default=0.1
        The penalty. The kernel is scaled to a mean diagonal of 1.
    intercept_variance : float, default=0.2
        Added to the centred kernel. It is small, so that a few labels barely move the intercept.
    preprocessing : "auto", None or transformer, default="auto"

    Attributes
    ----------
    kernel_ : fitted kernel
    dual_coef_ : ndarray of shape (l, K)
    leave_one_out_scores_ : ndarray of shape (l, K)
        The scores of each labeled row if its label had been hidden.

    References
    ----------
    The algorithm is this library's own; ``textbook()`` is its graph kernel. It draws on
    Chapelle, Weston and Schölkopf (2002). Cluster kernels for semi-supervised learning.
    Zhou and Belkin (2011). Semi-supervised learning by higher order regularization.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> ClusterKernel().fit_predict(X, [0, None, None, None, None, 1])
    array([0, 0, 0, 1, 1, 1])
    """

    kernel: str | Kernel = "auto"
    _: KW_ONLY
    ridge: float = 0.1
    intercept_variance: float = 0.2
    preprocessing: Any = "auto"

    _algorithm = (
        "this library's own kernel ridge regression on a kernel learned from all rows, after "
        "Chapelle, Weston and Schölkopf (2002) and Zhou and Belkin (2011)"
    )
    _published = {"kernel": "graph"}
    _score_kind = "margins"
    _accepts_sparse = True

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        check_real("ridge", self.ridge, 1e-8)
        check_real("intercept_variance", self.intercept_variance)
        labeled = np.flatnonzero(self.labeled_)
        if len(labeled) > MAX_LABELS:
            raise ValueError(
                f"ClusterKernel is limited to {MAX_LABELS:,} labeled rows, and y has "
                f"{len(labeled):,}. Use LaplacianRLS or GraphPropagation."
            )
        Y = ridge_targets(codes[labeled], len(self.classes_))
        kernels = [each.fit(X, labeled, self.intercept_variance) for each in self._new_kernels()]
        self._fits = [kernel_ridge(kernel.gram_, Y, self.ridge) for kernel in kernels]

        best = best_fit(self._fits)
        self.kernel_ = kernels[best]
        self.dual_coef_ = self._fits[best].alpha
        self.leave_one_out_scores_ = self._fits[best].leave_one_out()
        self._function = self.kernel_.function(self.dual_coef_)
        return self.kernel_.on_training_rows(self._function, X)

    def _predict_scores(self, X: Matrix) -> Array:
        return self._function(X)

    def scores_without(self, rows: Array) -> Array:
        """Return the scores of these labeled rows had their labels been hidden, with no refit."""
        rows, fits = np.cumsum(self.labeled_)[rows] - 1, self._fits
        best = best_fit([fit.without(rows) for fit in fits]) if len(fits) > 1 else 0
        return fits[best].leave_out(rows)

    @classmethod
    def _score_folds(
        cls, models: list[Self], X: Matrix, codes: Array, folds: list[Array]
    ) -> list[list[Array]]:
        fitted = [clone(model).fit(X, with_nan(codes)) for model in models]
        return [[model.scores_without(test) for test in folds] for model in fitted]

    def _new_kernels(self) -> list[Kernel]:
        if isinstance(self.kernel, Kernel):
            return [clone(self.kernel)]
        size = 2 * len(self.classes_)
        kernels: dict[str, list[Kernel]] = {
            "auto": [GraphKernel(), KMeansKernel(size)],
            "graph": [GraphKernel()],
            "clusters": [KMeansKernel(size)],
            "components": [ComponentKernel(size)],
            "rbf": [DistanceKernel()],
            "linear": [LinearKernel()],
        }
        check_choice("kernel", self.kernel, kernels)
        return kernels[self.kernel]
