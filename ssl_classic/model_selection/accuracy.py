"""The accuracy of a final model on the unlabeled rows, with a 95% interval.

The share of held-out labels that are right misleads in four ways, and each has its correction.

1. The labels' classes need not be in the pool's proportions. A label of class k gets the weight
   q_k / n_k, for the estimated share q_k and the n_k labels of that class.
2. Labels may have been picked for being doubtful or typical. So the chance of being right is fitted
   as sigmoid(a + b z), and averaged over the pool. A row's *lead* is the gap between its two
   highest scores, and z is the normal quantile of its rank among the pool's leads. Doubtful labels
   mislead the shares, so this fit is unweighted. It gives the estimate, and the interval spans its
   own and that of step 1.
3. The final model has the labels that the folds lacked. With r the mean of 1 - 1 / n_k, the error
   is multiplied by sqrt(r), and at the upper end by r.
4. Classes with one label or none cannot be tested. Their share of the pool counts as wrong at the
   lower end, right at the upper end, and in part for the estimate.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, expit, log_expit, ndtri, softmax

from ..arrays import Array, lead
from ..class_shares.posterior import shares_from_scores
from ..labels import class_counts

#: Folds share training rows, so their errors are correlated. This factor reduces the effective
#: sample size (Bates, Hastie and Tibshirani 2024).
INDEPENDENCE = 2 / 3
#: Leads are grouped by this many quantiles of the pool's, of at most this many of its rows.
N_BINS, MAX_POOL = 25, 20_000


class Accuracy(NamedTuple):
    """An ``estimate``, and the ``low`` and ``high`` end of its 95% interval."""

    estimate: float
    low: float
    high: float


def estimate_accuracy(
    codes: Array, rows: Array, held_out: Array, pool: Array, balanced: bool = False
) -> Accuracy:
    """Estimate the accuracy on the pool. It is NaN if no label was held out.

    Parameters
    ----------
    codes : ndarray of shape (n,)
        The class codes of all rows, -1 for the unlabeled ones.
    rows, held_out : ndarray of shapes (m,) and (m, K)
        Labeled rows, and their scores from fits without their labels.
    pool : ndarray of shape (u, K)
        The final model's scores of the unlabeled rows, on the same scale.
    balanced : bool, default=False
        Estimate the mean of the classes' recalls instead.
    """
    if not len(rows):
        return Accuracy(np.nan, np.nan, np.nan)
    pool = pool if len(pool) else held_out
    if len(pool) > MAX_POOL:
        pool = pool[np.random.default_rng(0).choice(len(pool), MAX_POOL, replace=False)]
    K, truth = held_out.shape[1], codes[rows]
    n, tested = class_counts(codes, K), np.bincount(truth, minlength=K)
    is_right = held_out.argmax(axis=1) == truth
    q = np.ones(K) if balanced else shares_from_scores(n, held_out, truth, pool[None].astype(float))
    weights = _as_independent((q / np.maximum(tested, 1))[truth], rows, len(pool))
    readings = [_proportion(is_right, weights)]
    if balanced:
        untested = np.array([0.5, 1]) * np.mean(tested == 0)
    else:
        equal = _as_independent(np.ones(len(rows)), rows, len(pool))
        leans, share, bound = _untested_share(n, tested == 0, held_out, pool)
        # The estimate leaves out the untested classes' rows, or their errors would count twice.
        # Which those are is uncertain, so the interval also spans the whole pool's.
        pools = [pool[leans <= np.quantile(leans, 1 - share)]] * bool(share) + [pool]
        readings[:0] = [
            _proportion_by_lead(is_right, equal, lead(held_out), lead(p)) for p in pools
        ]
        # Rows predicted to be in an untested class count as right two thirds as often as others.
        wrong = share - min(float(np.mean(leans > 0)), share) * readings[0].estimate * 2 / 3
        # If the labels are a random sample, the error is at least Good's estimate.
        untested = np.array([(wrong + max(wrong, n[tested == 0].sum() / n.sum())) / 2, bound])
    r = np.average(1 - 1 / n[truth], weights=weights)
    estimate = (1 - (1 - readings[0].estimate) * np.sqrt(r)) * (1 - untested[0])
    low = min(reading.low for reading in readings) * (1 - untested[1])
    high = 1 - (1 - max(reading.high for reading in readings)) * r
    return Accuracy(float(estimate), float(min(low, estimate)), float(max(high, estimate)))


def _as_independent(weights: Array, rows: Array, n_pool: int) -> Array:
    """Scale weights to sum to Kish's effective size, reduced for fold overlap and pool size."""
    weights = weights / weights.sum()
    by_row = np.bincount(rows, weights)  # a row that was held out twice is still one label
    return np.asarray(weights / (by_row @ by_row / INDEPENDENCE + 1 / n_pool))


def _proportion(is_right: Array, weights: Array) -> Accuracy:
    """Return the weighted mean with Jeffreys' interval."""
    right, wrong = weights @ is_right, weights @ ~is_right
    return Accuracy(right / (right + wrong), *betaincinv(right + 0.5, wrong + 0.5, [0.025, 0.975]))


def _proportion_by_lead(is_right: Array, weights: Array, leads: Array, pool: Array) -> Accuracy:
    """Return posterior quantiles of the pool's mean of sigmoid(a + b z), on a grid of (a, b)."""
    edges = np.quantile(pool, np.arange(1, N_BINS) / N_BINS)

    def histogram(values: Array, weights: Array | None = None) -> Array:
        middle = (np.searchsorted(edges, values) + np.searchsorted(edges, values, "right")) // 2
        return np.bincount(middle, weights, N_BINS)

    a, b = (axis.ravel() for axis in np.mgrid[-5:14:0.08, -1:7:0.2])
    logits = a[:, None] + b[:, None] * ndtri((np.arange(N_BINS) + 0.5) / N_BINS)
    log_p = -(((b - 1.5) / 1.5) ** 2 + ((a - b - 1) / 3) ** 2) / 2  # a weak normal prior
    log_p += log_expit(logits) @ histogram(leads, weights)
    log_p -= logits @ histogram(leads, weights * ~is_right)
    accuracy = expit(logits) @ histogram(pool) / len(pool)
    order = np.argsort(accuracy)
    p = softmax(log_p[order])
    return Accuracy(*np.interp([0.5, 0.025, 0.975], np.cumsum(p) - p / 2, accuracy[order]))


def _untested_share(
    n: Array, is_untested: Array, held_out: Array, pool: Array
) -> tuple[Array, float, float]:
    """Return the pool's leanings, the share of classes with no held-out label, and a bound on it.

    Their share is the larger of two estimates. Good's (1953), for a random sample, is the fraction
    of labels that are alone in their class. The other is 1 - 2 p. A row's *leaning* is its best
    untested score minus its best tested one, and p is the fraction of the pool that leans no more
    than the median held-out row: 1/2 if the pool holds tested classes only.
    """
    if not is_untested.any():
        return np.zeros(len(pool)), 0, 0

    def leaning(scores: Array) -> Array:
        return np.asarray(scores[:, is_untested].max(axis=1) - scores[:, ~is_untested].max(axis=1))

    leans, unseen = leaning(pool), n[is_untested].sum() / n.sum()
    excess = 1 - 2 * np.mean(leans <= np.median(leaning(held_out)))
    shown = np.minimum(excess + np.array([0, 2 / np.sqrt(len(held_out))]), is_untested.mean())
    share, bound = np.maximum(shown, unseen)
    return leans, share, bound
