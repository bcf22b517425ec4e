"""Which rows are unlabeled, and the class codes that the methods work with.

One rule decides, for the whole package:

1. If y holds NaN, None, ``pandas.NA`` or masked entries, those rows are unlabeled and -1 is an
   ordinary class. If -1 then fills most rows and outnumbers the blanks tenfold, y is refused.
2. Otherwise, if the values are exactly -1 and +1, they are two classes.
3. Otherwise -1 marks an unlabeled row, as in scikit-learn.

Inside the package a class is its index in the sorted ``classes``, and ``UNLABELED`` is the rest.
"""

import warnings
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.utils import check_array, column_or_1d

from .arrays import Array, Table, is_polars, is_sparse

UNLABELED = -1
_REGRESSORS = "GraphRegressor, LaplacianRLSRegressor or CoRegressor"


class AmbiguousLabelsWarning(UserWarning):
    """A value in y, such as -1, could be a class or the mark of an unlabeled row."""


class Labels(NamedTuple):
    """The sorted ``classes``, and for each row its index in them or ``UNLABELED``."""

    classes: Array
    codes: Array


def encode_labels(y: Table, warn_of_signs: bool = True) -> Labels:
    """Read y by the rule in this module's docstring.

    Examples
    --------
    >>> encode_labels(["dog", None, "cat"]).codes
    array([ 1, -1,  0])
    """
    column = _Column.of(y)
    is_class = np.ones(len(column.values), dtype=bool)
    if not isinstance(y, _Decoded):
        if column.n_blank:
            _refuse_mostly_minus_one(column)
        else:
            _refuse_markers_as_text(column.values)
            is_class = ~_minus_one_as_marker(column, warn_of_signs)
    classes, code = np.unique(_as_classes(column.values[is_class]), return_inverse=True)
    if not isinstance(y, _Decoded) and _are_quantities(classes, column.counts[is_class].sum()):
        warnings.warn(
            f"y holds {len(classes)} different numbers in {column.counts[is_class].sum()} labels, "
            f"and each is read as a class. If it is a regression target, use {_REGRESSORS}.",
            AmbiguousLabelsWarning,
            stacklevel=3,
        )
    return Labels(classes, column.recoded(is_class, code))


def encode_against(classes: Array, y: Table) -> Array:
    """Read y for a fitted model, whose ``classes`` decide whether -1 is one of them.

    A class that the model has not seen gets a code of ``len(classes)`` or more.
    """
    column = _Column.of(y)
    known = {label: code for code, label in enumerate(classes.tolist())}
    is_new = np.array([label not in known for label in column.values.tolist()], dtype=bool)
    is_class = np.ones_like(is_new)
    if not column.n_blank:
        _refuse_markers_as_text(column.values[is_new])
        is_class = ~(is_new & column.equals(-1))
    elif -1 not in known:
        _refuse_mostly_minus_one(column)
    seen = _as_classes(column.values[is_class]).tolist()
    if seen and isinstance(seen[0], str) != isinstance(classes[0], str):
        raise ValueError(
            f"y holds labels such as {seen[0]!r}, but the model was fitted on labels "
            f"such as {classes.tolist()[0]!r}: one is text and the other a number."
        )
    return column.recoded(is_class, [known.setdefault(label, len(known)) for label in seen])


def read_targets(y: Table) -> Array:
    """Read a continuous y as floats, with NaN in the unlabeled rows. -1 is a value like any other.

    Examples
    --------
    >>> read_targets([0.5, None, -1])
    array([ 0.5,  nan, -1. ])
    """
    column = _Column.of(y)
    values = _numbers(column.values)
    if values.dtype.kind not in "biuf":
        raise ValueError(f"A regression target must be real numbers, got {values[:3].tolist()}.")
    if np.isinf(values).any():
        raise ValueError("y contains infinity. Mark unlabeled rows with NaN.")
    if not isinstance(y, _Decoded):
        _refuse_mostly_minus_one(column)
    return np.append(values.astype(float), np.nan)[column.rows]


