"""The online learners."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import SGDClassifier

from ssl_classic import OnlineClassifier

from ..harness import Figure, load_npz, speedup, timed


def s9(data: Path) -> Iterator[Figure]:
    news = load_npz(data, "20news")
    X, y = TfidfTransformer().fit_transform(news["X"]), news["y"]
    train = np.random.default_rng(0).permutation(news["train"])  # the file is sorted by class
    X_train, y_train = X[train], y[train]
    X_test, y_test = X[news["test"]], y[news["test"]]
    # Without an intercept the two rules are the same: the peer leaves its own out of |x|^2.
    model = OnlineClassifier(
        "pa1", C=1, fit_intercept=False, scale=False, n_passes=1, shuffle=False
    )
    peer = SGDClassifier(
        penalty=None,
        learning_rate="pa1",
        eta0=1,
        fit_intercept=False,
        max_iter=1,
        tol=None,
        shuffle=False,
    )
    ours, _ = timed(lambda: model.fit(X_train, y_train), repeats=25)
    theirs, _ = timed(lambda: peer.fit(X_train, y_train), repeats=25)
    note = f"accuracy {model.score(X_test, y_test):.2%}, peer {peer.score(X_test, y_test):.2%}"
    yield speedup("`OnlineClassifier`, PA-I, a pass over 20news", ours, theirs, 2, note)


ROWS = [s9]
