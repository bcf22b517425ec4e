"""The default scaling of features. It reads no label.

Whether columns share a unit (pixels) or not (a table) cannot be read from the numbers, so the
result is half of each. With m_j the median of column j and r_j its range,

    z_j = w_j (x_j - m_j),        w_j^2 = a / V_A  +  (1 - a) / (r_j^2 V_B),        a = 1/2 + 1/n,

where V_A is the total variance of X as given and V_B that of X with equal ranges. The total
variance of z is 1, and no choice of units can claim more than the share a of it. The 1/n is for
very few rows, whose ranges are mostly chance.

Word counts need something else, and one number t in [0, 1] blends towards it. At t = 1, a is 0,
columns are measured from their minimum, those that are mostly zero share the median range r_0, and
rows are L2-normalised. In between, with f_j the share of the rows that differ from m_j,

    a <- (1 - t) a,        r_j <- r_j (r_0 / r_j)^(t (1 - f_j)),        z <- z / |z|^t.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from ..arrays import (
    Array,
    Matrix,
    Sparse,
    Table,
    column_variances,
    dense,
    row_blocks,
    row_norms,
    sample_rows,
)
from ..parameters import Parameterized, check_integer, check_real
from ..solvers.threads import for_each, in_threads
from .validation import as_numbers


@dataclass(eq=False, repr=False)
class AutoScaler(OneToOneFeatureMixin, TransformerMixin, Parameterized):
    """Centre, winsorise and weigh the columns, and L2-normalise the rows of word counts.

    This is what ``preprocessing="auto"`` means. Sparse input stays sparse, and gives the same
    numbers as dense input. Multiplying X by a number changes nothing.

    Parameters
    ----------
    as_given : "auto" or float in [0, 1], default="auto"
        a, the share of the variance in which the columns keep their proportions. 0 gives equal
        ranges. 1 suits columns that are known to share a unit, such as principal components.
    sparsity : "auto" or float in [0, 1], default="auto"
        t. "auto" is clip(2 - 5 o, 0, 1), where the overlap o is the chance that a random row
        differs from the median in a column in which another row does. That gives 1 for word
        counts, and 0 for measurements and pixels.
    winsorize : float or None, default=10
        Clip values at this many spreads from the median. A column's spread is the 95th percentile
        of its non-zero |x_j - m_j|. Its range is kept between 2 and 4 spreads. None does neither.
    center : bool, default=True
        False keeps the origin, for a model that has no intercept.
    max_samples : int or None, default=2000
        Medians, spreads and variances come from so many rows, evenly spaced by their sums.

    Attributes
    ----------
    as_given_, sparsity_ : float
    center_, weights_ : ndarray of shape (d,)
    bounds_ : pair of ndarray of shape (d,)
        The values at which each column is clipped.
    row_scale_ : float
        The factor that restores a total variance of 1 after the rows are normalised.

    Examples
    --------
    >>> AutoScaler().fit_transform([[0.0, 0.0], [1.0, 500.0], [2.0, 1000.0]]).round(2)
    array([[-0.35, -1.17],
           [ 0.  ,  0.  ],
           [ 0.35,  1.17]])
    """

    as_given: str | float = "auto"
    _: KW_ONLY
    sparsity: str | float = "auto"
    winsorize: float | None = 10.0
    center: bool = True
    max_samples: int | None = 2000

    def fit(self, X: Table, y: Table = None) -> Self:
        """Measure the columns of X. ``y`` is ignored."""
        for name in ("as_given", "sparsity"):
            if getattr(self, name) != "auto":
                check_real(f"{name}, unless it is 'auto',", getattr(self, name), 0, 1, "[]")
        if self.winsorize is not None:
            check_real("winsorize", self.winsorize, 1)
        if self.max_samples is not None:
            check_integer("max_samples", self.max_samples)
        X = as_numbers(X, self, reset=True)
        sample = X[sample_rows(X, self.max_samples or X.shape[0])].astype(float)
        medians = column_medians(sample)
        spreads, n_nonzero = column_spreads(subtract(sample, medians))
        t = sparsity(n_nonzero, sample.shape[0])
        t = t if isinstance(self.sparsity, str) else self.sparsity
        a = (1 - t) * min(1, 1 / 2 + 1 / X.shape[0])
        a = a if isinstance(self.as_given, str) else self.as_given
        self.sparsity_, self.as_given_ = t, a

        lowest, highest = column_extremes(X)
        reach = np.inf if self.winsorize is None else self.winsorize * spreads
        self.bounds_ = medians - reach, medians + reach
        floor = np.maximum(lowest, self.bounds_[0])
        self.center_ = np.where(medians == 0, 0, (1 - t) * medians + t * floor) * self.center
        r = highest - lowest
        if self.winsorize is not None:  # neither an outlier nor an indicator sets its own scale
            r = np.where(np.isfinite(spreads), r.clip(2 * spreads, 4 * spreads), r)
        typical = np.median(r[r > 0]) if r.any() else 1.0
        r[r == 0] = typical  # a constant column has no unit, but new rows may differ in it
        r *= (typical / r) ** (t * (1 - n_nonzero / sample.shape[0]))

        variances = column_variances(self._scale(sample, 1 / r))
        relative = (r / r.max()) ** 2
        V_A, V_B = variances @ relative or 1, variances.sum() or 1
        self.weights_ = np.sqrt(a * relative / V_A + (1 - a) / V_B) / r
        self.row_scale_ = 1.0
        if t:
            Z = self._scale(sample, self.weights_, t)
            self.row_scale_ = (column_variances(Z).sum() or 1) ** -0.5
        return self

    def transform(self, X: Table) -> Matrix:
        """Return the scaled rows."""
        check_is_fitted(self)
        return self._scale(as_numbers(X, self, reset=False), self.weights_, self.sparsity_)

    def resolved_params(self) -> dict[str, Any]:
        """Return the parameters with each automatic choice filled in."""
        return self.get_params() | {"as_given": self.as_given_, "sparsity": self.sparsity_}

    def _scale(self, X: Matrix, weights: Array, power: float = 0) -> Matrix:
        low, high = (bound - self.center_ for bound in self.bounds_)

        def row_factors(Z: Matrix) -> Array:
            lengths = row_norms(Z)
            return self.row_scale_ / np.where(lengths > 0, lengths, 1) ** power

        if not isinstance(X, np.ndarray):
            Z = Sparse(subtract(X, self.center_)).astype(float)
            Z.data = Z.data.clip(low[Z.indices], high[Z.indices]) * weights[Z.indices]
            if power:
                Z.data *= np.repeat(row_factors(Z), np.diff(Z.indptr))
            return Z.astype(X.dtype, copy=False)
        scaled, blocks = np.empty(X.shape, X.dtype), row_blocks(len(X), X.shape[1], 2**16)
        # NumPy is quickest on operands of one type and shape. Extreme units need double precision.
        dtype = X.dtype if np.abs(np.log10(weights)).max() < 20 else float
        with np.errstate(over="ignore"):
            operands = np.array([self.center_, low, high, weights], dtype)
        operands = np.repeat(operands[:, None], blocks[0].stop, axis=1)

        def fill(rows: slice) -> None:
            center, lowest, highest, w = operands[:, : rows.stop - rows.start]
            Z = X[rows] - center
            np.maximum(np.minimum(Z, highest, out=Z), lowest, out=Z)
            Z = np.multiply(Z, w, out=scaled[rows], casting="same_kind")
            if power:
                Z *= row_factors(Z)[:, None]

        for_each(fill, blocks)
        return scaled

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


def column_medians(X: Matrix) -> Array:
    """Return the lower median of each column. It is 0 where most values are, so X stays sparse."""
    medians = np.zeros(X.shape[1])
    filled = 2 * X.astype(bool).sum(axis=0) >= X.shape[0]
    medians[filled] = np.sort(dense(X[:, filled]).T)[:, (X.shape[0] - 1) // 2]
    return medians


def subtract(X: Matrix, center: Array) -> Matrix:
    """Subtract a vector from every row. A sparse X fills in only where the vector is not zero."""
    if isinstance(X, np.ndarray):
        return X - center
    return X - Sparse(np.ones((X.shape[0], 1))) @ Sparse([center]) if center.any() else X


def column_spreads(X: Matrix) -> tuple[Array, Array]:
    """Return the 95th percentile of each column's non-zero |x|, inf if none, and their number."""
    if isinstance(X, np.ndarray):
        values = np.sort(np.abs(X.T, order="C")).ravel()
        ends = len(X) * np.arange(1, X.shape[1] + 1)
    else:
        values = np.abs(X.data)[np.lexsort((np.abs(X.data), X.indices))]
        ends = np.cumsum(np.bincount(X.indices, minlength=X.shape[1]))
    counts = X.astype(bool).sum(axis=0)
    spreads = np.full(X.shape[1], np.inf)
    spreads[counts > 0] = values[(ends - counts + (counts - 1) * 19 // 20)[counts > 0]]
    return spreads, counts


def column_extremes(X: Matrix) -> tuple[Array, Array]:
    """Return each column's lowest and highest value."""

    def of_block(rows: slice) -> Array:
        # NumPy reduces long rows much faster than short ones, so many rows are laid side by side.
        block = np.asarray(X[rows])
        n, d = block.shape
        fold = max(1, min(1000 // d, n)) if block.flags.c_contiguous else 1
        wide, rest = block[: n - n % fold].reshape(-1, fold * d), block[n - n % fold :]
        return np.vstack([wide.min(axis=0).reshape(-1, d), wide.max(axis=0).reshape(-1, d), rest])

    if isinstance(X, np.ndarray):
        blocks = row_blocks(len(X), X.shape[1], max(2**19, 256 * X.shape[1]))
        ends = list(in_threads(of_block, blocks))
    else:
        columns = X.tocsc()
        ends = [columns.min(axis=0).toarray().ravel(), columns.max(axis=0).toarray().ravel()]
    stacked = np.vstack(ends, dtype=float)
    return stacked.min(axis=0), stacked.max(axis=0)


def sparsity(n_nonzero: Array, n_rows: int) -> float:
    """Return t = clip(2 - 5 o, 0, 1), given the number of non-zero rows in each column."""
    pairs = n_nonzero.sum() * max(0, n_rows - 2)  # neither the row itself nor the median one
    overlap = n_nonzero @ (n_nonzero - 1) / pairs if pairs else 1
    return float(np.clip(2 - 5 * overlap, 0, 1))
