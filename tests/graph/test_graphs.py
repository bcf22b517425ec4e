import networkx as nx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.base import clone

from ssl_classic import GraphPropagation, PoissonLearning
from ssl_classic.graph import (
    FullGraph,
    KNNGraph,
    RadiusGraph,
    diagnose,
    from_networkx,
    laplacian,
    smoothness,
    to_networkx,
    walk_length,
)
from ssl_classic.graph.duplicates import distinct_rows, row_hashes
from tests.reference import graphs as reference

X = np.random.default_rng(0).normal(size=(80, 3)) * 7


def test_weights_follow_their_definitions():
    D = cdist(X, X)
    full = np.exp(-0.01 * D**2) - np.eye(80)
    knn = reference.knn_graph(X, 4, 0.01)
    for graph, expected in [
        (FullGraph(gamma=0.01), full),
        (RadiusGraph(9, gamma=0.01), full * (D <= 9)),
        (KNNGraph(4, gamma=0.01), knn),
        (KNNGraph(4, gamma=0.01, mutual=True), knn * np.isclose(knn, full)),
    ]:
        assert_allclose(graph.fit(X).affinity_.toarray(), expected, atol=1e-12)


@pytest.mark.parametrize("graph", [KNNGraph(), RadiusGraph(), FullGraph()], ids=repr)
def test_default_graphs_are_symmetric_loop_free_and_scale_free(graph):
    W = graph.fit(X).affinity_.toarray()
    assert_array_equal(W, W.T)
    assert not W.diagonal().any()
    assert_allclose(graph.fit(X * 1e3 + 5e4).affinity_.toarray(), W, atol=1e-9)


@pytest.mark.parametrize("container", [np.array, np.float32, sparse.csr_array])
def test_copies_are_found_even_when_hashes_collide(container):
    rows = container(np.array([[1.0, 0], [2, 0], [1, -0.0], [0, 0], [0, 1], [0, 0]]))
    first, position = distinct_rows(rows, row_hashes(rows))
    assert (first.tolist(), position.tolist()) == ([0, 1, 3, 4], [0, 1, 0, 2, 3, 2])
    assert distinct_rows(rows, np.zeros(6, np.uint64))[1][:3].tolist() == [0, 1, 0]


def test_a_fitted_graph_is_reused_only_for_its_own_data_and_parameters():
    y = np.r_[0, 1, np.full(78, np.nan)]
    graph = KNNGraph().fit(X)
    assert clone(PoissonLearning(graph)).fit(X, y).graph_.node_affinity_ is graph.node_affinity_
    for model, data, expected in [
        (GraphPropagation(graph), X[::-1], KNNGraph().fit(X[::-1])),
        (clone(GraphPropagation(graph)).set_params(graph__n_neighbors=3), X, KNNGraph(3).fit(X)),
        (GraphPropagation(graph.narrowed(3)), X, KNNGraph(3).fit(X)),
    ]:
        assert_allclose(model.fit(data, y).graph_.affinity_.toarray(), expected.affinity_.toarray())
    assert graph.n_neighbors == 10


def test_quadratic_graphs_are_refused_before_they_are_built():
    many = np.random.default_rng(0).normal(size=(20_000, 2))
    for graph in (FullGraph(), RadiusGraph(100)):
        with pytest.raises(ValueError, match="KNNGraph"):
            graph.fit(many)


def test_smoothness_is_the_laplacians_quadratic_form():
    W = reference.knn_graph(X, 4, 0.01)
    assert_allclose(smoothness(W, X), np.trace(X.T @ reference.laplacian(W) @ X))
    assert_allclose(laplacian(W, normalized=True).diagonal(), 1)
    with pytest.raises(ValueError, match="80 nodes"):
        smoothness(W, [1, 2])


@pytest.mark.parametrize(
    ("W", "cause"), [(np.ones((2, 3)), "square"), (-np.ones((2, 2)), "Negative")]
)
def test_impossible_affinities_are_refused(W, cause):
    with pytest.raises(ValueError, match=cause):
        GraphPropagation("precomputed").fit(W, [0, 1])


def test_networkx_in_and_out():
    G = nx.Graph()
    G.add_weighted_edges_from([("a", (1, 2), 9), ((1, 2), 7, 1), (7, frozenset(), 9)])
    nx.set_node_attributes(G, {"a": "left", frozenset(): "right"}, "side")
    expected = {"a": "left", (1, 2): "left", 7: "right", frozenset(): "right"}
    assert GraphPropagation().label_nodes(G, "side") == expected
    W, y, _ = from_networkx(G, "side")
    assert_array_equal(from_networkx(to_networkx(W, label=y)).W.toarray(), W.toarray())
    with pytest.raises(ValueError, match="'colour'"):
        GraphPropagation().label_nodes(G, "colour")


