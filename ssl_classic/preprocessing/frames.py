"""Turn a data frame of mixed columns into numbers. No label is used, so it is safe before folds."""

import warnings
from collections import Counter
from dataclasses import dataclass
from itertools import compress
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, validate_data

from ..arrays import Array, Table, is_polars
from ..parameters import Parameterized, check_integer
from .columns import FEW_LEVELS, PARSERS, Column, column_kinds, read_as
from .notation import distinct_texts
from .text import TextVectorizer


@dataclass(eq=False, repr=False, kw_only=True)
class FrameEncoder(TransformerMixin, Parameterized):
    """Encode numbers, categories, dates and free text as one dense matrix with no missing value.

    A missing or infinite number becomes the median, beside a column that marks it. Categories are
    one-hot; a missing value is a category, and an unseen one is all zeros. A date becomes a time
    and its place in the year, week and day, unless it is a placeholder far from the others. A
    duration becomes its seconds, a vector its entries, and free text the leading singular vectors
    of its tf-idf. Identifiers and constant columns are dropped. Numbers are not scaled.

    Parameters
    ----------
    max_categories : int, default=50
        Only the most frequent values of a column get an indicator.
    text_components : int, default=50
        With 0, free text is recognised but gives no output.

    Attributes
    ----------
    kinds_ : dict
        For each column "number", "category", "date", "vector", "text", "identifier" or "constant".
    source_columns_ : ndarray
        For each output column, the position of the input column that it came from.

    Examples
    --------
    >>> frame = pd.DataFrame({"age": [30, None, 50], "job": ["cook", "pilot", "cook"]})
    >>> FrameEncoder().fit_transform(frame)
    array([[30.,  0.,  1.,  0.],
           [40.,  1.,  0.,  1.],
           [50.,  0.,  1.,  0.]])
    """

    max_categories: int = 50
    text_components: int = 50

    def fit(self, X: Table, y: Table = None) -> Self:
        """Find each column's kind, and learn its encoding."""
        check_integer("max_categories", self.max_categories)
        check_integer("text_components", self.text_components, 0)
        frame, plain = self._frame(X, reset=True), []
        self.kinds_ = {}
        self._encoders: list[tuple[Any, Any]] = []  # each with the position of its columns
        for j, (name, (kind, reading)) in enumerate(zip(frame, column_kinds(frame), strict=True)):
            self.kinds_[name] = "number" if kind == "duration" else kind
            if kind == "category":
                self._encoders.append((j, _Categories(frame.iloc[:, j], self.max_categories)))
            elif kind == "text" and self.text_components:
                self._encoders.append((j, _Text(frame.iloc[:, j], self.text_components)))
            elif reading and kind == reading.kind:
                self._encoders.append((j, _Measurements(frame.iloc[:, j], reading)))
            elif kind == "number":
                plain.append(j)
        self._encoders.append((plain, _Numbers(frame.iloc[:, plain])))
        sources = np.concatenate([np.broadcast_to(j, len(e.names)) for j, e in self._encoders])
        self._order = np.argsort(sources, kind="stable")
        self.source_columns_ = sources[self._order].astype(int)
        return self

    def transform(self, X: Table) -> Array:
        """Return the numbers of each row."""
        check_is_fitted(self)
        frame = self._frame(X, reset=False)
        out = np.empty((len(frame), len(self._order)))
        np.concatenate([encode(frame.iloc[:, j]) for j, encode in self._encoders], axis=1, out=out)
        return out.take(self._order, axis=1)

    def get_feature_names_out(self, input_features: Table = None) -> Array:
        """Return the names of the output columns."""
        check_is_fitted(self)
        return np.array([name for _, e in self._encoders for name in e.names], object)[self._order]

    def _frame(self, X: Table, reset: bool) -> pd.DataFrame:
        X = X.to_pandas() if is_polars(X) else X
        if isinstance(X, pd.DataFrame):
            if 0 in X.shape:
                raise ValueError(f"X needs a row and a column, but its shape is {X.shape}.")
            validate_data(self, X, reset=reset, skip_check_array=True)
        else:
            X = np.array(X, dtype=object) if isinstance(X, list | tuple) else X
            X = validate_data(self, X, reset=reset, dtype=None, ensure_all_finite=False)
            X = pd.DataFrame(X).add_prefix("x")
        return X.infer_objects()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags


class _Numbers:
    """All the columns of plain numbers that had no gap in the fit."""

    def __init__(self, block: pd.DataFrame) -> None:
        self.names, self.fill = list(map(str, block)), np.median(block.to_numpy(float), axis=0)

    def __call__(self, block: pd.DataFrame) -> Array:
        if any(dtype.kind not in "biuf" for dtype in block.dtypes):
            block = block.apply(lambda cells: _read(cells, "number", PARSERS["number"]))
        values = block.to_numpy(float, na_value=np.nan)
        return np.where(np.isfinite(values), values, self.fill)


def _read(cells: pd.Series, kind: str, parse: Any, is_known: Any = False) -> Array:
    """Return the values of a column, with a warning for a word that ``is_known`` does not mark."""
    column = read_as(cells, kind, parse)
    if (lost := column.strays & np.logical_not(is_known)).any():
        message = f"In column {cells.name!r}, {cells[lost].iloc[0]!r} is not a {kind}"
        warnings.warn(f"{message}. It is read as missing.", stacklevel=2)
    return column.values


