"""Read the class shares q that a user gave, and make counts or scores follow them."""

from numbers import Real

import numpy as np
from scipy.special import softmax

from ..arrays import Array, Table
from ..parameters import check_real
from ..solvers.svm.switching import prices


def check_shares(name: str, value: Table, n_classes: int) -> Array | None:
    """Read shares that a user gave, and scale them to sum to 1. None stays None.

    With two classes one number will do, the share of the second.
    """
    if value is None:
        return None
    if n_classes == 2 and isinstance(value, Real):
        check_real(name, value, 0, 1, "()")
        value = [1 - value, value]
    if isinstance(value, str | dict) or not hasattr(value, "__len__") or len(value) != n_classes:
        raise ValueError(
            f"{name} must list a share for each of {n_classes} classes, got {value!r}."
        )
    for share in value:
        check_real(f"Each share in {name}", share)
    if not sum(value):
        raise ValueError(f"{name} must hold a positive share, got {value!r}.")
    return np.array(value, dtype=float) / sum(value)


def round_to_counts(shares: Array, n_rows: int, at_least: int = 0) -> Array:
    """Return whole numbers that sum to ``n_rows``, by the largest remainder method."""
    exact = n_rows * shares / shares.sum()
    counts = np.maximum(at_least, np.floor(exact)).astype(int)
    while counts.sum() < n_rows:
        counts[np.argmax(exact - counts)] += 1
    while counts.sum() > n_rows:
        counts[np.argmax(np.where(counts > at_least, counts - exact, -np.inf))] -= 1
    return counts


def impose_shares(scores: Array, shares: Array, temperature: float) -> Array:
    """Return S_ik + T log(K q_k), for K classes and scores S that assume equal class priors.

    This is Bayes' rule, with S / T as the log-likelihood and T the temperature. It changes the
    class only of rows whose scores are close.
    """
    return np.asarray(scores + temperature * np.log(np.maximum(len(shares) * shares, 1e-300)))


def fit_share_temperature(scores: Array, weights: Array) -> float:
    """Return T = 1.25 sqrt(sum_k var(S_k) / (K (K - 1))), with the rows weighted.

    With two classes and normally distributed scores, :func:`impose_shares` then predicts class k
    for about the share q_k of the rows, at any scale of the scores. The constant comes from the
    approximation of the normal distribution function by sigmoid(1.6 z).
    """
    K, weights = scores.shape[1], weights / (weights.sum() or 1)
    size = np.abs(scores).max() or 1  # squares of extreme scores would overflow
    variance = np.sum(weights @ ((scores - weights @ scores) / size) ** 2)
    return float(1.25 * size * np.sqrt(variance / (K * (K - 1)))) or 1.0


def equalize_mass(F: Array, mass: Array) -> Array:
    """Return the rows of F_ik / mass_k, scaled to sum to 1. A row of zeros stays zero."""
    F = F / np.maximum(mass, 1e-100)
    return np.divide(F, np.maximum(F @ np.ones(len(mass)), 1e-300)[:, None], out=F)


def normalize_class_mass(F: Array, shares: Array, mass: Array, temperature: float = 1.0) -> Array:
    """Return the rows of (F_ik / mass_k)^(1 / T) q_k, scaled to sum to 1.

    T = 1 is the class mass normalisation of Zhu et al. (2003). Where F is nearly uniform, that
    gives every row to the class with the largest share. A T from :func:`fit_share_temperature`
    avoids this.
    """
    E = np.asfortranarray(equalize_mass(F, mass))  # sums across classes are then vectorised
    logits = impose_shares(np.log(np.maximum(E, 1e-300)), shares, temperature) / temperature
    return np.asarray(softmax(logits, axis=1) * (E > 0))


def match_shares(U: Array, shares: Array, sizes: Array | int = 1) -> Array:
    """Add a constant to each column, so that the argmax has these shares of the repeated rows."""
    rows = U if np.all(sizes == 1) else np.repeat(U, sizes, axis=0)
    return U - prices(rows.T, round_to_counts(shares, len(rows)), n_sweeps=30)


def matching_shift(logits: Array, shares: Array) -> Array:
    """Return the b for which softmax(logits + b) has the column means ``shares`` (Sinkhorn)."""
    P = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
    factors = np.ones(len(shares), P.dtype)
    for _ in range(15):
        factors = (shares / (1 / (P @ factors) @ P)).astype(P.dtype)
        factors = np.maximum(factors / factors.max(), 1e-12)
    return np.asarray(np.log(factors))
