"""Densities and weighted moments of Gaussian components, in cache-sized blocks of rows.

Tables of rows by components are stored component by component, so that sums across components
are vectorised. Nothing of size n x C x d is formed.
"""

from typing import NamedTuple

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ..arrays import Array, row_blocks
from .em import responsibilities
from .inverse import inverse_and_log_det
from .products import times, transposed_times
from .softmax import logits
from .threads import in_threads

#: From this many multiplications a pass, with at most this many features, it is compiled.
COMPILED_WORK, COMPILED_FEATURES = 2**26, 128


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

    def factors(self, i: Array, j: Array) -> Array:
        """Return each component's factors in log p(x, c) of 1, of x and of the products x_i x_j."""
        if not len(i):
            return np.column_stack([self._intercept, self._coef])
        P = self.precisions if self.precisions.ndim == 2 else self.precisions[:, i, j]
        return np.column_stack([self._intercept, self._coef, -P * np.where(i == j, 0.5, 1)])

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


class EStep:
    """One pass over the weighted rows, which gives a model's expected moments and log-likelihood.

    ``R`` keeps the (n, C) responsibilities of the latest pass. ``scatter`` is the weighted X'X,
    or its diagonal for diagonal and spherical covariances. No iteration changes it.
    """

    def __init__(
        self, X: Array, codes: Array, weights: Array, component_class: Array, covariance_type: str
    ) -> None:
        self.X, self.codes, self.weights = X, codes, weights
        self.component_class, self.covariance_type = component_class, covariance_type
        self.R = np.empty((len(X), len(component_class)), dtype=X.dtype, order="F")
        self.scatter = scatter(X, weights, diagonal=covariance_type in ("diag", "spherical"))

        (n, d), self._tiled = X.shape, None
        if X.dtype == np.float32 and d <= COMPILED_FEATURES:
            diagonal = np.diag_indices(0 if covariance_type == "tied" else d)
            self._squares = np.triu_indices(d) if covariance_type == "full" else diagonal
            pairs = np.array([(j, d) for j in (d, *range(d))] + [*zip(*self._squares, strict=True)])
            if n * len(pairs) * len(component_class) >= COMPILED_WORK:
                from .gaussian_loop import TiledRows  # Numba is slow to import

                self._tiled = TiledRows(X, codes, weights, pairs, component_class)
                self.R = self._tiled.R

    def covariance(self) -> Array:
        """Return the covariance of all rows, shaped like ``scatter``."""
        n = self.weights.sum()
        mean = self.weights.astype(self.X.dtype) @ self.X / n
        squares = np.outer(mean, mean) if self.scatter.ndim == 2 else mean**2
        return np.asarray(self.scatter / n - squares)

    def __call__(self, model: Gaussians) -> tuple[Moments, float]:
        total, objective = self._by_tiles(model) if self._tiled else self._by_blocks(model)
        if self.covariance_type == "tied":  # sum_i x_i' P x_i = <P, X'X> needs no pass
            objective -= float(np.vdot(model.precisions, self.scatter)) / 2
            total = total._replace(squares=self.scatter[None])
        return total, objective

    def _by_blocks(self, model: Gaussians) -> tuple[Moments, float]:
        def on_block(rows: slice) -> tuple[Moments, float]:
            X, codes, weights = self.X[rows], self.codes[rows], self.weights[rows]
            R, log_likelihood = responsibilities(
                model.log_joint(X), codes, self.component_class, weights
            )
            self.R[rows] = R
            return moments(X, R, self.covariance_type), log_likelihood

        total, objective = Moments(*np.zeros(3)), 0.0
        for part, log_likelihood in in_threads(on_block, _blocks_of(self.X, self.R.shape[1])):
            total, objective = Moments(*map(np.add, total, part)), objective + log_likelihood
        return total, objective

    def _by_tiles(self, model: Gaussians) -> tuple[Moments, float]:
        assert self._tiled is not None
        (i, j), (C, d) = self._squares, model.means.shape
        sums, objective = self._tiled.expect(model.factors(i, j))
        squares = sums[:, d + 1 :]
        if self.covariance_type == "full":
            squares = np.empty((C, d, d))
            squares[:, i, j] = squares[:, j, i] = sums[:, d + 1 :]
        return Moments(sums[:, 0], sums[:, 1 : d + 1], squares), objective


class TiedUpdates:
    """The tied M step by low-rank updates: the total scatter is fixed, and only the means move.

    ``total`` is the scatter of all rows, with that of the ``nu`` pseudo-observations.
    """

    def __init__(self, total: Array, nu: float) -> None:
        self._total, self._nu, self._inverse = total, nu, inverse_and_log_det(total)

    def __call__(self, statistics: Moments) -> Gaussians:
        """Sigma = (total - U' U) / size, which Woodbury's identity inverts."""
        N, (H, log_det) = statistics.counts + 1e-12, self._inverse
        U, size = statistics.sums / np.sqrt(N)[:, None], N.sum() + self._nu
        V = U @ H
        core, log_det_core = inverse_and_log_det(np.eye(len(U)) - V @ U.T)
        inverse = (H + V.T @ (core @ V)) * size, log_det + log_det_core - len(H) * np.log(size)
        Sigma = (self._total - U.T @ U) / size
        return Gaussians(N / N.sum(), statistics.sums / N[:, None], Sigma[None], inverse)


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


def scatter(X: Array, weights: Array, diagonal: bool = False) -> Array:
    """Return sum_i weight_i x_i x_i', or its diagonal, added up in double precision."""

    def of_block(rows: slice) -> Array:
        A = X[rows]
        if np.any(weights[rows] != 1):
            A = A * np.sqrt(weights[rows, None], dtype=X.dtype)
        return np.asarray(np.einsum("ij,ij->j", A, A) if diagonal else A.T @ A)

    total = np.zeros(X.shape[1:] * (1 if diagonal else 2))
    for part in in_threads(of_block, _blocks_of(X, 1)):
        total += part
    return total


def oas_rows(S: Array, n_rows: float, n_spikes: int) -> float:
    """Return how many rows a spherical prior is worth, given the covariance S of ``n_rows`` rows.

    This is the oracle approximating shrinkage of Chen et al. (2010), applied to the spectrum of S
    without its ``n_spikes`` largest values. It is infinite if the rest could be sampling noise.
    """
    n_rest = len(S) - n_spikes
    if n_rest <= 0:
        return np.inf
    if len(S) > max(500, 10 * n_spikes):  # the rest of the spectrum is needed only in sums
        top = randomized_svd(S, n_spikes, n_iter=3, random_state=0)[1]
    else:
        top = np.linalg.eigvalsh(S)[n_rest:]
    total, squares = S.trace() - top.sum(), np.vdot(S, S) - top @ top
    dispersion, noise = squares - total**2 / n_rest, (squares + total**2) / (n_rows + 1)
    if noise >= dispersion or dispersion < 1e-12 * top.max() ** 2:
        return np.inf
    return float(n_rows * noise / (dispersion - noise))


def _blocks_of(X: Array, n_components: int) -> list[slice]:
    """Cut X into blocks that fit the cache, yet have enough rows to repay a d x d product."""
    width = X.shape[1] + n_components
    return row_blocks(len(X), width, max(2**19, 1024 * width))
