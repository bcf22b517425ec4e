import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_moons
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import check_estimator

from ssl_classic import PoissonLearning, SoftmaxRegression, hide_labels
from ssl_classic.model_selection import GreedyEnsemble
from ssl_classic.model_selection.ensemble import forward_selection


def test_selection_is_with_replacement_and_returns_to_its_best_step():
    P = np.array([[[1.0]], [[-2.0]], [[9.0]]])
    weights, history = forward_selection(P, lambda mean: -abs(mean.item()), 20, 2)
    assert_allclose(weights, [2 / 3, 1 / 3, 0])
    assert_allclose(history, [-1, -0.5, 0, -0.25, -0.2])


@pytest.mark.parametrize("metric", [None, "roc_auc"])
def test_it_finds_the_method_that_suits_the_data(metric):
    X, y = make_moons(300, noise=0.07, random_state=0)
    model = GreedyEnsemble([SoftmaxRegression(), LinearSVC(), PoissonLearning()], metric=metric)
    model.fit(X, hide_labels(y, 30, random_state=0))
    assert model.weights_[2] > 0.8
    assert model.score(X, y) > 0.98
    assert_allclose(model.predict_proba(X).sum(axis=1), 1)


def test_with_one_label_a_class_the_weights_are_equal():
    X, y = make_moons(60, noise=0.07, random_state=0)
    assert_allclose(GreedyEnsemble().fit(X, hide_labels(y, 2, random_state=0)).weights_, 1 / 3)


def test_scikit_learns_checks():
    check_estimator(GreedyEnsemble(cv=2, random_state=0), on_skip=None)
