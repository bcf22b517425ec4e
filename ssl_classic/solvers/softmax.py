"""Fit a linear model z = W x + b under any smooth loss of its logits, by L-BFGS."""

from collections.abc import Callable
from typing import NamedTuple, TypeAlias

import numpy as np
from scipy.optimize import OptimizeResult, minimize

from ..arrays import Array, Matrix
from .products import times, transposed_times

#: Takes the (n, K) logits Z, which it may overwrite; returns the loss and its gradient in Z.
Loss: TypeAlias = Callable[[Array], tuple[float, Array]]


class LinearFit(NamedTuple):
    """The (K, d) weights, the K intercepts, the final objective, and whether it settled."""

    coef: Array
    intercept: Array
    objective: float
    converged: bool


def logits(X: Matrix, coef: Array, intercept: Array) -> Array:
    """Return Z = X W' + b, stored class by class: sums across classes are then vectorised."""
    Z = times(X, coef.T, order="F")
    Z += intercept
    return Z


def log_softmax(Z: Array) -> tuple[Array, Array]:
    """Overwrite the (n, K) logits with log P, and return (log P, P)."""
    Z -= Z.max(axis=1, keepdims=True)
    # Below this floor, products of probabilities are denormal numbers, on which processors crawl.
    P = np.maximum(Z, np.log(np.finfo(Z.dtype).tiny) / 3)
    np.exp(P, out=P)
    total = P.sum(axis=1, keepdims=True)
    P /= total
    Z -= np.log(total)
    return Z, P


def softmax(Z: Array) -> Array:
    """Return the probabilities of the (n, K) logits, in double precision."""
    return log_softmax(np.array(Z, dtype=float, order="F"))[1]


def cross_entropy(Z: Array, codes: Array, weights: Array | None = None) -> tuple[float, Array]:
    """Return -sum_i weight_i log p(y_i | x_i) and its gradient, weight_i (P_i - Y_i)."""
    log_P, gradient = log_softmax(Z)
    given = (np.arange(len(codes)), codes)
    gradient[given] -= 1
    if weights is None:
        return -float(log_P[given].sum(dtype=float)), gradient
    gradient *= weights[:, None]
    return -float(log_P[given].astype(float) @ weights), gradient


def fit_linear(
    X: Matrix,
    loss: Loss,
    n_outputs: int,
    penalty: float,
    *,
    start: tuple[Array, Array] | None = None,
    max_iter: int = 200,
    tol: float = 1e-6,
    on_iteration: Callable[[float, Array, Array], None] | None = None,
) -> LinearFit:
    """Minimise loss(X W' + b) + penalty |W|^2 / 2.

    Products with X run in its own precision. The search ends when a step gains less than the
    share ``tol`` of the objective. ``start`` is (W, b), and ``on_iteration`` gets
    (objective, W, b) after each step.
    """
    n_weights = n_outputs * X.shape[1]
    # The features have a total variance of about 1, so each is far smaller than a column of
    # ones. Shrinking that column to their size keeps the problem well conditioned.
    bias = X.shape[1] ** -0.25

    def unpack(theta: Array) -> tuple[Array, Array]:
        return theta[:n_weights].reshape(n_outputs, -1), bias * theta[n_weights:]

    def objective(theta: Array) -> tuple[float, Array]:
        W, b = unpack(theta)
        value, dZ = loss(logits(X, W.astype(X.dtype), b.astype(X.dtype)))
        dW, db = transposed_times(dZ, X) + penalty * W, dZ.sum(axis=0)
        return value + penalty / 2 * float(np.vdot(W, W)), np.append(dW, bias * db)

    def after_step(intermediate_result: OptimizeResult) -> None:
        if on_iteration is not None:
            on_iteration(intermediate_result.fun, *unpack(intermediate_result.x.copy()))

    theta = (
        np.zeros(n_weights + n_outputs) if start is None else np.append(start[0], start[1] / bias)
    )
    options = {"maxiter": max_iter, "ftol": tol, "gtol": 1e-10}
    if n_weights > 50_000:  # then its memory of past steps costs more than the steps it saves
        options["maxcor"] = 4
    result = minimize(
        objective, theta, jac=True, method="L-BFGS-B", callback=after_step, options=options
    )
    hit_limit = result.status == 1  # the other way to fail is a line search at rounding level
    return LinearFit(*unpack(result.x), float(result.fun), not hit_limit)
