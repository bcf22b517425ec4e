"""Entropy regularisation, beside scikit-learn's logistic regression."""

from collections.abc import Iterator
from pathlib import Path

from sklearn.linear_model import LogisticRegression

from ssl_classic import EntropyRegularizedLogisticRegression, hide_labels

from ..harness import Figure, blobs, book_error, speedup, timed


def a4(data: Path) -> Iterator[Figure]:
    tuned = book_error(EntropyRegularizedLogisticRegression(10, C=0.3), "g241c")
    default = book_error(EntropyRegularizedLogisticRegression(), "g241c")
    what = "entropy regularisation, `entropy_weight=10, C=0.3`, g241c"
    yield Figure(what, tuned, 14.0, False, note=f"defaults: {default:.1f}%")


def s5(data: Path) -> Iterator[Figure]:
    X, y_true = blobs()
    y = hide_labels(y_true, 200, random_state=0)
    seconds, model = timed(lambda: EntropyRegularizedLogisticRegression().fit(X, y))
    peer_seconds, peer = timed(lambda: LogisticRegression().fit(X, y_true))
    steps = (model.entropy_weight_history_ > 0).sum()  # the supervised start sees 200 rows only
    note = f"whole fit over its {steps} steps on all rows"
    yield speedup(
        "entropy regularisation, a step", seconds / steps, peer_seconds / peer.n_iter_[0], 3, note
    )


ROWS = [a4, s5]
