"""The transductive SVM: its objective, its search and its defaults."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.datasets import load_digits, load_iris, make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import LinearSVC

from ssl_classic import LabeledOnly, TransductiveSVM, hide_labels
from tests.reference.published.TransductiveSVM import joachims
from tests.reference.tsvm import multiple_switching, svm_minimum

pytestmark = pytest.mark.filterwarnings("error")
KERNELS = ["linear", "rbf"]


def gaussians(n=120, d=5, distance=4.0, per_class=3, seed=0):
    X, y_true = make_blobs(n, centers=np.outer([0, distance], np.eye(d)[0]), random_state=seed)
    return X, hide_labels(y_true, per_class=per_class, random_state=seed), y_true


def accuracy(model, X, y, y_true):
    return np.mean(model.fit_predict(X, y) == y_true)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
def test_zero_unlabeled_cost_gives_the_supervised_svm(container):
    X, y, _ = gaussians(per_class=10)
    given = ~np.isnan(y)
    peer = LinearSVC(C=0.7, dual=False, tol=1e-10).fit(X[given] + 2, y[given])
    ours = TransductiveSVM(C=0.7, C_unlabeled=0).fit(container(X + 2), y)
    assert_allclose(ours.decision_function(X), peer.decision_function(X), atol=1e-3)


@pytest.mark.parametrize("max_switches", [1, None])
def test_svmlins_algorithm_is_within_reach(max_switches):
    X, y, _ = gaussians(106)
    w, labels = multiple_switching(X, y, lam=0.5, max_switches=max_switches)
    search = {"annealing_start": 1e-5 / 100, "annealing_rate": 1.5, "stage_tol": 0, "n_restarts": 0}
    ours = TransductiveSVM("linear", 1 / 6, 1 / 100, 0.5, max_switches=max_switches, **search)
    ours.fit(X, y)
    assert_array_equal(ours.transduction_, labels)
    assert_allclose(np.append(ours.coef_, ours.intercept_), w, atol=1e-3)
    slack = np.maximum(0, 1 - (2 * labels - 1) * (X @ w[:-1] + w[-1]))
    expected = w @ w / 2 + np.where(np.isnan(y), 1 / 100, 1 / 6) @ slack**2
    assert ours.objective_ == pytest.approx(expected, rel=1e-5)


def test_the_textbook_form_switches_joachims_pairs_on_his_schedule():
    X, y, _ = gaussians(68, distance=1.5)
    model = TransductiveSVM.textbook(C=1, C_unlabeled=1, class_balance=0.25)
    frames = model.replay(X, y)
    assert_allclose(np.unique(frames[-1].C_unlabeled_history_)[1:-1], 1e-5 * 2 ** np.arange(17))
    assert np.any(frames[0].labeling_ != frames[-1].labeling_)
    y = np.where(np.cumsum(y == 1) * (y == 1) > 1, np.nan, y)  # one label in four is positive
    _, labels = joachims(X @ X.T, np.nan_to_num(y, nan=-1), 1.0, 1.0)
    assert_array_equal(model.set_params(class_balance="labels").fit_predict(X, y), labels > 0)


@pytest.mark.parametrize("loss", ["squared_hinge", "hinge"])
def test_a_weight_multiplies_a_rows_cost(loss):
    X, y, _ = gaussians(40)
    X, y = np.vstack([X, X[:5] + 50]), np.append(y, [np.nan] * 5)
    weights = np.where(np.isnan(y), 0.5, 3) * (np.arange(45) < 40)
    model = TransductiveSVM(C=1, C_unlabeled=1, class_balance=0.5, loss=loss, n_restarts=0)
    found = model.fit(X, y, sample_weight=weights).decision_function(X)
    assert_array_equal(model.transduction_[40:], found[40:] > 0)
    model.set_params(C=3, C_unlabeled=0.5).fit(X[:40], y[:40])
    assert_allclose(found, model.decision_function(X), rtol=1e-2, atol=1e-2)


def test_single_switching_moves_one_pair_a_round():
    X, y, _ = gaussians(distance=2.5)
    frames = TransductiveSVM(class_balance=0.5, max_switches=1).replay(X, y)
    changes = np.count_nonzero(np.diff([frame.labeling_ for frame in frames], axis=0), axis=1)
    assert set(changes) == {0, 2}


def test_the_kernel_objective_is_the_papers():
    X, y_true = make_blobs(45, centers=3, cluster_std=3, random_state=0)
    y = hide_labels(y_true, per_class=3, random_state=0)
    model = TransductiveSVM("rbf", 2.0, 0.5, gamma=0.3, n_restarts=0).fit(X, y)
    features = np.linalg.cholesky(rbf_kernel(X, gamma=0.3))
    expected = svm_minimum(features, model.labeling_, np.where(np.isnan(y), 0.5, 2.0))[0]
    assert model.objective_ == pytest.approx(expected, rel=1e-4)
    assert_allclose(model.decision_function(X), model.class_scores_, atol=1e-6)


@pytest.mark.parametrize("C_unlabeled", [0.1, 1.0, 10.0])
def test_it_always_anneals_and_descends_within_a_stage(C_unlabeled):
    X, y, _ = gaussians(distance=2.5)
    model = TransductiveSVM(C=1.0, C_unlabeled=C_unlabeled, class_balance=0.5).fit(X, y)
    costs = np.array(model.C_unlabeled_history_)
    assert 0 == costs[0] < costs[1] < C_unlabeled / 50
    assert costs[-1] == pytest.approx(C_unlabeled)
    assert np.all(np.diff(model.objective_history_)[np.diff(costs) == 0] <= 1e-9)
    assert model.C_unlabeled == C_unlabeled


@pytest.mark.parametrize(("balance", "counts"), [(0.3, [42, 18]), ([0.5, 0.2, 0.3], [30, 12, 18])])
def test_a_given_balance_holds_exactly(balance, counts):
    X, y_true = make_blobs(66, centers=len(counts), random_state=0)
    y = hide_labels(y_true, 6, random_state=0)
    labels = TransductiveSVM(class_balance=balance, n_restarts=3).fit_predict(X, y)
    assert_array_equal(np.bincount(labels[np.isnan(y)].astype(int)), counts)


@pytest.mark.parametrize("balance", [0, 1.5, True, "equal", [1.0], [-1, 2], {0: 1}, np.nan])
def test_an_impossible_balance_is_named(balance):
    with pytest.raises(ValueError, match="class_balance"):
        TransductiveSVM(class_balance=balance).fit(*gaussians()[:2])


@pytest.mark.parametrize("kernel", KERNELS)
def test_an_estimated_balance_does_not_cut_through_a_clear_cluster(kernel):
    X, y_true = make_blobs([160, 40], centers=[[0, 0], [10, 0]], random_state=0)
    y = hide_labels(y_true, per_class=3, random_state=0)
    assert accuracy(TransductiveSVM(kernel), X, y, y_true) > 0.98
    assert accuracy(TransductiveSVM(kernel, class_balance=0.4), X, y, y_true) < 0.85
    assert accuracy(TransductiveSVM(kernel, class_balance=0.4, balance_weight=2), X, y, y_true) == 1


@pytest.mark.parametrize("seed", range(3))
def test_a_small_class_with_one_label_keeps_its_rows_under_the_kernel(seed):
    X, y_true = make_blobs([170, 30], centers=[[0, 0], [5, 0]], random_state=seed)
    model = TransductiveSVM("rbf").fit(X, hide_labels(y_true, per_class=1, random_state=seed))
    assert min(np.mean(model.transduction_ == y_true), model.score(X, y_true)) > 0.96


def test_it_does_not_collapse_where_there_is_no_gap():
    X, y, _ = gaussians(300, distance=0.5)
    assert 0.35 < TransductiveSVM().fit_predict(X, y).mean() < 0.65


@pytest.mark.parametrize("seed", range(3))
def test_two_moons_from_one_label_each(seed):
    X, y_true = make_moons(250, noise=0.08, random_state=seed)
    model = TransductiveSVM("rbf").fit(X, hide_labels(y_true, per_class=1, random_state=seed))
    assert model.score(*make_moons(300, noise=0.08, random_state=9)) > 0.98


def test_the_low_rank_kernel_separates_the_moons_too():
    X, y_true = make_moons(3000, noise=0.06, random_state=0)
    y = hide_labels(y_true, per_class=2, random_state=0)
    assert accuracy(TransductiveSVM("rbf", max_landmarks=250, random_state=0), X, y, y_true) > 0.99


@pytest.mark.parametrize("load", [load_digits, load_iris])
def test_it_beats_the_labels_alone_on_several_classes(load):
    X, y_true = load(return_X_y=True)
    draws = [hide_labels(y_true, per_class=5, random_state=seed) for seed in range(3)]
    ours, alone = (
        np.mean([accuracy(model, X, y, y_true) for y in draws])
        for model in (TransductiveSVM(), LabeledOnly())
    )
    assert ours > alone + 0.01


def test_it_hurts_where_the_gap_is_not_the_boundary():
    rng = np.random.default_rng(0)
    X = rng.standard_normal((300, 2)) * [1, 0.2] + np.outer(rng.choice([-3, 3], 300), [0, 1])
    y_true = (X[:, 0] > 0).astype(int)
    y = hide_labels(y_true, per_class=3, random_state=0)
    models = [TransductiveSVM("linear", 1.0, c, n_restarts=9, random_state=0) for c in (0, 10.0)]
    alone, ours = (accuracy(model, X, y, y_true) for model in models)
    assert alone > 0.8
    assert ours < 0.6


@pytest.mark.parametrize("kernel", KERNELS)
def test_defaults_ignore_row_order_scale_and_offset(kernel):
    X, y, _ = gaussians()
    expected = TransductiveSVM(kernel).fit(X, y).decision_function(X)
    order = np.random.default_rng(0).permutation(len(X))
    for moved in [X, X * 1e-150, X * 1e150, X + 1e7]:
        model = TransductiveSVM(kernel).fit(moved[order], y[order])
        assert_allclose(model.decision_function(moved), expected, atol=0.01)


@pytest.mark.parametrize("kernel", KERNELS)
def test_awkward_data_gets_a_sensible_answer(kernel):
    X, y, y_true = gaussians(distance=8)
    model = TransductiveSVM(kernel, random_state=0)
    assert accuracy(model, np.column_stack([X, X[:, 0], np.ones(len(X))]), y, y_true) > 0.95
    assert accuracy(model, np.tile(X, (4, 1)), np.tile(y, 4), np.tile(y_true, 4)) > 0.95

    for columns, value in [(0, -9999), (slice(None), 1e100)]:
        far = X.copy()
        far[np.flatnonzero(np.isnan(y))[0], columns] = value
        assert accuracy(model, far, y, y_true) > 0.93

    wide = sparse.csr_array(np.vstack([X, np.zeros((2, 5))]))
    wide.resize(len(X) + 2, 5000)
    wide.indices, wide.indptr = wide.indices.astype(np.int64), wide.indptr.astype(np.int64)
    assert np.mean(model.fit_predict(wide, [*y, np.nan, np.nan])[:-2] == y_true) > 0.95

    for row in range(4):
        one_hidden = np.where(np.arange(len(X)) == row, np.nan, y_true)
        assert accuracy(model, X, one_hidden, y_true) == 1
    assert np.isfinite(model.fit(np.ones_like(X), y).decision_function(X)).all()


def test_the_search_takes_the_same_path_with_empty_columns_and_in_either_container():
    y_true = np.arange(500) % 2
    X = 1.0 * (np.random.default_rng(0).random((500, 150)) < 0.04 + 0.04 * y_true[:, None])
    y = hide_labels(y_true, per_class=15, random_state=0)
    expected = TransductiveSVM().fit(X, y).objective_history_
    for other in (np.hstack([X, np.zeros((500, 300))]), sparse.csr_array(X)):
        assert_allclose(TransductiveSVM().fit(other, y).objective_history_, expected, rtol=1e-6)


@pytest.mark.parametrize("kernel", KERNELS)
@pytest.mark.parametrize("shares", [{}, {"balance_weight": 2, "class_balance": [1, 1, 1]}])
def test_a_search_on_a_sample_ends_where_the_whole_one_does(kernel, shares):
    X, y_true = make_blobs([400, 200, 100], centers=20 + 9 * np.eye(3), random_state=0)
    y = hide_labels(y_true, per_class=4, random_state=0)
    shares = shares | {"gamma": 0.05}  # wide enough for the sample to cover the other rows
    whole, sampled = (
        TransductiveSVM(kernel, max_search_rows=size, **shares).fit(X, y) for size in (np.inf, 200)
    )
    assert np.mean(sampled.transduction_ == whole.transduction_) > 0.99
    assert sampled.objective_ == pytest.approx(whole.objective_, rel=0.05)
    assert set(sampled.C_unlabeled_history_) == {0, whole.C_unlabeled_}


def test_a_hundred_classes():
    X, y_true = make_blobs(300, 20, centers=100, random_state=0)
    y = hide_labels(y_true, per_class=1, random_state=0)
    assert accuracy(TransductiveSVM(), X, y, y_true) > 0.98


def test_limits_are_named():
    X, y, _ = gaussians(12_000, d=1)
    with pytest.raises(ValueError, match="max_landmarks"):
        TransductiveSVM("rbf", max_landmarks=12_000).fit(X, y)
    with pytest.raises(ValueError, match="Rescale X"):
        TransductiveSVM(C=1.0).fit(X * 1e150, y)
    with pytest.warns(ConvergenceWarning, match="max_iter"):
        TransductiveSVM(max_iter=1, class_balance=0.5).fit(*gaussians(distance=1)[:2])
