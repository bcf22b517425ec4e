"""Semi-supervised EM as it is written on the board."""

import numpy as np
from scipy.stats import multivariate_normal


def gaussian_step(X, codes, component_class, weight, model, kind, nu, T):
    """Return the objective of (pi, mu, full Sigmas), and the model after one iteration."""
    pi, mu, Sigma = model
    C, d = mu.shape
    joint = np.column_stack([pi[c] * multivariate_normal(mu[c], Sigma[c]).pdf(X) for c in range(C)])
    joint *= (codes[:, None] == -1) | (codes[:, None] == component_class)
    row_weights = np.where(codes == -1, weight, 1.0)
    objective = row_weights @ np.log(joint.sum(axis=1))
    for covariance in Sigma[:1] if kind == "tied" else Sigma:
        ratio = np.linalg.solve(covariance, T)
        objective -= nu * (np.trace(ratio) - np.log(np.linalg.det(ratio)) - d) / 2

    R = row_weights[:, None] * joint / joint.sum(axis=1, keepdims=True)
    N = R.sum(axis=0)
    mu = R.T @ X / N[:, None]
    S = [
        sum(r * np.outer(x - mu[c], x - mu[c]) for r, x in zip(R[:, c], X, strict=True))
        for c in range(C)
    ]
    if kind == "tied":
        Sigma = [(sum(S) + nu * T) / (N.sum() + nu)] * C
    else:
        Sigma = [(S[c] + nu * T) / (N[c] + nu) for c in range(C)]
    if kind == "diag":
        Sigma = [np.diag(np.diag(covariance)) for covariance in Sigma]
    if kind == "spherical":
        Sigma = [np.eye(d) * np.trace(covariance) / d for covariance in Sigma]
    return objective, (N / N.sum(), mu, np.array(Sigma))


def multinomial_em(X, codes, alpha, weight, n_iter):
    """Return the class priors and the word probabilities."""
    R = (codes[:, None] == np.arange(codes.max() + 1)).astype(float)
    for _ in range(n_iter + 1):
        pi = R.sum(axis=0) / R.sum()
        theta = (R.T @ X + alpha) / (R.T @ X + alpha).sum(axis=1, keepdims=True)
        for i in np.flatnonzero(codes == -1):
            joint = pi * np.prod(theta ** X[i], axis=1)
            R[i] = weight * joint / joint.sum()
    return pi, theta