def test_the_diagnosis_finds_the_rows_that_no_label_reaches():
    report = diagnose(
        KNNGraph().fit(np.vstack([X, X[:20] + 1e3])), np.r_[0, 1, np.full(98, np.nan)]
    )
    assert report.component_sizes.tolist() == [80, 20]
    assert report.unreached.tolist() == list(range(80, 100))


def test_a_large_graph_answers_in_the_order_of_the_rows():
    points = np.random.default_rng(0).uniform(size=(51_000, 2))
    W = KNNGraph(3).fit(points).affinity_
    assert all(cdist(points[[i]], points)[0].argsort()[1] in W[[i]].indices for i in range(20))
    y = np.where(np.arange(51_000) < 2000, points[:, 0] > 0.5, np.nan)
    assert np.mean(GraphPropagation().fit_predict(points, y) == (points[:, 0] > 0.5)) > 0.98


@pytest.mark.parametrize("preprocessing", ["auto", None])
def test_a_scaled_graph_is_reused_whatever_the_methods_preprocessing(preprocessing):
    wide, y = X * [1, 1, 1000], np.r_[0, 1, np.full(78, np.nan)]
    expected = GraphPropagation().fit(wide, y)
    for graph in (KNNGraph().fit(wide), expected.graph_):
        model = GraphPropagation(graph, preprocessing=preprocessing).fit(wide, y)
        assert model.graph_.node_affinity_ is graph.node_affinity_
        assert_allclose(model.predict_proba(wide + 1), expected.predict_proba(wide + 1))
        assert_allclose(model.graph_.affinity_to(wide).data, graph.affinity_to(wide).data)


@pytest.mark.parametrize("graph", [KNNGraph(4, gamma=0), KNNGraph(4, metric="euclidean")], ids=repr)
def test_a_gamma_or_a_metric_keeps_the_units(graph):
    wide, y = X * [1, 1, 1000], np.r_[0, 1, np.full(78, np.nan)]
    for fitted in (GraphPropagation(graph).fit(wide, y).graph_, clone(graph).fit(wide)):
        assert_array_equal(fitted.affinity_.toarray() > 0, reference.knn_graph(wide, 4, 0) > 0)


@pytest.mark.parametrize("kind", [KNNGraph, FullGraph])
def test_a_gamma_at_which_the_weights_underflow_is_refused(kind):
    with pytest.raises(ValueError, match="gamma=1000 is too large"):
        kind(gamma=1000).fit(X)


def test_given_distances_may_have_copies_and_unreached_rows():
    points = np.vstack([X, X[:5], X[:20] + 1e3])
    y = np.r_[0, 1, np.full(103, np.nan)]
    expected = GraphPropagation(class_shares=0.4, preprocessing=None).fit(points, y)
    model = GraphPropagation(KNNGraph(metric="precomputed"), class_shares=0.4)
    model.fit(cdist(points, points), y)
    assert len(model.unreached_) == 20
    assert_allclose(model.class_scores_, expected.class_scores_, atol=1e-6)
    assert_array_equal(model.predict(cdist(X + 1, points)), expected.predict(X + 1))


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("shape", [(4, 4, 3), (4, 4, 4, 3, 3)])
def test_tied_neighbours_share_their_places_in_any_order(shape, container):
    cells = np.array(list(np.ndindex(shape)))
    table = np.hstack([np.eye(size)[cells[:, j]] for j, size in enumerate(shape)])
    table = cells * 1.0 if len(shape) == 3 else table  # few columns are searched by a tree
    order = np.random.default_rng(0).permutation(len(table))
    graph, other = (KNNGraph(5).fit(container(Z)) for Z in (table, table[order, ::-1]))
    W = graph.affinity_.toarray()
    assert_allclose(other.affinity_.toarray(), W[np.ix_(order, order)], atol=1e-9)
    new = other.affinity_to(table[:9, ::-1]).toarray()
    assert_allclose(new, graph.affinity_to(table[:9]).toarray()[:, order], atol=1e-9)
    assert_allclose(KNNGraph(9).fit(table).narrowed(5).affinity_.toarray(), W, atol=1e-9)


def test_two_rows_that_tie_for_one_place_get_half_each():
    graph = KNNGraph(1, metric="euclidean", sharpness=0).fit([[0.0], [2.0], [4.0]])
    assert_allclose(graph.affinity_to([[1.0]]).toarray(), [[0.5, 0.5, 0]])
    assert_allclose(graph.affinity_.toarray()[1], [0.75, 0, 0.75])
    assert graph.node_affinity_.indices.dtype == np.int32  # wider ones slow the solvers


def test_the_walk_length_is_the_squared_depth_from_the_hub():
    W = nx.to_scipy_sparse_array(nx.disjoint_union(nx.path_graph(21), nx.complete_graph(5))) * 1.0
    W[0, 1] = W[1, 0] = 2  # node 1 is the hub, and 19 of 21 nodes lie within 17 edges of it
    assert walk_length(W) == 17**2
