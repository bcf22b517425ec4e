"""Which rows are unlabeled, and the class codes that the methods work with.

One rule decides, for the whole package:

1. If y holds NaN, None or ``pandas.NA``, those rows are unlabeled and -1 is an ordinary class.
2. Otherwise, if the values are exactly -1 and +1, they are two classes.
3. Otherwise -1 marks an unlabeled row, as in scikit-learn.

Inside the package a class is its index in the sorted ``classes``, and ``UNLABELED`` is the rest.
"""

import sys
import warnings
from numbers import Real
from typing import NamedTuple

import numpy as np
from sklearn.utils import check_random_state, column_or_1d

from .arrays import Array, Seed, Table
from .parameters import check_integer, check_real

UNLABELED = -1


class AmbiguousLabelsWarning(UserWarning):
    """A value in y, such as -1, could be a class or the mark of an unlabeled row."""


class Labels(NamedTuple):
    """The sorted ``classes``, and for each row its index in them or ``UNLABELED``."""

    classes: Array
    codes: Array


def encode_labels(y: Table) -> Labels:
    """Read y by the rule above.

    Examples
    --------
    >>> encode_labels(["dog", None, "cat"]).codes
    array([ 1, -1,  0])
    """
    values = _as_vector(y)
    unlabeled = _is_missing(values)
    if not unlabeled.any():
        _refuse_markers_as_text(values)
        unlabeled = _minus_one_as_marker(values)
    codes = np.full(len(values), UNLABELED, dtype=np.intp)
    classes, codes[~unlabeled] = np.unique(_as_classes(values[~unlabeled]), return_inverse=True)
    return Labels(classes, codes)


def encode_against(classes: Array, y: Table) -> Array:
    """Read y for a fitted model, whose ``classes`` decide whether -1 is one of them.

    A class that the model has not seen gets a code of ``len(classes)`` or more.
    """
    values = _as_vector(y)
    known = {label: code for code, label in enumerate(classes.tolist())}
    unlabeled = _is_missing(values)
    if not unlabeled.any():
        _refuse_markers_as_text(values[[label not in known for label in values.tolist()]])
        if -1 not in known:
            unlabeled = _equals(values, -1)
    seen, inverse = np.unique(_as_classes(values[~unlabeled]), return_inverse=True)
    if len(seen) and isinstance(seen[0], str) != isinstance(classes[0], str):
        raise ValueError(
            f"y holds labels such as {seen.tolist()[0]!r}, but the model was fitted on labels "
            f"such as {classes.tolist()[0]!r}: one is text and the other a number."
        )
    lookup = np.array([known.setdefault(label, len(known)) for label in seen.tolist()], np.intp)
    codes = np.full(len(values), UNLABELED, dtype=np.intp)
    codes[~unlabeled] = lookup[inverse]
    return codes


def decode_labels(classes: Array, codes: Array) -> Array:
    """Turn codes back into a y in which NaN marks the unlabeled rows."""
    fits_a_float = classes.dtype.kind == "f" or (
        classes.dtype.kind in "iu" and np.all((classes > -(2**53)) & (classes < 2**53))
    )
    y = np.full(len(codes), np.nan, dtype=float if fits_a_float else object)
    labeled = codes != UNLABELED
    y[labeled] = classes[codes[labeled]]
    return y


def with_nan(codes: Array) -> Array:
    """Return codes as a y for an inner estimator: no subset of it can be misread."""
    return np.where(codes == UNLABELED, np.nan, codes)


def one_hot(codes: Array, n_classes: int) -> Array:
    """Return the (n, K) indicator matrix Y; its unlabeled rows are zero."""
    Y = np.zeros((len(codes), n_classes))
    labeled = np.flatnonzero(codes != UNLABELED)
    Y[labeled, codes[labeled]] = 1
    return Y


