"""Weigh the words of texts, so that their principal components follow topics, not common words."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from ..arrays import Matrix
from .scaling import crowd_taming
from .units import filled_rows


class TfIdf:
    """Callable: the root of each count, times the word's rarity in X, in rows of length 1."""

    def __init__(self, X: Matrix) -> None:
        self._taming = crowd_taming(X)
        self._rarity = 1 + np.log((1 + X.shape[0]) / (1 + filled_rows(X)))

    def __call__(self, X: Matrix) -> Matrix:
        X = sparse.csr_array(X if self._taming is None else self._taming.apply(X))
        damped = np.sign(X.data) * np.sqrt(np.abs(X.data)) * self._rarity[X.indices]
        return unit_length(sparse.csr_array((damped, X.indices, X.indptr), shape=X.shape))


def unit_length(X: Matrix) -> Matrix:
    """Scale sparse rows to length 1; first by their largest value, so that no square overflows."""
    return sparse.csr_array(normalize(normalize(X, "max")))
