"""Flexible conjugate gradients for several right-hand sides at once."""

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Array


def conjugate_gradients(
    multiply: Callable[[Array], Array],
    precondition: Callable[[Array], Array],
    B: Array,
    dots: Callable[[Array, Array], Array] = lambda U, V: np.einsum("ij,ij->j", U, V),
    add: Callable[[Array, Array, Array], object] = lambda U, a, V: np.add(U, a * V, out=U),
) -> Iterator[tuple[Array, Array]]:
    """Yield ever better solutions of A X = B, each with its step's direction; the caller stops.

    A is positive definite. ``precondition`` returns a new array, and need not be linear. Each
    column runs its own recurrence. ``dots`` and ``add`` may be replaced by quicker forms.
    """
    X, R = np.zeros_like(B), B.copy()
    P = precondition(R)
    while True:
        AP = multiply(P)
        curvature = dots(P, AP)
        curvature[curvature <= 0] = np.inf  # a column that has converged exactly stays
        step = dots(P, R) / curvature
        add(X, step, P)
        yield X, P
        add(R, -step, AP)
        P, previous = precondition(R), P
        add(P, -dots(P, AP) / curvature, previous)
