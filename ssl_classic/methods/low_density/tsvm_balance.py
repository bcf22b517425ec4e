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


def round_to_counts(shares: Array, n_rows: int) -> Array:
    """Return whole numbers that sum to ``n_rows``, by largest remainders."""
    exact = shares * n_rows
    counts = np.floor(exact).astype(int)
    counts[np.argsort(counts - exact, kind="stable")[: n_rows - counts.sum()]] += 1
    return counts
