"""Keep one wild value, such as 9999 for "missing", from setting the scale of its feature."""

import numpy as np
from scipy import sparse

from ..arrays import Matrix


def pull_in_wild_values(X: Matrix, reach: float = 20.0) -> Matrix:
    """Return X, or a copy with each wild value moved to its feature's nearest ordinary one.

    A value is wild if it lies more than ``reach`` times the central 90% of its feature outside
    that interval. A feature that is mostly constant has none, and neither has sparse data.
    """
    if sparse.issparse(X):
        return X
    sample = np.sort(X[:: -(-len(X) // 500)], axis=0).astype(float)
    tail, quarter = len(sample) // 20, len(sample) // 4
    low, high = sample[tail], sample[-1 - tail]
    low, high = low - reach * (high - low), high + reach * (high - low)
    varies = sample[quarter] < sample[-1 - quarter]
    columns = np.flatnonzero(varies & ((X.min(axis=0) < low) | (X.max(axis=0) > high)))
    if len(columns):
        X = X.copy()
    for j in columns:
        ordinary = X[(low[j] <= X[:, j]) & (X[:, j] <= high[j]), j]
        X[:, j] = np.clip(X[:, j], ordinary.min(), ordinary.max())
    return X
