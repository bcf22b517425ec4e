"""The posterior mean of the class shares q, which are the class prior of the unlabeled rows.

Labels are often not a random sample (label shift), so their counts can mislead. The estimate
therefore also uses the predictions of a classifier.
Let row k of M be the mean of its held-out probability vectors on class k, V_k the
covariance of that mean, and mu its mean on the unlabeled rows. Then

    mu  ~  N( q M,  sum_k q_k^2 V_k )

however the labels were collected, as long as each class's labels are typical of it (Lipton, Wang
and Smola 2018). The prior is q ~ Dirichlet(a), with a unknown. With probability 0.8 the labels are
a random sample, and their counts add to a. The estimate is the posterior mean.

M and V are shrunk towards those of the unlabeled rows that are predicted to be in each class. So
with one label a class, when none can be held out, the evidence is the shares that are predicted.
"""

from collections.abc import Callable

import numpy as np
from scipy.special import gammaln, softmax

from ..arrays import Array, lead
from ..labels import one_hot

#: The values of a, from very uneven to equal classes, and their prior probabilities.
CONCENTRATIONS, CONCENTRATION_PRIOR = np.array([0.5, 2, 8, 1000]), np.array([1, 1, 1, 3]) / 6
#: The prior probability that the labels are a random sample.
RANDOM_SAMPLE = 0.8
#: The unlabeled rows predicted to be in a class count for this many labels in its M_k and V_k.
PRIOR_LABELS = 4


def shares_from_counts(counts: Array) -> Array:
    """Return the mean of q given only the numbers of labels, taken as a random sample."""
    alpha, weights = _dirichlet_posterior(counts)
    return np.asarray(weights @ (alpha / alpha.sum(axis=1, keepdims=True)))


def shares_from_scores(counts: Array, held_out: Array, codes: Array, pool: Array) -> Array:
    """Return the posterior mean of q, given any classifier's cross-validated scores.

    Parameters
    ----------
    counts : ndarray of shape (K,)
        The number of labels in each class.
    held_out, codes : ndarray of shapes (m, K) and (m,)
        The scores of labeled rows that a fold's model did not see, and their classes.
    pool : ndarray of shape (folds, u, K)
        Each fold's scores of the unlabeled rows.
    """
    P, of_pool = balanced_probabilities(held_out, codes, pool)
    return shares_from_probabilities(counts, P, codes, of_pool)


def shares_from_probabilities(counts: Array, P: Array, codes: Array, pool: Array) -> Array:
    """Return the same, given the output of :func:`balanced_probabilities`."""
    (_, u, K), Y = pool.shape, one_hot(codes, len(counts))
    pool = pool.reshape(-1, K)
    (M_prior, offsets), n = within_classes(pool), Y.sum(axis=0) + PRIOR_LABELS
    M = (Y.T @ P + PRIOR_LABELS * M_prior) / n[:, None]
    residuals = P - M[codes]
    V_prior = offsets.T @ offsets / len(pool) + np.eye(K) / (200 * K)
    # A few labels a class understate the scatter in K - 1 dimensions.
    inflation = 1 + (K - 1) / (counts.mean() + PRIOR_LABELS)

    def covariance(q: Array) -> Array:
        weights = inflation * (q**2 / n + q / u) / n
        observed = (residuals.T * weights[codes]) @ residuals
        return np.asarray(observed + PRIOR_LABELS * weights.sum() * V_prior)

    sampled, weights = _dirichlet_posterior(counts)
    alphas = np.vstack([sampled, np.outer(CONCENTRATIONS, np.ones(K))])
    alphas /= 1 + alphas.sum(axis=1, keepdims=True) / u  # adds the sampling variance of u rows
    prior = np.append(RANDOM_SAMPLE * weights, (1 - RANDOM_SAMPLE) * CONCENTRATION_PRIOR)
    mu = pool.mean(axis=0)
    modes, evidence = zip(*(_laplace(a, M, mu, covariance) for a in alphas), strict=True)
    return np.asarray(softmax(np.log(prior + 1e-300) + evidence) @ np.array(modes))


def balanced_probabilities(held_out: Array, codes: Array, by_fold: Array) -> tuple[Array, Array]:
    """Turn both kinds of scores into probabilities that favour no class, by one softmax.

    The scores are centred on the mean of the classes' mean scores, in which the rows predicted to
    be in a class count as one held-out label. The mean gap between the two highest logits is 3.
    """
    Y, pool = one_hot(codes, by_fold.shape[2]), np.concatenate(by_fold)
    predicted = _winners(pool)
    typical = predicted.T @ pool / np.maximum(predicted.sum(axis=0), 1)[:, None]
    center = np.mean((Y.T @ held_out + typical) / (Y.sum(axis=0) + 1)[:, None], axis=0)
    scale = 3 / (lead(pool - center).mean() or 1)
    return softmax(scale * (held_out - center), axis=1), softmax(scale * (by_fold - center), axis=2)


def within_classes(P: Array) -> tuple[Array, Array]:
    """Return the mean probabilities of each predicted class, and each row's offset from those."""
    predicted = _winners(P)
    means = (predicted.T @ P + np.eye(P.shape[1])) / (predicted.sum(axis=0) + 1)[:, None]
    return means, P - predicted @ means


def _winners(scores: Array) -> Array:
    """Return the one-hot predictions. Classes that tie share the row."""
    is_best = scores == scores.max(axis=1, keepdims=True)
    return np.asarray(is_best / is_best.sum(axis=1, keepdims=True))


def _dirichlet_posterior(counts: Array) -> tuple[Array, Array]:
    """Return a + counts for each a, and the probability of each a given the counts."""
    a, K = CONCENTRATIONS, len(counts)
    alpha = a[:, None] + counts
    evidence = gammaln(K * a) - gammaln(alpha.sum(axis=1)) + gammaln(alpha).sum(axis=1)
    return alpha, softmax(evidence - K * gammaln(a) + np.log(CONCENTRATION_PRIOR))


def _laplace(
    alpha: Array, M: Array, mu: Array, covariance: Callable[[Array], Array]
) -> tuple[Array, float]:
    """Return q and the log evidence under one Dirichlet prior, by Laplace's approximation.

    It is taken in the softmax basis, where a Dirichlet's mode is its mean (MacKay 1998). Newton's
    method maximises  alpha . log q - (mu - q M) C^-1 (mu - q M)' / 2  subject to sum(q) = 1,
    where C is ``covariance(q)``.
    """
    q = start = alpha / alpha.sum()
    for _ in range(30):
        C = covariance(q)
        A = np.linalg.solve(C, M.T)
        H = np.diag(alpha / q**2) + M @ A
        step, ones = np.linalg.solve(H, np.array([alpha / q + (mu - q @ M) @ A, q**0]).T).T
        step -= ones * step.sum() / ones.sum()
        q = q + step / max(1, -(step / q).min() / 0.8)
        if np.abs(step / q).max() < 1e-2:
            break
    misfit = (mu - q @ M) @ np.linalg.solve(C, mu - q @ M) + np.linalg.slogdet(C)[1]
    narrowing = np.linalg.slogdet(H * q * q[:, None])[1] + np.log(ones.sum() * alpha.sum())
    narrowing -= np.log(alpha).sum()
    return q, float(alpha @ np.log(q / start) - (misfit + narrowing) / 2)
