"""A scaling that treats dense and sparse rows alike, and keeps sparse ones sparse."""

import numpy as np
from scipy import linalg, sparse

from ..arrays import Array, Matrix
from .scaling import Scaling, range_scaling
from .units import filled_rows


def sparse_safe_scaling(X: Matrix, codes: Array, center: bool) -> Scaling:
    """Give the rows a mean squared length of 1.

    Before that, the columns get equal ranges and, with ``center``, those that are mostly non-zero
    get mean zero, which at most doubles the stored numbers. Fewer than five rows say too little
    for this.
    """
    n, d = X.shape
    scaling = Scaling(np.zeros(d), np.ones(d))
    if n >= 5:
        scaling = range_scaling(X, codes)
        means = np.ravel(scaling.leveled(X).mean(axis=0, dtype=float))
        scaling = scaling._replace(center=center * (filled_rows(X) > n / 2) * means, bounds=None)
    Z = rescale(X, scaling)
    values = Z.data if sparse.issparse(Z) else Z.ravel()
    length = linalg.norm(values, check_finite=False) / np.sqrt(n)
    return scaling._replace(scale=scaling.scale * (length or 1))


def rescale(X: Matrix, scaling: Scaling) -> Matrix:
    """Apply a scaling; of sparse rows only the centred columns are filled in."""
    if not (sparse.issparse(X) and scaling.center.any()):
        return scaling.apply(X)
    offsets = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(scaling.center[None])
    return Scaling(np.zeros(X.shape[1]), scaling.scale).apply(scaling.leveled(X) - offsets)
