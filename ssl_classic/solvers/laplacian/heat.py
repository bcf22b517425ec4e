"""Explicit steps of the heat equation on a graph, with constant sources."""

import numpy as np
from scipy import sparse

from ...arrays import Array, Sparse
from .system import renumbered

#: From this many edges on, the steps repay loading a compiled loop.
COMPILED_EDGES = 300_000


class HeatFlow:
    """Callable: takes ``n_steps`` steps of U_i <- U_i - tau_i (L U - B)_i."""

    def __init__(self, W: Sparse, B: Array, tau: Array, n_steps: int) -> None:
        W, self._order, self._position = renumbered(W)
        step, self._n_steps = sparse.diags_array(tau[self._order]), n_steps
        W, self._B = step @ W, step @ B[self._order]
        kept = 1 - W.sum(axis=1)
        self._multiply = (W + sparse.diags_array(kept)).dot
        if W.nnz > COMPILED_EDGES and B.shape[1] <= 128:
            from .multigrid import Operator  # Numba is slow to import

            self._B = self._B.astype(np.float32)
            self._multiply = Operator(-W.astype(np.float32), kept)

    def __call__(self, U: Array) -> Array:
        U = U[self._order].astype(self._B.dtype) + 1e-20  # subnormal numbers would be slow
        for _ in range(self._n_steps):
            U = self._multiply(U)
            U += self._B
        return U[self._position].astype(float)
