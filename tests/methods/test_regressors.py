import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_swiss_roll
from sklearn.neighbors import KNeighborsRegressor

from ssl_classic import CoRegressor, GraphRegressor, LaplacianRLSRegressor
from ssl_classic.graph import KNNGraph
from ssl_classic.methods.disagreement import co_regressor
from ssl_classic.solvers.laplacian import system
from tests.reference.manifold import laplacian


def swiss_roll(n, n_labeled):
    X, t = make_swiss_roll(n, noise=0.1, random_state=0)
    return X, np.where(np.arange(n) < n_labeled, t, np.nan), t


@pytest.mark.parametrize("dense_nodes", [2000, 0])
@pytest.mark.parametrize(("s", "kappa"), [(0.1, 10), (0, 10), (2, 0), (0.1, 1000)])
def test_the_graph_regressor_minimises_its_objective(s, kappa, dense_nodes, monkeypatch):
    monkeypatch.setattr(system, "DENSE_NODES", dense_nodes)
    monkeypatch.setattr("ssl_classic.solvers.laplacian.multigrid.COARSEST_NODES", 4)
    X, y, _ = swiss_roll(300, 20)
    W, J = KNNGraph().fit(X).affinity_.toarray(), ~np.isnan(y) * (1.0 + np.arange(300) % 3)
    L, d = laplacian(W), W.sum(axis=1)
    A = np.diag(J) + (s or 1e-10) / d.mean() * (L + kappa * L / d @ L)
    model = GraphRegressor(W, smoothness=s, curvature=kappa).fit(X, y, sample_weight=J)
    assert_allclose(model.fitted_values_, np.linalg.solve(A, J * np.nan_to_num(y)), atol=1e-3)


def test_copies_share_a_value_and_a_lost_cluster_leans_to_the_nearest():
    X, y = np.c_[[0, 0, 1, 5, 6, 50, 51]], [1, 3, None, 8, None, None, None]
    model = GraphRegressor(KNNGraph(1)).fit(X, y)
    assert_allclose(model.transduction_[:5], [1, 3, 2, 8, 8], atol=1e-6)
    assert np.all(model.transduction_[5:] > 4.5)  # the mean label is 4
    assert model.unreached_.tolist() == [5, 6]


@pytest.mark.parametrize(
    ("method", "share"), [(GraphRegressor, 0.3), (LaplacianRLSRegressor, 0.3), (CoRegressor, 1)]
)
def test_the_pool_helps_on_a_manifold(method, share):
    X, y, t = swiss_roll(1000, 40)
    model = method(preprocessing=None)
    model.set_params(**{"random_state": 0} if "random_state" in model.get_params() else {})
    alone = KNeighborsRegressor(3).fit(X[:40], y[:40]).predict(X)
    assert np.std((model.fit_predict(X, y) - t)[40:]) < share * np.std((alone - t)[40:])


def test_coreg_teaches_a_row_a_round_and_states_its_limit(monkeypatch):
    X, y, _ = swiss_roll(300, 20)
    taught = ~np.isnan(CoRegressor(max_iter=5, random_state=0).fit(X, y).pseudo_labels_)
    assert taught.sum(axis=1).tolist() == [5, 5] and not taught[:, :20].any()
    monkeypatch.setattr(co_regressor, "MAX_LABELS", 19)
    with pytest.raises(ValueError, match="limited to 19 labeled rows"):
        CoRegressor().fit(X, y)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("curvature", [0, 30])
def test_weights_of_very_different_sizes_lose_no_digits(curvature):
    weights = np.array([1e-40, 1, 1, 3e-40])
    W = np.diag(weights, 1) + np.diag(weights, -1)
    model = GraphRegressor("precomputed", smoothness=0, curvature=curvature)
    assert_allclose(model.fit_predict(W, [0.0, None, None, None, 4.0]), [0, 3, 3, 3, 4], atol=1e-6)
