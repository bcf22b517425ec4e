"""Estimate the class shares from features: the two classifiers whose scores ``posterior`` takes.

One spreads the labels over a graph of mutual neighbours. It sees the shape of the pool, so a few
labels suffice: those of a rare class reach each other, and few other rows. The second is kernel
ridge regression or the user's classifier, which do better where neighbours say little. Both are
cross-validated, and their probabilities are averaged by signal-to-noise ratio, with the weights

    prior (s + 1 / sqrt(m + 1))^2 / (v + 0.001).

s is the mean probability of the right class, less 1/K, on the m held-out labels. v is the variance
of the pool's probability vectors within a predicted class, which is 0 if gaps part the classes.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeAlias

import numpy as np
from sklearn.utils import check_consistent_length

from ..arrays import Array, Matrix, Table, canonical_order, membership, sample_rows
from ..graph import KNNGraph, NeighborSearch
from ..graph.builders import MIN_ADAPTIVE_WEIGHT
from ..graph.labeling import degrees_of
from ..graph.mutual import distance_weights, mutual_affinity
from ..labels import (
    UNLABELED,
    class_counts,
    encode_labels,
    one_hot,
    rank_in_class,
    stratified_folds,
)
from ..preprocessing.scaling import AutoScaler
from ..solvers.laplacian.system import LaplacianSolver
from ..solvers.products import squared_distances
from ..solvers.threads import own_threads
from .posterior import (
    balanced_probabilities,
    shares_from_counts,
    shares_from_probabilities,
    within_classes,
)

#: The classifiers are cross-validated in this many folds, on about this many labels at most, and
#: score a sample of the pool that has this many rows more than those labels.
N_FOLDS, MAX_LABELS, POOL_ROWS = 5, 600, 800
#: The prior weights of the supervised classifier and of the graph.
PRIORS = 1, 3

#: Given the one-hot labels to fit, zero where held out, scores the labeled rows and then the pool.
Classifier: TypeAlias = Callable[[Array], Array]


@own_threads()
def estimate_class_shares(X: Table, y: Table, *, sample_weight: Table = None) -> Array:
    """Estimate the share of each class among the unlabeled rows, in the classes' sorted order.

    The labels need not be a random sample: they may have been collected class by class. Rows
    whose ``sample_weight`` is 0 are left out, and the others count alike.

    Examples
    --------
    Three labels of each class, but nine in ten of the other rows lie with class 0:

    >>> X = np.random.default_rng(0).normal(size=(106, 2))
    >>> X[:13] += 9
    >>> estimate_class_shares(X, [1] * 3 + [None] * 100 + [0] * 3).round(1)
    array([0.9, 0.1])
    """
    codes = encode_labels(y).codes
    check_consistent_length(X, codes, sample_weight)
    if codes.max(initial=UNLABELED) == UNLABELED:
        raise ValueError("y has no labeled row, so there is no class to estimate a share for.")
    scaler = AutoScaler().set_output(transform="default")
    return shares_from_features(scaler.fit_transform(X), codes, sample_weight)


def counted_rows(codes: Array, sample_weight: Table) -> Array:
    """Mark the rows that have a weight, and the labels of a class in which none has."""
    if sample_weight is None:
        return np.ones(len(codes), bool)
    has_weight = np.asarray(sample_weight) > 0
    return np.asarray(has_weight | ~np.isin(codes, codes[has_weight]))


def shares_from_features(X: Matrix, codes: Array, sample_weight: Table = None) -> Array:
    """Estimate the shares from prepared features."""
    if not (counted := counted_rows(codes, sample_weight)).all():
        X, codes = X[counted], codes[counted]
    counts, pool = class_counts(codes, codes.max() + 1), np.flatnonzero(codes == UNLABELED)
    if len(counts) < 2 or not len(pool):
        return shares_from_counts(counts)
    labeled = np.flatnonzero(codes != UNLABELED)
    rows, folds = deal_folds(labeled[canonical_order(X[labeled])], codes)
    order = sample_rows(X, (POOL_ROWS + len(rows)) * len(codes) // len(pool))
    pool = order[codes[order] == UNLABELED]
    X = X[np.concatenate([rows, pool[canonical_order(X[pool])]])].astype(float)
    return cross_validate_shares(counts, codes[rows], folds, [ridge(X, len(rows))], [spreading(X)])


def ridge(X: Matrix, l: int) -> Classifier:
    """Return class-balanced kernel ridge regression on the first l rows: linear plus RBF."""
    D = squared_distances(X, X[:l])
    D /= D[:l].mean() or 1
    # -D / 2 is the linear kernel, up to terms that centring removes.
    G = np.exp(-2 * D) - D / 2
    G -= G.mean(axis=1, keepdims=True)
    G += 1 - G[:l].mean(axis=0)

    def scores(Y: Array) -> Array:
        sizes, train, alpha = Y.sum(axis=0), np.flatnonzero(Y.any(axis=1)), np.zeros_like(Y)
        penalty = np.diag(0.3 * Y[train] @ sizes / sizes.mean())  # a large class's rows weigh less
        alpha[train] = np.linalg.solve(G[np.ix_(train, train)] + penalty, Y[train])
        return np.asarray(G @ alpha)

    return scores


def spreading(X: Matrix) -> Classifier:
    """Return F = (L + D / 2000)^-1 Y on a graph of sqrt(n) neighbours, over its column means.

    A neighbour at the distance d weighs exp(-6 d^2 / r^2) - exp(-6), for the farthest at r, so that
    ties for the last place do not matter. As in ``KNNGraph``, rows in sparse regions weigh less.
    """
    graph = KNNGraph(round(X.shape[0] ** 0.5)).fitted_to(X)
    near, node, r = graph.neighbors_, graph.node_of_row_, graph.radii_
    weights = np.maximum(distance_weights(near, sharpness=6) - np.exp(-5.999), 0)
    density, copies = np.minimum(1, np.median(r) / r) ** 2, np.bincount(node)
    weights *= np.maximum(density[:, None] * density[near.indices], MIN_ADAPTIVE_WEIGHT)
    # A node stands for all its copies, with their edges, and those among them weigh 1.
    W = mutual_affinity(near, weights * copies[:, None] * copies[near.indices], one_sided=0.01)
    solver = LaplacianSolver(W, ground=(degrees_of(W)[:, 0] + copies * (copies - 1)) / 2000)

    def scores(Y: Array) -> Array:
        F = solver.solve(membership(node[: len(Y)], W.shape[0]) @ Y).X[node]
        unseen = np.delete(np.arange(len(F)), np.flatnonzero(Y.any(axis=1)))
        F /= F[unseen].mean(axis=0) + 1e-6 * F.mean(axis=0)
        # A cluster that the labels hardly reach follows the nearest row that they do.
        lack = np.maximum(0, 1 - 1000 * F.sum(axis=1))
        if lack.any() and len(reached := unseen[lack[unseen] == 0]):
            nearest = NeighborSearch(X[reached], "euclidean").query(X[lack > 0], 1).indices[:, 0]
            F[lack > 0] += lack[lack > 0, None] * F[reached[nearest]]
        return np.asarray(F)

    return scores


def cross_validate_shares(
    counts: Array,
    codes: Array,
    folds: Array,
    supervised: list[Classifier],
    graphs: list[Classifier],
) -> Array:
    """Estimate the shares, given the ``codes`` and ``folds`` of some labels."""
    K, tests = len(counts), [folds == fold for fold in range(max(1, folds.max() + 1))]
    Y, tested = one_hot(codes, K), np.concatenate([codes[test] for test in tests])

    def probabilities(classifier: Classifier) -> tuple[Array, Array]:
        S = np.array([classifier(Y * ~test[:, None]) for test in tests])
        return balanced_probabilities(S[:, : len(Y)][np.array(tests)], tested, S[:, len(Y) :])

    def merit(held_out: Array, pool: Array) -> float:
        s = (held_out[np.arange(len(tested)), tested] - 1 / K) @ (1 / np.bincount(tested)[tested])
        v = np.sum(within_classes(np.concatenate(pool))[1] ** 2) * K / pool.size
        return float((max(s / K, 0) + (len(tested) + 1) ** -0.5) ** 2 / (v + 1e-3))

    each, w = [], []
    for prior, classifiers in zip(PRIORS, (supervised, graphs), strict=True):
        for classifier in classifiers:
            with suppress(ValueError):  # a fold has too few labels for a user's classifier
                each.append(probabilities(classifier))
                w.append(prior * merit(*each[-1]))
    if not each:
        return shares_from_counts(counts)
    held_out, pool = (np.average(P, 0, w) for P in zip(*each, strict=True))
    return shares_from_probabilities(counts, held_out, tested, pool)


def deal_folds(labeled: Array, codes: Array) -> tuple[Array, Array]:
    """Return some of the ``labeled`` rows, and the fold of each: -1 for a class's only label."""
    given, counts = codes[labeled], np.bincount(codes[labeled])
    stride = -(-counts // max(N_FOLDS, MAX_LABELS // len(counts)))
    rows = labeled[rank_in_class(given) % stride[given] == 0]
    folds, testable = np.full(len(rows), -1), np.flatnonzero(counts[codes[rows]] > 1)
    for fold, members in enumerate(stratified_folds(testable, codes[rows], N_FOLDS)):
        folds[members] = fold
    return rows, folds
