"""What share of the unlabeled rows each class has: the guess that every balanced method needs."""

import numpy as np
from scipy.special import gammaln, softmax

from .arrays import Array, lead
from .labels import one_hot


def label_shares(counts: Array) -> Array:
    """Estimate the shares from the numbers of labels, which are uneven by chance too.

    This is the posterior mean under a mixture of Dirichlet priors, from very uneven to equal,
    with half of the weight on equal. Counts that chance could have drawn from equal classes
    are pulled to equal; others are kept.
    """
    K, l = len(counts), counts.sum()
    a = np.array([0.5, 2, 8, 1000])
    evidence = gammaln(K * a) - gammaln(K * a + l)
    evidence += (gammaln(a[:, None] + counts) - gammaln(a[:, None])).sum(axis=1)
    posterior = softmax(evidence + np.log([1, 1, 1, 3]))
    return np.asarray(posterior @ ((counts + a[:, None]) / (l + K * a[:, None])))


def pool_shares(counts: Array, scores: Array) -> Array:
    """Estimate the shares from the labels, and a supervised model's (u, K) margins on the pool.

    The model must not favour a class for having more labels. Its predictions replace the labels'
    shares if its boundaries lie in gaps; as far as the pool is small beside the labels, and so has
    chance shares of its own; and as far as they contradict labels of equal numbers, which someone
    may have chosen class by class.
    """
    if (evident := evident_shares(scores)) is not None:
        return evident
    K, l, u = len(counts), counts.sum(), len(scores)
    shares = label_shares(counts)
    if u == 0:
        return shares
    predicted = np.bincount(scores.argmax(axis=1), minlength=K) / u
    trust = (l / (l + u)) ** 2
    if np.ptp(counts) <= 1:
        misplaced, by_chance = np.abs(predicted - shares).sum() / 2, 0.4 * np.sqrt((K - 1) / l)
        trust = np.clip(misplaced / by_chance - 1, trust, 1)
    return np.asarray((1 - trust) * shares + trust * predicted)


def evident_shares(scores: Array) -> Array | None:
    """Return the shares of the classes that (u, K) margins predict, if gaps part them; else None.

    Labels that were chosen class by class say nothing of the shares, but clusters do. Where a
    boundary cuts through rows, about one in six of a class leads the runner-up by less than a
    third of that class's median lead. In a gap hardly any does.
    """
    points = scores = scores[:: 1 + len(scores) // 5000]
    for _ in range(4):  # few labels put a boundary only near its gap: centre it, as k-means would
        predicted = scores.argmax(axis=1)
        counts = np.bincount(predicted, minlength=scores.shape[1])
        if counts.min() < 3 or len(scores) < 30:
            return None
        centers = one_hot(predicted, len(counts)).T @ points / counts[:, None]
        scores = points @ centers.T - (centers**2).sum(axis=1) / 2
    leads = lead(scores)
    usual = np.array([np.median(leads[predicted == k]) for k in range(len(counts))])
    close = np.bincount(predicted, leads <= usual[predicted] / 3)
    in_gaps = close.sum() <= 0.05 * len(leads) and np.all(close <= counts / 6)
    return counts / len(leads) if in_gaps else None
