"""A user's method answers in a comparison as it does alone, on the same features as ours."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.datasets import load_wine
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier
from sklearn.svm import SVC

from ssl_classic import CoTraining, GaussianEM, GraphPropagation, LabeledOnly
from ssl_classic.benchmark import compare, summarize
from ssl_classic.benchmark.draws import make_draw
from ssl_classic.benchmark.estimators import method_name
from ssl_classic.datasets import Dataset
from ssl_classic.methods.supervised import WithUnlabeled
from ssl_classic.model_selection import GreedyEnsemble
from ssl_classic.preprocessing import AutoScaler

X, y = load_wine(return_X_y=True)
NAMES = np.array(["red", "rosé", "white"], dtype=object)[y]
ONCE = {"n_draws": 1, "n_labeled": 30, "verbose": False}
SEED = int(np.random.SeedSequence([0, 0]).generate_state(1)[0])


def rows(*arguments, **options):
    results = compare(*arguments, **ONCE, **options).set_index("method")
    assert set(results["failure"]) == {""}
    return results


@pytest.mark.parametrize(
    ("model", "truth"),
    [
        (LogisticRegression(class_weight={"rosé": 50}), NAMES),
        (LogisticRegression(class_weight={1: 50}), y + 1),
        (LogisticRegression(class_weight={True: 50}), y == 1),
        (FrozenEstimator(KNeighborsClassifier().fit(-X[:, :3] / 9, NAMES)), NAMES),
        (SVC(decision_function_shape="ovo"), NAMES),
        (FixedThresholdClassifier(LogisticRegression(), threshold=0.05), 2 * (y == 1) - 1),
    ],
)
@pytest.mark.filterwarnings("ignore:y holds only -1")
def test_a_classifier_answers_as_it_does_alone(model, truth):
    Z = StandardScaler().fit_transform(X[:, :3])
    _, draw = make_draw(Dataset(Z, truth), 0, SEED, 30, None, 0.25)
    shown, pool = draw.given >= 0, draw.train[draw.given[draw.train] < 0]
    alone = clone(model).fit(Z[shown], truth[shown])
    mine = rows({"mine": model}, (Z, truth), preprocessing=None, metrics="f1_macro").loc["mine"]
    for kind, part in [("transductive", pool), ("inductive", draw.test)]:
        answers = alone.predict(Z[part])
        assert mine[f"{kind}_error"] == np.mean(answers != truth[part])
        assert mine[f"{kind}_f1_macro"] == metrics.f1_score(truth[part], answers, average="macro")


def test_scores_of_probabilities_and_margins():
    _, draw = make_draw(Dataset(X, y), 0, SEED, 30, None, 0.25)
    Z, shown = X[:, :2], draw.given >= 0
    P = LogisticRegression().fit(Z[shown], y[shown]).predict_proba(Z[draw.test])
    methods = [LogisticRegression(), SVC(), "GaussianEM"]
    results = rows(methods, (Z, y), preprocessing=None, metrics=["auc", "neg_log_loss"])
    found = results.loc["LogisticRegression", ["inductive_auc", "inductive_neg_log_loss"]]
    auc = metrics.roc_auc_score(y[draw.test], P, multi_class="ovr")
    assert found.tolist() == pytest.approx([auc, -metrics.log_loss(y[draw.test], P)])
    assert results.filter(like="_auc").min(axis=None) > 0.6
    assert "no neg_log_loss" in results.loc["SVC", "warning"]
    summary = summarize(results.reset_index(), metric="auc")
    assert summary["rank"].idxmin() == summary["auc"].idxmax()


@pytest.mark.parametrize(
    ("choice", "record"),
    [("auto", "AutoScaler"), (None, "none"), (StandardScaler(), "StandardScaler")],
)
def test_every_method_gets_the_one_preprocessing(choice, record):
    nearest = KNeighborsClassifier(1)
    methods = [nearest, "SoftmaxRegression", "textbook:SoftmaxRegression", "SelfTraining"]
    results = rows([*methods, LabeledOnly(nearest)], (X, y), preprocessing=choice)
    assert set(results["preprocessing"]) == {record}
    step = {"auto": AutoScaler(), None: "passthrough"}.get(choice, choice)
    by_hand = rows({"mine": make_pipeline(step, nearest)}, (X, y))["inductive_error"]["mine"]
    assert set(results["inductive_error"][["KNeighborsClassifier", "LabeledOnly"]]) == {by_hand}


class Centroids(ClassifierMixin, BaseEstimator):
    def __init__(self, is_faulty=False):
        self.is_faulty = is_faulty

    def fit(self, X, y):
        pool = pd.isna(y) | (y == -1)
        if pool.any() and self.is_faulty:
            raise ValueError("shapes differ")
        self.classes_ = np.unique(y[~pool])
        self.means_ = np.array([X[y == k].mean(axis=0) for k in self.classes_])
        return self

    def predict(self, X):
        return self.classes_[metrics.pairwise_distances_argmin(X, self.means_)]


class TakesOnlyCodes(KNeighborsClassifier):
    """As XGBoost does."""

    def fit(self, X, y):
        if np.unique(y).tolist() != list(range(len(np.unique(y)))):
            raise ValueError("Invalid classes")
        return super().fit(X, y)


def test_the_results_say_how_each_method_was_fitted():
    methods = {
        "faulty": Centroids(is_faulty=True),
        "own": Centroids(),
        "nan": WithUnlabeled(Centroids(), marker=np.nan),
        "codes": TakesOnlyCodes(),
        "open rows": SelfTrainingClassifier(LogisticRegression(C=10), threshold=0.9),
        "ours": GaussianEM(),
    }
    results = compare(methods, (X, NAMES), random_state=7, **ONCE).set_index("method")
    faulty, results = results.loc["faulty"], results.drop("faulty")
    assert "shapes differ" in faulty["failure"]
    assert np.isnan(faulty["transductive_error"])
    ends = [how.split()[-1] for how in results["fitted_on"]]
    assert ends == ["only", "-1", "NaN", "only", "-1", "NaN"]
    assert results["transductive_error"].max() < 0.3
    assert "covariance_type=" in results.loc["ours", "description"]
    assert f"numpy {np.__version__}" in results.loc["ours", "versions"]
    assert set(results["seed"]) == {7}


def test_textbook_names_the_published_form():
    assert method_name("Textbook:graph-prop") == "textbook:GraphPropagation"
    methods = ["textbook:graph-prop", GraphPropagation.textbook()]
    by_name, by_hand = rows(methods, (X, y))["description"][1:]
    assert by_name == by_hand


def test_containers_do_not_change_the_answer():
    frame = pd.DataFrame(X[:, :4]).add_prefix("x")
    mixed = frame.assign(kind=np.where(X[:, 5] > 2, "high", "low"))
    methods = ["GaussianEM", KNeighborsClassifier(1)]

    def errors(X, y=NAMES):
        return rows(methods, (X, y))["inductive_error"].tolist()

    assert errors(pl.DataFrame(mixed.to_dict("list")), pl.Series(NAMES.tolist())) == errors(mixed)
    assert errors(frame) == errors(X[:, :4]) == errors(sparse.csr_array(X[:, :4]))


def test_views_name_the_columns_as_given():
    frame = pd.DataFrame({"junk": NAMES[::-1], "a": X[:, 0], "b": X[:, 6]})
    views = {"names": [["a"], ["b"]], "positions": [[1], [2]]}
    results = rows({name: CoTraining(views=v) for name, v in views.items()}, (frame, y))
    assert results["inductive_error"]["names"] == results["inductive_error"]["positions"]


@pytest.mark.parametrize("preprocessing", ["auto", None])
def test_the_members_of_an_ensemble_are_prepared_as_they_are_alone(preprocessing):
    members = {"theirs": KNeighborsClassifier(), "ours": GraphPropagation()}
    ensembles = {f"{name} inside": GreedyEnsemble([member]) for name, member in members.items()}
    errors = rows(members | ensembles, (X, y), preprocessing=preprocessing)["inductive_error"]
    assert errors[list(members)].tolist() == errors[list(ensembles)].tolist()


def test_the_scaling_of_a_committees_members_is_recorded():
    assert rows("TriTraining", (X, y))["preprocessing"]["TriTraining"] == "AutoScaler"


def test_a_networkx_graph_is_a_data_set():
    G = pytest.importorskip("networkx").barbell_graph(40, 0)
    assert rows(None, (G, np.arange(80) // 40))["transductive_error"]["GraphPropagation"] == 0
