import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_digits, make_blobs
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import balanced_accuracy_score, f1_score, pairwise_distances
from sklearn.model_selection import FixedThresholdClassifier, GridSearchCV
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from ssl_classic import (
    CoTraining,
    LabeledOnly,
    OnlineClassifier,
    SelfTraining,
    UncertaintyAwareSelfTraining,
    hide_labels,
)
from ssl_classic.pseudo_labels import Balanced, Margin, NoPseudoLabelsWarning, Threshold, TopK
from tests.test_own_estimator import CASES, CountsFromZero, problem

stops_at_limit = pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")


@pytest.fixture
def blobs():
    X, y_true = make_blobs(300, centers=[[0, 0], [3, 0], [0, 3]], random_state=0)
    return X, hide_labels(y_true, per_class=8, random_state=0), y_true


def test_one_round_around_a_forest_to_the_digit():
    rng = np.random.RandomState(1)

    def draw(n):
        noise, Z = rng.normal(0, 0.1, (n, 8)), rng.normal(size=(n, 8))
        return Z + noise, ((Z[:, 0] > 1) | (Z[:, 1] < -1)).astype(int)

    (X_l, y_l), (X_u, y_u) = draw(100), draw(10_000)
    X, y = np.vstack([X_l, X_u]), np.append(y_l, np.full(10_000, np.nan))
    forest = RandomForestClassifier(random_state=0)
    with pytest.warns(ConvergenceWarning):
        model = SelfTraining(forest, selection=Threshold(0.95), drop_rate=0, max_iter=1).fit(X, y)
    before = LabeledOnly(forest).fit(X, y).predict(X_u)
    assert f1_score(y_u, before) == pytest.approx(0.9088445906715695, abs=1e-14)
    assert f1_score(y_u, model.predict(X_u)) == pytest.approx(0.9215238095238095, abs=1e-14)
    line = model.record(np.append(y_l, y_u)).loc[1]
    assert line[["added", "correct", "class_1"]].tolist() == [1642, 1624, 10]


@stops_at_limit
@pytest.mark.parametrize(("inner", "names"), CASES)
def test_a_classifier_answers_inside_as_it_does_alone(inner, names):
    X, truth, y = problem(names)
    model = SelfTraining(inner, max_iter=1, random_state=0).fit(X, y)
    teacher, picked = clone(inner).fit(X[:60], truth[:60]), model.pseudo_labels_ >= 0
    rows, labels = np.append(range(60), np.flatnonzero(picked)), teacher.predict(X[picked])
    alone = clone(inner).fit(X[rows], np.append(truth[:60], labels))
    assert_array_equal(model.predict(X), alone.predict(X))
    if hasattr(alone, "predict_proba"):
        assert_allclose(model.predict_proba(X), alone.predict_proba(X))


@pytest.mark.parametrize("method", [SelfTraining, UncertaintyAwareSelfTraining])
def test_class_names_thresholds_and_kernels_keep_their_meaning(method):
    X, _, y = problem(["well", "ill"])

    def share_ill(inner, X=X):
        return np.mean(method(inner, tol=0.2, random_state=0).fit(X, y).predict(X) == "ill")

    plain = share_ill(GaussianNB())
    assert share_ill(CountsFromZero()) == plain
    assert share_ill(LogisticRegression(class_weight={"ill": 50})) > plain + 0.15
    tuned = FixedThresholdClassifier(GaussianNB(), threshold=0.02, pos_label="ill")
    assert share_ill(tuned) > plain + 0.15
    nearest = KNeighborsClassifier(metric="precomputed")
    expected = pytest.approx(share_ill(KNeighborsClassifier()), abs=0.03)  # other random draws
    assert share_ill(nearest, pairwise_distances(X)) == expected


@pytest.mark.parametrize("routing", [False, True])
def test_weights_follow_their_rows_and_pseudo_labels_have_their_own(blobs, routing):
    X, y, _ = blobs
    weights = np.arange(300) % 4.0
    with config_context(enable_metadata_routing=routing):
        inner = GaussianNB().set_fit_request(sample_weight="trust") if routing else GaussianNB()
        model = SelfTraining(inner, pseudo_label_weight=0.1, random_state=0)
        model.fit(X, y, **{"trust" if routing else "sample_weight": weights})
    taught = weights[model.pseudo_labels_ >= 0]
    assert taught.min() == 1
    total = weights[model.labeled_].sum() + 0.1 * taught.sum()
    assert model.estimator_.class_count_.sum() == pytest.approx(total)