def class_counts(codes: Array, n_classes: int) -> Array:
    """Return the number of labeled rows in each class."""
    return np.bincount(codes[codes != UNLABELED], minlength=n_classes)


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
    y : array-like of shape (n,)
        Class labels. Rows that are already unlabeled stay so.
    n_labeled : int or float, optional
        How many labels to keep, or their share if a float. Every class keeps at least one,
        and otherwise its proportion.
    per_class : int, optional
        Keep this many labels of each class instead.
    random_state : int, RandomState or None

    Returns
    -------
    ndarray of shape (n,)
        Floats if the classes are numbers, objects otherwise.

    Examples
    --------
    >>> hide_labels([0, 0, 0, 1, 1, 1], per_class=1, random_state=0)
    array([nan, nan,  0., nan, nan,  1.])
    """
    if (n_labeled is None) == (per_class is None):
        raise ValueError("Give either n_labeled or per_class: how many labels should stay?")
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


def _as_vector(y: Table) -> Array:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    # NumPy would turn the NaN or -1 in a list of strings into text.
    values = np.array(y, dtype=object) if isinstance(y, list | tuple) else np.asarray(y)
    if values.dtype.kind == "T":
        values = values.astype(object)
    return column_or_1d(values, warn=True)


def _is_missing(values: Array) -> Array:
    if values.dtype.kind == "f":
        return np.isnan(values)
    if values.dtype.kind != "O":
        return np.zeros(len(values), dtype=bool)
    pandas_na = getattr(sys.modules.get("pandas"), "NA", None)
    return np.array([v is None or v is pandas_na or v != v for v in values], dtype=bool)


def _equals(values: Array, number: int) -> Array:
    return values == number if values.dtype.kind in "ifO" else np.zeros(len(values), dtype=bool)


def _minus_one_as_marker(values: Array) -> Array:
    """Apply rules 2 and 3 to a y without missing values."""
    minus, zero, plus = (_equals(values, number) for number in (-1, 0, 1))
    if minus.any() and plus.any() and (minus | zero | plus).all():
        if not zero.any():
            warnings.warn(
                "y holds only -1 and +1, so they are read as two classes and every row as "
                "labeled. Mark unlabeled rows with NaN.",
                AmbiguousLabelsWarning,
                stacklevel=4,
            )
            return zero
        if zero.mean() > 0.5:
            warnings.warn(
                "y holds -1, 0 and +1, mostly 0. It is read as in scikit-learn: -1 is unlabeled "
                "and the classes are 0 and 1. In SVM-light's coding 0 is unlabeled and the "
                "classes are -1 and +1; if you meant that, replace 0 with NaN.",
                AmbiguousLabelsWarning,
                stacklevel=4,
            )
    return minus


def _refuse_markers_as_text(values: Array) -> None:
    if values.dtype.kind not in "USO":
        return
    markers = ["-1", "-1.0", "nan", ""] + ([] if values.dtype.kind == "O" else ["None", "<NA>"])
    for marker in markers:
        if np.any(values == (marker.encode() if values.dtype.kind == "S" else marker)):
            raise ValueError(
                f"y holds the text {marker!r}, which looks like the mark of an unlabeled row "
                "that was turned into a string. Keep y as a list, an object array or a pandas "
                "Series, with None or NaN in the unlabeled rows."
            )
    if values.dtype.kind != "S" and np.any(values == "?"):
        message = "y holds '?', which is read as a class. If it means unlabeled, use None or NaN."
        warnings.warn(message, AmbiguousLabelsWarning, stacklevel=4)


def _as_classes(labels: Array) -> Array:
    """Check that labels are all text or all whole numbers, and give numbers their own dtype."""
    if labels.dtype.kind == "O" and not all(isinstance(label, str) for label in labels):
        if not all(isinstance(label, Real | np.bool_) for label in labels):
            kinds = sorted({type(label).__name__ for label in labels})
            raise ValueError(f"Unknown label type: y must be all text or all numbers, got {kinds}.")
        labels = np.array(labels.tolist())
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("y contains infinity. Mark unlabeled rows with NaN.")
    if labels.dtype.kind == "c" or (labels.dtype.kind == "f" and np.any(labels % 1)):
        raise ValueError(
            "Unknown label type: continuous. A classifier needs classes (text or whole numbers), "
            "not a regression target."
        )
    return labels
