"""Hide labels, to make a semi-supervised problem out of a supervised one."""

import warnings

import numpy as np
from sklearn.utils import check_random_state

from .arrays import Array, Seed, Table
from .labels import (
    UNLABELED,
    AmbiguousLabelsWarning,
    class_counts,
    decode_labels,
    encode_cells,
    encode_labels,
    is_multilabel,
    row_strata,
    with_nan,
)
from .parameters import check_integer, check_real


def hide_labels(
    y: Table,
    n_labeled: int | float | None = None,
    *,
    per_class: int | None = None,
    random_state: Seed = None,
) -> Array:
    """Keep a few labels of y, chosen at random, and replace the others with NaN.

    Parameters
    ----------
    y : array-like of shape (n,), or (n, K) of 0 and 1
        Class labels. Rows that are already unlabeled stay so. A table keeps or loses whole rows.
    n_labeled : int or float, optional
        How many labels to keep, or their share if a float. Every class keeps at least one,
        and otherwise its proportion.
    per_class : int, optional
        Keep this many labels of each class instead.
    random_state : int, RandomState or None

    Returns
    -------
    ndarray shaped like y
        Floats if the classes are numbers, objects otherwise.

    Examples
    --------
    >>> hide_labels([0, 0, 0, 1, 1, 1], per_class=1, random_state=0)
    array([nan, nan,  0., nan, nan,  1.])
    """
    if (n_labeled is None) == (per_class is None):
        raise ValueError("Give either n_labeled or per_class: how many labels should stay?")
    if is_multilabel(y):
        if per_class is not None:
            raise ValueError("A y with several columns has no single class a row: give n_labeled.")
        kept_rows = hide_labels(with_nan(row_strata(y)), n_labeled, random_state=random_state)
        return with_nan(encode_cells(y)) + kept_rows[:, None]  # each is 0 or NaN
    with warnings.catch_warnings():
        # The result marks its unlabeled rows with NaN, which is all that the warning asks for.
        warnings.filterwarnings("ignore", "y holds only -1 and", AmbiguousLabelsWarning)
        classes, codes = encode_labels(y)
    counts = class_counts(codes, len(classes))
    if not len(classes):
        raise ValueError("y has no labeled row, so there is no label to keep.")
    if per_class is None:
        quotas = _proportional_quotas(counts, n_labeled)
    else:
        check_integer("per_class", per_class)
        if per_class > counts.min():
            rarest = classes.tolist()[counts.argmin()]
            raise ValueError(
                f"per_class={per_class}, but class {rarest!r} has {counts.min()} rows."
            )
        quotas = np.full(len(classes), per_class)

    order = check_random_state(random_state).permutation(len(codes))
    shuffled = codes[order]
    kept = np.full_like(codes, UNLABELED)
    for code, quota in enumerate(quotas):
        kept[order[shuffled == code][:quota]] = code
    return decode_labels(classes, kept)


def _proportional_quotas(counts: Array, n_labeled: int | float | None) -> Array:
    """Share ``n_labeled`` among the classes in proportion, with at least one each."""
    if isinstance(n_labeled, float | np.floating):
        check_real("n_labeled, as a share,", n_labeled, 0, 1, "(]")
        n_labeled = max(len(counts), round(n_labeled * counts.sum()))
    check_integer("n_labeled", n_labeled)
    assert n_labeled is not None
    if not len(counts) <= n_labeled <= counts.sum():
        raise ValueError(
            f"n_labeled={n_labeled} must lie between the number of classes ({len(counts)}) "
            f"and the number of labeled rows ({counts.sum()})."
        )
    exact = n_labeled * counts / counts.sum()
    quotas = np.maximum(1, np.floor(exact)).astype(int)
    while quotas.sum() < n_labeled:
        quotas[np.argmax(exact - quotas)] += 1
    while quotas.sum() > n_labeled:
        quotas[np.argmax(np.where(quotas > 1, quotas - exact, -np.inf))] -= 1
    return quotas