def test_the_shares_are_given_or_estimated_and_only_if_the_rule_asks():
    X, y_true = make_blobs([270, 30], centers=[[0, 0], [5, 0]], random_state=0)
    y = hide_labels(y_true, per_class=10, random_state=0)
    for inner in None, GaussianNB():
        assert SelfTraining(inner).fit(X, y).class_shares_[1] == pytest.approx(0.07, abs=0.04)
    record = SelfTraining(class_shares=[0.5, 0.05], drop_rate=0).fit(X, y).record()
    assert record.loc[1, ["class_0", "class_1"]].tolist() == [64, 7]
    assert SelfTraining(selection=Threshold()).fit(X, y).class_shares_ is None
    needs_every_label = KNeighborsClassifier(20)
    assert SelfTraining(needs_every_label).fit(X, y).class_shares_[1] == pytest.approx(
        0.1, abs=0.04
    )


@pytest.mark.parametrize("method", [SelfTraining, UncertaintyAwareSelfTraining, CoTraining])
@pytest.mark.parametrize("per_class", [1, 2])
def test_equal_labels_of_a_few_rows_do_not_force_equal_classes(method, per_class):
    X, y_true = make_blobs([270, 30], centers=[[0, 0], [4, 4]], random_state=0)
    y = hide_labels(y_true, per_class=per_class, random_state=0)
    assert np.mean(method(random_state=0).fit_predict(X, y) == y_true) > 0.97


def test_a_replay_starts_with_the_supervised_fit(blobs):
    X, y, _ = blobs
    frames = SelfTraining(GaussianNB(), random_state=0).replay(X, y)
    assert_allclose(frames[0].class_scores_, LabeledOnly(GaussianNB()).fit(X, y).class_scores_)
    assert [frame.best_round_ for frame in frames] == list(range(frames[-1].n_iter_ + 1))


def test_selecting_nothing_gives_the_supervised_model_and_says_why(blobs):
    X, y, _ = blobs
    with pytest.warns(NoPseudoLabelsWarning, match=r"highest probability is 0\.9") as caught:
        model = SelfTraining(LogisticRegression(), Threshold(1.0)).fit(X, y)
    assert caught[0].filename == __file__
    assert_allclose(model.class_scores_, LabeledOnly(LogisticRegression()).fit(X, y).class_scores_)


@stops_at_limit
def test_top_k_goes_on_while_predictions_stand_still(blobs):
    X, y, _ = blobs
    model = SelfTraining(selection=TopK(5), drop_rate=0, max_iter=6).fit(X, y)
    assert model.record()["total"].tolist() == [0, 5, 10, 15, 20, 25, 30]
    assert np.bincount(model.labeled_iter_ + 1).tolist() == [246, 24, *[5] * 6]


def test_the_record_adds_up_and_drops_happen_at_their_rate(blobs):
    X, y, y_true = blobs
    model = SelfTraining(drop_rate=0.3, random_state=0).fit(X, y)
    record = model.record(y_true)
    assert_array_equal((record["added"] - record["dropped"]).cumsum(), record["total"])
    assert_array_equal(record.filter(like="class_").sum(axis=1), record["total"])
    assert record["correct"].iloc[-1] == np.sum(model.pseudo_labels_ == y_true)
    assert record["dropped"].sum() / record["total"][:-1].sum() == pytest.approx(0.3, abs=0.05)
    with pytest.raises(ValueError, match="training rows"):
        model.record(y_true[:5])


def test_early_balancing_ends_before_the_fit_does():
    X, y_true = make_blobs([200, 20], centers=[[0], [20]], random_state=0)
    y = hide_labels(y_true, per_class=3, random_state=0)
    record = SelfTraining(None, Balanced(rounds=4), 0, keep=False).fit(X, y).record()
    assert record["class_0"].tolist() == [0, 17, 17, 17, 17, 197]


