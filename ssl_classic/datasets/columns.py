"""Turn columns of cells, as people type them, into numbers, dates and categories."""

import re
import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from .sheet import Sheet, rewritten, stacked_texts, unstacked

#: These stand for a missing value among numbers or dates. Among categories only "" and "?" do.
MISSING = r"|\?|-+|\.|na|n/a|nan|nat|null|none|#[a-z/0]+[!?]?"
DATE = (
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d\d? [A-Za-z]{3,9} \d{4})"
    r"([ T]\d\d?:\d\d.*)?"
)
#: What a spreadsheet's number format puts before or after a number.
UNIT = re.compile(r"[$€£¥₹] ?(?=[-+.,\d])|(?<=\d) ?[$€£¥₹%](?=\)?$)")
#: Text that fills less than this share of a column of numbers is a slip, not a category.
SLIP_SHARE = 0.1
#: With no more distinct numbers than this, a column like 1, 2, 3, "4+" is categorical.
FEW_LEVELS = 10


def typed_columns(
    sheet: Sheet, names: list[str], categorical: Collection[str], decimal: str | None
) -> pd.DataFrame:
    """Return the columns ``names``, with NaN for a missing value."""
    table = sheet.rows[names] if sheet.grid.records else sheet.rows[names].infer_objects()
    cells = table.loc[
        :,
        [dtype.kind not in "biufmM" or name in categorical for name, dtype in table.dtypes.items()],
    ]
    texts = stacked_texts(cells)
    is_present = unstacked(~texts.str.fullmatch(f"(?:{MISSING})", case=False), cells)
    bare = rewritten(texts, ~texts.str.fullmatch("[ -#%-~]*[0-9]"), _without_format)
    numbers = {mark: unstacked(_numbers(bare, mark), cells) for mark in decimal or ".,"}
    readings = {
        name: {mark: values[is_present[:, j], j] for mark, values in numbers.items()}
        for j, name in enumerate(cells.columns)
        if name not in categorical
    }
    marks_in_use = {mark for both in readings.values() if (mark := _better_mark(both))}
    columns = dict(table.drop(columns=cells.columns).items())
    for j, name in enumerate(cells.columns):
        own = texts.array[j * len(cells) : (j + 1) * len(cells)]
        column, values = pd.Series(own, cells.index, name=name), None
        if name in readings:
            present = column if is_present[:, j].all() else column[is_present[:, j]]
            values = _as_numbers(sheet, present, readings[name], marks_in_use)
            values = _as_dates(sheet, present) if values is None else values
        if values is None:
            values = column.astype(object).where(~column.isin(["", "?"]))
        columns[name] = values.astype("category") if name in categorical else values
    return pd.DataFrame({name: columns[name] for name in names}, index=table.index)


def _all_match(texts: pd.Series, pattern: str) -> bool:
    return all(map(re.compile(pattern).fullmatch, texts.unique()))


def _numbers(texts: pd.Series, decimal: str) -> pd.Series:
    """Read numbers with this decimal mark and any other between thousands; NaN for the rest."""
    group = "[ '.,]".replace(decimal, "")
    whole, point = rf"(\d+|[1-9]\d?\d?({group}\d\d\d)+)", re.escape(decimal)
    number = rf"(?:[-+]?({whole}({point}\d*)?|{point}\d+)(e[-+]?\d+)?|[-+]?inf(inity)?)"
    plain = texts.where(texts.str.fullmatch(number, case=False)).str.replace(group, "", regex=True)
    return plain.str.replace(decimal, ".").astype("float64[pyarrow]").astype(float)


def _without_format(text: str) -> str:
    """Drop a currency or percent sign, and turn a printer's or an accountant's minus into "-"."""
    if not text.isascii():  # the digits of other scripts
        text = re.sub(r"\d", lambda digit: str(int(digit[0])), text)
    text = UNIT.sub("", text.replace("\N{MINUS SIGN}", "-"), count=1)
    return f"-{text[1:-1]}" if text.startswith("(") and text.endswith(")") else text


def _better_mark(readings: dict[str, Array]) -> str | None:
    """Return the decimal mark that reads most of a column, and more of it than the other does."""
    counts = {mark: np.count_nonzero(~np.isnan(values)) for mark, values in readings.items()}
    best, *others = sorted(counts, key=lambda mark: -counts[mark])
    is_clear = all(counts[best] > counts[mark] for mark in others)
    return best if is_clear and counts[best] > len(readings[best]) / 2 else None


def _as_numbers(
    sheet: Sheet, texts: pd.Series, readings: dict[str, Array], marks_in_use: set[str]
) -> pd.Series | None:
    mark = _better_mark(readings) or min(marks_in_use if len(marks_in_use) == 1 else ".")
    values = readings[mark] if mark in readings else next(iter(readings.values()))
    slips = np.isnan(values)
    if slips.any():
        n_levels = len(np.unique(values[~slips]))
        if slips.sum() > max(1, SLIP_SHARE * len(values)) or n_levels <= FEW_LEVELS:
            return None
        cause = "is not a number. Correct it, or name the column with --categorical or --ignore."
        raise _error(sheet, texts, slips, cause)
    if np.isinf(values).any():
        raise _error(sheet, texts, np.isinf(values), "is infinite. Correct it, or empty the cell.")
    is_open = len(readings) == 2 and not _better_mark(readings) and len(marks_in_use) != 1
    if is_open and sheet.grid.separator == ";":  # the separator of those who write 1.234,5
        unclear = readings["."] != readings[","]
        if unclear.any():
            raise _error(sheet, texts, unclear, "has two readings. Give --decimal . or --decimal ,")
    return pd.Series(values, texts.index)


def _as_dates(sheet: Sheet, texts: pd.Series) -> pd.Series | None:
    if not _all_match(texts, DATE):
        return None
    orders: list[dict[str, Any]] = [{"format": "ISO8601"}]
    if not _all_match(texts, r"\d{4}.*"):
        # Where the year has two digits, pandas would settle the order for each cell on its own.
        could_be_month = ~(texts.str.extract(r"^(\d\d?)[-/.](\d+)").astype(float) > 12).any()
        orders = [{"dayfirst": bool(place)} for place in (0, 1) if could_be_month[place]]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # pandas says that 13/01 has its day first
        readings = [pd.to_datetime(texts, errors="coerce", utc=True, **order) for order in orders]
    readings = [dates for dates in readings if dates.notna().all()]
    if not readings:
        return None
    if (unclear := readings[0] != readings[-1]).any():
        cause = "may have its day or its month first. Write it as 2024-01-31, or use --ignore."
        raise _error(sheet, texts, unclear, cause)
    return readings[0]


def _error(sheet: Sheet, texts: pd.Series, wrong: Array, cause: str) -> ValueError:
    row = texts.index[np.argmax(wrong)]
    return sheet.grid.error(row, f"{texts[row][:40]!r} {cause}", str(texts.name))