class _Measurements:
    """Numbers, durations, dates or vectors. Words that often stand among numbers are categories."""

    def __init__(self, cells: pd.Series, column: Column) -> None:
        self.kind, self.parse = column.kind, column.parse
        if self.kind == "date" and column.unclear is not None and column.unclear.any():
            warnings.warn(f"Column {cells.name!r} is read with its months first.", stacklevel=2)
        self.period = _period(column.values) if self.kind == "date" else None
        parts = self._parts(column.values)
        known = [part[np.isfinite(part)] for part in parts.values()]
        self.varies = [i == 0 or (part != part[:1]).any() for i, part in enumerate(known)]
        self.fill = [np.median(part) if len(part) else 0 for part in known]
        self.words = _Categories(cells[column.strays], FEW_LEVELS) if column.has_words else None
        self.marks_gaps = bool(len(known[0]) + column.strays.sum() * column.has_words < len(cells))
        suffixes = [*compress(parts, self.varies), *[" is missing"] * self.marks_gaps]
        self.names = [f"{cells.name}{suffix}" for suffix in suffixes]
        self.names += self.words.names if self.words else []

    def __call__(self, cells: pd.Series) -> Array:
        words = self.words(cells) if self.words else np.zeros((len(cells), 0), bool)
        parts = self._parts(_read(cells, self.kind, self.parse, words.any(axis=1)))
        values = np.column_stack(list(parts.values()))
        gaps = ~np.isfinite(values)
        is_missing = gaps[:, 0] & ~words.any(axis=1)
        filled = np.where(gaps, self.fill, values)[:, self.varies]
        return np.column_stack([filled, *[is_missing] * self.marks_gaps, words])

    def _parts(self, values: Array) -> dict[str, Array]:
        """Return the features of a column by the suffix of their names."""
        if self.kind == "vector":
            return {f"[{i}]": part for i, part in enumerate(values.T)}
        if self.period is None:
            return {"": values / np.timedelta64(1, "s") if self.kind == "duration" else values}
        days = _days(values)
        is_real = (self.period[0] <= days) & (days <= self.period[1])
        at, parts = pd.DatetimeIndex(values).where(is_real), {"": np.where(is_real, days, np.nan)}
        turns = {"year": at.day_of_year / 366, "week": at.day_of_week / 7, "day": at.hour / 24}
        for cycle, turn in turns.items():
            parts[f" {cycle} sine"] = np.sin(2 * np.pi * turn.to_numpy())
            parts[f" {cycle} cosine"] = np.cos(2 * np.pi * turn.to_numpy())
        return parts


def _days(dates: Array) -> Array:
    return np.asarray((dates - np.datetime64(0, "D")) / np.timedelta64(1, "D"))


def _period(dates: Array) -> tuple[float, float]:
    """Return the first and last day that is no placeholder, such as 9999-12-31 or 1900-01-01.

    The period grows from the median until it meets a gap of 10 years and of 8 median absolute
    deviations. Each distinct day counts once, since a placeholder may fill most rows.
    """
    days = np.unique(_days(dates[~np.isnat(dates)]).round())
    if not len(days):
        return -np.inf, np.inf
    middle = (len(days) - 1) // 2
    gap = max(3653, 8 * np.sort(abs(days - days[middle]))[middle])
    runs = np.cumsum(np.diff(days, prepend=days[0]) > gap)
    first, last = days[runs == runs[middle]][[0, -1]]
    return first - gap, last + gap


class _Categories:
    """Letter case tells categories apart only in short codes that use it often, like Aa and aa."""

    def __init__(self, cells: pd.Series, max_categories: int) -> None:
        texts, codes = distinct_texts(cells)
        typed, folded = Counter[str](), Counter[str]()
        for text, count in zip(texts.to_pylist(), np.bincount(codes).tolist(), strict=True):
            typed[text] += count
            folded[text.lower()] += count
        is_common = any(0.2 <= n / folded[text.lower()] <= 0.8 for text, n in typed.items())
        keeps_case = is_common and max(map(len, typed)) <= 2
        self.key: Any = str if keeps_case else str.lower
        counts = typed if keeps_case else folded
        levels = sorted(sorted(counts, key=lambda key: (-counts[key], key))[:max_categories])
        self.places = {level: place for place, level in enumerate(levels)}
        spellings = {self.key(text): text for text, _ in reversed(typed.most_common())}
        self.names = [f"{cells.name}={spellings[level]}" for level in levels]

    def __call__(self, cells: pd.Series) -> Array:
        texts, codes = distinct_texts(cells)
        places = np.array([self.places.get(self.key(text), -1) for text in texts.to_pylist()])
        return np.asarray(places[codes, None] == np.arange(len(self.places)))


class _Text:
    def __init__(self, cells: pd.Series, n_components: int) -> None:
        self.vectorizer = TextVectorizer(n_components).set_output(transform="default").fit(cells)
        self.names = [f"{cells.name} topic {i}" for i in range(self.vectorizer.axes_.shape[1])]

    def __call__(self, cells: pd.Series) -> Array:
        return np.asarray(self.vectorizer.transform(cells))
