import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.datasets import make_blobs, make_moons
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.svm import SVC

from ssl_classic import AutoSSL, GraphSpreading, SoftmaxRegression, describe, hide_labels
from ssl_classic.auto import blend, problem
from ssl_classic.pseudo_labels import Threshold
from tests.text_model import WORDS, write_text_model

MOONS = make_moons(300, noise=0.07, random_state=0)


def fit(X, y_true, n_labeled, **options):
    model = AutoSSL(**options).fit(X, hide_labels(y_true, n_labeled, random_state=0))
    return model, np.mean((model.transduction_ == y_true)[~model.labeled_])


def gaussians(n, d, distance):
    X, y = np.random.default_rng(0).normal(size=(n, d)), np.arange(n) % 2
    return X + y[:, None] * distance / np.sqrt(d), y


def test_it_finds_a_manifold_and_explains_itself():
    model, accuracy = fit(*MOONS, 60)
    board, weights = model.leaderboard_, model.assumption_weights_
    assert accuracy > 0.99
    assert max(weights, key=weights.get) == board["assumption"][0] == "manifold"
    assert set(board["assumption"]) == set(weights)
    assert board["weight"].sum() == pytest.approx(sum(weights.values())) == pytest.approx(1)
    assert 0 < model.gain_interval_[0] < model.estimated_gain_ < model.gain_interval_[1]


def test_it_finds_clusters_and_its_probabilities_are_confidences():
    X, y = gaussians(800, 120, 3)
    model, accuracy = fit(X, y, 60)
    baseline = SoftmaxRegression().fit(X[model.labeled_], y[model.labeled_])
    assert accuracy > baseline.score(X, y) + 0.04
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(accuracy, abs=0.06)


def test_it_ignores_clusters_that_are_not_the_classes():
    X, _ = gaussians(400, 6, 12)
    y = X[:, 0] > X[:, 1]
    model, accuracy = fit(X, y, 80)
    assert accuracy > 0.92
    assert model.assumption_weights_["cluster"] + model.assumption_weights_["manifold"] < 0.5


def test_with_one_label_a_class_the_unlabeled_rows_decide():
    model, accuracy = fit(*MOONS, 2)
    assert accuracy > 0.97
    assert model.assumption_weights_["manifold"] > 0.7
    assert np.isnan([model.estimated_accuracy_, *model.accuracy_interval_]).all()
    assert model.held_out_ is None
    assert fit(*gaussians(300, 60, 3), 2)[0].assumption_weights_["manifold"] < 0.3


def test_the_balanced_metric_finds_a_rare_class():
    X, y = np.random.default_rng(0).normal(size=(1000, 3)), np.arange(1000) % 20 == 0
    X[y] += 0.9
    plain, _ = fit(X, y, 160)
    balanced, _ = fit(X, y, 160, metric="balanced_accuracy")
    recalls = [balanced.transduction_[y].mean(), 1 - balanced.transduction_[~y].mean()]
    assert plain.transduction_[y].mean() < 0.5 < 0.65 < min(recalls)
    assert balanced.accuracy_interval_[0] < np.mean(recalls) < balanced.accuracy_interval_[1]


def test_a_group_that_no_label_reaches_gets_low_confidence():
    X, y = make_blobs([150, 150, 100], centers=[[0, 0], [9, 0], [18, 9]], random_state=0)
    given = hide_labels(y, per_class=8, random_state=0)
    assert not len(AutoSSL().fit(X, given).unreached_)
    model = AutoSSL().fit(X, np.where(y == 2, np.nan, given))
    assert model.unreached_.tolist() == np.flatnonzero(y == 2).tolist()
    assert model.class_scores_[y == 2].max() < 0.55
    assert_allclose(model.predict_proba([[18, 9], [0, 0]])[:, 0], [0.5, 1], atol=0.1)


def test_held_out_probabilities_belong_to_their_rows():
    model, accuracy = fit(*MOONS, 40)
    assert model.held_out_.rows.tolist() == np.flatnonzero(model.labeled_).tolist()
    assert np.mean(model.held_out_.predictions == MOONS[1][model.labeled_]) > 0.95
    assert model.accuracy_interval_[0] < accuracy <= model.accuracy_interval_[1] + 0.01


def test_with_shuffled_labels_the_estimate_is_at_chance_though_the_best_candidate_is_not():
    X = np.random.default_rng(0).normal(size=(80, 5))
    labels = [np.random.default_rng(seed).permutation(80) % 2 for seed in range(12)]
    models = [fit(X, y, 40)[0] for y in labels]
    assert np.mean([m.leaderboard_["accuracy"].max() for m in models]) > 0.6
    assert np.mean([m.estimated_accuracy_ for m in models]) < 0.54
    assert sum(m.gain_interval_[0] > 0 for m in models) <= 1


