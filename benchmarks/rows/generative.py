"""Gaussian and multinomial EM."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from ssl_classic import GaussianEM, MultinomialEM, hide_labels

from ..harness import Figure, blobs, book_error, error, load_npz, speedup, timed


def a1(data: Path) -> Iterator[Figure]:
    yield Figure("`GaussianEM()` on g241c", book_error(GaussianEM(), "g241c"), 13.4, False)


def a2(data: Path) -> Iterator[Figure]:
    model = GaussianEM(n_components_per_class=2, random_state=0)
    what = "`GaussianEM(n_components_per_class=2)` on g241d"
    yield Figure(what, book_error(model, "g241d"), 4.9, False)


def a12(data: Path) -> Iterator[Figure]:
    news = load_npz(data, "20news")
    X, y, train, test = (news[name] for name in ("X", "y", "train", "test"))
    draws = [hide_labels(y[train], per_class=15, random_state=seed) for seed in range(10)]

    def accuracy(model: MultinomialEM) -> float:
        return 100 * np.mean([model.fit(X[train], d).score(X[test], y[test]) for d in draws])

    note = f"mean of 10 draws; the labels alone {accuracy(MultinomialEM(unlabeled_weight=0)):.1f}%"
    what = "`MultinomialEM()` on 20news, 15 labels a class, accuracy"
    yield Figure(what, accuracy(MultinomialEM()), 69, True, note=note)


def s4(data: Path) -> Iterator[Figure]:
    X, y_true = blobs()
    y = hide_labels(y_true, 200, random_state=0)
    means = np.array([X[y == k].mean(axis=0) for k in range(10)])
    for kind, target in [("tied", 50), ("full", 12), ("diag", 8)]:
        # The peer starts from the labeled means too, and is spared its k-means run.
        peer = GaussianMixture(
            10,
            covariance_type=kind,
            max_iter=10,
            tol=0,
            means_init=means,
            init_params="random",
            random_state=0,
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            ours, found = timed(partial(GaussianEM(kind, max_iter=10, tol=0).fit_predict, X, y), 7)
            theirs, peer_found = timed(partial(peer.fit_predict, X, y), repeats=1)
        note = f"error {error(found, y_true, y):.2f}%, peer {error(peer_found, y_true, y):.2f}%"
        yield speedup(f"`GaussianEM`, {kind}, 10 iterations", ours, theirs, target, note)


ROWS = [a1, a2, a12, s4]
