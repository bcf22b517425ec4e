"""Names for the containers that the package passes around, and row access to any of them."""

from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

if TYPE_CHECKING:
    from typing_extensions import TypeIs

Array: TypeAlias = NDArray[Any]
Sparse: TypeAlias = sparse.csr_array
#: Validated numbers: a dense array or a CSR array.
Matrix: TypeAlias = Array | Sparse
#: Whatever a user may pass as X or y, before validation: an array, a data frame, a list of texts.
Table: TypeAlias = Any
Seed: TypeAlias = int | np.random.RandomState | None


def is_sparse(X: Table) -> "TypeIs[Sparse]":
    """Say whether X is sparse, in a way that type checkers follow."""
    return bool(sparse.issparse(X))


def count_rows(X: Table) -> int:
    """Return the number of rows of any container."""
    return int(X.shape[0]) if hasattr(X, "shape") else len(X)


def is_polars(X: Table) -> bool:
    """Whether X is a Polars frame or series."""
    return type(X).__module__.startswith("polars.")


def take_rows(X: Table, rows: Array) -> Table:
    """Return the rows at the integer positions ``rows``, in the container that X came in."""
    if hasattr(X, "iloc"):
        return X.iloc[rows]
    if isinstance(X, list | tuple):
        return [X[i] for i in rows]
    return X[rows]


def stack_rows(top: Matrix, bottom: Matrix) -> Matrix:
    """Put one matrix above another. The result is sparse if either is."""
    if is_sparse(top) or is_sparse(bottom):
        return sparse.vstack([sparse.csr_array(top), sparse.csr_array(bottom)], "csr")
    return np.vstack([top, bottom])


def membership(groups: Array, n_groups: int | None = None, dtype: Any = float) -> sparse.csc_array:
    """Return the sparse (groups, n) matrix that has a 1 in each column, at that item's group."""
    n = len(groups)
    shape = (groups.max(initial=-1) + 1 if n_groups is None else n_groups, n)
    return sparse.csc_array((np.ones(n, dtype), groups, np.arange(n + 1, dtype=np.int32)), shape)


def lead(scores: Array) -> Array:
    """Return by how much the highest score along the last axis exceeds the second."""
    top = np.partition(scores, -2, axis=-1)
    return np.asarray(top[..., -1] - top[..., -2])


def row_blocks(n_rows: int, row_size: int, block_size: int = 2**17) -> list[slice]:
    """Cut ``n_rows`` rows of ``row_size`` numbers into slices of about ``block_size`` numbers.

    The default block fits a processor's second-level cache.
    """
    step = max(1, block_size // max(1, row_size))
    return [slice(start, min(start + step, n_rows)) for start in range(0, n_rows, step)]


def row_norms(X: Matrix, squared: bool = False) -> Array:
    """Return the Euclidean length of each row, or its square."""
    if is_sparse(X):
        X = X.tocsr()
        squared_X = sparse.csr_array((X.data**2, X.indices, X.indptr), X.shape)
        squares = squared_X @ np.ones(X.shape[1], X.dtype)
    else:
        squares = np.einsum("ij,ij->i", X, X)
    return squares if squared else np.sqrt(squares)


def dense(X: Matrix) -> Array:
    """Return X as a dense array."""
    return X if isinstance(X, np.ndarray) else np.asarray(X.toarray())


def canonical_order(X: Matrix) -> Array:
    """Return an order of the rows that depends on their values and not on their positions.

    It sorts by the row sums, which the order of the columns and constant columns do not affect.
    Equal sums, as of rows of 0 and 1, are sorted by the sums with each column weighted by its
    variance. Rows that still tie are shuffled, so that sorted input does not bias a sample.
    """
    dtype, n = np.result_type(X.dtype, np.float32), X.shape[0]
    sums = X @ np.ones(X.shape[1], dtype)
    rises = np.diff(np.sort(sums)) > 8 * np.finfo(dtype).eps * np.abs(sums).max(initial=0)
    if rises.all():
        return np.argsort(sums)
    shuffled = np.random.default_rng(0).permutation(n)
    order = shuffled[np.argsort(sums[shuffled])]
    ranks = np.cumsum(np.append(False, rises))
    middle = ranks[max(0, n // 2 - 500) : n // 2 + 500]
    Z = X[order[(middle[0] <= ranks) & (ranks <= middle[-1])]].astype(float)
    Z /= abs(Z).max() or 1
    return order[np.lexsort(((X @ column_variances(Z).astype(dtype))[order], ranks))]


def evenly_spaced(n: int, size: int) -> Array:
    """Return at most ``size`` of the numbers 0 to n - 1, at equal intervals."""
    size = min(n, size)
    return (2 * np.arange(size) + 1) * n // (2 * size)


def sample_rows(X: Matrix, size: int) -> Array:
    """Return at most ``size`` row numbers, evenly spaced in :func:`canonical_order`."""
    n = X.shape[0]
    if n <= size:
        return np.arange(n)
    return np.sort(canonical_order(X)[evenly_spaced(n, size)])


def column_order(X: Matrix) -> Array:
    """Return the columns that are not all zero, largest first, whatever their positions."""
    sizes = np.asarray((X * X).sum(axis=0))
    return np.argsort(-sizes, kind="stable")[: max(1, np.count_nonzero(sizes))]


def column_variances(X: Matrix) -> Array:
    """Return the variance of each column. A sparse X must be roughly centred."""
    if isinstance(X, np.ndarray):
        return np.asarray(X.var(axis=0))
    return np.maximum((X * X).mean(axis=0) - X.mean(axis=0) ** 2, 0)
