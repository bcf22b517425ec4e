"""The E and M steps of a Gaussian mixture whose covariances are shrunk towards a target T.

    maximise  sum_labeled log p(x, y) + lambda sum_unlabeled log p(x)
              - nu sum_covariances KL( N(0, T) || N(0, Sigma) )

with p(x, c) = pi_c N(x; mu_c, Sigma_c). The penalty acts as nu imaginary rows of covariance T.
"""

from typing import NamedTuple

import numpy as np

from ...arrays import Array
from ...labels import UNLABELED
from ...solvers.gaussians import Gaussians, Moments, gaussian_blocks, moments, scatter
from ...solvers.threads import in_threads
from .em import responsibilities


class Prior(NamedTuple):
    """``nu`` imaginary rows with the covariance ``T``, a matrix or only its diagonal."""

    nu: float
    T: Array
    log_det: float

    @classmethod
    def of(cls, nu: float, T: Array) -> "Prior":
        diagonal = T if T.ndim == 1 else T.diagonal()
        is_diagonal = np.count_nonzero(T) == len(T)
        return cls(nu, T, np.log(diagonal).sum() if is_diagonal else np.linalg.slogdet(T)[1])


def m_step(statistics: Moments, covariance_type: str, prior: Prior) -> Gaussians:
    """Return the weights, means and covariances that maximise the expected objective."""
    nu, T, _ = prior
    N = statistics.counts + 1e-12  # a component may have lost all its rows
    pi = N / N.sum()
    mu = statistics.sums / N[:, None]
    if covariance_type == "tied":
        S = statistics.squares - statistics.sums.T @ mu
        Sigma = (S + nu * T) / (N.sum() + nu)
    elif covariance_type == "full":
        S = statistics.squares - statistics.sums[:, :, None] * mu[:, None, :]
        Sigma = (S + nu * T) / (N + nu)[:, None, None]
    else:
        S = statistics.squares - statistics.sums * mu
        Sigma = (S + nu * T) / (N + nu)[:, None]
    if covariance_type == "spherical":
        Sigma[:] = Sigma.mean(axis=1, keepdims=True)
    return Gaussians(pi, mu, Sigma)


def penalty(model: Gaussians, prior: Prior) -> float:
    """Return nu times the sum of KL( N(0, T) || N(0, Sigma) ) over the covariances."""
    nu, T, log_det = prior
    traces = np.tensordot(model.precisions, T, T.ndim)
    return nu * float(np.sum(traces + model.log_dets - log_det - len(T))) / 2


class EStep:
    """One pass over the rows, which gives a model's expected moments and its objective.

    ``R`` keeps the (n, C) responsibilities of the latest pass. Tied and full covariances come
    with ``scatter``, the weighted X'X, which no iteration changes.
    """

    def __init__(
        self,
        X: Array,
        codes: Array,
        component_class: Array,
        covariance_type: str,
        unlabeled_weight: float,
    ) -> None:
        self.X, self.codes, self.component_class = X, codes, component_class
        self.covariance_type, self.weight = covariance_type, unlabeled_weight
        self.R = np.empty((len(X), len(component_class)), dtype=X.dtype, order="F")
        if covariance_type in ("tied", "full"):
            self.scatter = unlabeled_weight * scatter(X)
            if unlabeled_weight != 1:
                self.scatter += (1 - unlabeled_weight) * scatter(X[codes != UNLABELED])

    def __call__(self, model: Gaussians, prior: Prior) -> tuple[Moments, float]:
        def on_block(rows: slice) -> tuple[Moments, float]:
            X, codes = self.X[rows], self.codes[rows]
            R, log_likelihood = responsibilities(
                model.log_joint(X), codes, self.component_class, self.weight
            )
            self.R[rows] = R
            return moments(X, R, self.covariance_type), log_likelihood

        total, objective = Moments(*np.zeros(3)), -penalty(model, prior)
        for part, log_likelihood in in_threads(
            on_block, gaussian_blocks(self.X, len(model.weights))
        ):
            total, objective = Moments(*map(np.add, total, part)), objective + log_likelihood
        if self.covariance_type == "tied":  # sum_i x_i' P x_i = <P, X'X> needs no pass
            objective -= float(np.vdot(model.precisions, self.scatter)) / 2
            total = total._replace(squares=self.scatter)
        return total, objective


def fit_components(X: Array, R: Array, covariance_type: str, prior: Prior) -> Gaussians:
    """Return the starting Gaussians from rows whose components are known, the one-hot R.

    A few rows cannot shape a matrix each, so full covariances start as copies of the tied one.
    """
    if covariance_type in ("diag", "spherical"):
        return m_step(moments(X, R, covariance_type), covariance_type, prior)
    tied = m_step(moments(X, R, "tied")._replace(squares=scatter(X)), "tied", prior)
    if covariance_type == "tied":
        return tied
    return Gaussians(tied.weights, tied.means, tied.covariances.repeat(R.shape[1], axis=0))
