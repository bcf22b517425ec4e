"""What Gaussian EM settles before its first step: the prior, and where the components start."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import pairwise_distances_argmin
from sklearn.utils.extmath import randomized_svd

from ...arrays import Array
from ...labels import UNLABELED, one_hot
from ...solvers.components import principal_components
from .gaussian_mixture import EStep, Prior

#: Enough rows to place the components; EM then moves them with all rows.
START_ROWS = 5000


def target_variances(X: Array, codes: Array, spherical: bool) -> Array:
    """Return the variances of the centred X, scaled down to the spread within a class."""
    variances = np.einsum("ij,ij->j", X, X).astype(float) / len(X)
    typical = variances.mean() or 1.0
    # The floor keeps a feature that is nearly always zero from looking precise.
    shape = np.full(X.shape[1], typical) if spherical else np.maximum(variances, typical / 2)

    labeled = codes != UNLABELED
    Y = one_hot(codes[labeled], codes.max() + 1)
    residuals = X[labeled] - Y @ (Y.T @ X[labeled] / Y.sum(axis=0)[:, None])
    # One imaginary row with the total spread covers the case of one label a class.
    within = (np.sum(residuals**2 / shape) / X.shape[1] + 1) / (len(Y) - Y.shape[1] + 1)
    return shape * max(within, 1e-3)


def prior_rows(scatter: Array, T: Array, n_rows: float, n_components: int) -> float:
    """Return nu: large if the features are uncorrelated within components, small if they are not.

    This is the oracle approximating shrinkage of Chen et al. (2010), applied to the spectrum of
    all rows without the C - 1 largest values, which the component means can explain. The prior
    is never worth more rows than a covariance has parameters.
    """
    n_parameters = len(T) * (len(T) + 1) / 2
    S, n_rest = scatter * T**-0.5, len(T) - n_components + 1
    S *= T[:, None] ** -0.5
    if n_rest <= 0:
        return n_parameters
    if len(T) > max(500, 10 * n_components):  # the rest of the spectrum is needed only in sums
        top = randomized_svd(S, n_components - 1, n_iter=3, random_state=0)[1]
    else:
        top = np.linalg.eigvalsh(S)[n_rest:]
    total, squares = S.trace() - top.sum(), np.vdot(S, S) - top @ top
    dispersion, noise = squares - total**2 / n_rest, (squares + total**2) / (n_rows + 1)
    if noise >= dispersion or dispersion < 1e-12 * top.max() ** 2:
        return n_parameters
    return min(n_parameters, n_rows * noise / (dispersion - noise))


def choose_prior(
    e_step: EStep, shrinkage: str | float, n_rows: float
) -> tuple[Prior, float, float]:
    """Return the prior, its share of a typical covariance, and the ridge that it guarantees.

    The ridge is the least variance that the prior adds in any direction, as a share of the mean
    variance of a feature (the rows have a total variance of 1).
    """
    kind, n_components = e_step.covariance_type, len(e_step.component_class)
    variances = target_variances(e_step.X, e_step.codes, kind == "spherical")
    has_matrices = kind in ("tied", "full")
    T = np.diag(variances) if has_matrices else variances
    rows_each = n_rows if kind == "tied" else n_rows / n_components
    narrowest = variances.min()

    if not isinstance(shrinkage, str):
        share = np.clip(shrinkage, 1e-9, 1 - 1e-6)  # nu is neither 0 nor infinite
        nu = rows_each * share / (1 - share)
    elif not has_matrices:
        nu = len(T) if kind == "diag" else 1
    else:
        nu = prior_rows(e_step.scatter[0], variances, n_rows, n_components)
        if kind == "full":
            # Under a diagonal T a large component is shrunk less than a small one, fits collinear
            # features more tightly, and takes all the rows. So T gets the data's correlations.
            nu = max(nu, len(T))
            diagonal_part = max(nu / (n_rows + nu), 1e-4)
            total = e_step.scatter[0] / n_rows
            total *= T.trace() / max(total.trace(), T.trace())
            T = diagonal_part * T + (1 - diagonal_part) * total
            narrowest = np.linalg.eigvalsh(T)[0]
    share = float(nu / (rows_each + nu))
    return Prior.of(nu, T), share, share * narrowest * len(T)


def initial_components(
    X: Array, codes: Array, per_class: int, rng: np.random.RandomState
) -> tuple[Array, Array]:
    """Return some rows and a component for each; class k owns ``per_class`` in a run.

    With one component a class these are the labeled rows. Otherwise, in the span of the C - 1
    leading principal components, where C means can stand out from the noise, rows take the class
    of the nearest labeled row and k-means splits each class.
    """
    labeled = np.flatnonzero(codes != UNLABELED)
    if per_class == 1:
        return labeled, codes[labeled]
    n_classes = codes.max() + 1
    pool = rng.permutation(np.flatnonzero(codes == UNLABELED))[: max(0, START_ROWS - len(labeled))]
    rows = np.concatenate([labeled, pool])
    V, classes = X[rows], codes[rows]
    V = principal_components(V, n_classes * per_class - 1).apply(V)
    if len(pool):
        nearest = pairwise_distances_argmin(V[len(labeled) :], V[: len(labeled)])
        classes[len(labeled) :] = classes[nearest]

    components = classes * per_class
    for k in range(n_classes):
        members = V[classes == k]
        n_parts = min(per_class, len(np.unique(members.round(6), axis=0)))
        components[classes == k] += KMeans(n_parts, n_init=3, random_state=rng).fit_predict(members)
    return rows, components
