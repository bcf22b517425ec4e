"""Sources of uncertainty: models that answer several times, a little differently each time.

A model has ``passes(X)``, the (M, n, K) logits of its M passes, and ``predict_proba(X)``.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit, softmax

from ...arrays import Array, Matrix, Table, row_blocks
from ...solvers.scaling import Scaling
from .scoring import scores_in_blocks


@dataclass
class LinearEnsemble:
    """M linear models of the scaled features: ``coef`` is (M, K, d), ``intercept`` (M, K)."""

    scaling: Scaling
    coef: Array
    intercept: Array
    multilabel: bool

    def passes(self, X: Matrix) -> Array:
        """Return the logits of rows that are already scaled, stored class by class."""
        M, K, d = self.coef.shape
        Z = np.ascontiguousarray(self.coef.reshape(M * K, d).astype(X.dtype) @ X.T)
        Z += self.intercept.reshape(M * K, 1)
        return Z.reshape(M, K, -1).transpose(0, 2, 1)

    def probabilities(self, X: Matrix) -> Array:
        """Answer for scaled rows with the mean weights: under dropout, the undisturbed model."""
        Z = (self.coef.mean(axis=0).astype(X.dtype) @ X.T).T + self.intercept.mean(axis=0)
        return expit(Z) if self.multilabel else softmax(Z, axis=1)

    def predict_proba(self, X: Matrix) -> Array:
        blocks = row_blocks(X.shape[0], max(1, X.size // X.shape[0]), 2**20)
        return np.concatenate([self.probabilities(self.scaling.apply(X[b])) for b in blocks])


@dataclass
class BaggedEnsemble:
    """Fitted classifiers, each from its own resample. Log probabilities stand in for logits."""

    members: list[Any]

    def passes(self, X: Table) -> Array:
        P = np.array([scores_in_blocks(member, X) for member in self.members], dtype=float)
        return np.log(np.maximum(P, 1e-300))

    def predict_proba(self, X: Table) -> Array:
        return np.mean([scores_in_blocks(member, X) for member in self.members], axis=0)


def drop_inputs(X: Matrix, rate: float, rng: np.random.Generator) -> None:
    """Zero each entry of X at ``rate``, in place, and scale up the rest to keep the mean."""
    values = X.data if sparse.issparse(X) else X.ravel(order="K")
    for block in row_blocks(len(values), 1):
        values[block] *= rng.random(len(values[block]), dtype=np.float32) >= rate
    values /= 1 - rate


def dropout_masks(n_passes: int, n_features: int, rate: float, rng: np.random.Generator) -> Array:
    """Return (M, d) factors that drop features at ``rate``, each with a mean of exactly 1.

    Zeroing a feature is zeroing its weights, so all passes over the pool are one matrix product.
    Every feature sits out nearly the same number of passes, and never all of them.
    """
    n_dropped = np.minimum(np.floor(rate * n_passes + rng.random(n_features)), n_passes - 1)
    kept = rng.permuted(np.arange(n_passes)[:, None] >= n_dropped, axis=0)
    return kept / kept.mean(axis=0)


def bootstrap(strata: Array, rng: np.random.Generator) -> Array:
    """Return how often each row is drawn when each stratum is resampled with replacement."""
    counts = np.zeros(len(strata), dtype=int)
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        counts[rows] = np.bincount(rng.integers(len(rows), size=len(rows)), minlength=len(rows))
    return counts
