"""Read a table of features and labels from CSV, TSV, Excel, Parquet or ARFF."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...arrays import Array
from ...parameters import check_choice
from ...preprocessing.columns import Column, read_as, read_column
from ...preprocessing.notation import MISSING, distinct_texts, matches, tidy, tidy_texts
from ..dataset import Dataset
from .disk import MAX_COLUMNS, FileError, FilePath, listing, note
from .formats import ErrorCell, read_grid
from .grid import Dialect, Grid
from .sheet import Sheet, find_sheet

MAX_CLASSES = 2_000
#: A column of labels with more distinct fractions than this holds measurements.
MAX_FRACTIONS = 20
#: A label that is a whole number, but not 007, nor 1.000, which may be a thousand.
WHOLE_NUMBER = re.compile(r"(?!0\d|.*[.,]000$)([-+]?[0-9]{1,15})([.,]0*)?")
#: How each column was read; None for words.
Readings: TypeAlias = dict[str, Column | None]


@dataclass(eq=False)
class FileDataset(Dataset):
    """A data set that remembers the user's rows, so that they can be written back.

    ``rows`` holds the cells of each row of X as they stand in the file, ``target`` names the
    column of labels, ``spellings`` says how the file writes each class, and ``left_out`` why a
    column is not in X. ``sheet`` locates the rows in the file, if they are those of one table.
    """

    rows: pd.DataFrame = field(default=None, repr=False)
    target: str = "label"
    spellings: dict[Any, Any] = field(default_factory=dict)
    sheet: Sheet | None = field(default=None, repr=False)
    left_out: dict[str, str] = field(default_factory=dict)


def read_table(
    path: FilePath,
    target: str | int | None = None,
    *,
    pool: FilePath | None = None,
    unlabeled: Collection[str] = (),
    ignore: Collection[str | int] = (),
    categorical: Collection[str | int] = (),
    header: bool | None = None,
    separator: str | None = None,
    quote: str = '"',
    escape: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    case_sensitive: bool = False,
) -> FileDataset:
    """Read a table in which an empty label means "unlabeled", or raise :class:`FileError`.

    X is a data frame of numbers, dates, durations, vectors and text, with NaN for a gap.

    Parameters
    ----------
    path : str or Path
        CSV, TSV, ARFF or KEEL (also as .gz, .bz2 or .xz), a workbook or .parquet.
    target : str or int, optional
        The column of labels: its name, or its number counted from 1. The last by default,
        and False if the table has none.
    pool : str or Path, optional
        A second table with the same columns, whose rows follow. It may lack the target.
    unlabeled : list of str
        Labels that mean "unlabeled", besides the empty cell. By default "?" does.
    ignore, categorical : list of str or int
        Columns to leave out, and columns whose numbers are names.
    header : bool, optional
        Whether the first row names the columns. Needed only if ``target`` is not a name.
    separator, decimal, encoding : str, optional
        Found from the file by default.
    quote, escape : str, optional
        The quotation mark, by default ", and the escape character, by default none.
    sheet : str, optional
        The sheet of a workbook; the first by default.
    case_sensitive : bool, default=False
        Whether "Yes" and "yes" are two classes.
    """
    check_choice("decimal", decimal, [None, ".", ","])
    dialect = Dialect(separator, quote, escape)
    grid = read_grid(path, dialect, encoding, sheet, target if isinstance(target, str) else "")
    if grid.cells.shape[1] > MAX_COLUMNS or grid.cells.empty:
        raise FileError(path, None, f"a table needs a row, and at most {MAX_COLUMNS:,} columns.")
    table = find_sheet(grid, target, header)
    as_names = {*map(table.column_named, categorical), *table.rows.columns[grid.nominal]}
    left_out = table.left_out | dict.fromkeys(map(table.column_named, ignore), "ignored")
    if earlier := [name for name, reason in left_out.items() if reason == "an earlier answer"]:
        note(path, f"earlier answers are not learned from: {listing(earlier)}.")
    names = [name for name in table.rows.columns if name not in left_out and name != table.target]
    (X, readings), rows = _typed_columns(table, names, as_names, decimal, {}), table.rows
    is_empty = X.isna().all().to_numpy(bool)
    if is_empty.all():
        raise FileError(path, None, f"no column besides {table.target!r} holds a value.")
    left_out |= dict.fromkeys(X.columns[is_empty], "empty")
    X = X.loc[:, ~is_empty]
    if pool is not None:
        second = _find_pool(table, read_grid(pool, dialect, encoding), X)
        if second.grid.dialect.separator != grid.dialect.separator:  # so may the notations differ
            readings = {name: None for name, column in readings.items() if column is None}
        X = pd.concat([X, _typed_columns(second, list(X.columns), as_names, decimal, readings)[0]])
        X = X.astype(dict.fromkeys(as_names & set(X.columns), "category"))
        rows = pd.concat([rows.astype(object), second.rows.astype(object)])
    labels = rows[table.target] if table.target else pd.Series([""] * len(rows))
    unlabeled = [unlabeled] if isinstance(unlabeled, str) else unlabeled
    y, spellings = read_classes(path, labels, [*unlabeled, *grid.unlabeled], case_sensitive)
    return FileDataset(
        X.reset_index(drop=True),
        y,
        name=Path(path).name,
        rows=rows.reset_index(drop=True),
        target=table.target or "label",
        spellings=spellings,
        left_out={name: reason for name, reason in left_out.items() if name != table.target},
        sheet=table if pool is None else None,
    )


def _typed_columns(
    sheet: Sheet,
    names: list[str],
    categorical: Collection[str],
    decimal: str | None,
    like: Readings,
) -> tuple[pd.DataFrame, Readings]:
    """Read each column, if possible ``like`` before. An open decimal mark follows the others."""
    table = dict(sheet.rows[names].infer_objects().items())
    found = {n: read_column(table[n], decimal) for n in set(names) - {*categorical, *like}}
    found |= {
        n: old and read_as(table[n], old.kind, old.parse) for n, old in like.items() if n in table
    }
    marks = {column.decimal for column in found.values() if column and column.decimal}
    # Files that write 1.234,5 separate cells with ";", so there the point is no safe default.
    usual = min(marks) if len(marks) == 1 else "." * (sheet.grid.dialect.separator != ";")
    columns = {}
    for name, cells in table.items():
        column = found.get(name)
        if usual and column and column.kind == "number" and column.unclear is not None:
            column = read_column(cells, usual)
        if column and (name in like or not column.has_words):
            columns[name], found[name] = _checked_values(sheet.grid, cells, column), column
        else:
            found[name] = None
            texts = tidy_texts(cells)
            texts = texts.mask(texts.isin(["", "?"])).infer_objects()
            columns[name] = texts.astype("category") if name in categorical else texts
    return pd.DataFrame(columns, sheet.rows.index), found


def _checked_values(grid: Grid, cells: pd.Series, column: Column) -> Any:
    def refuse(wrong: Array | None, cause: str) -> None:
        if wrong is not None and wrong.any():
            row = cells.index[wrong.argmax()]
            place = f"{grid.place(row)}, column {cells.name!r}"
            raise FileError(grid.path, place, f"{str(cells[row])[:40]!r} {cause}")

    fix = "Correct it, or name the column with --categorical or --ignore."
    refuse(column.strays, f"is not a {column.kind} like the others. {fix}")
    if column.kind == "date":
        cause = "may have its day or its month first. Write it as 2024-01-31, or use --ignore."
        refuse(column.unclear, cause)
        return pd.DatetimeIndex(column.values, tz="UTC").array
    if column.kind == "vector":
        return [None if np.isnan(row).all() else row for row in column.values]
    refuse(column.unclear, "has two readings. Give --decimal . or --decimal ,")
    if cells.dtype.kind in "biuf":
        return cells
    refuse(np.isinf(column.values), "is infinite. Correct it, or empty the cell.")
    return column.values


def _find_pool(table: Sheet, grid: Grid, X: pd.DataFrame) -> Sheet:
    """Locate the second table, and give its columns the names that they have in the first."""
    if not table.has_names:
        pool = find_sheet(grid, 1, header=False)
        if pool.rows.shape[1] == table.rows.shape[1] - 1:
            pool.rows.columns = table.rows.columns.drop(table.target)
    else:
        pool = find_sheet(grid, max(X.columns, key=lambda name: not name.startswith("column ")))
    same = {name.casefold(): name for name in table.rows.columns}
    pool.rows = pool.rows.rename(columns=lambda name: same.get(name.casefold(), name))
    for name in X.columns:
        pool.column_named(name)
    return pool


def check_class_count(path: FilePath, place: str | None, count: int) -> None:
    """Refuse labels that are more likely names or measurements than classes."""
    if count > MAX_CLASSES:
        cause = f"{count:,} different labels, but the limit is {MAX_CLASSES:,} classes."
        raise FileError(path, place, cause)


def read_classes(
    path: FilePath, cells: pd.Series, unlabeled: Collection[str] = (), case_sensitive: bool = False
) -> tuple[Array, dict[Any, Any]]:
    """Return y, in numbers if all labels are whole numbers, and each class's commonest spelling.

    An empty cell is unlabeled, and so is "?" unless other marks are given.
    """

    def key_of(text: str) -> str:
        number = WHOLE_NUMBER.fullmatch(text)
        return str(int(number[1])) if number else text if case_sensitive else text.lower()

    if cells.dtype == object:
        cells = cells.mask(np.array([isinstance(cell, ErrorCell) for cell in cells]))
    texts, codes = distinct_texts(cells)
    place = f"column {cells.name!r}"
    if matches(texts, r"-?\d*[.,]\d*[1-9]\d*").sum() > MAX_FRACTIONS:
        raise FileError(path, place, "this holds measurements, not classes.")
    check_class_count(path, place, np.sum(~matches(pc.utf8_lower(texts).unique(), MISSING)))
    typed = pd.DataFrame({"text": texts.to_pylist(), "rows": np.bincount(codes)})
    typed["key"], typed["looks_missing"] = typed["text"].map(key_of), matches(texts, MISSING)
    marks = [unlabeled] if isinstance(unlabeled, str) else list(unlabeled)
    if not marks and (n_marked := typed["rows"][typed["key"] == "?"].sum()):
        note(path, f"{n_marked} rows whose label is '?' are read as unlabeled.")
    typed = typed[~typed["key"].isin(["", *(key_of(tidy(mark)) for mark in marks or ["?"])])]

    keys = set(typed["key"])
    are_numbers = all(re.fullmatch(r"0|-?[1-9][0-9]{0,14}", key) for key in keys)
    labels = np.full(len(texts), np.nan, dtype=float if are_numbers else object)
    spellings, first_rows = {}, np.flatnonzero(~pd.Series(codes).duplicated())
    for key, group in typed.groupby("key"):
        commonest, n_rows = group["rows"].idxmax(), group["rows"].sum()
        name = group["text"][commonest]
        if group["text"].nunique() > 1:
            note(path, f"{' and '.join(map(repr, group['text'].unique()))} are read as one class.")
        # scikit-learn's mark is -1, and SVM-light's is 0 between -1 and +1.
        is_mark = len(keys) > 2 and "-1" in keys and key in ("-1", "0")
        if (is_mark and n_rows > typed["rows"].sum() / 2) or group["looks_missing"].any():
            fix = f"If it marks unlabeled rows, give --unlabeled={name}"
            note(path, f"{name!r} is read as a class ({n_rows} rows). {fix}")
        labels[group.index] = label = float(key) if are_numbers else name
        cell = cells.iloc[first_rows[commonest]]
        spellings[label] = cell.strip() if isinstance(cell, str) else cell
    return labels[codes], spellings
