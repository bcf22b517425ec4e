"""Products and distances of dense or sparse rows. Threads share a tall matrix in blocks."""

from typing import Literal

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import safe_sparse_dot

from ..arrays import Array, Matrix, is_sparse, row_blocks, row_norms
from .threads import for_each, in_threads

#: The work in a block, in reads of a dense number: about a millisecond, which repays a thread.
BLOCK_WORK = 2**21


def times(X: Matrix, M: Array, order: Literal["C", "F"] = "C") -> Array:
    """Return X @ M for a (d, k) array M, laid out in the given ``order``."""
    blocks = _blocks(X, M.shape[1])
    if is_sparse(X):
        M = np.ascontiguousarray(M)
        if len(blocks) == 1:
            return np.asarray(X @ M, order=order)
    product = np.empty((X.shape[0], M.shape[1]), np.result_type(X.dtype, M.dtype), order)

    def fill(rows: slice) -> None:
        product[rows] = _dot(_rows(X, rows), M)

    for_each(fill, blocks)
    return product


def transposed_times(R: Array, X: Matrix) -> Array:
    """Return R' X for an (n, k) array R."""
    parts = iter(
        in_threads(lambda rows: _dot(R[rows].T, _rows(X, rows)), _blocks(X, R.shape[1], wide=True))
    )
    total = np.asarray(next(parts))
    for part in parts:
        total += part
    return total


def squared_distances(A: Matrix, B: Matrix) -> Array:
    """Return |a - b|^2 for every pair of rows. Centre dense rows first, or digits cancel."""
    D = safe_sparse_dot(A, B.T, dense_output=True)
    D *= -2
    D += row_norms(A, squared=True)[:, None]
    D += row_norms(B, squared=True)
    return np.maximum(D, 0, out=D)


def _dot(A: Matrix, B: Matrix) -> Array:
    """With a small result ``@`` holds the interpreter's lock, and ``np.dot`` does not."""
    return np.asarray(A @ B if is_sparse(A) or is_sparse(B) else np.dot(A, B))


def _blocks(X: Matrix, k: int, wide: bool = False) -> list[slice]:
    """With ``wide`` each block yields a whole (k, d) array, and must be worth adding it up."""
    n, d = X.shape
    per_number = 2 + k if is_sparse(X) else 1 + k // 16
    work = max(BLOCK_WORK, 16 * d * k if wide else 0, 256 * X.size // max(n, 1) * per_number)
    n_blocks = 2 * (X.size * per_number // (2 * work))  # an even number, or one
    return row_blocks(n, 1, -(-n // n_blocks)) if n_blocks else [slice(0, n)]


def _rows(X: Matrix, rows: slice) -> Matrix:
    """Slicing a CSR array would copy it."""
    if rows.stop - rows.start == X.shape[0]:
        return X
    if not is_sparse(X):
        return X[rows]
    starts = X.indptr[rows.start : rows.stop + 1]
    block = sparse.csr_array((len(starts) - 1, X.shape[1]), dtype=X.dtype)
    stored = slice(starts[0], starts[-1])
    block.data, block.indices, block.indptr = X.data[stored], X.indices[stored], starts - starts[0]
    return block
