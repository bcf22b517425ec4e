import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import multivariate_normal

from ssl_classic.auto import pseudo_labeling
from ssl_classic.auto.candidates import PSEUDO_LABELS
from ssl_classic.auto.pseudo_labeling import SmoothedPseudoLabels
from ssl_classic.graph import KNNGraph

EQUAL = np.full(3, 1 / 3)


def problem(n):
    """Three Gaussians in 80 dimensions, with four labels each."""
    rng, truth = np.random.default_rng(0), np.arange(n) % 3
    X = rng.normal(size=(n, 80)) + 2.8 * np.eye(3, 80)[truth]
    X -= X.mean(axis=0)
    return X, np.where(np.arange(n) < 12, truth, np.nan), truth, KNNGraph(metric="euclidean").fit(X)


@pytest.mark.parametrize("covariance", ["total", "within", "own"])
def test_a_round_is_the_four_steps_of_the_manual(monkeypatch, covariance):
    monkeypatch.setattr(pseudo_labeling, "MAX_ROUNDS", 1)
    monkeypatch.setattr(pseudo_labeling, "matching_shift", lambda *_: np.zeros(3))
    X, y, truth, graph = problem(60)
    W = graph.affinity_.toarray() ** (1 / 3)
    G = np.exp(-1.25 * cdist(X, X[:12], "sqeuclidean") / X.var(axis=0).sum())
    Y = np.eye(3)[truth[:12]] - 1 / 3

    def corrected_and_smoothed(F):
        S = F = F + G @ np.linalg.solve(G[:12] + 0.1 * np.eye(12), Y - F[:12])
        for _ in range(2):
            S = (F + 2 * W @ S / W.sum(axis=1, keepdims=True)) / 3
        return S

    classes = np.r_[truth[:12], corrected_and_smoothed(np.zeros((60, 3))).argmax(axis=1)[12:]]
    Z = X[:, :20] if covariance == "own" else X
    groups = [Z[classes == k] for k in range(3)]
    own = np.array([np.cov(group.T, ddof=0) for group in groups])
    within = np.average(own, axis=0, weights=np.bincount(classes))
    C = {"total": np.cov(Z.T, ddof=0), "within": within, "own": 0.6 * own + 0.4 * within}
    C = np.broadcast_to(C[covariance], own.shape) + 2 * Z.var(axis=0).mean() * np.eye(Z.shape[1])
    D = np.array([multivariate_normal(groups[k].mean(axis=0), C[k]).logpdf(Z) for k in range(3)]).T
    F = softmax(2 * D / np.diff(np.sort(D)[:, -2:]).mean(), axis=1) - 1 / 3
    expected = corrected_and_smoothed(F * np.sum(F[:12] * Y) / np.sum(F[:12] ** 2))
    model = SmoothedPseudoLabels(graph, EQUAL, covariance, 2).fit(X, y)
    assert_allclose(model.class_scores_, expected, atol=1e-4)


@pytest.mark.parametrize("variant", PSEUDO_LABELS.values())
def test_more_unlabeled_rows_help_on_new_rows(variant):
    new, _, truth, _ = problem(1500)
    accuracies = []
    for n in (30, 900):
        X, y, _, graph = problem(n)
        model = SmoothedPseudoLabels(graph, EQUAL, **variant).fit(X, y)
        accuracies.append(model.score(new[900:], truth[900:]))
    assert accuracies[1] > max(0.9, accuracies[0] + 0.1)
