import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.cluster import DBSCAN, KMeans
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.feature_selection import SelectFromModel, SelectKBest
from sklearn.metrics import roc_auc_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.semi_supervised import LabelSpreading

from ssl_classic import (
    ClusterThenLabel,
    GraphPropagation,
    GraphSpreading,
    LaplacianRLS,
    PoissonLearning,
    SelfTraining,
    SoftmaxRegression,
    hide_labels,
)
from ssl_classic.graph import KNNGraph, NeighborSearch
from ssl_classic.methods.cluster.cluster_kernel import ClusterKernel
from ssl_classic.model_selection import LabeledKFold, grid_scores, out_of_fold

X, Y_TRUE = make_blobs(120, 4, cluster_std=4, random_state=0)
X[1] = X[0]
Y = hide_labels(Y_TRUE, 18, random_state=0)


@pytest.mark.parametrize("cv", [3, "loo"])
@pytest.mark.parametrize(
    "model",
    [
        GraphSpreading(alpha=0.9),
        GraphSpreading(KNNGraph(1)),  # in pieces, some of which lose their only label
        GraphPropagation(),
        GraphPropagation(KNNGraph(1)),
        GraphPropagation(class_mass_normalization=False),
        GraphPropagation(smoothness=0.5, class_shares=[0.2, 0.3, 0.5]),
        LaplacianRLS(ridge=1e-5),
        LaplacianRLS(kernel="linear"),
        make_pipeline(PCA(2), PoissonLearning()),
        ClusterThenLabel(make_pipeline(PCA(2), KMeans(12)), random_state=0),
        ClusterThenLabel(DBSCAN(4)),
        make_pipeline(SelectFromModel(SoftmaxRegression(), max_features=2), GraphSpreading()),
        SoftmaxRegression(),
    ],
    ids=str,
)
def test_shared_work_gives_the_scores_of_separate_fits(model, cv):
    result = out_of_fold(model, X, Y, cv=cv)
    for _, test in LabeledKFold(18 if cv == "loo" else cv).split(X, Y):
        hidden = Y.copy()
        hidden[test] = np.nan
        fitted = clone(model).fit(X, hidden)
        expected = (fitted[-1] if isinstance(model, Pipeline) else fitted).class_scores_[test]
        assert_allclose(result.scores[np.searchsorted(result.rows, test)], expected, atol=1e-6)


def test_a_grid_searches_for_neighbours_once(monkeypatch):
    searches, search = [], NeighborSearch.among_themselves
    monkeypatch.setattr(
        NeighborSearch, "among_themselves", lambda s, k: searches.append(k) or search(s, k)
    )
    grid = {"graph": [KNNGraph(6), KNNGraph(12)], "alpha": [0.5, 0.99]}
    table = grid_scores(GraphSpreading(), grid, X, Y, metric="neg_log_loss")
    assert searches == [13] + [12] * 5  # and one for each fold's class shares
    assert table["score"].is_monotonic_decreasing
    worst = out_of_fold(GraphSpreading(**table["params"][3]), X, Y)
    assert worst.score("neg_log_loss") == pytest.approx(table["score"][3])


def test_the_inductive_protocol_removes_the_rows():
    sizes = []

    class Spy(GraphSpreading):
        def fit(self, X, y):
            sizes.append(len(X))
            return super().fit(X, y)

    out_of_fold(Spy(), X, Y, cv=2, protocol="inductive")
    out_of_fold(Spy(), X, Y, cv=2)
    assert sizes == [111, 111, 120, 120]


def test_a_precomputed_graph_loses_the_columns_too():
    W = KNNGraph().fit(X).affinity_
    assert out_of_fold(GraphSpreading("precomputed"), W, Y, protocol="inductive").score() > 0.6


def test_metrics_are_taken_over_all_folds_with_the_users_classes():
    y = np.array(["no", "yes", "yes", None])[np.nan_to_num(Y, nan=3).astype(int)]
    result = out_of_fold(GraphSpreading(), X, y)
    assert result.score("roc_auc") == roc_auc_score(y[result.rows], result.scores[:, 1])
    assert result.score() == np.mean(result.predictions == y[result.rows])


@pytest.mark.filterwarnings("ignore:SelfTraining stopped")
@pytest.mark.parametrize("protocol", ["transductive", "inductive"])
def test_shuffled_labels_score_at_chance(protocol):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(300, 200)), hide_labels(np.arange(300) % 2, 200, random_state=0)
    models = [
        GraphSpreading(alpha=0.2),
        GraphPropagation(),
        ClusterKernel("rbf"),
        SelfTraining(max_iter=2, random_state=0),
        LabelSpreading("knn"),
        make_pipeline(SelectKBest(k=5), KNeighborsClassifier(1)),
    ]
    for result in out_of_fold(models, X, y, cv=3, protocol=protocol):
        assert 0.39 < result.score() < 0.61


@pytest.mark.parametrize(
    ("options", "y", "cause"),
    [
        ({"protocol": "both"}, Y, "protocol"),
        ({"cv": "all"}, Y, "cv"),
        ({}, hide_labels(Y_TRUE, per_class=1), "No label can be held out"),
    ],
)
def test_bad_input_names_its_cause(options, y, cause):
    with pytest.raises(ValueError, match=cause):
        out_of_fold(GraphSpreading(), X, y, **options)
