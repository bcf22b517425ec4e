"""The one place that decides what a column holds, for the file readers and for FrameEncoder."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Array
from . import notation
from .notation import BOUND, MISSING, SIGNS, Texts, distinct_texts, matches, raw_texts
from .text import UNSPACED

#: Words that fill less than this share of a column of numbers or dates are typing errors.
SLIP_SHARE = 0.1
#: With no more different numbers than this, a column like 1, 2, 3, "4+" is categorical.
FEW_LEVELS = 10
#: In fewer rows than this, distinct values are no sign of an identifier.
MIN_ROWS_FOR_IDENTIFIER = 20
#: Short texts identify rows if two of them have a word in common less often than this.
RARE_OVERLAP = 0.05

NATIVE_KINDS = dict.fromkeys("biuf", "number") | {"m": "duration", "M": "date"}
PARSERS: dict[str, Any] = {
    "number": notation.read_numbers,
    "date": notation.read_dates,
    "duration": notation.read_durations,
}
DIGITS = re.compile(r"(?:(?<![^\W\d])[.,])?\d(?:[\d '\u2019.,]*\d)?(?:[eE][-+]?\d+)?")
#: A point that cannot be one between thousands.
DECIMAL_POINT = re.compile(r"\.(?!\d{3}$)|(?<!\d)0?\.|\d{4}\.")
IDENTIFIER_NAME = re.compile(
    r"(?i:(^|[\W_])(id|no|nr|idx|index|key|row)\.?$|^id[\W_]|^unnamed|^#$)|[a-z]I[dD]$"
)
DATE_NAME = re.compile(r"(?i:(^|birth|(?<![\W_]to)[\W_])(date|dob)(time)?($|[\W_]))|[a-z]Date$")
#: The years 1927 to 2099, as a spreadsheet counts days.
SERIAL_DATES = pd.Interval(10_000, 73_050)
#: In a script without spaces, two characters count as a word.
WORD = re.compile(rf"{UNSPACED.pattern}{{1,2}}|[^\s\u3000-\u9fff]+")


@dataclass(frozen=True)
class Column:
    """A column read as "number", "duration", "date" or "vector".

    Attributes
    ----------
    kind : str
    parse : callable
        Reads further text in the same notation.
    values : ndarray
        NaN or NaT where a row has none.
    strays : ndarray of bool
        The rows that hold something else than a value or a mark for a missing one.
    unclear : ndarray of bool or None
        The rows that another decimal mark, or order of day and month, reads equally well.
    decimal : str or None
        The decimal mark, if the cells settle it.
    """

    kind: str
    parse: Callable[[Texts], Any]
    values: Array
    strays: Array
    unclear: Array | None = None
    decimal: str | None = None

    @property
    def has_words(self) -> bool:
        """Whether too many cells fail to parse for them to be typing errors."""
        n_strays = self.strays.sum()
        return n_strays > 1 and n_strays > SLIP_SHARE * (n_strays + np.sum(~_gaps(self.values)))


def read_column(cells: pd.Series, decimal: str | None = None) -> Column | None:
    """Return the reading of a column that leaves the fewest strays, or None if it holds words."""
    if isinstance(cells.dtype, pd.CategoricalDtype):
        return None
    if kind := NATIVE_KINDS.get(cells.dtype.kind):
        return read_as(cells, kind, PARSERS[kind])
    if cells.dtype == object and (lengths := _lengths(cells.iloc[_spread(len(cells))])):
        column = read_as(cells, "vector", partial(_vectors, length=lengths.most_common()[0][0]))
        return None if column.has_words else column
    if plain := _plain_numbers(raw_texts(cells), decimal):
        return plain

    texts, codes = distinct_texts(cells)
    present = ~matches(texts, MISSING)
    known, readings = pc.filter(texts, present), []
    for kind, parse, mark in _notations(known, decimal):
        values = parse(texts)
        strays = present & _gaps(values)
        readings.append(Column(kind, parse, values[codes], strays[codes], None, mark))
    if not readings:
        return None
    best, *others = sorted(readings, key=lambda column: column.strays.sum())
    if others and others[0].kind == best.kind and others[0].strays.sum() == best.strays.sum():
        unclear = ~_gaps(best.values) & (best.values != others[0].values)
        best = replace(best, decimal=None, unclear=unclear)
    words, levels = np.unique(codes[best.strays]), np.unique(codes[~_gaps(best.values)])
    has_bounds = best.kind == "number" and np.any(pc.match_substring_regex(known, BOUND))
    if (len(words) or has_bounds) and len(levels) <= FEW_LEVELS:
        return None
    return None if best.has_words and (best.kind != "number" or len(words) > FEW_LEVELS) else best


def read_as(cells: pd.Series, kind: str, parse: Callable[[Texts], Any]) -> Column:
    """Read cells in a notation that is already known."""
    strays = np.zeros(len(cells), bool)
    if kind == "vector" and cells.dtype == object and _lengths(cells):
        values = parse(cells)
        strays = _gaps(values) & cells.notna().to_numpy()
    elif NATIVE_KINDS.get(cells.dtype.kind) != kind:
        texts, codes = distinct_texts(cells)
        values = parse(texts)[codes]
        strays = _gaps(values) & ~matches(texts, MISSING)[codes]
    elif kind == "number":
        values = cells.to_numpy(float, na_value=np.nan)
    elif kind == "date":
        values = pd.to_datetime(cells, utc=True).dt.tz_localize(None).to_numpy("M8[us]")
    else:
        values = cells.to_numpy("m8[us]")
    return Column(kind, parse, values, strays)


def column_kinds(frame: pd.DataFrame) -> list[tuple[str, Column | None]]:
    """Return the kind of each column, as in ``FrameEncoder.kinds_``, beside its reading.

    Columns of finite, varying numbers that can be neither identifiers nor dates get no reading.
    They are found all at once, since a wide table has thousands.
    """
    is_plain = np.array([isinstance(t, np.dtype) and t.kind in "biuf" for t in frame.dtypes], bool)
    is_plain &= [not DATE_NAME.search(str(name)) for name in frame]
    values = frame.loc[:, is_plain].to_numpy(float)
    with np.errstate(invalid="ignore"):
        spans = np.ptp(values, axis=0)
    repeats_or_fractions = (spans < len(frame) - 1) | (values != values.round()).any(axis=0)
    is_plain[is_plain] = np.isfinite(spans) & (spans > 0) & repeats_or_fractions

    found: list[tuple[str, Column | None]] = [("number", None)] * len(is_plain)
    for j in np.flatnonzero(~is_plain):
        column = read_column(cells := frame.iloc[:, j])
        is_named_date = column and column.kind == "number" and DATE_NAME.search(str(cells.name))
        if column and is_named_date and pd.Series(column.values).median() in SERIAL_DATES:
            parse = partial(notation.read_serial_dates, numbers=column.parse)
            column = read_as(cells, "date", parse)
        found[j] = _kind_of_values(column, cells) if column else _kind_of_words(cells), column
    if all(kind in ("identifier", "constant") for kind, _ in found):  # they are all there is to use
        words = {"identifier": "text", "constant": "category"}
        return [(column.kind if column else words[kind], column) for kind, column in found]
    return found


def _plain_numbers(texts: Texts, decimal: str | None) -> Column | None:
    """Let Arrow read the commonest column, numbers as programs write them, with no pattern."""
    gaps = pa.array(["", "?", "NA"], texts.type)
    top = set(texts[:30].to_pylist()) - set(gaps.to_pylist())
    mark = decimal or ("," if "," in "".join(top) else ".")
    top = {text.replace(mark, ".") for text in top}
    with suppress(pa.ArrowInvalid):
        pa.array(top, texts.type).cast(pa.float64())  # fails sooner than the whole column
        is_settled = any(map(DECIMAL_POINT.search, top))
        if is_settled or not np.any(pc.match_substring(texts, mark)):
            plain = texts
            if mark == ",":  # then a point is between thousands, and must make the cast fail
                plain = pc.replace_substring(pc.replace_substring(texts, ".", " "), ",", ".")
            values = np.array(pc.if_else(pc.is_in(plain, gaps), None, plain).cast(pa.float64()))
            parse, strays = partial(notation.read_numbers, decimal=mark), np.zeros(len(texts), bool)
            return Column("number", parse, values, strays, None, mark if is_settled else None)
    return None


def _notations(texts: Texts, decimal: str | None) -> Iterator[tuple[str, Any, str | None]]:
    """Yield the kind, parser and decimal mark of each notation that suits most of a sample."""
    sample = texts.take(_spread(len(texts))).to_pylist()

    def mostly(pattern: str) -> bool:
        return 2 * sum(bool(re.fullmatch(pattern, text, re.I)) for text in sample) > len(sample)

    if sample and not mostly(r".*\d.*"):
        return
    dates = notation.respell_dates(pa.array(sample, texts.type))
    if 2 * matches(dates, notation.DATE).sum() > len(sample):
        yield "date", notation.read_dates, None
        if any(re.match(r"\d\d?[-/.]\d", text) for text in sample):
            yield "date", partial(notation.read_dates, day_first=True), None
    elif mostly(notation.VECTOR):
        length = _lengths(notation.read_vectors(pa.array(sample, texts.type))).most_common()[0][0]
        yield "vector", partial(_vectors, length=length), None
    else:
        unit, ends = _unit(sample), Counter(text[-1] for text in sample)
        for mark in decimal or ".,":
            yield "number", partial(notation.read_numbers, decimal=mark, unit=unit), mark
            if any(SLIP_SHARE < ends[end] / (len(sample) or 1) < 1 - SLIP_SHARE for end in "kKM"):
                yield "number", partial(notation.read_abbreviated, decimal=mark), mark
        if mostly(notation.DURATION):
            yield "duration", notation.read_durations, None
        if mostly(notation.PAIR) and len(set(sample)) > FEW_LEVELS:
            yield "vector", partial(_vectors, length=2), None


def _unit(sample: list[str]) -> list[str]:
    """Return patterns for the text that stands around the numbers: $, USD, kg, the th of 4th."""
    found = Counter[tuple[str, str]]()
    # Letters before a number make a name (c17, Room 12), unless they look like a currency.
    has_marks = any(re.search(r"\d[.,]\d", text) for text in sample)
    currency = r"\w\w\.? ?$" if has_marks else "[A-Z]{3} $"
    for before, after in (parts for text in sample if len(parts := DIGITS.split(text, 1)) == 2):
        is_name = re.search(r"\w[-_. ]?$", before) and not re.search(currency, before)
        before = before.strip(" (<>=≤≥~≈+-" + notation.DASHES)
        after = re.sub(r"(?<=\w{3})s$|^-$", "", after.strip(" .,+)").lower())
        if not (is_name or " " in before or after.count(" ") > 1 or after.startswith(":")):
            found[before, "th" if after in ("st", "nd", "rd") else after] += 1
    for (before, after), count in found.most_common():
        is_sign = not re.search(r"\w", before + after)
        if (before or after) and (is_sign or 2 * count > len(sample)):
            suffix = "(st|nd|rd|th)$" if after == "th" else rf" ?{re.escape(after)}"
            suffix += r"s?\.?" * after[-1:].isalpha()
            return [f"{re.escape(before)} ?"] * bool(before) + [suffix] * bool(after) + [SIGNS]
    return [SIGNS]


def _vectors(cells: Any, length: int) -> Array:
    rows = cells if isinstance(cells, pd.Series) else notation.read_vectors(cells)
    gap = np.full(length, np.nan)
    return np.array([row if _length(row) == length else gap for row in rows], float)


def _length(cell: Any) -> int:
    is_list = isinstance(cell, list | tuple | np.ndarray) and np.ndim(cell) == 1
    return len(cell) if is_list and np.asarray(cell).dtype.kind in "biuf" else 0


def _lengths(cells: Any) -> Counter[int]:
    return Counter(filter(None, map(_length, cells)))


def _gaps(values: Array) -> Array:
    return np.asarray(np.isnan(values) if values.ndim == 1 else np.isnan(values).all(axis=1))


def _spread(n: int, count: int = 200) -> Array:
    return np.linspace(0, n - 1, min(n, count), dtype=int)


def _kind_of_values(column: Column, cells: pd.Series) -> str:
    values = column.values
    if _gaps(values).all() or (values == values[0]).all():
        return "constant"
    if column.kind != "number" or len(values) < MIN_ROWS_FOR_IDENTIFIER:
        return column.kind
    if (values != values.round()).any() or len(pd.unique(values)) < len(values):
        return "number"
    # Years are too large to count the rows, and ranks are not in the rows' order.
    is_count = values.min() >= 0 and values.max() <= 1.5 * len(values)
    is_in_order = abs(np.sign(np.diff(values)).mean()) > 0.8
    is_identifier = (is_count and is_in_order) or IDENTIFIER_NAME.search(str(cells.name))
    return "identifier" if is_identifier else "number"


def _kind_of_words(cells: pd.Series) -> str:
    texts, codes = distinct_texts(cells)
    if len(texts.unique()) == 1:
        return "constant"
    filled = np.asarray(pc.not_equal(texts, ""))
    n, texts = filled[codes].sum(), pc.filter(texts, filled).unique().sort()
    if len(texts) <= min(50, n / 2) or isinstance(cells.dtype, pd.CategoricalDtype):
        return "category"
    sample = [WORD.findall(text) for text in texts.take(_spread(len(texts), 1000)).to_pylist()]
    n_words = np.mean([len(words) for words in sample])
    are_names = n_words < 5 and np.mean([w[0].isupper() for words in sample for w in words]) > 0.8
    if n_words >= 3 and not are_names:
        return "text"
    if n < MIN_ROWS_FOR_IDENTIFIER:
        return "category"
    counts = np.array([*Counter(word for words in sample for word in set(words)).values()])
    counts = counts[counts < len(sample)]  # a word in every text tells nothing
    if np.sum(counts * (counts - 1)) < RARE_OVERLAP * len(sample) ** 2:
        return "identifier" if len(texts) > 0.75 * n else "category"
    return "text"