def is_continuous(y: Table) -> bool:
    """Whether y is a regression target: it has fractions, or is numbers that mostly occur once."""
    column = _Column.of(y)
    is_label = ~column.equals(-1)
    values = _numbers(column.values[is_label])
    has_fractions = values.dtype.kind == "f" and np.any(values != np.round(values))
    return bool(has_fractions or _are_quantities(np.sort(values), column.counts[is_label].sum()))


def row_strata(y: Table) -> Array:
    """Return the class codes. The labeled rows of a multi-label or continuous y are one class."""
    if is_multilabel(y):
        return np.where((encode_cells(y) != UNLABELED).any(axis=1), 0, UNLABELED)
    if not isinstance(y, _Decoded) and is_continuous(y):
        return np.where(np.isnan(read_targets(y)), UNLABELED, 0)
    return encode_labels(y).codes


def rank_in_class(codes: Array) -> Array:
    """Return for each entry how many earlier entries have the same code."""
    order = np.argsort(codes, kind="stable")
    rank = np.empty_like(order)
    rank[order] = np.arange(len(codes)) - np.searchsorted(codes[order], codes[order])
    return rank


def stratified_order(rows: Array, codes: Array, n_first: int = 1) -> Array:
    """Order ``rows`` so that any prefix has the classes in proportion, after n_first of each."""
    rank, size = rank_in_class(codes[rows]), np.bincount(codes[rows])[codes[rows]]
    return rows[np.argsort(np.where(rank < n_first, rank - n_first, rank / size), kind="stable")]


def stratified_folds(rows: Array, codes: Array, n_folds: int) -> list[Array]:
    """Assign ``rows`` to folds in turn, class by class, so that each class is spread evenly."""
    by_class = rows[np.argsort(codes[rows], kind="stable")]
    return [np.sort(by_class[fold::n_folds]) for fold in range(n_folds)]


def decode_labels(classes: Array, codes: Array) -> Array:
    """Turn codes back into a y in which NaN marks the unlabeled rows."""
    fits_a_float = classes.dtype.kind == "f" or (
        classes.dtype.kind in "iu" and np.all((classes > -(2**53)) & (classes < 2**53))
    )
    y = np.full(len(codes), np.nan, dtype=float if fits_a_float else object)
    labeled = codes != UNLABELED
    y[labeled] = classes[codes[labeled]]
    return y


def inner_labels(classes: Array, codes: Array, marker: Any) -> Array:
    """Return the y of an inner estimator, for which ``marker`` (NaN or -1) means unlabeled."""
    is_nan = isinstance(marker, float) and np.isnan(marker)
    if UNLABELED not in codes:
        y = classes[codes]
    elif is_nan:
        y = decode_labels(classes, codes)
    else:
        y = np.append(classes.astype(int if classes.dtype.kind in "iub" else object), -1)[codes]
    return y.view(_Decoded) if is_nan else y


class _Decoded(np.ndarray):
    """A y that the package made itself: NaN is unlabeled, and every other value a class."""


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


def is_multilabel(y: Table) -> bool:
    """Whether y is a table of two or more columns."""
    shape = y.shape if hasattr(y, "shape") else np.asarray(y, dtype=object).shape
    return len(shape) == 2 and shape[1] > 1


def encode_cells(Y: Table) -> Array:
    """Return a multi-label Y as 0, 1, and -1 for unknown.

    A -1 in Y means unknown if Y also holds 0 and has no NaN. Otherwise it means "no".
    """
    Y = Y.toarray() if is_sparse(Y) else Y
    Y = np.ma.filled(Y.astype(float), np.nan) if np.ma.isMaskedArray(Y) else Y
    Y = check_array(Y, dtype=float, ensure_all_finite="allow-nan", input_name="y")
    unknown = np.isnan(Y)
    if not unknown.any() and (Y == 0).any():
        unknown = Y == -1
    known = Y[~unknown]
    if not (np.isin(known, [0, 1]).all() or np.isin(known, [-1, 1]).all()):
        raise ValueError(
            "A y with several columns must hold 0 and 1, and NaN where unknown; "
            f"got values such as {np.unique(known)[:5].tolist()}."
        )
    return np.where(unknown, UNLABELED, Y == 1).astype(np.int8)


