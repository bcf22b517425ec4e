"""What must not change an estimator's answer, on problems that Hypothesis draws."""

import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.utils import get_tags

from tests.variants import VARIANTS, build_variant

pytestmark = [
    pytest.mark.parametrize("variant", VARIANTS),
    pytest.mark.filterwarnings("error::RuntimeWarning"),
]
quick = settings(
    max_examples=2, derandomize=True, deadline=None, database=None, phases=[Phase.generate]
)
#: Their random draws go by row position, or their optimiser magnifies rounding.
STOCHASTIC = ("Auto", "ClusterThen", "ClusterKernel(kernel=clu", "Online", "Self", "Smooth", "Unc")


@st.composite
def problems(draw, variant):
    """Classes that nearly touch, so that scores are not all 0 and 1: (X, y, a generator)."""
    rng = np.random.default_rng(draw(st.integers(0, 2**16)))
    n_classes, n_features = draw(st.integers(2, 3)), draw(st.sampled_from([4, 11]))
    y_true = np.arange(14 if variant.startswith("Exact") else draw(st.integers(40, 60))) % n_classes
    X = rng.uniform(1, 4, (len(y_true), n_features)) + 5 * np.eye(n_features)[y_true]
    return X, np.where(np.arange(len(X)) < 3 * n_classes, y_true, np.nan), rng


def assert_same_answer(variant, scores, expected):
    if variant.startswith(STOCHASTIC):
        # An online learner stops at whichever separating plane it meets first.
        least = 0.7 if "Online" in variant else 0.9
        assert np.mean(scores.argmax(axis=1) == expected.argmax(axis=1)) >= least
    else:
        assert_allclose(scores, expected, atol=0.02 * np.abs(expected).max())


@quick
@given(data=st.data())
def test_the_form_of_the_data_does_not_change_the_answer(variant, data):
    X, y, rng = data.draw(problems(variant))
    model = build_variant(variant)
    expected = model.fit(X, y).class_scores_

    order = rng.permutation(len(X))
    assert_same_answer(variant, model.fit(X[order], y[order]).class_scores_, expected[order])

    names = np.array(["z", "y", "x", None])[np.nan_to_num(y, nan=-1).astype(int)]
    assert_same_answer(variant, model.fit(pd.DataFrame(X), names).class_scores_[:, ::-1], expected)

    factor = 10.0 ** data.draw(st.sampled_from([-9, 7]))
    offset = 0 if variant == "MultinomialEM" else rng.normal(0, 1e4, X.shape[1])
    assert_same_answer(variant, model.fit((X + offset) * factor, y).class_scores_, expected)

    container = sparse.csc_matrix if get_tags(model).input_tags.sparse else np.asfortranarray
    model.fit(container(X.astype(np.float32)), np.nan_to_num(y, nan=-1))
    assert_same_answer(variant, model.class_scores_, expected)


@quick
@given(data=st.data())
def test_predictions_are_finite_repeatable_and_independent_of_their_batch(variant, data):
    X, y, rng = data.draw(problems(variant))
    X_new = np.vstack([X[:3], X[-3:] * 10.0 ** rng.uniform(-9, 9, (3, 1))])
    model = build_variant(variant).fit(X, y)
    scores = model._scores_of(X_new)
    assert np.isfinite(scores).all()
    if hasattr(model, "predict_proba"):
        assert scores.min() >= 0
        assert max(model.predict_proba(X).max(), model.class_scores_.max()) <= 1
        assert_allclose(scores.sum(axis=1), 1, atol=1e-6)
    assert_allclose([model._scores_of(x[None])[0] for x in X_new], scores, rtol=1e-5, atol=1e-5)
    assert_array_equal(model.predict(X[:9].astype(np.float32)), model.predict(X[:9]))

    assert_allclose(pickle.loads(pickle.dumps(model))._scores_of(X_new), scores, atol=1e-9)
    assert_allclose(clone(model).fit(X, y)._scores_of(X_new), scores, atol=1e-9)
    model.fit(X[::-1] ** 2, y)
    assert_allclose(model.fit(X, y)._scores_of(X_new), scores, atol=1e-9)
