import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize
from scipy.special import rel_entr, softmax

from ssl_classic.auto import relevance
from ssl_classic.auto.relevance import RelevanceRegression
from ssl_classic.auto.views import local_whitening
from ssl_classic.auto.weighting import aggregate


@pytest.mark.parametrize("m", [0, 10, 2000])
def test_the_weights_minimise_the_objective_of_the_manual(m):
    rng, prior = np.random.default_rng(0), np.array([0.1, 0.2, 0.3, 0.4])
    errors = rng.normal(size=(m, 2)) / 4 + rng.normal(size=(4, m, 2)) / 5
    errors[3] *= 1.5
    v = (1 + m / 10) ** -0.5

    def objective(logits):
        w = softmax(logits)
        together, alone = np.sum(np.tensordot(w, errors, 1) ** 2), w @ np.sum(errors**2, (1, 2))
        return 2 * m**0.5 * np.log((1 - v) * together + v * alone + 4) + rel_entr(w, prior).sum()

    best = softmax(minimize(objective, np.zeros(4)).x)
    assert_allclose(aggregate(errors, prior, m), best, atol=2e-3)


def test_relevance_finds_two_columns_among_thirty(monkeypatch):
    X = np.random.default_rng(0).choice([-1.0, 1.0], (500, 30))
    y = (X[:, 3] > 0) | (X[:, 7] > 0)
    given = np.where(np.arange(500) < 40, y, np.nan)
    assert RelevanceRegression().fit(X, given).score(X[40:], y[40:]) > 0.98
    monkeypatch.setattr(relevance, "RATE", 0)
    assert RelevanceRegression().fit(X, given).score(X[40:], y[40:]) < 0.9


def test_local_whitening_shrinks_the_directions_in_which_neighbours_differ():
    two_lines = np.column_stack([np.arange(40) // 2, np.arange(40) % 2 * 100.0])
    assert_allclose(local_whitening(two_lines), np.diag([2.5, 0.5]) ** 0.5 / [2.5, 0.5])
