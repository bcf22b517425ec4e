"""The losses of uncertainty-aware self-training, as functions of the logits Z.

Targets are an (n, K) table of cells: 1 says "is this class", 0 "is not", and -1 says nothing.
Each loss returns its value and its gradient in Z, for the softmax solver.
"""

import numpy as np
from scipy.special import expit

from ...arrays import Array
from ...solvers.softmax import Loss, cross_entropy, log_softmax


def negative_cross_entropy(Z: Array, G: Array) -> tuple[float, Array]:
    """Return -sum_ic G_ic log(1 - f_ic) with f = softmax(Z), and its gradient.

    G_ic is the weight of the negative label "row i is not of class c".
    """
    f = log_softmax(Z)[1]
    rest = np.maximum(1 - f, 1e-7)
    a = G * f / rest
    return -float(np.sum(G * np.log(rest), dtype=float)), a - f * a.sum(axis=1, keepdims=True)


def softmax_loss(cells: Array, weights: Array) -> Loss:
    """Cross-entropy on the rows with a class, plus negative cross-entropy on the others.

    The rows with a class come first. The negative rows together weigh as much as they do.
    """
    m = np.count_nonzero((cells == 1).any(axis=1))
    codes, g = cells[:m].argmax(axis=1), cells[m:] == 0
    negative_weights = weights[m:] * weights[:m].sum() / max(weights[m:].sum(), 1e-7)
    G = np.asfortranarray(g * (negative_weights / g.sum(axis=1))[:, None], dtype=weights.dtype)

    def loss(Z: Array) -> tuple[float, Array]:
        positive, Z[:m] = cross_entropy(Z[:m], codes, weights[:m])
        negative, Z[m:] = negative_cross_entropy(Z[m:], G)
        return positive + negative, Z

    return loss


def sigmoid_loss(cells: Array, weights: Array) -> Loss:
    """Binary cross-entropy, averaged over each row's known cells: the multi-label form."""
    g, Y = cells >= 0, np.asfortranarray(cells == 1)
    G = np.asfortranarray(g * (weights / g.sum(axis=1))[:, None], dtype=weights.dtype)

    def loss(Z: Array) -> tuple[float, Array]:
        return float(np.sum(G * (np.logaddexp(0, Z) - Y * Z), dtype=float)), G * (expit(Z) - Y)

    return loss
