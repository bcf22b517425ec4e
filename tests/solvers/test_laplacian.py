"""The iterative path, forced on graphs small enough for an exact answer."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from ssl_classic import GraphPropagation, GraphSpreading, PoissonLearning
from ssl_classic.graph import KNNGraph
from ssl_classic.solvers.laplacian import multigrid
from ssl_classic.solvers.laplacian import system as laplacian
from tests.reference import graphs as reference


@pytest.fixture(params=[0, 10_000], ids=["iterative", "direct"], autouse=True)
def path(request, monkeypatch):
    monkeypatch.setattr(laplacian, "DENSE_NODES", request.param)
    monkeypatch.setattr(multigrid, "COARSEST_NODES", 4)
    monkeypatch.setattr(multigrid, "THREAD_EDGES", 1000)


def chain(weights):
    return sparse.diags_array([weights, weights], offsets=[1, -1]).tocsr()


def random_graph(rng, n=300, orders=0):
    W = sparse.triu(KNNGraph(5, gamma=0).fit(rng.normal(size=(n, 3))).affinity_).tocsr()
    W.data = 10 ** rng.uniform(-orders, 0, W.nnz)
    return W + W.T


def clusters(rng, link):
    W = sparse.block_diag([random_graph(rng, 75) for _ in range(4)], format="lil")
    for i, j, w in [(0, 80, link), (81, 160, link), (161, 230, 2 * link)]:
        W[i, j] = W[j, i] = w
    return W.tocsr()


def at_the_ends(n):
    return np.r_[0, np.full(n - 2, np.nan), 1]


def small_worlds(rng, link):
    """Two random graphs, the second with no label of its own and barely attached."""
    W = sparse.block_diag(
        [sparse.random_array((n, n), density=8 / n, rng=rng) for n in (260, 40)], "lil"
    )
    W[0, 270] = link
    return laplacian.without_loops(sparse.csr_array(W + W.T))[np.r_[0:259, 260:300, 259]][
        :, np.r_[0:259, 260:300, 259]
    ]


HARD = {
    "small worlds": lambda rng: small_worlds(rng, 1e-7),
    "chain": lambda rng: chain(rng.uniform(0.1, 1, 299)),
    "wild chain": lambda rng: chain(10 ** rng.uniform(-30, 0, 299)),
    "30 orders": lambda rng: random_graph(rng, orders=30),
    "200 orders": lambda rng: random_graph(rng, orders=200),
    "weak links": lambda rng: clusters(rng, 1e-6),
    "vanishing links": lambda rng: clusters(rng, 1e-30),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", HARD)
def test_badly_conditioned_graphs_give_the_exact_harmonic_function(kind, seed):
    W, y = HARD[kind](np.random.default_rng(seed)), at_the_ends(300)
    model = GraphPropagation("precomputed", class_mass_normalization=False).fit(W, y)
    assert model.converged_
    assert_allclose(
        model.class_scores_, reference.harmonic_without_subtraction(W.toarray(), y), atol=1e-4
    )


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", HARD)
def test_poisson_learning_on_badly_conditioned_graphs(kind, seed):
    # With one source and one sink, U is the harmonic function, shifted and scaled.
    W, y = HARD[kind](np.random.default_rng(seed)), at_the_ends(300)
    f = reference.harmonic_without_subtraction(W.toarray(), y)[:, 1]
    U = PoissonLearning.textbook("precomputed").fit(W, y).class_scores_[:, 1]
    assert_allclose(U / np.ptp(U), f - np.average(f, weights=W.sum(axis=1)), atol=1e-4)


def test_spreading_is_right_where_the_scores_have_faded():
    W, y = chain(np.ones(1000)), at_the_ends(1001)
    exact = reference.spreading(W.toarray(), y, 0.9)
    assert exact.sum(axis=1).min() < 1e-90
    model = GraphSpreading("precomputed", alpha=0.9).fit(W, y)
    assert_allclose(model.class_scores_, exact / exact.sum(axis=1, keepdims=True), atol=1e-3)


def test_a_very_long_chain_is_cut_in_the_middle():
    predicted = GraphPropagation("precomputed").fit_predict(
        chain(np.ones(49_999)), at_the_ends(50_000)
    )
    assert_array_equal(predicted, np.arange(50_000) >= 25_000)


SHAPES = {
    "star": lambda rng: sparse.coo_array(
        (np.ones(399), (np.zeros(399), range(1, 400))), (400, 400)
    ),
    "pairs": lambda rng: sparse.diags_array(np.arange(1, 400) % 2.0, offsets=1),
    "no edge": lambda rng: sparse.coo_array((400, 400)),
    "grid": lambda rng: sparse.kronsum(chain(np.ones(19)), chain(np.ones(19))),
    "fading chain": lambda rng: chain(0.97 ** np.arange(399)),
    "random": lambda rng: sparse.random_array((400, 400), density=0.02, rng=rng),
}


@pytest.mark.parametrize("n_columns", [1, 3, 7])
@pytest.mark.parametrize("kind", SHAPES)
def test_any_shape_of_graph_takes_few_steps(kind, n_columns):
    rng = np.random.default_rng(0)
    W = SHAPES[kind](rng)
    W = laplacian.without_loops(sparse.csr_array(W + W.T))
    ground = 1e-4 + 100 * (rng.random(400) < 0.01)
    B = np.asfortranarray(rng.normal(size=(400, n_columns)) * (np.arange(n_columns) != 1))
    exact = np.linalg.solve(np.diag(ground + W.sum(axis=1)) - W.toarray(), B)
    solution = laplacian.LaplacianSolver(W, ground).solve(B)
    assert solution.converged
    assert len(solution.history) < 30
    assert_allclose(solution.X, exact, atol=1e-5 * np.abs(exact).max())
