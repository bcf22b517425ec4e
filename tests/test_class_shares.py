import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import make_circles

from ssl_classic import LabeledOnly, estimate_class_shares, hide_labels
from ssl_classic.class_shares.imposing import check_shares
from ssl_classic.class_shares.posterior import shares_from_counts
from tests.estimators import NAMES, build


def shifted(n_labels, n_pool, distance=3.5, seed=0):
    """Gaussian classes with these numbers of labeled and of unlabeled rows: (X, y, truth)."""
    K = len(n_labels)
    truth = np.repeat(np.tile(np.arange(K), 2), [*n_labels, *n_pool])
    X = np.random.default_rng(seed).normal(size=(len(truth), 6))
    X[:, :K] += distance / 2**0.5 * np.eye(K)[truth]
    return X, np.where(np.arange(len(X)) < sum(n_labels), truth, np.nan), truth


SHIFTS = {
    "known cases first": ([30, 70], [590, 10]),
    "class by class": ([25, 25, 25], [500, 70, 30]),
    "uneven reference": ([150, 60, 10], [200, 200, 200]),
}


@pytest.mark.parametrize("shift", SHIFTS)
def test_the_pool_overrules_labels_that_are_no_sample_of_it(shift):
    X, y, _ = shifted(*SHIFTS[shift])
    assert_allclose(estimate_class_shares(X, y), np.array(SHIFTS[shift][1]) / 600, atol=0.07)


def test_the_classes_need_not_be_linearly_separable():
    X, truth = make_circles((500, 80), noise=0.05, factor=0.4, random_state=0)
    y = hide_labels(truth, per_class=15, random_state=0)
    assert estimate_class_shares(X, y)[1] == pytest.approx(65 / 550, abs=0.04)


def test_features_that_say_nothing_leave_the_labels_shares():
    X, y, _ = shifted([80, 20], [500, 500], distance=0)
    assert estimate_class_shares(X, y)[0] == pytest.approx(0.75, abs=0.08)


def test_counts_that_chance_explains_are_shrunk_to_equal_and_others_are_kept():
    assert shares_from_counts(np.array([6, 4]))[0] == pytest.approx(0.52, abs=0.02)
    assert shares_from_counts(np.array([90, 10]))[0] == pytest.approx(0.89, abs=0.02)


@pytest.mark.parametrize("n_labels", [[1, 1, 1], [1, 5, 5], [2, 1, 1]])
def test_classes_with_one_label_get_a_share(n_labels):
    shares = estimate_class_shares(*shifted(n_labels, [50, 50, 50])[:2])
    assert shares.sum() == pytest.approx(1) and shares.min() > 0.1


@pytest.mark.parametrize("n_pool", [[270, 30], [150, 150]])
def test_with_one_label_a_class_a_gap_shows_the_shares(n_pool):
    shares = estimate_class_shares(*shifted([1, 1], n_pool, distance=8)[:2])
    assert shares[0] == pytest.approx(n_pool[0] / 300, abs=0.05)


def test_given_shares_are_scaled_or_refused():
    assert_allclose(check_shares("q", [1, 3], 2), check_shares("q", 0.75, 2))
    for bad in ([1, 2, 3], [-1, 2], [0, 0], "ab", 1.5):
        with pytest.raises(ValueError, match="q"):
            check_shares("q", bad, 2)


#: These refuse 600 unlabeled rows, negative values and a third class.
UNSUITED = ("ExactTransductiveSVM", "MultinomialEM", "PositiveUnlabeled")


@pytest.mark.parametrize("name", [name for name in NAMES if name not in UNSUITED])
@pytest.mark.parametrize("shift", SHIFTS)
def test_no_default_falls_far_behind_the_labels_alone(shift, name):
    X, y, truth = shifted(*SHIFTS[shift])
    models = [LabeledOnly(), build(name)]
    if name == "OnlineClassifier":  # the last rows that it sees move it by a tenth either way
        models += [build(name).set_params(random_state=seed) for seed in range(1, 5)]
    right = [(m.fit_predict(X, y) == truth)[np.isnan(y)].mean() for m in models]
    assert np.mean(right[1:]) > right[0] - 0.05


@pytest.mark.parametrize("name", [name for name in NAMES if name not in UNSUITED])
def test_one_label_a_class_does_not_make_the_classes_equal(name):
    gains = []
    for seed in range(5):
        X, y, truth = shifted([1, 1], [270, 30], distance=5, seed=seed)
        right = [np.mean(m.fit_predict(X, y) == truth) for m in (build(name), LabeledOnly())]
        gains.append(right[0] - right[1])
    # Two rows cannot show a tree which features are noise: it errs on 32% of a balanced pool.
    assert np.mean(gains) > (-0.17 if name == "CoForest" else -0.05)
