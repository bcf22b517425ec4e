import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.decomposition import PCA

from ssl_classic.solvers.components import principal_components


@pytest.mark.parametrize("d", [20, 1200])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_components_equal_those_of_a_full_decomposition(d, container):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 3)) * [9, 5, 3] @ rng.normal(size=(3, d)) + rng.normal(2, 1, (80, d))
    ours, full = principal_components(container(X), 3), PCA(3, svd_solver="full").fit(X)
    assert_allclose(ours.shares, full.explained_variance_ratio_)
    assert_allclose(abs(ours.apply(container(X))), abs(full.transform(X)), atol=1e-6)
