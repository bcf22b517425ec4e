"""Read a table of features and labels from CSV, TSV, Excel or Parquet."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from ..parameters import check_choice
from .classes import read_classes
from .columns import typed_columns
from .dataset import Dataset
from .files import FileError, FilePath, note
from .grid import Grid, read_grid
from .sheet import Sheet, as_texts, find_sheet


@dataclass(eq=False)
class FileDataset(Dataset):
    """A data set that remembers the user's rows, so that they can be written back.

    Attributes
    ----------
    rows : DataFrame
        The cells of each row of X, as they stand in the file.
    target : str
        The name of the column of labels.
    spellings : dict
        How the file writes each class.
    sheet : Sheet or None
        Where the rows stand in the file, if they are those of a single table.
    """

    rows: pd.DataFrame = field(default=None, repr=False)
    target: str = "label"
    spellings: dict[Any, Any] = field(default_factory=dict)
    sheet: Sheet | None = field(default=None, repr=False)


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
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    case_sensitive: bool = False,
) -> FileDataset:
    """Read a table in which an empty label means "unlabeled".

    Parameters
    ----------
    path : str or Path
        CSV or TSV (also as .gz, .bz2 or .xz), a workbook (.xlsx, .xls, .ods) or .parquet.
    target : str or int, optional
        The column of labels: its name, or its number counted from 1. The last by default.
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
    sheet : str, optional
        The sheet of a workbook; the first by default.
    case_sensitive : bool, default=False
        Whether "Yes" and "yes" are two classes.

    Returns
    -------
    FileDataset
        X is a data frame of numbers, dates and text, with NaN where a value is missing.

    Raises
    ------
    FileError
        With the file, the place and the cause.
    """
    check_choice("decimal", decimal, [None, ".", ","])
    grid = read_grid(path, separator=separator, encoding=encoding, sheet=sheet)
    table = find_sheet(grid, target, header)
    left_out = {table.target, *map(table.column_named, ignore)}
    if earlier := _earlier_answers(table) - left_out:
        note(path, f"{', '.join(sorted(earlier))} hold earlier answers and are not learned from.")
        left_out |= earlier
    names = [name for name in table.rows.columns if name not in left_out]
    as_names = set(map(table.column_named, categorical))
    X = typed_columns(table, names, as_names, decimal).dropna(axis=1, how="all")
    if not len(X.columns):
        raise FileError(path, None, f"no column besides {table.target!r} holds a value.")
    is_void = X.isna().all(axis=1) & (as_texts(table.rows[table.target]) == "")
    if is_void.any() and grid.arrow is None:  # such as a row of units, written as dashes
        note(
            path,
            f"{is_void.sum()} rows hold no value and are skipped, from row {is_void.idxmax()}.",
        )
        X, table.rows = X[~is_void], table.rows[~is_void]
    rows = table.rows
    if pool is not None:
        second = _find_pool(table, read_grid(pool, separator=separator, encoding=encoding), X)
        X = pd.concat([X, typed_columns(second, list(X.columns), as_names, decimal)])
        rows = pd.concat([rows.astype(object), second.rows.astype(object)])
    y, spellings = read_classes(path, rows[table.target], unlabeled, case_sensitive)
    return FileDataset(
        X.reset_index(drop=True),
        y,
        name=Path(path).name,
        rows=rows.reset_index(drop=True),
        target=table.target,
        spellings=spellings,
        sheet=table if pool is None else None,
    )


def _earlier_answers(table: Sheet) -> set[str]:
    """Return the columns that the command ``label`` added, which give the labels away."""
    added = re.compile(rf"{re.escape(table.target)}_(filled|confidence|source)( \(\d+\))?")
    found = set(filter(added.fullmatch, table.rows.columns))
    return found if f"{table.target}_filled" in found else set()


def _find_pool(table: Sheet, grid: Grid, X: pd.DataFrame) -> Sheet:
    """Locate the second table, and give its columns the names that they have in the first."""
    if table.header_row is None and table.grid.arrow is None:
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
