import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from threadpoolctl import threadpool_limits

from ssl_classic import CoForest, CoTraining, LabeledOnly, TriTraining, hide_labels
from ssl_classic.methods.disagreement.tri_training import update_size
from ssl_classic.pseudo_labels import NoPseudoLabelsWarning, Threshold


def two_views(n=300, d=20, shift=0.6, per_class=4):
    truth = np.arange(n) % 2
    X = np.random.default_rng(0).normal(size=(n, 2 * d)) + shift * truth[:, None]
    return X, hide_labels(truth, per_class=per_class, random_state=0), truth


@pytest.mark.parametrize(
    ("e", "last_e", "last_size", "n_agreed", "expected"),
    [
        (0, 0.5, 0, 900, 900),
        (0.125, 0.5, 0, 900, 3),
        (0.125, 0.25, 40, 60, 60),
        (0.125, 0.25, 40, 900, 79),
        (0.125, 0.25, 40, 40, 0),
        (0.24, 0.25, 10, 900, 0),
    ],
)
def test_an_update_grows_only_while_its_expected_errors_fall(
    e, last_e, last_size, n_agreed, expected
):
    assert update_size(e, last_e, last_size, n_agreed) == expected


@pytest.mark.parametrize("model", [CoTraining(), TriTraining(), CoForest(n_estimators=30)], ids=str)
def test_the_members_gain_from_one_another(model):
    X, y, truth = two_views(1000, per_class=10 if isinstance(model, CoForest) else 4)
    known = ~np.isnan(y) | (np.arange(1000) < 300)
    frames = model.set_params(random_state=0).replay(X[known], y[known])
    X, truth = X[~known], truth[~known]
    assert not frames[0].n_pseudo_labels_.any()
    assert frames[-1].score(X, truth) > frames[0].score(X, truth) + 0.02


def test_co_training_hurts_if_a_view_says_nothing():
    X, y, truth = two_views(d=2, shift=3)
    X[:, 2:] = np.random.default_rng(1).normal(size=(300, 2))
    model = CoTraining(views=[[0, 1], [2, 3]], random_state=0)
    alone, vetoed = LabeledOnly().fit(X, y).score(X, truth), model.fit(X, y).score(X, truth)
    assert model.set_params(veto=False).fit(X, y).score(X, truth) < vetoed < alone


def test_views_are_positions_names_slices_masks_or_transformers():
    X, y, _ = two_views(80, d=2)
    frame = pd.DataFrame(X, columns=list("abcd"))

    def scores(views, X):
        return CoTraining(views=views, random_state=0).fit(X, y).predict_proba(X)

    expected = scores([[0, 1], [2, 3]], X)
    first = FunctionTransformer(lambda X: X[:, :2])
    assert_allclose(scores([["a", "b"], slice(2, 4)], frame), expected)
    assert_allclose(scores([first, np.arange(4) > 1], X), expected)
    assert_allclose(scores([range(2), (2, 3)], X.tolist()), expected)
    assert CoTraining(views=[PCA(1), [3]]).fit(X, y).views_[0].n_samples_ == 80
    for views in [[0], [9]], [["a"], ["b"]], [[0, 1]], [0, 1, 2], [[0], []], "ab":
        with pytest.raises(ValueError, match="views"):
            scores(views, X)


def test_a_page_and_its_links_teach_each_other():
    pages = pd.DataFrame(
        {
            "text": ["exam", "grant", "exam", "lecture", "grant", "paper"],
            "link": ["course", "staff", "class", "class", "people", "people"],
        }
    )
    y = ["course", "person", None, None, None, None]
    words = make_pipeline(CountVectorizer(), MultinomialNB())
    model = CoTraining(words, ["text", "link"], selection=Threshold(0.55)).fit(pages, y)
    assert model.transduction_[2:].tolist() == ["course", "course", "person", "person"]
    assert model.objective_history_.tolist() == [0, 2, 4]
    with pytest.raises(ValueError, match="views"):
        CoTraining(words).fit(pages, y)


def test_the_automatic_views_part_the_columns_that_vary():
    X, y, _ = two_views(60, d=3)
    first, second, whole = CoTraining().fit(np.c_[X, np.ones(60)], y).views_
    assert sorted([*first, *second]) == list(range(6)) and len(first) == 3
    assert whole == slice(None)


@pytest.mark.parametrize("method", [CoTraining, TriTraining])
def test_margins_class_names_and_weights_reach_the_members(method):
    X, y, truth = two_views(120, d=2, shift=1)
    names = np.array(["well", "ill", None])[np.nan_to_num(y, nan=2).astype(int)]
    assert method(RidgeClassifier(), random_state=0).fit(X, y).decision_function(X).shape == (120,)

    def share_ill(inner, **fit_params):
        model = method(inner, random_state=0)
        return np.mean(model.fit_predict(X, names, **fit_params) == "ill")

    plain = share_ill(LogisticRegression())
    assert share_ill(LogisticRegression(class_weight={"ill": 30})) > plain + 0.1
    assert share_ill(LogisticRegression(), sample_weight=1 + 29 * truth) > plain + 0.1


def test_with_no_update_it_is_supervised_and_says_so():
    X, y, _ = two_views(60, d=2)
    model = CoTraining(GaussianNB(), [slice(None)] * 2, selection=lambda P: [])
    with pytest.warns(NoPseudoLabelsWarning) as caught:
        model.fit(X, y)
    assert caught[0].filename == __file__
    assert_array_equal(model.transduction_, LabeledOnly(GaussianNB()).fit_predict(X, y))


def test_a_plain_bootstrap_of_two_labels_has_both():
    X, truth = make_blobs(40, centers=[[0], [20]], random_state=0)
    y = hide_labels(truth, per_class=1, random_state=0)
    assert_array_equal(TriTraining.textbook(random_state=0).fit_predict(X, y), truth)


def test_a_forest_finds_a_class_that_has_few_labels_and_many_rows():
    truth = np.repeat([0, 1, 0, 1], [150, 8, 200, 200])
    X = np.random.default_rng(0).normal(size=(558, 20)) + 0.8 * truth[:, None]
    y = np.where(np.arange(558) < 158, truth, np.nan)
    model = CoForest(n_estimators=30, random_state=0)
    assert np.mean(model.fit_predict(X, y) == truth) > 0.85
    assert np.mean(model.set_params(stratify=False).fit_predict(X, y) == truth) < 0.7


def test_a_forest_does_not_inflate_a_rare_class_among_new_rows():
    truth = np.repeat([0, 1, 0, 1], [30, 70, 390, 10])
    X = np.random.default_rng(0).normal(size=(800, 6))
    X[:500, :2] += 2.5 * truth[:, None]
    model = CoForest(n_estimators=30, random_state=0)
    assert (
        model.fit(X[:500], np.where(np.arange(500) < 100, truth, np.nan)).predict(X[500:]).mean()
        < 0.02
    )


def test_trees_that_are_refitted_in_threads_give_the_same_forest():
    X, y, _ = two_views(per_class=10)
    model, scores = CoForest(n_estimators=10, random_state=0), []
    for n_threads in 1, 2:
        with threadpool_limits(n_threads):
            scores.append(model.fit(X, y).class_scores_)
    assert model.n_pseudo_labels_.any()
    assert_array_equal(*scores)
