import numpy as np
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading

from ssl_classic import GraphSpreading, SoftmaxRegression, hide_labels
from ssl_classic.model_selection import LabeledKFold, labeled_scorer

X, Y_TRUE = make_blobs(200, centers=[[0, 0], [8, 8]], random_state=0)
Y = hide_labels(Y_TRUE, 20, random_state=0)
CODES = np.nan_to_num(Y, nan=-1).astype(int)
MARKERS = [Y, CODES, 2 * Y - 1, np.array(["a", "b", None])[CODES]]


def test_folds_test_each_label_once_and_keep_the_unlabeled_rows():
    y = Y.copy()
    only = np.flatnonzero(np.isnan(y))[0]
    y[only] = 2
    splits = list(LabeledKFold().split(X, y))
    tested = np.concatenate([test for _, test in splits])
    assert sorted(tested) == np.flatnonzero(~np.isnan(Y)).tolist()
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(200))
        assert np.bincount(y[test].astype(int)).tolist() == [2, 2]


def test_too_few_labels_for_the_folds():
    with pytest.raises(ValueError, match="only 2 labeled rows"):
        list(LabeledKFold().split(X[:4], [0, 0, 1, None]))


@pytest.mark.parametrize("y", MARKERS)
@pytest.mark.parametrize("metric", ["accuracy", "f1_macro", "roc_auc"])
def test_a_search_reports_the_true_score_under_any_marker(y, metric):
    model = make_pipeline(StandardScaler(), GraphSpreading())
    grid = {"graphspreading__alpha": [0.9]}
    search = GridSearchCV(model, grid, cv=LabeledKFold(2), scoring=labeled_scorer(metric))
    assert search.fit(X, y).best_score_ == 1
    assert search.score(X, y) == 1


def test_it_serves_scikit_learns_own_methods_and_metric_functions():
    scorer = labeled_scorer(f1_score, pos_label=0)
    assert cross_val_score(LabelSpreading("knn"), X, CODES, scoring=scorer).min() == 1


def test_log_loss_is_finite_on_folds_that_lack_a_class():
    options = {"cv": LabeledKFold(20), "scoring": labeled_scorer("neg_log_loss")}
    assert cross_val_score(SoftmaxRegression(), X, Y, **options).min() > -0.1