def test_second_stages_are_validated_on_true_labels_only():
    rng = np.random.default_rng(0)
    options = {"pseudo_labeling": Threshold(0.6), "feature_reselection": True, "assumptions": []}
    model, _ = fit(rng.normal(size=(400, 30)), rng.integers(2, size=400), 200, **options)
    assert len(model.leaderboard_) == 3
    assert model.leaderboard_["accuracy"].between(0.39, 0.61).all()


def test_a_second_stage_that_cannot_run_says_so():
    with pytest.warns(UserWarning, match="second stage was left out"):
        fit(*MOONS, 4, feature_reselection=True)


def test_equal_label_counts_do_not_split_a_large_cluster():
    X, y = make_blobs([380, 20], centers=[[0, 0], [7, 7]], random_state=0)
    assert AutoSSL().fit(X, hide_labels(y, per_class=5, random_state=0)).score(X, y) > 0.98


def test_mixed_frames_and_a_users_own_candidates():
    rng = np.random.default_rng(0)
    job = rng.choice(["cook", "pilot", "nurse", None], 150)
    pay = np.where(rng.random(150) < 0.1, np.nan, rng.lognormal(10, 1, 150))
    frame, y = pd.DataFrame({"id": range(150), "job": job, "pay": pay}), job == "cook"
    columns = make_column_transformer((OneHotEncoder(handle_unknown="ignore"), ["job"]))
    own = {"jobs": make_pipeline(columns, LogisticRegression()), "svm": SVC()}
    model, accuracy = fit(frame, y, 40, candidates=own | {"graph": GraphSpreading()})
    board = model.leaderboard_.set_index("candidate")
    assert accuracy == board["accuracy"]["jobs"] == 1
    assert board["assumption"]["graph"] == "manifold"
    new = pd.DataFrame({"id": [0, 1], "job": ["cook", "diver"], "pay": [None, 2e4]})
    assert model.predict(new)[0]


@pytest.mark.parametrize("column", ["number", "category"])
def test_an_irrelevant_column_does_not_drown_the_texts(column):
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    texts = [" ".join(f"w{w}" for w in rng.integers(500, size=20) + 200 * c) for c in y]
    noise = rng.normal(size=400) if column == "number" else rng.choice(["web", "mail"], 400)
    assert fit(pd.DataFrame({"text": texts, "noise": noise}), y, 4)[1] > 0.95


@pytest.mark.parametrize("seed", range(3))
def test_a_large_class_with_few_labels_is_reached(seed):
    X, y = make_blobs([900, 45], centers=[[0] * 20, [1.8] * 20], random_state=seed)
    given = np.full(len(y), np.nan)
    given[np.flatnonzero(y == 0)[:1]], given[np.flatnonzero(y == 1)[:20]] = 0, 1
    model = AutoSSL().fit(X, given)
    assert not len(model.unreached_)
    assert model.class_shares_[0] == pytest.approx(899 / 924, abs=0.05)


def test_equal_label_counts_do_not_split_the_texts_of_a_common_class():
    rng, y = np.random.default_rng(0), 1 * (np.arange(600) % 15 == 0)
    words = [(rng.zipf(1.2, 25) + 1000 * c * (rng.random(25) < 0.5)) % 1500 for c in y]
    texts = [" ".join(f"w{w}" for w in row) for row in words]
    draws = [hide_labels(y, per_class=3, random_state=seed) for seed in range(3)]
    assert np.mean([AutoSSL().fit_predict(texts, given) == y for given in draws]) > 0.95


def test_it_is_not_described_as_a_departure_from_a_paper():
    assert "published form" not in describe(AutoSSL())


def test_texts_and_sparse_counts():
    rng = np.random.default_rng(0)
    y = np.arange(200) % 2
    texts = [" ".join(f"w{w}" for w in rng.integers(250, size=12) + 150 * c) for c in y]
    texts[0] = ""
    model, accuracy = fit(texts, y, 20)
    assert accuracy > 0.9
    assert model.predict(["w1 w2 w3 w4 w5", "w390 w391 w392 w393"]).tolist() == [0, 1]
    assert AutoSSL().fit_predict(["a", "b", "b"], [0, 1, None]).tolist() == [0, 1, 1]
    words = model.encoder_.transform(texts)
    both = [fit(X, y, 20)[0] for X in (sparse.coo_array(words), words.toarray())]
    assert_allclose(both[0].class_scores_, both[1].class_scores_, atol=1e-6)


@pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
def test_a_text_column_is_read_by_its_words_and_by_a_model(frame, tmp_path):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    notes = [" ".join(rng.choice(WORDS[1 + 3 * c : 5 + 3 * c], 8)) for c in y]
    X = frame({"note": notes, "amount": rng.normal(size=120)})
    with config_context(transform_output="pandas"):
        model, accuracy = fit(X, y, 20, text_model=write_text_model(tmp_path))
        assert model.predict(frame({"note": ["refund money back"], "amount": [0.0]})) == [1]
    assert accuracy > 0.95
    assert {"words: features", "embeddings: features"} < set(model.leaderboard_["features"])
    with pytest.raises(ValueError, match="no column of free text"):
        fit(*MOONS, 20, text_model=tmp_path)


def test_a_users_candidate_gets_the_names_of_the_classes():
    own = {"mine": LogisticRegression(class_weight={"yes": 1e6, "no": 1})}
    names = np.array(["yes", "no"])[MOONS[1]]
    board = fit(MOONS[0], names, 40, candidates=own, assumptions=[])[0].leaderboard_
    assert board.set_index("candidate")["accuracy"]["mine"] == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize(
    "spoil",
    [
        lambda X: X * 1e150,
        lambda X: X * [1e-150, 1e-147],
        lambda X: np.column_stack([X + 1e6, X[:, 0], np.ones(len(X))]),
        lambda X: np.vstack([X[:-1], [1e9, -1e9]]),
        lambda X: np.where(np.arange(600).reshape(-1, 2) % 97 == 0, np.nan, X),
    ],
)
def test_units_outliers_and_gaps_do_no_harm(spoil):
    assert fit(spoil(MOONS[0]), MOONS[1], 30)[1] > 0.96


def test_identical_rows_get_the_commoner_class():
    model, _ = fit(np.ones((50, 3)), np.arange(50) % 5 == 0, 25)
    assert not model.predict(np.ones((1, 3)))[0]


@pytest.mark.parametrize("n_labeled", [30, 150, 540])
def test_tables_larger_than_the_sample(monkeypatch, n_labeled):
    for name, size in [("SAMPLE_ROWS", 200), ("ANCHOR_ROWS", 60), ("JUDGED_ROWS", 300)]:
        monkeypatch.setattr(problem, name, size)
    X, y = make_moons(600, noise=0.07, random_state=0)
    model, accuracy = fit(X, y, n_labeled)
    assert accuracy > 0.97
    assert model.estimated_accuracy_ > 0.9
    assert (n_labeled == 150) == ("graph of all rows" in model.leaderboard_["candidate"].tolist())


@pytest.mark.parametrize("tolerance", [0, 1])
def test_rows_beyond_the_pool_get_the_blends_scores_or_their_neighbours(monkeypatch, tolerance):
    monkeypatch.setattr(problem, "SAMPLE_ROWS", 200)
    monkeypatch.setattr(problem, "POOL_ROWS", 400)
    monkeypatch.setattr(blend, "TOLERANCE", tolerance)
    X, y = make_moons(900, noise=0.07, random_state=0)
    model, accuracy = fit(X, y, 20)
    assert accuracy > 0.98
    is_same = np.isclose(model.predict_proba(X), model.class_scores_, rtol=0, atol=1e-9).all(axis=1)
    assert (is_same.sum() >= 480) == (tolerance == 0)


def test_many_labels_reach_bayes_rate():
    X, y = gaussians(500, 3, 2)
    model, accuracy = fit(X, y, 320, assumptions=["generative", "cluster"])
    is_right = (X.sum(axis=1) > np.sqrt(3)) == y  # Bayes' rule
    assert accuracy == pytest.approx(is_right[~model.labeled_].mean(), abs=0.03)
    assert model.estimated_accuracy_ == pytest.approx(is_right[model.labeled_].mean(), abs=0.03)


def test_threads_change_nothing_and_a_spent_budget_leaves_the_baseline():
    assert_allclose(fit(*MOONS, 12, n_jobs=2)[0].class_scores_, fit(*MOONS, 12)[0].class_scores_)
    assert len(fit(*MOONS, 12, time_budget=1e-9)[0].leaderboard_) == 1


@pytest.mark.parametrize(
    "options",
    [
        {"assumptions": ["luck"]},
        {"metric": "f1"},
        {"time_budget": 0},
        {"pseudo_labeling": 0.8},
        {"candidates": [3]},
    ],
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=f"{next(iter(options))}|classifiers"):
        fit(*MOONS, 12, **options)
