import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.datasets import load_iris, make_blobs, make_circles, make_moons
from sklearn.decomposition import PCA
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.feature_selection import SelectKBest
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from ssl_classic import CoTraining, LabeledOnly, SelfTraining, estimate_class_shares, hide_labels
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


def topics(n_labels, n_pool, seed):
    """Word counts of two topics, so sparse that a few labeled texts share few words."""
    rng, truth = np.random.default_rng(seed), np.repeat([0, 1, 0, 1], [*n_labels, *n_pool])
    common, own = 1 / np.arange(20, 2020), rng.gamma(0.1, size=(2, 2000))
    words = 0.7 * common / common.sum() + 0.3 * own / own.sum(axis=1, keepdims=True)
    X = sparse.csr_array(rng.multinomial(60, words[truth]).astype(float))
    return X, np.where(np.arange(len(truth)) < sum(n_labels), truth, np.nan), truth


@pytest.mark.parametrize("n_labels", [[3, 3], [4, 16]])
@pytest.mark.parametrize("n_pool", [[470, 30], [250, 250]])
def test_a_few_labeled_texts_show_the_shares(n_labels, n_pool):
    shares = [estimate_class_shares(*topics(n_labels, n_pool, seed)[:2])[0] for seed in range(4)]
    assert np.mean(np.abs(np.array(shares) - n_pool[0] / 500)) < 0.06


@pytest.mark.parametrize("n_labels", [[1, 1], [3, 3]])
@pytest.mark.parametrize(
    "model",
    [
        *(build(name) for name in ["SelfTraining", "TransductiveSVM", "ClusterThenLabel"]),
        *(build(name) for name in ["LaplacianRLS", "LaplacianSVM", "PoissonLearning"]),
        SelfTraining(make_pipeline(TfidfTransformer(), LogisticRegression(C=100)), random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_a_rare_topic_with_as_many_labels_does_not_take_the_pool(model, n_labels):
    gains = []
    for X, y, truth in (topics(n_labels, [470, 30], seed) for seed in range(6)):
        right = [np.mean(m.fit_predict(X, y) == truth) for m in (model, LabeledOnly())]
        gains.append(right[0] - right[1])
    assert np.mean(gains) > 0


@pytest.mark.parametrize(
    "name", ["GraphPropagation", "GraphSpreading", "PoissonMBO", "LaplacianRLS", "SelfTraining"]
)
def test_methods_with_features_share_one_estimate(name):
    X, y, _ = shifted(*SHIFTS["class by class"])
    assert_allclose(build(name).fit(X, y).class_shares_, estimate_class_shares(X, y))


def test_tied_distances_do_not_make_the_estimate_depend_on_the_columns_order():
    rng, truth = np.random.default_rng(0), np.arange(400) % 5 == 0
    X = 1.0 * (rng.random((400, 30)) < 0.2 + 0.2 * truth[:, None])
    y = hide_labels(truth, per_class=1, random_state=0)
    assert_allclose(
        estimate_class_shares(X[::-1, ::-1], y[::-1]), estimate_class_shares(X, y), 1e-6
    )


@pytest.mark.parametrize("n_rows", [300, 3000])
def test_two_moons_show_their_sizes_from_one_label_each(n_rows):
    X, truth = make_moons((n_rows * 3 // 4, n_rows // 4), noise=0.06, random_state=0)
    for seed in range(3):
        y = hide_labels(truth, per_class=1, random_state=seed)
        assert estimate_class_shares(X, y)[0] == pytest.approx(0.75, abs=0.03)


@pytest.mark.parametrize(
    "model",
    [
        *map(build, ["SelfTraining", "CoTraining", "ClusterThenLabel", "LaplacianRLS"]),
        *map(build, ["TransductiveSVM", "GraphSpreading", "UncertaintyAwareSelfTraining"]),
        SelfTraining(LogisticRegression(), random_state=0),
    ],
    ids=lambda model: type(model).__name__,
)
def test_labels_of_no_weight_do_not_move_the_shares(model):
    X, y, _ = shifted([5, 5], [50, 350], distance=5)
    y[-30:] = 0
    model.fit(X, y, sample_weight=1.0 * (np.arange(410) < 380))
    assert model.class_shares_[0] == pytest.approx(0.13, abs=0.05)
    assert np.isfinite(model.class_scores_).all()


def test_a_far_cluster_with_no_label_counts_for_the_nearest_class():
    for seed in range(3):
        X, y, _ = shifted([3, 3], [100, 100], distance=8, seed=seed)
        far = np.random.default_rng(seed).normal(size=(300, 6)) + 30 * np.eye(6)[0]
        shares = estimate_class_shares(np.vstack([X, far]), np.append(y, [np.nan] * 300))
        assert shares[0] == pytest.approx(0.8, abs=0.05)


def test_empty_texts_with_conflicting_labels_do_not_skew_the_shares():
    X, y, _ = topics([10, 10], [250, 250], 0)
    X = X * ~np.isin(np.arange(520), [0, 1, 10, *range(20, 520, 20)])[:, None]
    assert estimate_class_shares(X, y)[0] == pytest.approx(0.5, abs=0.05)


def test_copies_of_a_row_show_where_a_discrete_table_is_dense():
    errors = []
    for seed in range(5):
        rng, truth = np.random.default_rng(seed), np.arange(600) < 90
        X = rng.random((600, 8)) < np.where(truth, 0.75, 0.25)[:, None]
        y = hide_labels(truth, per_class=3, random_state=seed)
        errors.append(abs(estimate_class_shares(X, y)[1] - 0.15))
    assert np.mean(errors) < 0.12  # the labels' own shares err by 0.35


@pytest.mark.parametrize("order", [1, -1])
def test_every_view_enters_the_estimate(order):
    X, y, _ = shifted([5, 5], [360, 40], distance=5)
    model = CoTraining(views=[[0, 1, 2], [3, 4, 5]][::order], random_state=0).fit(X, y)
    assert model.class_shares_[0] == pytest.approx(0.9, abs=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("step", [PCA(6), SelectKBest(k=3)], ids=["too wide", "supervised"])
def test_a_pipelines_steps_do_not_stand_in_the_way_of_the_estimate(step):
    X, y, _ = shifted([3, 3], [300, 0], distance=8)
    model = SelfTraining(make_pipeline(step, LogisticRegression()), random_state=0).fit(X, y)
    assert model.class_shares_[0] > 0.8


@pytest.mark.parametrize("name", ["PoissonLearning", "PoissonMBO"])
def test_poisson_keeps_clusters_of_copies_and_of_very_unequal_sizes(name):
    X, truth = load_iris(return_X_y=True)
    rows = np.append(np.arange(150), np.repeat([3, 7], 200))
    blobs = make_blobs([600, 60, 8], centers=[[12, 0], [-6, 10], [-6, -10]], random_state=0)
    for Z, classes in [(X[rows], truth[rows]), blobs]:
        draws = (hide_labels(classes, per_class=3, random_state=seed) for seed in range(4))
        assert np.mean([build(name).fit_predict(Z, y) == classes for y in draws]) > 0.93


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
