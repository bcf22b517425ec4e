"""Bring features to a standard size, so that a default penalty or width suits any units."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from ..arrays import Array, Matrix, row_blocks

#: From this many stored numbers on, solvers work in single precision: memory traffic dominates.
SINGLE_PRECISION_SIZE = 1_000_000


class Scaling(NamedTuple):
    """The map x -> (x - center) / scale. Sparse data is not centred: its ``center`` is zero."""

    center: Array
    scale: Array

    def apply(self, X: Matrix, dtype: type = np.float64) -> Matrix:
        """Return a scaled copy of X. The offset goes before any precision is dropped."""
        if sparse.issparse(X) and not self.center.any():
            data = (X.data / self.scale[X.indices]).astype(dtype, copy=False)
            return sparse.csr_array((data, X.indices, X.indptr), shape=X.shape)
        scaled: Array = np.empty(X.shape, dtype=dtype)
        inverse = 1 / self.scale
        for rows in row_blocks(*X.shape):
            block = X[rows].toarray() if sparse.issparse(X) else X[rows]
            np.multiply(block - self.center, inverse, out=scaled[rows])
        return scaled

    def to_original(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        """Express a (K, d) linear model of the scaled features in the original ones."""
        coef = coef / self.scale
        return coef, intercept - coef @ self.center

    def from_original(self, coef: Array, intercept: Array) -> tuple[Array, Array]:
        """Invert :meth:`to_original`."""
        return coef * self.scale, intercept + coef @ self.center


def working_dtype(X: Matrix) -> type:
    """Return the precision in which an iterative solver should multiply by X."""
    return np.float32 if X.size >= SINGLE_PRECISION_SIZE else np.float64


def isotropic_scaling(X: Matrix) -> Scaling:
    """Centre X and divide it by one number, so that its total variance is 1. Angles are kept."""
    low, high = _extremes(X)
    return _to_unit_variance(X, np.full(X.shape[1], (high - low).max() or 1.0), low, high)


def range_scaling(X: Matrix) -> Scaling:
    """Give every feature the same range, then make the total variance 1.

    The range, unlike the standard deviation, does not blow up a pixel or a word that is rarely
    non-zero, and it still puts kilograms and dollars on one footing. The words of a text are on
    one footing already, and keep their proportions.
    """
    low, high = _extremes(X)
    varies = high > low
    unit = np.where(varies, high - low, (high - low).max() or 1)
    if is_text_like(X):
        words = varies & (np.ravel((X != 0).sum(axis=0)) <= X.shape[0] / 2)
        if words.any():
            unit[words] = np.median(unit[words])
    return _to_unit_variance(X, unit, low, high)


def is_text_like(X: Matrix) -> bool:
    """Say whether X is wide and nearly all zeros, as word counts are, in whichever container."""
    if X.shape[1] < 1000:
        return False
    non_zeros = np.count_nonzero(X.data if sparse.issparse(X) else X)
    return bool(non_zeros < 0.05 * X.shape[0] * X.shape[1])


def _extremes(X: Matrix) -> tuple[Array, Array]:
    low, high = X.min(axis=0), X.max(axis=0)
    if sparse.issparse(X):
        low, high = low.toarray().ravel(), high.toarray().ravel()
    return low.astype(float), high.astype(float)


def _to_unit_variance(X: Matrix, unit: Array, low: Array, high: Array) -> Scaling:
    """Moments are taken in units of ``unit``, where squares neither overflow nor vanish."""
    n, d = X.shape
    if sparse.issparse(X):
        values = X.data / unit[X.indices]
        mean = np.bincount(X.indices, values, d) / n
        zeros = n - np.bincount(X.indices, minlength=d)
        variance = (np.sum((values - mean[X.indices]) ** 2) + zeros @ mean**2) / n
        center = np.zeros(d)
    else:
        middle = (low + high) / 2
        total, squares = np.zeros(d), 0.0
        for rows in row_blocks(n, d):
            block = X[rows] - middle
            block /= unit
            total += np.ones(len(block)) @ block
            squares += float(np.vdot(block, block))
        variance = squares / n - total @ total / n**2
        center = middle + unit * total / n
    return Scaling(center, unit * (np.sqrt(variance) if variance > 1e-20 else 1))