def test_early_stopping_returns_the_best_round_on_labels_it_never_saw(blobs):
    X, y, _ = blobs

    def least_sure_of_one_class(P):
        first = np.flatnonzero(P.argmax(axis=1) == 0)
        return first[np.argsort(P[first, 0])[:20]]

    model = SelfTraining(
        MultinomialNB(), least_sure_of_one_class, 0, early_stopping=True, random_state=0
    )
    model.fit(X + 4, y)
    scores, held = model.record()["validation_score"], model.held_out_
    assert scores[model.best_round_] == scores.max() > scores.iloc[-1]
    assert model.n_iter_ == model.best_round_ + model.patience
    assert balanced_accuracy_score(y[held], model.predict(X[held] + 4)) == scores.max()
    assert model.estimator_.class_count_.sum() == 18 + np.sum(model.pseudo_labels_ >= 0)
    assert all((pseudo[held] == -1).all() for pseudo in model.pseudo_label_history_)


def test_early_stopping_never_takes_the_only_label_of_a_class():
    X, y = np.arange(6.0)[:, None], [0, 0, None, None, None, 1]
    assert SelfTraining(early_stopping=True, scoring="accuracy").fit(X, y).held_out_.max() < 2
    with pytest.raises(ValueError, match="only one"):
        SelfTraining(early_stopping=True).fit(X[1:], y[1:])


def test_margins_work_by_default_and_a_threshold_explains_itself(blobs):
    X, y, y_true = blobs
    assert SelfTraining(RidgeClassifier(), random_state=0).fit(X, y).score(X, y_true) > 0.85
    with pytest.raises(ValueError, match="Use Margin"):
        SelfTraining(RidgeClassifier(), Threshold()).fit(X, y)


@stops_at_limit
@pytest.mark.parametrize("inner", [RidgeClassifier(), LogisticRegression()])
def test_margin_reads_the_decision_function(blobs, inner):
    X, y, _ = blobs
    y, pool = np.minimum(y, 1), np.isnan(y)
    f = inner.fit(X[~pool], y[~pool]).decision_function(X)
    model = SelfTraining(inner, Margin(0.7), max_iter=1).fit(X, y)
    assert_array_equal(model.labeled_iter_ == 1, pool & (np.abs(f) >= 0.7))


def test_a_regressor_is_refused_with_the_reason(blobs):
    with pytest.raises(ValueError, match="teach it nothing"):
        SelfTraining(LinearRegression()).fit(*blobs[:2])


def test_rules_can_be_grid_searched(blobs):
    X, y, _ = blobs
    test = np.flatnonzero(~np.isnan(y))[::3]
    model = SelfTraining(selection=Threshold() & Balanced(TopK(), rounds=1), random_state=0)
    grid = {"selection__first__threshold": [0.7], "selection__second__rule__k": [50, 100]}
    search = GridSearchCV(model, grid, cv=[(np.setdiff1d(range(300), test), test)]).fit(X, y)
    added = search.best_estimator_.record()["added"][2]
    assert added == search.best_params_["selection__second__rule__k"]


def test_raw_text_and_mixed_frames_in_blocks(monkeypatch):
    monkeypatch.setattr("ssl_classic.base.members.BLOCK_ROWS", 4)
    texts = ["goal match", "vote law", "match team", "law senate", "team coach", "senate bill"]
    y, expected = ["sport", "politics", None, None, None, None], ["sport", "politics"] * 3
    words = make_pipeline(TfidfVectorizer(), MultinomialNB())
    assert SelfTraining(words, drop_rate=0).fit_predict(texts, y).tolist() == expected
    frame = pd.DataFrame(
        {"kind": list("ababab"), "size": [1, 9, 2, 8, 1, 7]}, index=range(6, 0, -1)
    )
    columns = make_column_transformer((OneHotEncoder(), ["kind"]), (StandardScaler(), ["size"]))
    mixed = make_pipeline(columns, LogisticRegression())
    assert SelfTraining(mixed, random_state=0).fit_predict(frame, y).tolist() == expected


def test_row_order_does_not_matter(blobs):
    X, y, _ = blobs
    order = np.random.default_rng(0).permutation(len(X))
    model = SelfTraining(random_state=0)
    assert_array_equal(model.fit_predict(X, y)[order], model.fit_predict(X[order], y[order]))


