import numpy as np
import pytest
from numpy.testing import assert_allclose

from ssl_classic import EntropyRegularizedLogisticRegression, TransductiveSVM
from ssl_classic.datasets import make_generative
from ssl_classic.shares import label_shares, pool_shares


def margins(share, n=2000):
    """Scores with no gap, which give the second class this share."""
    return np.outer(np.linspace(share - 1, share, n), [-1, 1])


def test_uneven_labels_are_believed_only_beyond_chance():
    assert_allclose(label_shares(np.array([55, 45])), [0.5, 0.5], atol=0.02)
    assert_allclose(label_shares(np.array([90, 10])), [0.9, 0.1], atol=0.02)


def test_when_the_predictions_overrule_the_labels():
    for counts, scores, expected in [
        ([10, 10], margins(0.45), 0.5),
        ([10, 10], margins(0.15), 0.15),
        ([90, 10], margins(0.4), 0.11),
        ([9000, 1000], margins(0.4, 10), 0.4),
    ]:
        assert_allclose(pool_shares(np.array(counts), scores)[1], expected, atol=0.01)


@pytest.mark.parametrize(
    "model", [EntropyRegularizedLogisticRegression(), TransductiveSVM()], ids=repr
)
def test_labels_chosen_class_by_class_do_not_split_an_overlapping_majority(model):
    draws = [make_generative(pool_positive_share=0.1, random_state=seed) for seed in range(10)]
    assert np.mean([model.fit_predict(d.X, d.y) != d.y_true for d in draws]) < 0.1
