"""Laplacian RLS, the Laplacian SVM and the smooth network."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.datasets import make_moons
from sklearn.kernel_ridge import KernelRidge
from sklearn.svm import LinearSVC

from ssl_classic import LaplacianRLS, LaplacianSVM, SmoothMLP, hide_labels
from ssl_classic.graph import KNNGraph
from ssl_classic.graph.batches import batches
from ssl_classic.graph.roughness import kernel_roughness
from ssl_classic.methods.smoothness import manifold
from ssl_classic.methods.smoothness.smooth_mlp import Penalties, loss_and_gradients
from ssl_classic.solvers.kernels import KernelFeatures
from tests.reference.manifold import GRAPH, kernel_matrix, laplacian

X = np.random.default_rng(0).normal(size=(120, 3)) + 2 * np.eye(3)[np.arange(120) % 3] + 5
LABELED = np.arange(120) < 14
Y = np.where(LABELED, np.arange(120) % 3, np.nan)
SIGNS = 2.0 * (Y[:, None] == np.arange(3)) - 1
METHODS = [LaplacianRLS, LaplacianSVM, SmoothMLP]


def penalty(W, power):
    L = laplacian(W)
    return L @ np.linalg.matrix_power(L / W.sum(axis=1)[:, None], power - 1)


@pytest.mark.parametrize("power", [1, 2, 3, 4])
@pytest.mark.parametrize("kernel", ["rbf", "linear", "linear, by conjugate gradients"])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_laplacian_rls_minimises_its_default_objective(kernel, power, container, monkeypatch):
    monkeypatch.setattr(manifold, "DIRECT_FEATURES", 0 if "," in kernel else 3000)
    kernel, mean = kernel.split(",")[0], -1 / 3  # the classes weigh the same
    G, J = (
        kernel_matrix(X - X.mean(axis=0), kernel, 0.3),
        np.diag(np.maximum(SIGNS, 0) @ [1 / 5, 1 / 5, 1 / 4]) / 3,
    )
    system = J @ G + 0.01 * np.eye(120) + 3 * penalty(GRAPH, power) @ G / GRAPH.sum()
    expected = G @ np.linalg.solve(system, J @ (SIGNS - mean)) + mean
    S = np.delete(expected, LABELED, axis=0).clip(-1, 1)
    T = 1.25 * np.sqrt(S.var(axis=0).sum() / 6)
    shift = 106 / 120 * (T * np.log(3 * np.array([35, 35, 36]) / 106) - S.mean(axis=0))
    expected += shift - shift.mean()
    model = LaplacianRLS(GRAPH, kernel=kernel, ridge=0.01, smoothness=3, power=power, gamma=0.3)
    model.set_params(class_shares=[35, 35, 36])  # with the labels, 40 rows each
    assert_allclose(model.fit(container(X), Y).class_scores_, expected, atol=1e-4)
    assert_allclose(model.decision_function(container(X)), expected, atol=1e-4)


def test_without_smoothness_they_are_the_supervised_machines():
    mean = SIGNS[LABELED].mean(axis=0)
    ridge = KernelRidge(0.01 * 14, kernel="rbf", gamma=0.1).fit(X[LABELED], SIGNS[LABELED] - mean)
    model = LaplacianRLS(ridge=0.01, smoothness=0, gamma=0.1).fit(X, Y)
    assert_allclose(model.class_scores_, ridge.predict(X) + mean, atol=1e-4)

    svm = LinearSVC(C=0.5, intercept_scaling=1e4, dual=False, tol=1e-12).fit(X[LABELED], Y[LABELED])
    model = LaplacianSVM.textbook(kernel="linear", ridge=1, smoothness=0).fit(X, Y)
    assert_allclose(model.class_scores_, svm.decision_function(X), atol=1e-2)


@pytest.mark.parametrize("method", METHODS)
def test_a_weight_of_zero_hides_a_label(method):
    model = method.textbook(random_state=0)
    weighted = model.fit(X, Y, sample_weight=1.0 * (np.arange(120) > 0)).class_scores_
    assert_allclose(weighted, model.fit(X, np.r_[np.nan, Y[1:]]).class_scores_, atol=0.02)
    assert not np.allclose(weighted, model.fit(X, Y).class_scores_, atol=0.02)


def test_the_svm_descends_and_needs_only_its_support():
    model = LaplacianSVM.textbook(ridge=0.01, smoothness=0.001, gamma=0.05)
    y = np.where(np.arange(120) < 60, np.arange(120) % 3 == 0, np.nan)
    scores, support = model.fit(X, y).class_scores_, model.support_
    assert model.n_iter_ > 2 and np.all(np.diff(model.objective_history_) < 1e-12)
    assert len(support) < 50
    fewer = np.where(np.isin(np.arange(120), support), y, np.nan)
    assert_allclose(model.fit(X, fewer).class_scores_, scores, atol=1e-6)


@pytest.mark.parametrize(
    "model",
    [
        LaplacianRLS(max_landmarks=200, max_samples=2500),
        LaplacianSVM(max_landmarks=200, max_samples=2500),
        SmoothMLP(batch_size=500),
    ],
    ids=repr,
)
def test_the_approximations_for_large_data(model):
    X, truth = make_moons(3000, noise=0.08, random_state=0)
    y = hide_labels(truth, per_class=5, random_state=0)
    assert np.mean(model.set_params(random_state=0).fit_predict(X, y) == truth) > 0.98


@pytest.mark.parametrize("power", [1, 2, 3])
def test_a_sampled_penalty_is_near_the_whole_and_ignores_the_row_order(power):
    Z = np.random.default_rng(0).normal(size=(3000, 4))
    W, phi = KNNGraph(gamma=0).fit(Z).affinity_, KernelFeatures(Z[:10], 0.3)
    whole, sampled = (kernel_roughness(phi, Z, W, power, size) for size in (None, 1500))
    assert 0 < np.linalg.norm(sampled - whole) < 0.25 * np.linalg.norm(whole)
    assert_allclose(kernel_roughness(phi, Z[::-1], W[::-1, ::-1], power, 1500), sampled, atol=1e-9)


def test_too_large_a_kernel_is_refused():
    with pytest.raises(ValueError, match="max_landmarks=12500"):
        LaplacianRLS.textbook().fit(np.zeros((20_000, 1)), [0, 1] + [None] * 19_998)


def test_batches_are_unbiased():
    labels, rng = np.maximum(SIGNS, 0), np.random.default_rng(0)
    stream = batches(X, labels, sparse.csr_array(GRAPH), 10, rng)
    sums = [(np.sum(B * (L @ B)), np.sum(B * T)) for (B, T, L), _ in zip(stream, range(500))]  # noqa: B905
    expected = np.sum(X * (laplacian(GRAPH) @ X)), np.sum(X * labels)
    assert_allclose(np.mean(sums, axis=0), expected, rtol=0.03)


@pytest.mark.parametrize("layer", ["output", "hidden"])
def test_the_networks_gradient(layer):
    shapes, penalties = (
        [(3, 4), (4,), (4, 3), (3,)],
        Penalties(3, layer, 0.7, np.r_[2, 3, 5] / 10, 0.1),
    )
    data = X - 5, np.maximum(SIGNS, 0) / 14, laplacian(GRAPH) / GRAPH.sum()

    def evaluate(theta):
        weights = [w.reshape(s) for w, s in zip(np.split(theta, [12, 16, 28]), shapes, strict=True)]
        return loss_and_gradients(weights, *data, penalties)

    theta = np.random.default_rng(0).normal(size=31)
    exact = np.concatenate([gradient.ravel() for gradient in evaluate(theta)[1]])
    assert_allclose(exact, approx_fprime(theta, lambda t: evaluate(t)[0]), atol=1e-5)


@pytest.mark.parametrize("method", METHODS)
def test_without_smoothness_the_pool_and_the_graph_are_ignored(method):
    alone = method(smoothness=0, random_state=0).fit(X[LABELED], Y[LABELED]).predict(X)
    assert_array_equal(method(GRAPH, smoothness=0, random_state=0).fit(X, Y).predict(X), alone)


@pytest.mark.parametrize("method", [LaplacianRLS, LaplacianSVM])
def test_a_class_does_not_lose_its_rows_for_having_few_labels(method):
    rng, truth = np.random.default_rng(0), np.repeat([0, 1, 0, 1], [200, 5, 150, 150])
    Z = rng.normal(size=(505, 20)) + 0.7 * truth[:, None]
    y = np.where(np.arange(505) < 205, truth, np.nan)
    plain, told, estimated = (
        np.mean((method(class_shares=q).fit_predict(Z, y) == truth)[205:])
        for q in ("labels", 0.5, None)
    )
    assert plain < 0.6 and estimated > max(0.75, told - 0.01)
