"""Expectation-maximisation for any mixture whose components belong to classes.

    maximise  sum_labeled log p(x, y) + lambda sum_unlabeled log p(x) + log prior

p(x, y) adds up p(x, c) over the components c of class y, and p(x) over all components.
"""

from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np

from ...arrays import Array
from ...labels import UNLABELED

Model = TypeVar("Model")
Statistics = TypeVar("Statistics")


def responsibilities(
    log_joint: Array, codes: Array, component_class: Array, unlabeled_weight: float
) -> tuple[Array, float]:
    """Turn the (n, C) log p(x, c) into R in place; return R and the weighted log-likelihood.

    A labeled row is shared among the components of its own class, an unlabeled row among all.
    """
    labeled = np.flatnonzero(codes != UNLABELED)
    own_class = codes[labeled, None] == component_class
    log_joint[labeled] = np.where(own_class, log_joint[labeled], -np.inf)

    top = log_joint.max(axis=1)
    log_joint -= top[:, None]
    floor = np.log(np.finfo(top.dtype).tiny) / 2  # denormal numbers are slow
    R = np.exp(np.maximum(log_joint, floor, out=log_joint), out=log_joint)
    total = R.sum(axis=1)

    weight = np.full(len(R), unlabeled_weight, dtype=float)
    weight[labeled] = 1
    R *= (weight / total).astype(R.dtype)[:, None]
    return R, float(weight @ (top + np.log(total)))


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
