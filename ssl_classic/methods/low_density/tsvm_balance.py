"""How many unlabeled rows a transductive SVM must give to each class."""

from numbers import Real
from typing import Any

import numpy as np

from ...arrays import Array
from ...parameters import check_real


def given_shares(class_balance: Any, n_classes: int) -> Array | None:
    """Read the ``class_balance`` parameter."""
    if class_balance is None:
        return None
    if n_classes == 2 and isinstance(class_balance, Real):
        check_real("class_balance", class_balance, 0, 1, "()")
        return np.array([1 - float(class_balance), float(class_balance)])
    shares = np.asarray(class_balance)
    valid = shares.shape == (n_classes,) and shares.dtype.kind in "iuf" and np.all(shares >= 0)
    if not valid or not abs(shares.sum() - 1) < 1e-6:
        raise ValueError(
            f"class_balance must hold a share for each of the {n_classes} classes, summing to 1, "
            f"or with two classes the share of the second; got {class_balance!r}."
        )
    return shares / shares.sum()


def estimate_shares(n_labels: Array, n_predicted: Array) -> Array:
    """Estimate the pool's class shares from the labels and a supervised model's predictions.

    A few labels are unevenly spread by chance. Their departure from equal shares is believed as
    far as the predictions on the pool confirm it, or as far as chance cannot explain it (the
    James-Stein factor, with a cautious constant). A pool that is small beside the labels has
    chance shares of its own, and there the predictions take over.
    """
    n_classes, l, u = len(n_labels), n_labels.sum(), n_predicted.sum()
    predicted = n_predicted / max(u, 1)
    departure = n_labels / l - 1 / n_classes
    spread = departure @ departure
    if spread > 0:
        confirmed = departure @ predicted / spread
        beyond_chance = 1 - 2 * (n_classes - 1) / (l * n_classes * spread)
        departure *= np.clip(max(confirmed, beyond_chance), 0, 1)
    trust = (l / (l + u)) ** 2
    return (1 - trust) * (1 / n_classes + departure) + trust * predicted


def round_to_counts(shares: Array, n_rows: int) -> Array:
    """Return whole numbers that sum to ``n_rows``, by largest remainders."""
    exact = shares * n_rows
    counts = np.floor(exact).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: n_rows - counts.sum()]] += 1
    return counts
