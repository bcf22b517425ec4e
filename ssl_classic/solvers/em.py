"""The E step, the loop and a start of EM, for any mixture whose components belong to classes."""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
from sklearn.metrics import pairwise_distances_argmin

from ..arrays import Array, canonical_order, row_norms, sample_rows
from .components import fit_kmeans, principal_components

Model = TypeVar("Model")
Statistics = TypeVar("Statistics")


def responsibilities(
    log_joint: Array, codes: Array, component_class: Array, weights: Array
) -> tuple[Array, float]:
    """Turn the (n, C) log p(x, c) into R in place; return R and the weighted log-likelihood.

    Each row's weight is shared among the components of its class, or all if it is unlabeled.
    """
    labeled = np.flatnonzero(codes >= 0)
    own_class = codes[labeled, None] == component_class
    log_joint[labeled] = np.where(own_class, log_joint[labeled], -np.inf)

    top = log_joint.max(axis=1)
    log_joint -= top[:, None]
    floor = np.log(np.finfo(top.dtype).tiny) / 2  # denormal numbers are slow
    R = np.exp(np.maximum(log_joint, floor, out=log_joint), out=log_joint)
    total = R.sum(axis=1)
    R *= (weights / total).astype(R.dtype)[:, None]
    return R, float(weights @ (top + np.log(total)))


def em_steps(
    model: Model,
    e_step: Callable[[Model], tuple[Statistics, float]],
    m_step: Callable[[Statistics], Model],
    max_iter: int,
    min_gain: float,
) -> Iterator[tuple[Model, float, bool]]:
    """Yield (model, its objective, converged) after each iteration.

    ``e_step`` returns a model's expected sufficient statistics and its objective, and ``m_step``
    the model that best explains such statistics. With ``min_gain=0`` every iteration is run.
    """
    statistics, objective = e_step(model)
    for _ in range(max_iter):
        model, previous = m_step(statistics), objective
        statistics, objective = e_step(model)
        converged = abs(objective - previous) < min_gain
        yield model, objective, converged
        if converged:
            return


def split_classes(
    X: Array, codes: Array, weights: Array, per_class: int, n_rows: int, seed: int
) -> tuple[Array, Array]:
    """Return the labeled rows and ``n_rows`` others, and a component of a class for each.

    In the C - 1 leading principal components, where C means can stand out from the noise, rows
    take the class of the nearest labeled row, and k-means splits each class.
    """
    rows = np.union1d(sample_rows(X, n_rows), np.flatnonzero(codes >= 0))
    rows = rows[weights[rows] > 0]
    rows = rows[canonical_order(X[rows])]
    V, classes, K = X[rows], codes[rows], codes.max() + 1
    V, known = principal_components(V, K * per_class - 1).apply(V), classes >= 0
    if not known.all():
        classes[~known] = classes[known][pairwise_distances_argmin(V[~known], V[known])]
    components = classes * per_class
    for k in range(K):
        components[classes == k] += fit_kmeans(V[classes == k], per_class, 3, seed).labels_
    return rows, components


def far_rows(X: Array, labeled: Array, factor: float) -> Array:
    """Return the rows ``factor`` times farther out than 95% of the rows, and any labeled one."""
    mean = X[labeled].mean(axis=0)
    squared = row_norms(X, squared=True) - 2 * (X @ mean) + mean @ mean
    usual = max(np.quantile(squared, 0.95, method="lower"), squared[labeled].max())
    return np.flatnonzero((squared > factor**2 * usual) & (usual > 0))
