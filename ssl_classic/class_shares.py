"""The share q_k of each class among the unlabeled rows: its estimate, and how it is imposed.

q is the class prior of the unlabeled rows. Labels are often not a random sample (label shift), so
their counts can mislead. The estimate therefore also uses the predictions of a classifier.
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
from numbers import Real

import numpy as np
from scipy.special import gammaln, softmax
from sklearn.utils import check_consistent_length

from .arrays import Array, Matrix, Table, canonical_order, lead, sample_rows
from .labels import UNLABELED, class_counts, encode_labels, one_hot, rank_in_class, stratified_folds
from .parameters import check_real
from .preprocessing.scaling import AutoScaler
from .solvers.products import squared_distances

#: The values of a, from very uneven to equal classes, and their prior probabilities.
CONCENTRATIONS, CONCENTRATION_PRIOR = np.array([0.5, 2, 8, 1000]), np.array([1, 1, 1, 3]) / 6
#: The prior probability that the labels are a random sample.
RANDOM_SAMPLE = 0.8
#: The classifier is cross-validated in this many folds, on about this many labels at most, and
#: scores this many unlabeled rows at most.
N_FOLDS, MAX_LABELS, MAX_POOL = 5, 600, 3000
#: The unlabeled rows predicted to be in a class count for this many labels in its M_k and V_k.
PRIOR_LABELS = 4


def estimate_class_shares(X: Table, y: Table) -> Array:
    """Estimate the share of each class among the unlabeled rows, in the classes' sorted order.

    The labels need not be a random sample: they may have been collected class by class.

    Examples
    --------
    Three labels of each class, but nine in ten of the other rows lie with class 0:

    >>> X = np.random.default_rng(0).normal(size=(106, 2))
    >>> X[:13] += 9
    >>> estimate_class_shares(X, [1] * 3 + [None] * 100 + [0] * 3).round(1)
    array([0.9, 0.1])
    """
    codes = encode_labels(y).codes
    check_consistent_length(X, codes)
    if codes.max(initial=UNLABELED) == UNLABELED:
        raise ValueError("y has no labeled row, so there is no class to estimate a share for.")
    scaler = AutoScaler().set_output(transform="default")
    return shares_from_features(scaler.fit_transform(X), codes)


def shares_from_features(X: Matrix, codes: Array) -> Array:
    """Estimate the shares from prepared features, with class-balanced kernel ridge regression."""
    counts, pool = class_counts(codes, codes.max() + 1), np.flatnonzero(codes == UNLABELED)
    if len(counts) < 2 or not len(pool):
        return shares_from_counts(counts)
    labeled = np.flatnonzero(codes != UNLABELED)
    rows, folds = deal_folds(labeled[canonical_order(X[labeled])], codes)
    order = sample_rows(X, MAX_POOL * len(codes) // len(pool))
    X = X[np.concatenate([rows, order[codes[order] == UNLABELED]])].astype(float)
    l, Y = len(rows), one_hot(codes[rows], len(counts))
    D = squared_distances(X, X[:l])
    D /= D[:l].mean() or 1
    # -D / 2 is the linear kernel, up to terms that centring removes.
    G = np.exp(-2 * D) - D / 2
    G -= G.mean(axis=1, keepdims=True)
    G += 1 - G[:l].mean(axis=0)

    def fit_and_score(train: Array) -> tuple[Array, Array]:
        sizes = Y[train].sum(axis=0)
        ridge = np.diag(0.3 * Y[train] @ sizes / sizes.mean())  # a large class's rows weigh less
        alpha = np.zeros_like(Y)
        alpha[train] = np.linalg.solve(G[:l][np.ix_(train, train)] + ridge, Y[train])
        return G[:l][~train] @ alpha, G[l:] @ alpha

    return cross_validate_shares(counts, codes[rows], folds, fit_and_score)


def cross_validate_shares(
    counts: Array, codes: Array, folds: Array, fit_and_score: Callable[[Array], tuple[Array, Array]]
) -> Array:
    """Estimate the shares from any classifier, given the ``codes`` and ``folds`` of some labels.

    ``fit_and_score`` fits the labels that a mask selects, and scores the others and the pool.
    """
    tests = [folds == fold for fold in range(max(1, folds.max() + 1))]
    held_out, pool = zip(*(fit_and_score(~test) for test in tests), strict=True)
    tested = np.concatenate([codes[test] for test in tests])
    return shares_from_scores(counts, np.concatenate(held_out), tested, np.array(pool))


def deal_folds(labeled: Array, codes: Array) -> tuple[Array, Array]:
    """Return some of the ``labeled`` rows, and the fold of each: -1 for a class's only label."""
    given, counts = codes[labeled], np.bincount(codes[labeled])
    stride = -(-counts // max(N_FOLDS, MAX_LABELS // len(counts)))
    rows = labeled[rank_in_class(given) % stride[given] == 0]
    folds, testable = np.full(len(rows), -1), np.flatnonzero(counts[codes[rows]] > 1)
    for fold, members in enumerate(stratified_folds(testable, codes[rows], N_FOLDS)):
        folds[members] = fold
    return rows, folds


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
    (_, u, K), Y = pool.shape, one_hot(codes, len(counts))
    P, pool = _balanced_probabilities(held_out, Y, pool.reshape(-1, K))
    predicted, n = _winners(pool), Y.sum(axis=0) + PRIOR_LABELS
    M_prior = (predicted.T @ pool + np.eye(K)) / (predicted.sum(axis=0) + 1)[:, None]
    M = (Y.T @ P + PRIOR_LABELS * M_prior) / n[:, None]
    residuals, offsets = P - M[codes], pool - predicted @ M_prior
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


def _balanced_probabilities(held_out: Array, Y: Array, pool: Array) -> tuple[Array, Array]:
    """Turn both kinds of scores into probabilities that favour no class, by one softmax.

    The scores are centred on the mean of the classes' mean scores, in which the rows predicted to
    be in a class count as one held-out label. The mean gap between the two highest logits is 3.
    """
    predicted = _winners(pool)
    typical = predicted.T @ pool / np.maximum(predicted.sum(axis=0), 1)[:, None]
    center = np.mean((Y.T @ held_out + typical) / (Y.sum(axis=0) + 1)[:, None], axis=0)
    scale = 3 / (lead(pool - center).mean() or 1)
    return softmax(scale * (held_out - center), axis=1), softmax(scale * (pool - center), axis=1)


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
