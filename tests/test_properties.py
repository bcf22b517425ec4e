"""What must not change an estimator's answer, on tables and on wide, sparse counts."""

import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

from ssl_classic import describe
from tests.variants import VARIANTS, build_variant

pytestmark = [
    pytest.mark.parametrize("variant", VARIANTS),
    pytest.mark.parametrize("kind", ["table", "counts"]),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
#: (estimator, change) pairs whose scores cannot stay the same, and why. They must still give the
#: same class to nine rows in ten.
BY_CHANCE = {("CoForest", "rounding"): "a last digit moves a split, and the whole tree below it"}


@cache
def fitted(variant, kind):
    """Three classes that overlap, so that scores are not all 0 and 1: (model, X, y, truth)."""
    rng = np.random.default_rng(0)
    n = 20 if variant.startswith("Exact") else 90
    truth = np.arange(n) % (2 if variant.startswith("Positive") else 3)
    if kind == "table":  # in unlike units, with a heavy tail
        X = rng.normal(8, 1, (n, 12)) + 2.2 * (np.arange(12) % 3 == truth[:, None])
        X[:, 0] = np.exp(X[:, 0] / 2)
        X *= np.geomspace(0.3, 3, 12)
    else:  # in texts of uneven lengths, with 199 words, 8% filled
        rates = np.where(np.arange(199) % 3 == truth[:, None], 0.2, 0.02)
        X = rng.poisson(rates * rng.lognormal(0, 0.4, (n, 1))) * rng.uniform(1, 1.5, (n, 199))
    y = np.where(np.arange(n) < 14, truth, np.nan)
    return build_variant(variant).fit(X, y), X, y, truth


def refit(model, X, y):
    return clone(model).fit(X, y).class_scores_


def assert_same(model, change, scores):
    expected = model.class_scores_
    if (type(model).__name__, change) in BY_CHANCE:
        assert np.mean(scores.argmax(axis=1) == expected.argmax(axis=1)) >= 0.9
    else:
        assert_allclose(scores, expected, atol=0.02 * np.abs(expected).max())


def test_row_order(variant, kind):
    model, X, y, _ = fitted(variant, kind)
    order = np.random.default_rng(1).permutation(len(X))
    assert_same(model, "rows", refit(model, X[order], y[order])[np.argsort(order)])


def test_column_order(variant, kind):
    model, X, y, _ = fitted(variant, kind)
    assert_same(model, "columns", refit(model, X[:, np.argsort(-X.std(axis=0))], y))


def test_constant_columns(variant, kind):
    model, X, y, _ = fitted(variant, kind)
    constants = [0] if get_tags(model).input_tags.positive_only else [0, 0, 7]  # 7 is a count
    assert_same(model, "columns", refit(model, np.c_[X, np.tile(constants, (len(X), 1))], y))


def test_container_and_class_names(variant, kind):
    model, X, y, _ = fitted(variant, kind)
    container = sparse.csc_matrix if get_tags(model).input_tags.sparse else np.asfortranarray
    scores = refit(model, container(X.astype(np.float32)), np.nan_to_num(y, nan=-1))
    assert_same(model, "rounding", scores)
    names = np.array(["a", "b", "c", None])[np.nan_to_num(y, nan=-1).astype(int)]
    assert_same(model, "rounding", refit(model, pd.DataFrame(X), names))


def test_unit_and_origin(variant, kind):
    model, X, y, _ = fitted(variant, kind)
    origin = 0 if get_tags(model).input_tags.positive_only else 100
    assert_same(model, "rounding", refit(model, 1e7 * (X + origin), y))


def test_one_more_label_or_column_moves_few_answers(variant, kind):
    if "perceptron" in variant:
        pytest.skip("it keeps no margin, and stops at whichever separating plane it meets first")
    model, X, y, truth = fitted(variant, kind)
    more = y.copy()
    sure = np.flatnonzero(np.isnan(y) & (model.transduction_ == truth))[0]
    more[sure] = truth[sure]
    column = np.random.default_rng(2).permutation(X[:, 5])
    for other in clone(model).fit(X, more), clone(model).fit(np.c_[X, column], y):
        assert np.mean(other.transduction_ == model.transduction_) >= 0.9


def test_the_resolved_parameters_give_the_same_answer(variant, kind):
    model, X, y, _ = fitted(variant, kind)
    if "random_state" in model.get_params():
        model = clone(model).set_params(random_state=None).fit(X, y)
    resolved = model.resolved_params()
    assert not [
        name for name, value in resolved.items() if isinstance(value, str) and value == "auto"
    ]
    again = type(model)(**resolved).fit(X, y)
    assert_array_equal(again.transduction_, model.transduction_)
    assert_allclose(again.class_scores_, model.class_scores_, atol=1e-6)
    assert model._algorithm and model._algorithm in describe(model)


def test_predictions_are_finite_repeatable_and_independent_of_their_batch(variant, kind):
    model, X, y, _ = fitted(variant, kind)
    X_new = np.vstack([X[:3], X[-3:] * [[1e-9], [1e3], [1e9]]])
    scores = model._scores_of(X_new)
    assert np.isfinite(scores).all()
    if hasattr(model, "predict_proba"):
        assert scores.min() >= 0
        assert max(model.predict_proba(X).max(), model.class_scores_.max()) <= 1
        assert_allclose(scores.sum(axis=1), 1, atol=1e-6)
    assert_allclose([model._scores_of(x[None])[0] for x in X_new], scores, rtol=1e-5, atol=1e-5)
    assert_array_equal(model.predict(X[:9].astype(np.float32)), model.predict(X[:9]))

    assert_allclose(pickle.loads(pickle.dumps(model))._scores_of(X_new), scores, atol=1e-9)
    used = clone(model).fit(X[::-1] ** 2, y)
    assert_allclose(used.fit(X, y)._scores_of(X_new), scores, atol=1e-9)
