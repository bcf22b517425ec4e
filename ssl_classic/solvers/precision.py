"""What a solver needs to know about the size of X's numbers. It changes rounding only."""

import numpy as np

from ..arrays import Array, Matrix, column_variances, row_blocks
from .threads import for_each

#: From this many stored numbers on, solvers work in single precision: memory traffic dominates.
SINGLE_PRECISION_SIZE = 1_000_000


def rough_moments(X: Matrix) -> tuple[Array, Array]:
    """Return each column's mean and variance, from about a thousand rows."""
    sample = X[:: 1 + X.shape[0] // 1000].astype(float)
    return np.asarray(sample.mean(axis=0)), column_variances(sample)


def in_working_precision(X: Matrix, single_from: float = SINGLE_PRECISION_SIZE) -> Matrix:
    """Return a large X as float32, unless its offsets or magnitudes need double precision."""
    if X.size >= single_from:
        mean, variances = rough_moments(X)
        if np.all(mean**2 <= 1e4 * variances) and 1e-12 < variances.sum() < 1e12:
            return X.astype(np.float32, copy=False)
    return X.astype(float, copy=False)


def centred(X: Array, single_from: float = SINGLE_PRECISION_SIZE) -> tuple[Array, Array]:
    """Return X - m in working precision, and m, which is roughly the mean row."""
    mean, variances = rough_moments(X)
    is_single = X.size >= single_from and 1e-12 < variances.sum() < 1e12
    Z = np.empty(X.shape, np.float32 if is_single else float)
    for_each(lambda rows: np.subtract(X[rows], mean, out=Z[rows]), row_blocks(*X.shape))
    return Z, mean


def varying_columns(X: Array) -> Array:
    """Return a mask of the columns that are not constant; of the first, if all are."""
    varies = (X[:: 1 + len(X) // 100] != X[0]).any(axis=0)
    varies[~varies] = (X[:, ~varies] != X[0, ~varies]).any(axis=0)
    varies[0] |= not varies.any()
    return np.asarray(varies)
