import numpy as np
import pytest
from scipy.special import softmax

from ssl_classic import LabeledOnly
from ssl_classic.model_selection import out_of_fold
from ssl_classic.model_selection.accuracy import estimate_accuracy


def simulated(truth, labeled, strength, rng):
    """Scores that need no fit: noise, plus the ``strength`` of a row's class in its own column."""
    K = len(strength)
    scores = softmax(rng.normal(size=(len(truth), K)) + np.diag(strength)[truth], axis=1)
    rows = labeled(scores)
    codes = np.full(len(truth), -1)
    codes[rows] = truth[rows]
    rows, pool = rows[np.bincount(truth[rows])[truth[rows]] > 1], codes < 0
    is_right = scores.argmax(axis=1) == truth
    found = estimate_accuracy(codes, rows, scores[rows], scores[pool])
    return found, is_right[pool].mean(), is_right[rows].mean()


def test_many_random_labels_give_a_narrow_interval_around_the_truth():
    rng = np.random.default_rng(0)
    found, true, _ = simulated(rng.integers(3, size=9000), lambda _: np.arange(3000), [2] * 3, rng)
    assert found.low < true < found.high < found.low + 0.06


@pytest.mark.parametrize("picked", ["class by class", "doubtful", "single labels"])
def test_it_corrects_labels_that_are_no_random_sample(picked):
    rng = np.random.default_rng(0)
    if picked == "class by class":  # the commonest class is the hardest
        truth = np.r_[np.arange(300) % 5, rng.choice(5, 2000, p=[0.8, 0.05, 0.05, 0.05, 0.05])]
        arguments = lambda _: np.arange(300), [1, 5, 5, 5, 5]
    elif picked == "doubtful":
        truth = rng.integers(2, size=2000)
        arguments = lambda P: np.argsort(abs(P[:, 0] - 0.5) * rng.random(2000))[:300], [2, 2]
    else:  # classes 2 to 21 have one label, and are never recognised
        truth = np.r_[np.arange(60) % 2, np.arange(2, 22), rng.integers(2, size=1500)]
        truth = np.r_[truth, rng.integers(2, 22, size=500)]
        arguments = lambda _: np.arange(80), [7, 7] + [0] * 20
    found, true, plain = simulated(truth, *arguments, rng)
    assert abs(plain - true) > 0.1
    assert abs(found.estimate - true) < abs(plain - true) / 2
    assert found.low < true < found.high


def test_balanced_accuracy_is_the_mean_recall():
    codes = np.repeat([0, 1], [900, 100])
    always_first = np.tile([0.9, 0.1], (1000, 1))
    found = estimate_accuracy(codes, np.arange(1000), always_first, always_first, balanced=True)
    assert found.estimate == pytest.approx(0.5, abs=0.01)


def test_a_fitted_model_brings_its_own_pool():
    X, y = np.r_[0:20, 100:120][:, None], ["a", None] * 10 + ["b", None] * 10
    found = out_of_fold(LabeledOnly(), X, y).accuracy_on_pool(LabeledOnly().fit(X, y))
    assert 0.5 < found.low < 0.9 < found.estimate < found.high
    with pytest.raises(ValueError, match="fitted"):
        out_of_fold(LabeledOnly(), X, y).accuracy_on_pool(LabeledOnly())


def test_holding_a_label_out_twice_does_not_narrow_the_interval():
    codes, rows = np.arange(40) % 2, np.arange(40)
    scores = np.eye(2)[codes] + np.random.default_rng(0).normal(size=(40, 2))
    once, twice = (estimate_accuracy(codes, r, scores[r], scores) for r in (rows, rows.repeat(5)))
    assert twice == pytest.approx(once, abs=0.01)


def test_labels_that_show_no_skill_are_not_weighted_towards_the_class_that_is_predicted():
    rng = np.random.default_rng(0)
    codes, rows = np.r_[np.arange(40) % 2, [-1] * 700], np.arange(40)
    logits = np.r_[rng.normal(0.6, 0.5, 40) - 0.3 * codes[:40], rng.normal(1.0, 0.6, 700)]
    scores = softmax(np.c_[logits, 0 * logits], axis=1)
    found = estimate_accuracy(codes, rows, scores[:40], scores[40:])
    assert found.low < 0.55 < found.estimate < 0.8
