import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.datasets import load_iris
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading, SelfTrainingClassifier

from ssl_classic import GaussianEM, LabeledOnly, hide_labels
from ssl_classic.benchmark import assumption_map, book_table, compare, learning_curve
from ssl_classic.benchmark.draws import make_draw, named_dataset
from ssl_classic.datasets import Dataset, make_generative

X, y = load_iris(return_X_y=True)
QUICK = {"n_draws": 2, "verbose": False}
ERRORS = ["transductive_error", "inductive_error"]


class Nearest(ClassifierMixin, BaseEstimator):
    """Someone's own supervised classifier, which would take -1 for a class."""

    def fit(self, X, y):
        self.model_ = KNeighborsClassifier(1).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X):
        return self.model_.predict(X)


def errors(results, method, prefix=""):
    return results.loc[results["method"] == method, [prefix + e for e in ERRORS]].to_numpy()


def test_the_book_is_run_on_its_official_draws():
    results = compare({"1-NN": KNeighborsClassifier(1)}, "bci", preprocessing=None, verbose=False)
    table = book_table(results)
    assert round(table.loc["1-NN", "BCI"], 2) == 44.83
    assert table.loc["Published: Laplacian RLS", "BCI"] == 31.36


def test_every_kind_of_estimator_gets_the_same_draws_in_its_own_convention():
    methods = {
        "plain": KNeighborsClassifier(1),
        "own": Nearest(),
        "wrapped": LabeledOnly(KNeighborsClassifier(1)),
        "spreading": make_pipeline(StandardScaler(), LabelSpreading(gamma=1)),
        "self-training": SelfTrainingClassifier(LogisticRegression(), threshold=0.99),
        "logistic": LogisticRegression(),
    }
    results = compare(methods, (X, np.array(["a", "b", "c"])[y]), **QUICK)
    assert set(results["failure"]) == {""}
    assert results[ERRORS].max().max() < 0.25
    assert (errors(results, "plain") == errors(results, "own")).all()
    assert (errors(results, "plain") == errors(results, "wrapped")).all()
    assert (errors(results, "self-training", "twin_") == errors(results, "logistic")).all()


def test_the_twin_has_no_weight_on_unlabeled_rows():
    methods = {"EM": GaussianEM(), "none": GaussianEM(unlabeled_weight=0)}
    results = compare(methods, make_generative(n_features=10, random_state=0), **QUICK)
    assert (errors(results, "EM", "twin_") == errors(results, "none")).all()
    assert errors(results, "EM").mean() < errors(results, "none").mean()


def test_no_twin_is_a_straw_man_on_unscaled_features():
    results = compare(["GaussianEM", "Entropy", "TransductiveSVM"], "wine", n_labeled=45, **QUICK)
    assert results["twin_transductive_error"].max() < 0.15


def test_hidden_labels_never_reach_a_fit():
    noise = np.random.default_rng(0).integers(2, size=150)
    results = compare(None, (X, noise), **QUICK)
    assert set(results["failure"]) == {""}
    assert results["transductive_error"].min() > 0.3


def test_draws_are_disjoint_and_nested():
    data = named_dataset("iris")
    small, large = make_draw(data, 0, 7, 6, 20, 0.2)[1], make_draw(data, 0, 7, 6, 60, 0.2)[1]
    assert (len(small.train), len(small.test)) == (26, 30)
    assert set(small.train) < set(large.train)
    assert set(small.test) == set(large.test)
    assert not set(large.train) & set(large.test)
    more = make_draw(data, 0, 7, 12, None, 0.2)[1]
    assert set(np.flatnonzero(small.given >= 0)) < set(np.flatnonzero(more.given >= 0))


def test_a_failure_is_a_row():
    results = compare([GaussianEM(covariance_type="round"), "graph-prop"], "iris", **QUICK)
    failed = results[results["failure"] != ""]
    assert failed["method"].tolist() == ["GaussianEM"] * 2
    assert failed["failure"].str.contains("covariance_type").all()
    assert results["transductive_error"].count() == 4


def test_partly_labeled_frame_with_text_columns():
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.where(y, "big", "small"))
    results = compare("GaussianEM", (frame, hide_labels(y, 30, random_state=0)), **QUICK)
    assert set(zip(results["n_labeled"], results["n_unlabeled"], strict=True)) == {(20, 130)}
    assert np.allclose(
        results["transductive_error"] * 10, (results["transductive_error"] * 10).round()
    )
    assert results["transductive_error"].max() <= 0.3


def test_a_graph_is_compared_with_the_majority_class():
    W = (y[:, None] == y).astype(float)
    results = compare(None, Dataset(W, y, is_graph=True), n_labeled=6, **QUICK)
    means = results.groupby("method")["transductive_error"].mean()
    assert means.pop("LabeledOnly") == pytest.approx(2 / 3)
    assert means.tolist() == [0, 0, 0]


def test_learning_curves():
    by_labels = learning_curve("GaussianEM", "iris", n_labeled=[3, 60], **QUICK)
    assert by_labels.groupby("n_labeled")["inductive_error"].mean().is_monotonic_decreasing
    by_pool = learning_curve([], "iris", n_unlabeled=np.array([0, 50]), **QUICK)
    assert (by_pool.groupby("draw")["inductive_error"].nunique() == 1).all()
    with pytest.raises(ValueError, match="either"):
        learning_curve(None, "iris")


def test_the_map_shows_gain_turning_into_harm():
    results = assumption_map("GaussianEM", knobs=["Generative"], n_steps=2, verbose=False)
    em = results[results["method"] == "GaussianEM"]
    gain = (em["twin_transductive_error"] - em["transductive_error"]).groupby(em["value"]).mean()
    assert gain[0] > 0.02 > 0 > gain[1]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"estimators": "Graph"}, "GraphPropagation, GraphSpreading"),
        ({"estimators": {"EM": GaussianEM}}, "estimator object"),
        ({"estimators": "co-regressor"}, "CoRegressor is a regressor"),
        ({"estimators": Ridge()}, "Ridge is a regressor"),
        ({"preprocessing": "standard"}, "'auto', None or a transformer"),
        ({"metrics": "f2"}, "not a valid scoring"),
        ({"datasets": "mnist"}, "digits"),
        ({"datasets": (X, y[1:])}, "150 rows but 149"),
        ({"n_labeled": 150}, "no label of iris"),
        ({"n_unlabeled": 500}, "n_unlabeled=500"),
    ],
)
def test_bad_arguments_stop_the_run_before_any_fit(options, cause):
    with pytest.raises(ValueError, match=cause):
        compare(**{"datasets": "iris"} | options)
