"""Find the copies of a row, in one pass over the data."""

import numpy as np

from ..arrays import Array, Matrix, is_sparse, row_blocks
from ..solvers.threads import in_threads


def row_hashes(X: Matrix) -> Array:
    """Return a 64-bit number for each row, the same for equal rows of one width and precision."""
    words = X.dtype.itemsize // 4
    rng = np.random.default_rng([X.shape[1], words])
    keys = rng.integers(2**64, size=X.shape[1] * words, dtype=np.uint64) | 1
    if is_sparse(X):
        bits = (X.data + 0).view(np.uint32).reshape(-1, words)  # adding 0 turns -0.0 into 0.0
        terms = (bits * keys.reshape(-1, words)[X.indices]).sum(axis=1, dtype=np.uint64)
        return np.diff(np.append(np.uint64(0), np.cumsum(terms))[X.indptr])

    def of_block(rows: slice) -> Array:
        return np.einsum("ij,j->i", np.add(X[rows], 0, order="C").view(np.uint32), keys)

    return np.concatenate([*in_threads(of_block, row_blocks(*X.shape))])


def distinct_rows(X: Matrix, hashes: Array) -> tuple[Array, Array]:
    """Return the index of each distinct row's first copy, and each row's position among those."""
    rows = np.arange(X.shape[0])
    if np.diff(np.sort(hashes)).all():
        return rows, rows
    _, first, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    original = first[inverse]
    copies = np.flatnonzero(original != rows)
    collisions = copies[(X[copies] - X[original[copies]]).astype(bool).sum(axis=1) > 0]
    original[collisions] = collisions
    is_first = original == rows
    return rows[is_first], (np.cumsum(is_first) - 1)[original]
