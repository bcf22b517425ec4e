"""The contract that every estimator keeps."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError
from sklearn.utils import get_tags

import ssl_classic
from ssl_classic import IterativeClassifier, hide_labels
from ssl_classic.labels import AmbiguousLabelsWarning
from tests.estimators import NAMES, build

pytestmark = pytest.mark.parametrize("name", NAMES)

# Non-negative, and classes that differ in direction, so that models of counts can take part.
CENTERS = [[12, 4, 4], [4, 12, 4], [4, 4, 12]]


def three_blobs(n, seed=0):
    X, y = make_blobs(n, centers=CENTERS, random_state=seed)
    return np.abs(X), y


@pytest.fixture
def model(name):
    return build(name)


@pytest.fixture
def data(name):
    X, y_true = three_blobs(21 if name == "ExactTransductiveSVM" else 120)
    return X, hide_labels(y_true, per_class=4, random_state=0), y_true


def scores(model, X):
    return (getattr(model, "predict_proba", None) or model.decision_function)(X)


def test_transduction_is_accurate_and_keeps_given_labels(model, data):
    X, y, y_true = data
    assert np.mean(model.fit_predict(X, y) == y_true) > 0.9
    y[np.flatnonzero(y == 0)[0]] = 1  # a label that the features contradict
    given = ~np.isnan(y)
    assert_array_equal(model.fit_predict(X, y)[given], y[given])


def test_new_rows_are_predicted_independently_and_without_refitting(model, data):
    X, y, _ = data
    X_new, y_new = three_blobs(30, seed=1)
    together = scores(model.fit(X, y), X_new)
    one_by_one = np.vstack([scores(model, row[None]) for row in X_new])
    assert_allclose(one_by_one, together, atol=1e-5)
    assert np.mean(model.predict(X_new) == y_new) > 0.9
    assert_array_equal(scores(model, X_new), together)


def test_scores_are_finite_even_far_from_the_data(model, data):
    X, y, _ = data
    result = scores(model.fit(X, y), np.vstack([X[:5], X[:5] * 1e6, np.zeros((1, 3))]))
    assert result.shape == (11, 3)
    assert np.isfinite(result).all()
    if hasattr(model, "predict_proba"):
        assert result.min() >= 0
        assert_allclose(result.sum(axis=1), 1, atol=1e-6)
        assert_allclose(model.label_distributions_.sum(axis=1), 1, atol=1e-6)


def test_score_skips_unlabeled_rows(model, data):
    X, y, _ = data
    given = ~np.isnan(y)
    expected = np.mean(model.fit(X, y).predict(X[given]) == y[given])
    assert model.score(X, y) == model.score(X, np.nan_to_num(y, nan=-1)) == expected


def test_fully_labeled_data_is_valid(model, data):
    X, _, y_true = data
    assert_array_equal(model.fit_predict(X, y_true), y_true)
    assert model.score(X, y_true) > 0.9


def test_markers_and_class_names_do_not_change_the_answer(model, data):
    X, y, _ = data
    expected = model.fit_predict(X, y).astype(int)
    codes = np.nan_to_num(y, nan=-1).astype(int)
    text = np.array(["None", "a", "b", None], dtype=object)[codes]
    assert_array_equal(model.fit_predict(X, codes), expected)
    assert_array_equal(model.fit_predict(X, y - 1), expected - 1)
    assert_array_equal(
        model.fit_predict(X, pd.Series(text, dtype="string")), model.classes_[expected]
    )
    assert model.classes_.tolist() == ["None", "a", "b"]


def test_minus_one_and_plus_one_are_two_classes(model, data):
    X, _, y_true = data
    y = np.where(y_true == 0, -1, 1)
    with pytest.warns(AmbiguousLabelsWarning, match="NaN"):
        model.fit(X, y)
    assert model.score(X, y) > 0.9


@pytest.mark.parametrize(
    "container", [pd.DataFrame, np.float32, np.asfortranarray, sparse.csr_array, sparse.coo_matrix]
)
def test_containers_give_the_same_classes(model, data, container):
    X, y, y_true = data
    given = container(X)
    if sparse.issparse(given) and not get_tags(model).input_tags.sparse:
        with pytest.raises((TypeError, ValueError), match=r"[Ss]parse"):
            model.fit(given, y)
    else:
        assert np.mean(model.fit_predict(given, y) == y_true) > 0.9
        assert np.mean(model.predict(given) == y_true) > 0.9


def test_inputs_and_parameters_are_not_modified(model, data):
    X, y, _ = data
    X.flags.writeable = y.flags.writeable = False
    before = repr(model.get_params())
    model.fit(X, y).predict(X)
    assert repr(model.get_params()) == before


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_defaults_adapt_to_the_scale_of_the_data(model, data, factor):
    X, y, y_true = data
    assert np.mean(model.fit_predict(X * factor, y) == y_true) > 0.9


def test_randomness_comes_only_from_random_state(model, data):
    X, y, _ = data
    global_state = pickle.dumps(np.random.get_state())  # noqa: NPY002
    first = scores(model.fit(X, y), X)
    assert pickle.dumps(np.random.get_state()) == global_state  # noqa: NPY002
    assert_allclose(scores(clone(model).fit(X, y), X), first, atol=1e-9)
    assert_allclose(scores(pickle.loads(pickle.dumps(model)), X), first, atol=1e-9)


def test_bad_input_names_its_cause(model, data):
    X, y, _ = data
    X_nan = X.copy()
    X_nan[np.flatnonzero(np.isnan(y))[0], 0] = np.nan
    cases = [
        (X, np.full(len(X), np.nan), "no labeled row"),
        (X, np.where(y == 0, 0, np.nan), "only one class"),
        (X, y[:-1], "inconsistent numbers of samples"),
        (X, X[:, 0], "continuous"),
    ]
    if not get_tags(model).input_tags.allow_nan:
        cases.append((X_nan, y, "NaN"))
    for bad_X, bad_y, cause in cases:
        with pytest.raises(ValueError, match=cause):
            model.fit(bad_X, bad_y)
        with pytest.raises(NotFittedError):
            model.predict(X)


def test_an_impossible_parameter_is_named(model, data):
    X, y, _ = data
    for parameter, value in model.get_params(deep=False).items():
        if type(value) in (int, float, str) and parameter != "random_state":
            with pytest.raises(ValueError, match=parameter):
                clone(model).set_params(**{parameter: "nonsense"}).fit(X, y)


def test_iterative_methods_report_and_replay_their_steps(model, data, capsys):
    X, y, _ = data
    assert model.fit(X, y).unreached_.dtype.kind == "i"
    assert capsys.readouterr() == ("", "")
    if isinstance(model, IterativeClassifier):
        assert model.converged_
        assert len(model.objective_history_) == model.n_iter_ >= 1
        assert np.isfinite(model.objective_history_).all()
        frames = model.replay(X, y)
        assert_array_equal(frames[-1].transduction_, model.transduction_)
        assert all(len(frame.predict(X[:3])) == 3 for frame in frames)
        model.set_params(verbose=True).fit(X, y)
        assert type(model).__name__ in capsys.readouterr().err


def test_it_is_built_with_no_argument(name):
    assert repr(getattr(ssl_classic, name)()) == f"{name}()"
