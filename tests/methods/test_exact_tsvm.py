"""The exact transductive SVM against plain enumeration, and local search against it."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import make_blobs, make_moons
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics.pairwise import rbf_kernel

from ssl_classic import ExactTransductiveSVM, TransductiveSVM, hide_labels
from ssl_classic.methods.low_density import exact_tsvm
from ssl_classic.methods.low_density.exact_tsvm import branch_and_bound
from ssl_classic.solvers.svm.program import SVMProgram
from tests.reference.tsvm import enumerate_labelings


def noise(n_classes, u, seed, d=3):
    X = np.random.default_rng(seed).standard_normal((n_classes + u, d))
    return X, np.append(np.arange(n_classes), np.full(u, np.nan))


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize(("counts", "C"), [([4, 4], 0.1), ([5, 3], 5.0), ([2, 2, 1], 1.0)])
def test_it_agrees_with_enumeration_from_a_poor_first_guess(kernel, counts, C, monkeypatch):
    def from_poor_guess(problem, labels, *rest):
        return branch_and_bound(problem, np.roll(labels, 1), *rest)

    monkeypatch.setattr(exact_tsvm, "branch_and_bound", from_poor_guess)
    X, y = noise(len(counts), sum(counts), seed=counts[0])
    features = X if kernel == "linear" else np.linalg.cholesky(rbf_kernel(X, gamma=0.5))
    objective, labels, _ = enumerate_labelings(features, y, counts, 2 * C, C)
    shares = np.divide(counts, sum(counts))
    model = ExactTransductiveSVM(kernel, 2 * C, C, shares, gamma=0.5, penalize_intercept=False)
    assert_array_equal(model.fit_predict(X, y), labels)
    assert model.objective_ == model.lower_bound_ == pytest.approx(objective, rel=1e-5)
    assert model.objective_history_[0] > model.objective_


def test_local_search_finds_the_optimum_and_restarts_are_why():
    found = []
    for seed in range(10):
        X, y = noise(2, 10, seed, d=5)
        setting = (["linear", "rbf"][seed % 2], 1.0, 1.0, 0.5)
        best = ExactTransductiveSVM(*setting).fit(X, y).objective_
        searches = [TransductiveSVM(*setting, n_restarts=n, random_state=0) for n in (None, 0)]
        ratios = np.array([search.fit(X, y).objective_ / best for search in searches])
        assert np.all(ratios > 1 - 1e-6)
        found.append(ratios < 1 + 1e-4)
    with_restarts, without = np.sum(found, axis=0)
    assert with_restarts >= 9 > without


def test_three_dozen_rows_in_two_moons_are_proven():
    X, y_true = make_moons(38, noise=0.03, random_state=0)
    y = hide_labels(y_true, per_class=1, random_state=0)
    model = ExactTransductiveSVM("rbf", 10.0, 10.0, gamma=4.0, class_balance=0.5).fit(X, y)
    assert model.converged_
    assert_array_equal(model.transduction_, y_true)
    local = TransductiveSVM("rbf", 10.0, 10.0, gamma=4.0, class_balance=0.5, random_state=0).fit(
        X, y
    )
    assert local.objective_ == pytest.approx(model.objective_, rel=1e-4)


def test_running_out_of_nodes_warns_and_keeps_a_true_bound():
    X, y = noise(2, 10, seed=0)
    optimum = ExactTransductiveSVM("rbf").fit(X, y).objective_
    with pytest.warns(ConvergenceWarning, match="not proven optimal"):
        model = ExactTransductiveSVM("rbf", max_nodes=3).fit(X, y)
    assert 0 < model.lower_bound_ < optimum <= model.objective_ * (1 + 1e-6)


@pytest.mark.parametrize("where", ["everywhere", "partial labelings"])
def test_an_inaccurate_solution_proves_nothing(where, monkeypatch):
    X, y = noise(2, 6, seed=0)
    optimum, solve = ExactTransductiveSVM().fit(X, y).objective_, SVMProgram.solve

    def overstated(self, Y, cost):
        fit = solve(self, Y, cost)
        if where == "everywhere" or not cost.all():
            return fit._replace(objective=fit.objective + 100 * optimum, converged=False)
        return fit

    monkeypatch.setattr(SVMProgram, "solve", overstated)
    if where == "everywhere":
        with pytest.warns(ConvergenceWarning, match="not proven optimal"):
            assert ExactTransductiveSVM().fit(X, y).lower_bound_ <= optimum
    else:
        model = ExactTransductiveSVM().fit(X, y)
        assert model.objective_ == model.lower_bound_ == pytest.approx(optimum)
        assert model.n_iter_ > 20  # no branch was dropped: six rows have 20 even labelings


def test_weights_enter_the_proof():
    X, y = noise(2, 8, seed=1)
    model = ExactTransductiveSVM.textbook(C=2, C_unlabeled=1)
    model.fit(X, y, sample_weight=np.where(np.isnan(y), 0.2, 3))
    assert model.objective_ == pytest.approx(enumerate_labelings(X, y, [4, 4], 6, 0.2)[0], rel=1e-5)


@pytest.mark.parametrize(("n", "n_labeled"), [(55, 4), (501, 500)])
def test_a_large_problem_is_refused(n, n_labeled):
    X, y_true = make_blobs(n, random_state=0)
    with pytest.raises(ValueError, match=r"at most 50 unlabeled.*Use TransductiveSVM"):
        ExactTransductiveSVM().fit(X, hide_labels(y_true, n_labeled, random_state=0))
