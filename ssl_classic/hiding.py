"""Hide labels, to make a semi-supervised problem out of a supervised one."""

import numpy as np
from sklearn.utils import check_random_state

from .arrays import Array, Seed, Table
from .class_shares.imposing import round_to_counts
from .labels import (
    UNLABELED,
    class_counts,
    decode_labels,
    encode_cells,
    encode_labels,
    is_continuous,
    is_multilabel,
    rank_in_class,
    read_targets,
    row_strata,
    with_nan,
)
from .parameters import check_integer, check_real


def hide_labels(
    y: Table,
    n_labeled: int | float | None = None,
    *,
    per_class: int | None = None,
    stratify: bool = True,
    random_state: Seed = None,
) -> Array:
    """Keep a few labels of y, chosen at random, and replace the others with NaN.

    Parameters
    ----------
    y : array-like of shape (n,), or (n, K) of 0 and 1
        Class labels or a continuous target. Rows that are already unlabeled stay so. A multi-label
        y keeps or loses whole rows.
    n_labeled : int or float, optional
        How many labels to keep, or their share if a float. Every class keeps at least one,
        and otherwise its proportion.
    per_class : int, optional
        Keep this many labels of each class instead.
    stratify : bool, default=True
        If False, or if y is continuous, every labeled row is equally likely to stay.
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
        is_kept = _draw(np.zeros(1), row_strata(y), n_labeled, None, random_state)
        return with_nan(np.where(is_kept[:, None], encode_cells(y), UNLABELED))
    if per_class is None and is_continuous(y):
        is_kept = _draw(np.zeros(1), row_strata(y), n_labeled, None, random_state)
        return np.where(is_kept, read_targets(y), np.nan)
    # No warning on a y of -1 and +1: it would advise NaN as the marker, which the result has.
    classes, codes = encode_labels(y, warn_of_signs=False)
    if stratify or per_class is not None:
        is_kept = _draw(classes, codes, n_labeled, per_class, random_state)
    else:
        is_kept = _draw(np.zeros(1), np.minimum(codes, 0), n_labeled, None, random_state)
    return decode_labels(classes, np.where(is_kept, codes, UNLABELED))


def _draw(
    classes: Array, codes: Array, n_labeled: float | None, per_class: int | None, seed: Seed
) -> Array:
    """Return which rows keep their label."""
    counts = class_counts(codes, len(classes))
    if not counts.any():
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

    order = check_random_state(seed).permutation(len(codes))
    is_kept = np.empty(len(codes), dtype=bool)
    is_kept[order] = rank_in_class(codes[order]) < np.append(quotas, 0)[codes[order]]
    return is_kept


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
            f"and the number of labeled rows ({counts.sum()}). stratify=False ignores classes."
        )
    return round_to_counts(counts, n_labeled, at_least=1)
