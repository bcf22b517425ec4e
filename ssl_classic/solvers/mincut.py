"""Minimum cuts of a graph with real capacities, from SciPy's maximum flow on integers."""

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph

from ..arrays import Array

#: Capacities are rounded down to this many levels, so that their sums fit in 32 bits.
LEVELS = 2**29


def source_side(C: sparse.coo_array, supply: Array, tol: float = 1e-9) -> Array:
    """Return the smallest set S that minimises  sum_(i in S, j not in S) C_ij - sum_S supply_i.

    The flow that rounding loses is found by a further, finer round on the remaining capacities,
    until the cut is within the share ``tol`` of the least.
    """
    n = len(supply)
    source, sink, nodes = n, n + 1, np.flatnonzero(supply)
    gives = supply[nodes] > 0
    tails = np.concatenate([C.row, np.where(gives, source, nodes)], dtype=np.int32)
    heads = np.concatenate([C.col, np.where(gives, nodes, sink)], dtype=np.int32)
    capacities = np.append(C.data, np.abs(supply[nodes]))
    left = sparse.csr_array((capacities, (tails, heads)), (n + 2, n + 2))
    side, total = np.zeros(n + 2, dtype=bool), 0.0
    gap = min(supply[supply > 0].sum(), -supply[supply < 0].sum())
    while True:
        unit, rounded = (gap or 1) / LEVELS, left.copy()
        rounded.data = np.minimum(left.data, 2 * gap) / unit if gap else np.sign(left.data)
        rounded = rounded.astype(np.int32)
        found = csgraph.maximum_flow(rounded, source, sink)
        side[:] = False
        side[csgraph.breadth_first_order(rounded > found.flow, source, True, False)] = True
        left, total = left - unit * found.flow, total + unit * found.flow_value
        gap = max(0, float(side @ (left @ ~side)))  # no more can flow than is left across this cut
        if gap <= tol * total:
            return side[:n]
