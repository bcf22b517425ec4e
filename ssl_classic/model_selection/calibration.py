"""Turn scores into probabilities: p = softmax(scores / temperature + shift)."""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax

from ..arrays import Array
from ..labels import one_hot

#: The most that class balance may add to or take from a log-probability.
MAX_SHIFT = 1.0


def tempered(scores: Array, temperature: float | None, shift: Array | float = 0.0) -> Array:
    """Return the probabilities. A temperature of None says that the scores already are."""
    return scores if temperature is None else softmax(scores / temperature + shift, axis=1)


def fit_temperature(scores: Array, codes: Array) -> float:
    """Return the temperature that gives held-out rows the best log loss.

    One imagined mistake keeps a few rows that are all right from implying certainty, and a weak
    prior holds the temperature near the spread of the scores.
    """
    m, K = scores.shape
    spread = float(np.sqrt(scores.var(axis=1).mean())) or 1.0
    targets = (m * one_hot(codes, K) + 1 / K) / (m + 1)

    def loss(log_ratio: float) -> float:
        log_p = log_softmax(scores / (spread * np.exp(log_ratio)), axis=1)
        return float(-np.sum(targets * log_p) + log_ratio**2 / 2)

    return spread * float(np.exp(minimize_scalar(loss, bounds=(-5, 5), method="bounded").x))


def balancing_shift(P: Array, shares: Array) -> Array:
    """Return a shift of log P that moves its column means towards ``shares``.

    The shares are only an estimate, and wrong if labels were collected class by class. So the
    shift is bounded: it settles doubtful rows and cannot cut into a clear cluster.
    """
    factors = np.ones(len(shares))
    for _ in range(30):
        mass = factors * (1 / (P @ factors) @ P) / len(P)
        factors *= shares / np.maximum(mass, 1e-12)
        factors = np.maximum(factors / factors.max(), 1e-12)
    shift = np.log(factors)
    return np.clip(shift - np.median(shift), -MAX_SHIFT, MAX_SHIFT)