class _Column(NamedTuple):
    """The distinct ``values`` of y, their ``counts``, and the ``rows`` as indices, -1 if blank."""

    values: Array
    counts: Array
    rows: Array

    @classmethod
    def of(cls, y: Table) -> "_Column":
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        if isinstance(y, list | tuple):  # NumPy would turn NaN or -1 among strings into text
            y = np.array(y, dtype=object)
        cells = np.asarray(y.to_numpy() if is_polars(y) else y)
        if is_multilabel(cells):
            raise ValueError(
                f"y should be a 1d array of classes, but its shape is {cells.shape}. Only "
                "UncertaintyAwareSelfTraining, hide_labels and LabeledKFold take several a row."
            )
        cells = column_or_1d(cells.astype(object) if cells.dtype.kind == "T" else cells, warn=True)
        shown = ~np.ma.getmaskarray(y).ravel() if np.ma.isMaskedArray(y) else slice(None)
        index = np.full(len(cells), -1, dtype=np.intp)
        try:
            index[shown], values = pd.factorize(cells[shown])
        except TypeError as error:
            raise ValueError(f"Unknown label type: y needs one value a row ({error}).") from None
        return cls(values.astype(cells.dtype), np.bincount(index + 1)[1:], index)

    @property
    def n_blank(self) -> int:
        return len(self.rows) - int(self.counts.sum())

    def equals(self, number: int) -> Array:
        is_comparable = self.values.dtype.kind in "ifO"
        return self.values == number if is_comparable else np.zeros(len(self.values), dtype=bool)

    def recoded(self, is_class: Array, codes: Any) -> Array:
        lookup = np.full(len(self.values) + 1, UNLABELED, dtype=np.intp)
        lookup[np.flatnonzero(is_class)] = codes
        return lookup[self.rows]


def _refuse_mostly_minus_one(column: _Column) -> None:
    n, n_minus = len(column.rows), column.counts[column.equals(-1)].sum()
    if n_minus > max(n / 2, 10 * column.n_blank):
        raise ValueError(
            f"y is ambiguous: {n_minus} of its {n} rows are -1, and {column.n_blank} are blank. "
            "If -1 means unlabeled, replace it with NaN. If it is a real label, recode it."
        )


def _are_quantities(values: Array, n_labels: int) -> bool:
    """Whether these sorted numbers seldom repeat in over 20 labels, and are not 0, 1, 2, ..."""
    if values.dtype.kind not in "iuf" or n_labels <= 20 or 2 * len(values) <= n_labels:
        return False
    return not (values[0] in (0, 1) and values[-1] - values[0] == len(values) - 1)


def _minus_one_as_marker(column: _Column, warn_of_signs: bool) -> Array:
    """Apply rules 2 and 3 to a y without blanks, and return which of its values is the marker."""
    minus, zero, plus = (column.equals(number) for number in (-1, 0, 1))
    if minus.any() and plus.any() and (minus | zero | plus).all():
        if not zero.any():
            if warn_of_signs:
                warnings.warn(
                    "y holds only -1 and +1, so they are read as two classes and every row as "
                    "labeled. Mark unlabeled rows with NaN.",
                    AmbiguousLabelsWarning,
                    stacklevel=4,
                )
            return zero
        if column.counts[zero].sum() > len(column.rows) / 2:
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


def _numbers(values: Array) -> Array:
    """Check that values are all text or all numbers, and give numbers their own dtype."""
    if values.dtype.kind != "O" or (len(values) and all(isinstance(v, str) for v in values)):
        return values
    if not all(isinstance(value, Real | np.bool_) for value in values):
        kinds = sorted({type(value).__name__ for value in values})
        raise ValueError(f"Unknown label type: y must be all text or all numbers, got {kinds}.")
    return np.array(values.tolist())


def _as_classes(values: Array) -> Array:
    labels = _numbers(values)
    if labels.dtype.kind == "f" and np.isinf(labels).any():
        raise ValueError("y contains infinity. Mark unlabeled rows with NaN.")
    if labels.dtype.kind == "c" or (labels.dtype.kind == "f" and np.any(labels % 1)):
        raise ValueError(
            "Unknown label type: continuous. A classifier needs classes (text or whole numbers), "
            f"not a regression target. For regression use {_REGRESSORS}."
        )
    return labels
