"""Problems on which an estimator's assumption holds, and so its defaults must succeed."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.datasets import make_blobs, make_moons

from ssl_classic import (
    ClusterKernel,
    ClusterThenLabel,
    GraphSpreading,
    PoissonLearning,
    SmoothMLP,
    UncertaintyAwareSelfTraining,
    hide_labels,
    supervised_twin,
)
from ssl_classic.graph import KNNGraph
from tests.estimators import NAMES, build

UNSUITED = {"AutoSSL", "ExactTransductiveSVM", "MultinomialEM"}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in UNSUITED])
@pytest.mark.parametrize("labels", [{"per_class": 3}, {"n_labeled": 40}], ids=str)
def test_unequal_clusters_among_features_of_noise(name, labels):
    y_true = np.repeat([0, 1], [190, 10])
    X = np.random.default_rng(0).normal(size=(200, 10))
    X[:, 0] += 20 * y_true
    predicted = build(name).fit_predict(X, hide_labels(y_true, random_state=0, **labels))
    # One of co-training's views is then nothing but noise, as are most of a random tree's splits.
    assert np.mean(predicted == y_true) > (0.97 if name in ("CoTraining", "CoForest") else 0.98)


def test_spreading_does_not_flood_a_well_mixed_graph():
    y_true = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 50)) + 0.5 * y_true[:, None]
    y = np.where(np.isin(np.arange(400), [*range(20), 21, 23]), y_true, np.nan)
    assert np.mean(GraphSpreading.textbook(alpha=0.99).fit_predict(X, y) == y_true) < 0.7
    assert np.mean(GraphSpreading().fit_predict(X, y) == y_true) > 0.8


def test_uncertainty_aware_self_training_does_not_flood_a_class_when_balancing_stalls():
    rng = np.random.default_rng(0)
    y_true = rng.choice(4, 400, p=[0.46, 0.18, 0.18, 0.18])
    rates = np.where(np.arange(1000) % 10 == y_true[:, None], 0.04, 0.012)
    X = sparse.csr_array(rng.random(rates.shape) < rates, dtype=float)
    y = hide_labels(y_true, 30, random_state=0)
    model = UncertaintyAwareSelfTraining(random_state=0).fit(X, y)
    assert np.mean(model.pseudo_labels_ == 0) < 0.5


@pytest.mark.parametrize(
    "name",
    sorted(set(NAMES) - {"CoForest", "ExactTransductiveSVM", "GaussianEM", "GraphSpreading"}),
)
def test_a_few_long_texts_do_not_decide_for_all(name):
    model = build(name)
    rng, y = np.random.default_rng(0), np.arange(900) % 3
    topics = rng.dirichlet(np.full(3000, 0.05), 3) + rng.dirichlet(np.full(3000, 0.05))
    lengths = 10 + rng.lognormal(2.5, 2, 900)
    X = sparse.csr_array(rng.poisson(topics[y] * lengths[:, None]))
    least = 0.97 if name in ("SelfTraining", "ClusterThenLabel") else 0.93
    assert np.mean(model.fit_predict(X, hide_labels(y, per_class=5, random_state=0)) == y) > least
    assert np.mean(model.predict(X) == y) > least


def test_poisson_learning_heeds_many_labels_of_unequal_classes():
    X = np.random.default_rng(0).uniform(size=(1500, 2))
    y = (X[:, 0] > 0.88).astype(int)
    assert np.mean(PoissonLearning().fit_predict(X, hide_labels(y, 100, random_state=0)) == y) > 0.9


def test_poisson_learning_is_screened_where_weak_links_would_swamp_the_labels():
    rows = np.arange(600)
    X, y_true = (rows + 3.0 * (rows // 50))[:, None], rows // 25 % 3  # two classes to an island
    y = hide_labels(y_true, 90, random_state=0)
    exact, model = PoissonLearning.textbook(KNNGraph()).fit(X, y), PoissonLearning().fit(X, y)
    assert np.mean(exact.transduction_ == y_true) < 0.7
    assert np.mean(model.transduction_ == y_true) > 0.8
    assert model.screening_ > 0


def test_the_cluster_kernel_takes_clusters_in_many_dimensions_and_the_graph_on_curves():
    y_true = np.arange(600) % 2
    X = np.random.default_rng(0).normal(size=(600, 200)) + 0.25 * y_true[:, None]
    y = hide_labels(y_true, 30, random_state=0)
    assert ClusterKernel("graph").fit(X, y).score(X, y_true) < 0.82
    assert ClusterKernel().fit(X, y).score(X, y_true) > 0.88
    X, y_true = make_moons(400, noise=0.05, random_state=0)
    for n_labeled in (2, 4, 20):
        y = hide_labels(y_true, n_labeled, random_state=0)
        assert ClusterKernel().fit(X, y).score(X, y_true) == 1


def topics(shares, strength, n=900, words=3000):
    """Short texts, in each of which a twelfth of the words is more frequent."""
    rng = np.random.default_rng(0)
    y = rng.choice(len(shares), n, p=shares)
    rates = 0.006 + strength * (np.arange(words) % 12 == y[:, None])
    return rng.poisson(rates), y, rng


def test_an_unsure_network_does_not_give_every_row_to_the_commonest_class():
    X, y_true, _ = topics([0.4, 0.15, 0.15, 0.15, 0.15], 0.024)
    y = hide_labels(y_true, 80, random_state=0)
    assert np.mean(SmoothMLP(random_state=0).fit_predict(sparse.csr_array(X), y) == 0) < 0.7


def test_clusters_of_texts_follow_topics_and_not_common_words():
    X, y_true, rng = topics([1 / 3] * 3, 0.05)
    X[:, :6] = rng.poisson(rng.exponential(2, (len(X), 6)))
    y = hide_labels(y_true, per_class=10, random_state=0)
    model = ClusterThenLabel(random_state=0)
    assert np.mean(model.fit_predict(sparse.csr_array(X), y) == y_true) > 0.9


def test_uncertainty_aware_self_training_follows_a_curved_gap():
    X, y_true = make_moons(1000, noise=0.1, random_state=0)
    model = UncertaintyAwareSelfTraining(random_state=0)
    assert model.fit(X, hide_labels(y_true, 40, random_state=0)).score(X, y_true) > 0.97


@pytest.mark.parametrize("name", [n for n in NAMES if n not in UNSUITED | {"GaussianEM"}])
def test_a_year_beside_the_words_changes_little(name):
    X, y_true, rng = topics([1 / 3] * 3, 0.1, n=400)
    y = hide_labels(y_true, per_class=10, random_state=0)
    with_year = sparse.csr_array(np.column_stack([X, rng.integers(1990, 2020, 400)]))
    without = np.mean(build(name).fit_predict(sparse.csr_array(X), y) == y_true)
    assert np.mean(build(name).fit(with_year, y).predict(with_year) == y_true) > without - 0.04


@pytest.mark.parametrize("noise", [0.05, 0.1])
def test_uneven_labels_do_not_make_poisson_learning_cut_a_cluster(noise):
    X, y_true = make_moons(1000, noise=noise, random_state=0)
    y = np.where(np.cumsum(y_true == 0) <= 22, y_true, np.nan)
    y[np.flatnonzero(y_true == 1)[10:]] = np.nan
    assert np.mean(PoissonLearning().fit_predict(X, y) == y_true) > 0.99


def test_roughly_right_shares_keep_separate_clusters_whole():
    X, y_true = make_blobs([400, 50, 50], centers=20 * np.eye(3), random_state=0)
    model = PoissonLearning(class_shares=[0.85, 0.08, 0.07])
    assert np.all(model.fit_predict(X, hide_labels(y_true, per_class=2, random_state=0)) == y_true)


def test_one_confident_class_does_not_outgrow_a_few_labels():
    rng = np.random.default_rng(4)
    y_true, common = rng.integers(5, size=1000), 1 / np.arange(10, 3010)
    rates = np.array([common + rng.permutation(common) for _ in range(5)]) / (2 * common.sum())
    X = sparse.csr_array(rng.poisson(rates[y_true] * rng.lognormal(3.7, 0.7, (1000, 1))))
    y = hide_labels(y_true, per_class=5, random_state=0)
    model = UncertaintyAwareSelfTraining(random_state=0)
    assert (
        model.fit(X, y).score(X, y_true) > supervised_twin(model).fit(X, y).score(X, y_true) - 0.07
    )


@pytest.mark.parametrize("name", ["GraphPropagation", "LaplacianRLS", "TransductiveSVM"])
def test_a_small_vocabulary_is_still_one_of_texts(name):
    rng = np.random.default_rng(0)
    y_true, common = rng.integers(3, size=600), 1 / np.arange(10, 510)
    rates = np.array([common + rng.permutation(common) for _ in range(3)]) / (2 * common.sum())
    X = sparse.csr_array(rng.poisson(rates[y_true] * rng.lognormal(3.7, 0.7, (600, 1))))
    y = hide_labels(y_true, per_class=10, random_state=0)
    assert np.mean(build(name).fit_predict(X, y) == y_true) > 0.8
