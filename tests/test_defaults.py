"""Problems on which an estimator's assumption holds, and so its defaults must succeed."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

from ssl_classic import (
    ClusterThenLabel,
    GraphSpreading,
    PoissonLearning,
    SelfTraining,
    UncertaintyAwareSelfTraining,
    hide_labels,
)
from ssl_classic.shares import evident_shares
from ssl_classic.solvers.units import class_separation
from tests.estimators import NAMES, build

UNSUITED = {"AutoSSL", "ExactTransductiveSVM", "MultinomialEM"}


@pytest.mark.parametrize("name", [name for name in NAMES if name not in UNSUITED])
@pytest.mark.parametrize("labels", [{"per_class": 3}, {"n_labeled": 40}], ids=str)
def test_unequal_clusters_among_features_of_noise(name, labels):
    y_true = np.repeat([0, 1], [190, 10])
    X = np.random.default_rng(0).normal(size=(200, 10))
    X[:, 0] += 20 * y_true
    predicted = build(name).fit_predict(X, hide_labels(y_true, random_state=0, **labels))
    assert np.mean(predicted == y_true) > 0.98


def test_spreading_goes_far_along_a_curve_but_does_not_flood_a_well_mixed_graph():
    y_true = np.arange(400) % 2
    X = np.random.default_rng(0).normal(size=(400, 50)) + 0.5 * y_true[:, None]
    y = np.where(np.isin(np.arange(400), [*range(20), 21, 23]), y_true, np.nan)
    assert np.mean(GraphSpreading(alpha=0.99).fit_predict(X, y) == y_true) < 0.7
    assert np.mean(GraphSpreading().fit_predict(X, y) == y_true) > 0.8
    assert GraphSpreading().fit(X[:, :1], y).alpha_ == 0.99


def test_only_a_feature_that_parts_the_classes_is_widened():
    codes = np.repeat([0, 1], 4)
    X = np.random.default_rng(0).normal(size=(8, 50))
    X[:, 0] += 100 * codes
    X[:, 1], X[:, 2] = codes, 7  # ties may be chance
    assert_allclose(class_separation(X, codes), [4] + [1] * 49)


def test_shares_are_evident_across_a_gap_and_not_within_one_cluster():
    rng = np.random.default_rng(0)
    z = rng.normal(size=1000)
    clusters = z + 8 * (np.arange(1000) < 50)
    assert_allclose(evident_shares(np.outer(clusters - 2.5, [-1, 1])), [0.95, 0.05], atol=0.002)
    for single in (z, z - 2.5, rng.exponential(size=1000) - 4, np.exp(z) - 10):
        assert evident_shares(np.outer(single, [-1, 1])) is None


def test_uncertainty_aware_self_training_does_not_flood_a_class_when_balancing_stalls():
    rng = np.random.default_rng(0)
    y_true = rng.choice(4, 400, p=[0.46, 0.18, 0.18, 0.18])
    rates = np.where(np.arange(1000) % 10 == y_true[:, None], 0.04, 0.012)
    X = sparse.csr_array(rng.random(rates.shape) < rates, dtype=float)
    y = hide_labels(y_true, 30, random_state=0)
    model = UncertaintyAwareSelfTraining(random_state=0).fit(X, y)
    assert np.mean(model.pseudo_labels_ == 0) < 0.5


@pytest.mark.parametrize(
    "model", [SelfTraining(random_state=0), ClusterThenLabel(random_state=0)], ids=repr
)
def test_a_few_long_texts_do_not_decide_for_all(model):
    rng, y = np.random.default_rng(0), np.arange(900) % 3
    topics = rng.dirichlet(np.full(3000, 0.05), 3) + rng.dirichlet(np.full(3000, 0.05))
    lengths = 10 + rng.lognormal(2.5, 2, 900)
    X = sparse.csr_array(rng.poisson(topics[y] * lengths[:, None]))
    assert np.mean(model.fit_predict(X, hide_labels(y, per_class=5, random_state=0)) == y) > 0.97


def test_poisson_learning_heeds_many_labels_of_unequal_classes():
    X = np.random.default_rng(0).uniform(size=(1500, 2))
    y = (X[:, 0] > 0.88).astype(int)
    assert np.mean(PoissonLearning().fit_predict(X, hide_labels(y, 100, random_state=0)) == y) > 0.9