def test_the_default_neither_starves_nor_inflates_a_rare_class():
    X, y_true = make_blobs([900, 100], centers=[[0] * 8, [0.8] * 8], random_state=0)
    y = hide_labels(y_true, 100, random_state=0)
    forest = RandomForestClassifier(15)
    plain, ours = (SelfTraining(forest, r, random_state=0).fit(X, y) for r in (Threshold(), None))
    assert np.sum(ours.pseudo_labels_ == 1) > 50 > np.sum(plain.pseudo_labels_ == 1)
    X, y_true = make_blobs([900, 100], centers=[[0, 0], [4, 0]], random_state=0)
    y = hide_labels(y_true, per_class=5, random_state=0)
    assert SelfTraining(random_state=0).fit(X, y).score(X, y_true) > 0.92


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("method", [SelfTraining, UncertaintyAwareSelfTraining])
def test_a_far_outlier_in_the_pool_does_no_harm(blobs, method, container):
    X, y, y_true = blobs
    without = np.mean(method(random_state=0).fit_predict(X, y) == y_true)
    X[np.isnan(y).argmax()] = 1e30
    assert np.mean(method(random_state=0).fit_predict(container(X), y) == y_true) > without - 0.03


def gain(X, y_true, per_class):
    draws = [hide_labels(y_true, per_class=per_class, random_state=seed) for seed in range(3)]
    ours, alone = SelfTraining(random_state=0), LabeledOnly()
    return np.mean(
        [ours.fit(X, y).score(X, y_true) - alone.fit(X, y).score(X, y_true) for y in draws]
    )


def test_it_helps_on_digits_and_hurts_where_the_gap_is_not_the_boundary():
    assert gain(*load_digits(return_X_y=True), 5) > 0.02
    X, cluster = make_blobs(600, centers=[[-0.8] * 20, [0.8] * 20], random_state=0)
    across = X[:, 0] - X[:, 1]
    assert gain(X, across + 0.8 * (2 * cluster - 1) > 0, 15) < 0


def topics(n, seed, d=2000):
    """Sparse rows whose words lean to one half of the vocabulary."""
    rng = np.random.default_rng(seed)
    y = np.arange(n) % 2
    half = np.where(rng.random((n, 30)) < 0.85, y[:, None], 1 - y[:, None])
    words = half * (d // 2) + rng.integers(d // 2, size=(n, 30))
    return sparse.csr_array((np.ones(30 * n), words.ravel(), 30 * np.arange(n + 1)), (n, d)), y


def test_the_memory_of_a_stream_does_not_grow():
    (X, y), model, peaks = topics(60, 0), SelfTraining(MultinomialNB(), random_state=0), []
    for n_chunks in 3, 30:
        tracemalloc.start()
        model.fit_stream(X, y, (topics(500, 2 + i)[0] for i in range(n_chunks)))
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]
    record = model.record()
    assert model.n_iter_ == len(record) - 1 == 30
    assert_array_equal(record["added"].cumsum(), record["total"])


def test_a_stream_teaches_an_online_learner_by_margin():
    (X, y), test = topics(16, 0), topics(1000, 1)
    model = SelfTraining(OnlineClassifier("pa1"), Balanced(Margin(0.2)), random_state=0)
    alone = model.fit(X, y).score(*test)
    model.fit_stream(X, y, (topics(300, 2 + i)[0] for i in range(6)))
    assert model.score(*test) > alone + 0.05
    model.set_params(selection=None).fit_stream(X, y, (topics(300, 2 + i)[0] for i in range(12)))
    assert model.score(*test) > alone + 0.05


def test_bad_streams_are_explained():
    X, y = topics(20, 0)
    assert not hasattr(SelfTraining(), "fit_stream")
    model = SelfTraining(MultinomialNB())
    with pytest.raises(ValueError, match="chunks"):
        model.fit_stream(X, y, X)
    with pytest.warns(NoPseudoLabelsWarning, match="no rows"):
        model.fit_stream(X, y, [X[:0]])
    with pytest.raises(ValueError, match="chunks"):
        model.fit_stream(X, y, ["a text", "another"])
