import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_digits, make_moons

from ssl_classic import PoissonLearning, PoissonMBO, hide_labels
from ssl_classic.graph import KNNGraph, smoothness


@pytest.fixture(scope="module")
def digits():
    X, y = load_digits(return_X_y=True)
    return KNNGraph().fit(X).affinity_, hide_labels(y, per_class=1, random_state=0), y


def test_it_meets_the_shares_lowers_the_cut_and_improves_on_its_start(digits):
    W, given, y = digits
    model = PoissonMBO("precomputed", class_shares=np.bincount(y)).fit(W, given)
    start = PoissonLearning("precomputed").fit_predict(W, given)
    assert np.abs(model.class_scores_.sum(axis=0) - np.bincount(y)).max() <= 3
    assert model.objective_history_[-1] == pytest.approx(smoothness(W, model.class_scores_) / 2)
    assert model.objective_history_[-1] < smoothness(W, np.eye(10)[start.astype(int)]) / 2
    assert np.mean(model.transduction_ == y) > np.mean(start == y)


def test_the_unit_of_the_weights_does_not_matter(digits):
    W, given, _ = digits
    model = PoissonMBO("precomputed")
    assert_array_equal(model.fit_predict(W / 1024, given), model.fit_predict(W, given))


def test_wrong_shares_cut_a_cluster():
    X, y = make_moons(400, noise=0.1, random_state=0)
    given = hide_labels(y, per_class=1, random_state=0)
    assert np.mean(PoissonMBO().fit_predict(X, given) == y) > 0.95
    assert np.mean(PoissonMBO(class_shares=[0.7, 0.3]).fit_predict(X, given) == y) < 0.85
