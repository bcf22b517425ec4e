"""Implicitly constrained least squares keeps its guarantee, whatever the data."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_digits
from sklearn.linear_model import Ridge

from ssl_classic import ImplicitlyConstrainedLeastSquares, hide_labels, supervised_twin


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(
    seed=st.integers(0, 10**6),
    shape=st.tuples(st.integers(2, 4), st.integers(0, 8), st.integers(1, 30), st.integers(1, 25)),
    alpha=st.sampled_from([0, 0.01, 3]),
    max_iter=st.sampled_from([1, 3, 1000]),
    container=st.sampled_from([np.asarray, sparse.csr_array]),
)
def test_no_labeling_of_the_pool_prefers_the_supervised_fit(
    seed, shape, alpha, max_iter, container
):
    rng, (K, more, u, d) = np.random.default_rng(seed), shape
    y = np.r_[np.arange(K), rng.integers(K, size=more), np.full(u, np.nan)]
    X, weights = rng.standard_t(2, (len(y), d)) + rng.normal(0, 3, d), rng.uniform(0.2, 3, len(y))
    model = ImplicitlyConstrainedLeastSquares.textbook(alpha, max_iter=max_iter)

    def losses(rows):
        """Return each row's loss in each class, and the penalty, of the fit to these rows."""
        model.fit(container(X[rows]), y[rows], sample_weight=weights[rows])
        errors = (X @ model.coef_.T + model.intercept_)[:, None] - np.eye(K)
        return weights[:, None] * np.sum(errors**2, axis=2), alpha * np.sum(model.coef_**2)

    (before, penalty_before), (after, penalty) = losses(slice(-u)), losses(slice(None))
    gains = before - after
    worst = gains[np.arange(K + more), y[:-u].astype(int)].sum() + gains[-u:].min(axis=1).sum()
    assert worst + penalty_before - penalty >= model.guaranteed_gain_ - 1e-7 * before.sum()
    assert model.guaranteed_gain_ >= 0


@pytest.mark.parametrize("d", [3, 40])
def test_with_every_label_it_is_ridge_regression(d):
    rng, y = np.random.default_rng(0), np.arange(20) % 3
    X, weights = rng.normal(5, 1, (20, d)), rng.uniform(0, 2, 20)
    model = ImplicitlyConstrainedLeastSquares.textbook(2).fit(X, y, sample_weight=weights)
    assert_allclose(model.class_scores_, Ridge(2).fit(X, np.eye(3)[y], weights).predict(X))


def test_it_lowers_the_loss_where_the_labels_alone_overfit():
    X, y_true = (part[:600] for part in load_digits(return_X_y=True))
    y = hide_labels(y_true, per_class=6, random_state=0)
    model = ImplicitlyConstrainedLeastSquares.textbook()
    before, after = (
        np.sum((m.fit(X, y).decision_function(X) - np.eye(10)[y_true]) ** 2)
        for m in (supervised_twin(model), model)
    )
    assert after < before / 2


def test_class_shares_weigh_the_labels():
    X, y = np.random.default_rng(0).normal(size=(20, 2)), [0, 0, 0, 1] + [None] * 16
    model = ImplicitlyConstrainedLeastSquares.textbook(class_shares=[1, 7]).fit(X, y)
    weights = [1 / 3] * 3 + [3] + [1] * 16  # all rows are then 5 to 15, and so are the labels
    same = ImplicitlyConstrainedLeastSquares.textbook().fit(X, y, sample_weight=weights)
    assert_allclose(model.class_scores_, same.class_scores_)


def test_it_changes_nothing_if_the_supervised_fit_is_plausible_on_the_pool():
    X, y = [[0.0], [1.0], [0.1], [0.2], [0.3], [0.9]], [0, 1, None, None, None, None]
    model = ImplicitlyConstrainedLeastSquares.textbook().fit(X, y)
    assert_allclose(model.soft_labels_[:, 1:], X, atol=1e-12)
    assert_allclose(model.coef_, [[-1], [1]])


def test_a_matrix_too_large_to_invert_is_refused():
    y = np.r_[0, 1, np.full(10_000, np.nan)]
    with pytest.raises(ValueError, match=r"at most 10,000.*TruncatedSVD"):
        ImplicitlyConstrainedLeastSquares().fit(sparse.eye_array(len(y)), y)
