import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from ssl_classic import SoftmaxRegression, hide_labels
from ssl_classic.model_selection import FrameEncoder, PermutationSelector

X = np.random.default_rng(0).normal(size=(300, 10))
Y_TRUE = (X[:, 2] + X[:, 7] > 0).astype(int)
Y = hide_labels(Y_TRUE, 100, random_state=0)


@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("rule", [{"threshold": 0.1}, {"quantile": 0.8}, {"n_features": 2}])
def test_each_rule_keeps_the_columns_that_matter(rule, container):
    model = PermutationSelector(cv=2, random_state=0, **rule).fit(container(X), Y)
    assert np.flatnonzero(model.support_).tolist() == [2, 7]
    assert model.select(container(X)).shape == (300, 2)
    assert model.score(container(X), Y_TRUE) > 0.95


def test_only_the_best_models_count_and_the_best_is_refitted():
    model = PermutationSelector([DummyClassifier(), SoftmaxRegression()], n_best=1, random_state=0)
    alone = PermutationSelector(random_state=0).fit(X, Y)
    assert model.fit(X, Y).importances_[2] == pytest.approx(alone.importances_[2], rel=0.25)
    assert isinstance(model.estimator_, SoftmaxRegression)


def test_a_column_that_was_only_memorised_has_no_importance():
    tree = DecisionTreeClassifier()
    model = PermutationSelector(tree, metric="accuracy", threshold=0.15, random_state=0)
    with pytest.warns(UserWarning, match="all are kept"):
        model.fit(X[:, :1], Y_TRUE)  # on its training rows the tree would lose half its accuracy
    assert model.support_.all()


def test_a_text_column_is_permuted_as_a_whole():
    frame = pd.DataFrame({"noise": X[:, 0], "colour": np.where(Y_TRUE, "red", "blue")})
    inner = make_pipeline(FrameEncoder(), SoftmaxRegression())
    model = PermutationSelector(inner, n_features=1, cv=2, random_state=0).fit(frame, Y)
    assert model.select(frame).columns.tolist() == ["colour"]


@pytest.mark.filterwarnings("ignore:No column passed")
def test_scikit_learns_checks():
    check_estimator(PermutationSelector(cv=2, n_repeats=1), on_skip=None)
