"""A scaling that treats dense and sparse rows alike, and keeps sparse ones sparse."""

import numpy as np
from scipy import linalg, sparse

from ..arrays import Array, Matrix
from .scaling import Scaling, range_scaling


def sparse_safe_scaling(X: Matrix, codes: Array, center: bool) -> Scaling:
    """Give the rows a mean squared length of 1.

    Before that, the columns that are mostly non-zero get equal ranges and, with ``center``, mean
    zero, which at most doubles the stored numbers. Fewer than five rows say too little for this.
    """
    n, d = X.shape
    if sparse.issparse(X):
        filled = np.bincount(X.indices[X.data != 0], minlength=d)
    else:
        filled = np.count_nonzero(X, axis=0)
    offset, scale = np.zeros(d), np.ones(d)
    crowded = np.flatnonzero(filled > n / 2)
    if n >= 5 and len(crowded):
        columns = X[:, crowded].toarray() if sparse.issparse(X) else X[:, crowded]
        means, unit, _ = range_scaling(columns, codes)
        offset[crowded] = means if center else 0
        scale[crowded] = unit / np.median(unit)
        X = rescale(X, Scaling(offset, scale))
    values = X.data if sparse.issparse(X) else X.ravel()
    length = linalg.norm(values.astype(float, copy=False), check_finite=False) / np.sqrt(n)
    return Scaling(offset, scale * (length or 1))


def rescale(X: Matrix, scaling: Scaling) -> Matrix:
    """Apply a scaling; of sparse rows only the centred columns are filled in."""
    if not (sparse.issparse(X) and scaling.center.any()):
        return scaling.apply(X)
    offsets = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(scaling.center[None])
    return Scaling(np.zeros(X.shape[1]), scaling.scale).apply(X - offsets)
