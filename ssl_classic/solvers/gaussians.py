"""Densities and weighted moments of Gaussian components, for one cache-sized block of rows.

Tables of rows by components are stored component by component, so that sums across components
are vectorised. Nothing of size n x C x d is formed.
"""

from typing import NamedTuple

import numpy as np

from ..arrays import Array, row_blocks
from .inverse import Downdates, inverse_and_log_det
from .products import times, transposed_times
from .softmax import logits
from .threads import in_threads


class Moments(NamedTuple):
    """The sums over rows of r, r x and r x x' for each component.

    ``squares`` is (C, d, d) for full covariances, their (C, d) diagonals for diagonal and
    spherical ones, and one (1, d, d) total for a tied one.
    """

    counts: Array
    sums: Array
    squares: Array


class Gaussians:
    """C weighted components, in the form  log p(x, c) = b_c + w_c . x - x' P_c x / 2.

    ``covariances`` is shaped like ``Moments.squares``, and so are the ``precisions`` P. A single
    one is tied: its quadratic term is the same for all components, and ``log_joint`` omits it.
    Its ``inverse`` and log determinant may be given, if they are known.
    """

    def __init__(
        self,
        weights: Array,
        means: Array,
        covariances: Array,
        inverse: tuple[Array, float] | None = None,
    ) -> None:
        self.weights, self.means, self.covariances = weights, means, covariances
        if covariances.ndim == 2:
            self.precisions = 1 / covariances
            self.log_dets = np.log(covariances).sum(axis=1)
            self._coef = means * self.precisions
        else:
            inverses = [inverse] if inverse else map(inverse_and_log_det, covariances)
            precisions, log_dets = zip(*inverses, strict=True)
            self.precisions = precisions[0][None] if len(log_dets) == 1 else np.array(precisions)
            self.log_dets = np.array(log_dets)
            by_matrix = means.reshape(len(log_dets), -1, means.shape[1])
            self._coef = (by_matrix @ self.precisions).reshape(means.shape)
        constant = self.log_dets + means.shape[1] * np.log(2 * np.pi)
        self._intercept = np.log(weights) - (constant + np.sum(self._coef * means, axis=1)) / 2

    def log_joint(self, X: Array) -> Array:
        """Return the (n, C) table of log p(x, c), in the precision of X."""
        table = logits(X, self._coef.astype(X.dtype), self._intercept.astype(X.dtype))
        if self.precisions.ndim == 2:
            table -= times(np.square(X), (self.precisions.T / 2).astype(X.dtype), order="F")
        elif len(self.precisions) > 1:
            columns = np.ascontiguousarray(X.T)
            for c, P in enumerate(self.precisions):
                table[:, c] -= np.einsum("ji,ji->i", P.astype(X.dtype) @ columns, columns) / 2
        return table


class TiedUpdates:
    """The tied M step with no inversion: of Sigma, only the part of the means ever changes.

    ``total`` is the scatter of all rows, with that of the ``nu`` imaginary ones.
    """

    def __init__(self, total: Array, nu: float) -> None:
        self._total, self._nu, self._invert = total, nu, Downdates(total)

    def __call__(self, statistics: Moments) -> Gaussians:
        N = statistics.counts + 1e-12
        U, size = statistics.sums / np.sqrt(N)[:, None], N.sum() + self._nu
        Sigma = -U.T @ U
        Sigma += self._total
        Sigma /= size
        means = statistics.sums / N[:, None]
        return Gaussians(N / N.sum(), means, Sigma[None], self._invert(U, size))


def moments(X: Array, R: Array, covariance_type: str) -> Moments:
    """Weigh the rows by R. Tied squares do not depend on R, and are left to :func:`scatter`."""
    if covariance_type == "tied":
        squares = np.zeros(())
    elif covariance_type == "full":
        columns = np.ascontiguousarray(X.T)
        weighted = (columns * root for root in np.sqrt(R.T))
        squares = np.array([A @ A.T for A in weighted], dtype=float)
    else:
        squares = transposed_times(R, np.square(X)).astype(float)
    return Moments(R.sum(axis=0).astype(float), transposed_times(R, X).astype(float), squares)


def scatter(X: Array) -> Array:
    """Return X'X as a (1, d, d) array, added up in double precision."""
    total = np.zeros((1, X.shape[1], X.shape[1]))
    for part in in_threads(lambda rows: X[rows].T @ X[rows], gaussian_blocks(X, 1)):
        total += part
    return total


def gaussian_blocks(X: Array, n_components: int) -> list[slice]:
    """Cut X into blocks that fit the cache, yet have enough rows to repay a d x d product."""
    width = X.shape[1] + n_components
    return row_blocks(len(X), width, max(2**19, 1024 * width))
