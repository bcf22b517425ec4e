"""The hinge loss max(0, 1 - m) of a margin m, and its square, for two classes or more.

Two classes share one output f, and a row has one margin, y f. With K > 2 there is an output for
each class, and a row of class y has a margin f_y - f_k against each other class k (Weston and
Watkins). Arrays hold a row for each output and a column for each data row.
"""

import numpy as np

from ...arrays import Array, row_blocks
from ..threads import in_threads


def signs(codes: Array, n_classes: int, dtype: type = float) -> Array:
    """Return Y, which is +1 where a data row belongs to the output's class and -1 elsewhere."""
    classes = np.arange(1 if n_classes == 2 else 0, n_classes)
    return 2 * (codes == classes[:, None]).astype(dtype) - 1


def class_scores(outputs: Array) -> Array:
    """Return a row of scores for each class, also when two classes share one output."""
    return np.concatenate([-outputs, outputs]) if len(outputs) == 1 else outputs


def class_losses(outputs: Array, squared: bool = True) -> Array:
    """Return the loss that each data row would have in each class."""
    K, n = outputs.shape
    if K == 1:
        return np.maximum(0, 1 - class_scores(outputs)) ** (2 if squared else 1)

    def of_block(rows: slice) -> Array:
        F = np.ascontiguousarray(outputs[:, rows])
        if squared and K >= 16 and K * K * n > 10**7:
            from .many_classes import summed_shortfalls  # Numba is slow to import

            return summed_shortfalls(np.ascontiguousarray(F.T)).T
        sums, shortfall = np.empty_like(F), np.empty_like(F)
        for k, f in enumerate(F):
            np.maximum(np.subtract(F, f - 1, out=shortfall), 0, out=shortfall)
            shortfall[k] = 0  # a class is not its own rival
            sums[k] = np.einsum("ki,ki->i", shortfall, shortfall) if squared else shortfall.sum(0)
        return sums

    return np.hstack([outputs[:, :0], *in_threads(of_block, row_blocks(n, K, 2**16))])


def margins(Y: Array, outputs: Array) -> Array:
    """Return every margin. It is linear in the outputs."""
    return Y * outputs if len(Y) == 1 else np.sum(outputs * (Y > 0), axis=0) - outputs


def margins_transposed(Y: Array, weights: Array) -> Array:
    """Return the gradient of sum(weights * margins) in the outputs."""
    return Y * weights if len(Y) == 1 else (Y > 0) * weights.sum(axis=0) - weights


def margin_costs(Y: Array, cost: Array) -> Array:
    """Return each margin's cost, given each data row's. A class is not its own rival."""
    return cost[None] if len(Y) == 1 else cost * (Y < 0)


def line_search(
    shortfall: Array, rate: Array, cost: Array, slope: float, bend: float, width: float = np.inf
) -> tuple[float, float]:
    """Minimise  slope t + bend t^2 / 2 + sum cost max(0, shortfall - t rate)^2  over t >= 0.

    Beyond ``width`` each square goes on as its tangent, which is Huber's loss. Returns t and the
    sum there. The derivative is piecewise linear: Newton's method finds its root in a step or
    two, and bisection takes over if a step leaves the bracket.
    """
    weighted_rate = 2 * cost * rate
    stiffness = weighted_rate * rate
    size, low, high, enough = 0.0, 0.0, np.inf, 0.0
    for remaining in reversed(range(60)):
        size = size if remaining else low
        excess = shortfall - size * rate if size else shortfall
        slack = excess.clip(0, width)
        derivative = slope + size * bend - np.vdot(weighted_rate, slack)
        if size == 0:
            enough = -1e-2 * derivative
        if enough <= 0 or abs(derivative) <= enough or not remaining:
            break
        low, high = (size, high) if derivative < 0 else (low, size)
        second = bend + np.vdot(stiffness, slack == excess)
        size = size - derivative / second if second > 0 else np.inf
        if not low < size < high:
            size = (low + high) / 2 if high < np.inf else 2 * low + 1
    slack_cost = cost * slack
    return size, float(2 * np.vdot(slack_cost, excess) - np.vdot(slack_cost, slack))
