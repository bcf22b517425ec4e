"""Find the table in a grid of cells: its header, its rows and its column of labels."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow.compute as pc

from ...arrays import Array
from ...preprocessing.columns import read_column
from ...preprocessing.notation import raw_texts, tidy, tidy_texts
from ..dataset import unique_names
from .disk import FileError, listing, note
from .grid import Grid

#: How far down a header may stand.
HEADER_DEPTH = 50
#: A row of nothing but these is empty, like a rule under the header.
BLANKS = " \t\u00a0-\u2013\u2014"
#: The name of a column that ``label`` or ``suggest`` added.
ANSWER = re.compile(r"(.+)_(filled|confidence|source|suggested)( \(\d+\))?")


class NoSuchColumn(FileError):
    """The table has no column of the name that was asked for."""


@dataclass
class Sheet:
    """The rows of a table under their column names, indexed by their place in the file.

    ``left_out`` gives the reason why a column is no feature. ``target`` is None if there is none.
    """

    grid: Grid
    rows: pd.DataFrame
    header_row: int | None
    left_out: dict[str, str]
    target: str | None = None

    @property
    def has_names(self) -> bool:
        """Whether the file names its columns."""
        return bool(self.header_row or self.grid.names)

    def column_named(self, name: str | int) -> str:
        """Return the column with this name, in any letter case, or this number from 1."""
        wanted, names, path = tidy(name), list(self.rows.columns), self.grid.path
        if wanted in names and f"{wanted} (2)" in names and not ANSWER.fullmatch(wanted):
            raise FileError(path, None, f"two columns are called {wanted!r}. Give a number.")
        for known in [wanted] if wanted in names else names:
            if known.casefold() == wanted.casefold():
                return str(known)
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return str(names[int(wanted) - 1])
        raise NoSuchColumn(path, None, f"no column {name!r} among {listing(names)}.")


def find_sheet(grid: Grid, target: str | int | None, header: bool | None = None) -> Sheet:
    """Locate the table. The header is the first row that holds the target's name.

    If the target is a number, None (the last column) or False (there is none), ``header`` says
    whether the first row is one. By default it is if it has a word above a column of numbers.
    """
    if grid.names:
        cells, header_row, in_use = grid.cells, None, np.ones(len(grid.names), bool)
    else:
        filled = pd.DataFrame({j: _filled(c) for j, c in grid.cells.items()}, grid.cells.index)
        cells, header_row = _below_header(grid, filled.sum(axis=1), target, header)
        in_use = filled.loc[header_row or cells.index[0] :].any().to_numpy()
    given = grid.names or (grid.cells.loc[header_row] if header_row else [""] * len(in_use))
    names = unique_names(n or f"column {j}" for j, n in enumerate(tidy_texts(pd.Series(given)), 1))
    left_out = {names[j]: reason for j, reason in grid.left_out.items()}
    sheet = Sheet(grid, cells.set_axis(names, axis=1), header_row, left_out)
    if header_row and not filled.loc[header_row].iloc[first := in_use.argmax()]:
        left_out[names[first]] = "the row index"  # pandas and R leave it without a name
    answers, suggested = _earlier_answers(sheet), suggestions(sheet.rows)
    if target is None and grid.target is None:
        usable = [name for name in sheet.rows.columns[in_use] if name not in left_out] or names
        last = (suggested or usable)[-1]
        sheet.target = answers.get(last, last)
    elif target is not False:
        sheet.target = names[grid.target or 0] if target is None else sheet.column_named(target)
    for name, of in answers.items():
        if of == sheet.target or not sheet.has_names:
            left_out[name] = "an earlier answer"
    if not grid.names:
        _drop_totals(sheet)
        _check_widths(sheet, filled)
    if not sheet.has_names and header is None:
        _check_first_row_is_data(sheet)
    if target is None and grid.target is None:
        which = "the column" if suggested else "the last column,"
        note(grid.path, f"the labels are taken from {which} {sheet.target!r}.")
    return sheet


def suggestions(rows: pd.DataFrame) -> list[str]:
    """Return the columns in which ``suggest`` numbered rows, wherever they stand by now."""
    found = [m for m in map(ANSWER.fullmatch, rows) if m and m[2] == "suggested" and m[1] in rows]
    return [m[0] for m in found if tidy_texts(rows[m[0]]).eq("").mean() > 0.5]


def _filled(cells: pd.Series) -> Array:
    if cells.dtype == object:
        return np.array([c.strip(BLANKS) != "" if type(c) is str else c is not None for c in cells])
    return np.asarray(pc.not_equal(pc.utf8_ltrim(raw_texts(cells), BLANKS), ""))


def _below_header(
    grid: Grid, counts: pd.Series, target: str | int | None, header: bool | None
) -> tuple[pd.DataFrame, int | None]:
    """Return the rows of data and the header's row, given the filled cells of each row."""
    least = 1 if target is False and counts.max() == 1 else 2
    if counts.max() < least:
        fix = "--separator, or --format for sparse text" if grid.dialect.separator else "--sheet"
        raise NoSuchColumn(grid.path, None, f"no table of two columns or more. Give {fix}.")
    counts = counts[counts > 0]
    top = grid.cells.loc[counts.index[: HEADER_DEPTH + 20]].astype(object)
    header_row: int | None
    if header is not False and target and not str(target).isdigit():
        first = header_row = _row_that_holds(grid, top, counts, str(target))
    else:
        # A title has one cell, or fills no more than half the table and stands above a header.
        first = counts.ge(least).idxmax()
        wide = counts.gt(counts.head(HEADER_DEPTH).max() / 2).idxmax()
        if header is None:
            _refuse_sparse_text(grid, top.loc[first:])
            header = _has_header(top.loc[max(first, wide) :])
            first = max(first, wide) if header else first
        header_row = first if header else None
    rows = counts.loc[first + (header_row is not None) :].index
    if rows.empty:
        raise FileError(grid.path, None, "the table has no rows.")
    cells = grid.cells.loc[rows[0] : rows[-1]]
    return cells if len(cells) == len(rows) else cells.loc[rows], header_row


