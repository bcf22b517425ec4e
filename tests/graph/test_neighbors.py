import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.preprocessing import normalize

from ssl_classic.graph import NeighborSearch, neighbors
from ssl_classic.solvers import compiled


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "cityblock"])
@pytest.mark.parametrize("d", [2, 30])
@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
def test_exact_searches_agree_with_all_pairs(metric, d, container):
    X, Q = np.split(np.random.default_rng(0).normal(size=(230, d)), [200])
    search = NeighborSearch(container(X), metric)
    assert_array_equal(search.among_themselves(5).indices, cdist(X, X, metric).argsort()[:, 1:6])
    found = search.query(container(Q), 5)
    D = np.sort(cdist(Q, X, metric))[:, :5]
    assert_allclose(found.distances * search.unit, np.sqrt(2 * D) if metric == "cosine" else D)


@pytest.mark.parametrize("d", [20, 300])
def test_the_approximate_search_finds_nearly_all_neighbours(d):
    rng = np.random.default_rng(0)
    X = np.tanh(rng.normal(size=(12_200, 7)) @ rng.normal(size=(7, d)) / 3) + 1e4
    X[0] = 1e12
    X, Q = X[:12_000], X[12_000:]
    search = NeighborSearch(X)
    for found, truth in [
        (search.query(Q, 10).indices, cdist(Q, X).argsort()[:, :10]),
        (search.among_themselves(10).indices[1:200], cdist(X[1:200], X).argsort()[:, 1:11]),
    ]:
        assert np.mean([np.isin(a, b).mean() for a, b in zip(truth, found, strict=True)]) > 0.97
    assert_array_equal(search.query(Q[:1], 10).indices, search.query(Q, 10).indices[:1])


@pytest.mark.parametrize("scale", [1e-150, 1e150])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_extreme_scales_change_nothing(scale, metric):
    X = np.random.default_rng(0).normal(size=(50, 12))
    expected = NeighborSearch(X, metric).among_themselves(3).indices
    assert_array_equal(NeighborSearch(X * scale, metric).among_themselves(3).indices, expected)


def test_an_empty_text_is_nobodys_neighbour():
    X = sparse.random_array((40, 2000), density=0.01, format="lil", rng=0)
    X[0] = 0
    found = NeighborSearch(normalize(X.tocsr())).among_themselves(3)
    assert np.isinf(found.distances[0]).all()
    assert 0 not in found.indices[1:]


def test_too_many_rows_for_all_pairs_are_refused():
    with pytest.raises(ValueError, match="TruncatedSVD"):
        NeighborSearch(sparse.csr_array((neighbors.ALL_PAIRS_ROWS + 1, 100)))


@pytest.mark.parametrize("gap", [0, 30, 1e4])
def test_single_precision_loses_no_exact_neighbour(gap):
    X = np.random.default_rng(0).normal(size=(900, 12)) + gap * (np.arange(900) % 3)[:, None]
    found = NeighborSearch(X).among_themselves(4).indices
    assert_array_equal(found, cdist(X, X).argsort()[:, 1:5])


def test_exact_search_can_be_asked_for(monkeypatch):
    monkeypatch.setattr(neighbors, "EXACT_ROWS", 400)
    X = np.random.default_rng(0).normal(size=(500, 12))
    assert not NeighborSearch(X).is_exact
    found = NeighborSearch(X, exact=True).among_themselves(4).indices
    assert_array_equal(found, cdist(X, X).argsort()[:, 1:5])


@pytest.mark.parametrize("d", [1, 2, 7])
@pytest.mark.parametrize("kind", ["normal", "ties", "many scales"])
def test_the_compiled_tree_is_exact(kind, d, monkeypatch):
    monkeypatch.setattr(neighbors, "EXACT_ROWS", 0)
    X = np.random.default_rng(0).normal(size=(1100, d))
    X = {"normal": X, "ties": X.round(), "many scales": X**9}[kind]
    X, Q = X[:1024], X[1024:]
    search = NeighborSearch(X)
    for found, D in [
        (search.query(Q, 12), cdist(Q, X)),
        (search.query(Q[:1], 1), cdist(Q[:1], X)),
        (search.among_themselves(12), cdist(X, X) + np.diag(np.full(1024, np.inf))),
    ]:
        expected = np.sort(D)[:, : found.indices.shape[1]]
        assert_allclose(np.take_along_axis(D, found.indices, axis=1), expected, atol=1e-12)
        assert_allclose(found.distances * search.unit, expected, atol=1e-12)
        assert np.diff(np.sort(found.indices)).all()


def test_an_index_can_move_to_a_processor_with_other_vectors(monkeypatch):
    monkeypatch.setattr(neighbors, "EXACT_ROWS", 400)
    X = np.random.default_rng(0).normal(size=(600, 12))
    search = NeighborSearch(X)
    expected = search.query(X[:50], 5).indices
    monkeypatch.setattr(compiled, "WIDTH", 48 - compiled.WIDTH)
    assert_array_equal(pickle.loads(pickle.dumps(search)).query(X[:50], 5).indices, expected)
