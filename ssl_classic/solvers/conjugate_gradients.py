"""Preconditioned conjugate gradients for several right-hand sides at once."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from ..arrays import Array


class Iterate(NamedTuple):
    """An approximate solution, and the preconditioner's estimate of what it lacks."""

    solution: Array
    correction: Array


def conjugate_gradients(
    multiply: Callable[[Array], Array], precondition: Callable[[Array], Array], B: Array
) -> Iterator[Iterate]:
    """Yield ever better solutions of A X = B, for a positive definite A; the caller stops.

    Each column runs its own recurrence, but all share one pass over A in each step.
    """
    X, R = np.zeros_like(B), B.copy()
    P = precondition(R).copy()
    rz = _column_dots(R, P)
    while True:
        AP = multiply(P)
        step = _ratio(rz, _column_dots(P, AP))
        R -= np.multiply(AP, step, out=AP)
        X += np.multiply(P, step, out=AP)
        Z = precondition(R)
        yield Iterate(X, Z)
        rz, previous = _column_dots(R, Z), rz
        P *= _ratio(rz, previous)
        P += Z


def _column_dots(A: Array, B: Array) -> Array:
    return np.einsum("ij,ij->j", A, B)


def _ratio(a: Array, b: Array) -> Array:
    """A column that has converged exactly stays where it is."""
    return np.divide(a, b, out=np.zeros_like(a), where=b > 0)