def _refuse_sparse_text(grid: Grid, top: pd.DataFrame) -> None:
    if grid.dialect.separator in (" ", "\t") and len(top):
        rows = top.iloc[:, 1:].agg(" ".join, axis=1)
        if rows.str.fullmatch(r"((\d+|qid|cost):[-+.\deE]+( +|$))+(#.*)?").mean() > 0.5:
            cause = "this looks like sparse text. Give --format svmlight, libsvm or oll."
            raise FileError(grid.path, grid.place(top.index[0]), cause)


def _has_header(top: pd.DataFrame) -> bool:
    """Whether a column of numbers starts with a word, or, with no numbers, each with a new one."""
    has_numbers, is_new = False, []
    for _, cells in top.iloc[:, :50].items():
        texts = tidy_texts(cells)
        if len(texts) < 2 or not (first := texts.iloc[0]):
            continue
        if not read_column(texts.iloc[1:]):
            is_new.append(first not in set(texts.iloc[1:]) and len(first.split()) < 4)
        elif (whole := read_column(texts)) is None or whole.strays[0]:
            return True
        else:
            has_numbers = True
    return not has_numbers and bool(is_new) and all(is_new)


def _row_that_holds(grid: Grid, top: pd.DataFrame, counts: pd.Series, target: str) -> int:
    for row, cells in top.head(HEADER_DEPTH).iterrows():
        if counts[row] > 1 and tidy(target).casefold() in map(str.casefold, tidy_texts(cells)):
            return int(row)
    widest = counts.head(HEADER_DEPTH).idxmax()
    cause = f"no column {target!r} among {listing(tidy_texts(top.loc[widest]))}. "
    cause += "In a file without a header, give the column's number, counted from 1."
    raise NoSuchColumn(grid.path, grid.place(widest), cause)


def _earlier_answers(sheet: Sheet) -> dict[str, str]:
    """Return the columns that ``label`` and ``suggest`` added, each with its column of labels."""
    names = sheet.rows.columns
    if not sheet.has_names:
        ends = [j for j in np.flatnonzero(sheet.rows.iloc[0].isin(["given", "inferred"])) if j > 3]
        return {name: names[ends[0] - 3] for end in ends for name in names[end - 2 : end + 1]}
    found = [match for match in map(ANSWER.fullmatch, names) if match and match[1] in names]
    return {m[0]: m[1] for m in found if m[2] == "suggested" or f"{m[1]}_filled" in names}


def _drop_totals(sheet: Sheet) -> None:
    last = tidy_texts(sheet.rows.iloc[-1])
    is_total = re.fullmatch(r"(?i)(grand )?totals?:?", last.iloc[0]) and len(sheet.rows) > 1
    if is_total and not last.get(sheet.target):
        note(sheet.grid.path, f"the last row, {last.iloc[0]!r}, is not read as data.")
        sheet.rows = sheet.rows.iloc[:-1]


def _check_widths(sheet: Sheet, filled: pd.DataFrame) -> None:
    """Refuse rows whose cells may have slipped. A row may end before an empty last label."""
    grid, first = sheet.grid, sheet.header_row or sheet.rows.index[0]
    if grid.widths is None:
        return
    widths = grid.widths[sheet.rows.index]
    target = sheet.rows.columns.get_loc(sheet.target) if sheet.target else 0
    width = max(grid.widths[first], target + 1)
    last = max(np.flatnonzero(filled.loc[first])[-1], target)
    too_long = filled.iloc[:, width:].any(axis=1)[widths.index]
    if (wrong := (widths < last + (last != target)) | too_long).any():
        row = wrong.idxmax()
        if row == first:  # too short for the column of labels, which a longer row set
            row = widths.idxmax()
        cause = f"{widths[row]} cells, but line {first} has {grid.widths[first]}."
        cause += f" The --separator is {grid.dialect.separator!r}."
        raise FileError(grid.path, grid.place(row), cause)


def _check_first_row_is_data(sheet: Sheet) -> None:
    if sheet.target:
        labels = tidy_texts(sheet.rows[sheet.target])
        if (first := labels.iloc[0]) and (labels == first).sum() == 1:
            cause = f"{first!r} may be a name or a class. Give --header or --no-header."
            sheet.grid.refuse(labels == first, cause)
    note(sheet.grid.path, "read as a table without a header.")
