"""A scaling that treats dense and sparse rows alike, and keeps sparse ones sparse."""

import numpy as np
from scipy import linalg, sparse

from ..arrays import Array, Matrix
from .scaling import Scaling, range_scaling, text_scaling
from .units import filled_rows, is_text_like


def sparse_safe_scaling(X: Matrix, codes: Array, center: bool) -> Scaling:
    """Give the rows a mean squared length of 1.

    Before that, the columns that are mostly non-zero get equal ranges and, with ``center``, mean
    zero, which at most doubles the stored numbers. Fewer than five rows say too little for this.
    """
    n, d = X.shape
    word_units = None
    if is_text_like(X):
        texts = text_scaling(X)
        X, word_units = texts.leveled(X), texts.word_units
    offset, scale = np.zeros(d), np.ones(d)
    crowded = np.flatnonzero(filled_rows(X) > n / 2)
    if n >= 5 and len(crowded):
        columns = X[:, crowded].toarray() if sparse.issparse(X) else X[:, crowded]
        means, unit = range_scaling(columns, codes)[:2]
        offset[crowded] = means if center else 0
        scale[crowded] = unit / np.median(unit)
        X = rescale(X, Scaling(offset, scale))
    values = X.data if sparse.issparse(X) else X.ravel()
    length = linalg.norm(values.astype(float, copy=False), check_finite=False) / np.sqrt(n)
    return Scaling(offset, scale * (length or 1), word_units=word_units)


def rescale(X: Matrix, scaling: Scaling) -> Matrix:
    """Apply a scaling; of sparse rows only the centred columns are filled in."""
    if not (sparse.issparse(X) and scaling.center.any()):
        return scaling.apply(X)
    offsets = sparse.csr_array(np.ones((X.shape[0], 1))) @ sparse.csr_array(scaling.center[None])
    return Scaling(np.zeros(X.shape[1]), scaling.scale).apply(scaling.leveled(X) - offsets)
