"""What Gaussian EM settles before its first step: the prior, and where the components start."""

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import pairwise_distances_argmin

from ...arrays import Array
from ...labels import UNLABELED, one_hot

#: Enough rows to place the components; EM then moves them with all rows.
START_ROWS = 5000


def target_variances(X: Array, codes: Array, spherical: bool) -> Array:
    """Return T: the variances of the centred X, scaled down to the spread within a class."""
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
    spectrum = np.linalg.eigvalsh(scatter / np.sqrt(T) / np.sqrt(T)[:, None])[::-1]
    rest = spectrum[n_components - 1 :]
    dispersion = np.sum((rest - rest.mean()) ** 2) if len(rest) else 0.0
    noise = (rest @ rest + rest.sum() ** 2) / (n_rows + 1)
    if noise >= dispersion or dispersion < 1e-12 * spectrum[0] ** 2:
        return n_parameters
    return min(n_parameters, n_rows * noise / (dispersion - noise))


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
    if n_classes * per_class <= min(V.shape) and np.any(V[0] != V):
        V = PCA(n_classes * per_class - 1, random_state=rng).fit_transform(V)
    if len(pool):
        nearest = pairwise_distances_argmin(V[len(labeled) :], V[: len(labeled)])
        classes[len(labeled) :] = classes[nearest]

    components = classes * per_class
    for k in range(n_classes):
        members = V[classes == k]
        n_parts = min(per_class, len(np.unique(members.round(6), axis=0)))
        components[classes == k] += KMeans(n_parts, n_init=3, random_state=rng).fit_predict(members)
    return rows, components
