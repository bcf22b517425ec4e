"""Find the table in a grid of cells: its header, its rows and its column of labels."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import clevercsv
import numpy as np
import pandas as pd

from ..arrays import Array
from .files import FileError, note
from .grid import Grid

#: How far down a header may stand.
HEADER_DEPTH = 50
#: Characters without width, which come along when text is pasted.
UNSEEN = dict.fromkeys(map(ord, "\u00ad\u200b\u200e\u200f\u2060\ufeff"))


@dataclass
class Sheet:
    """The rows of a table under their column names, indexed by their place in the file."""

    grid: Grid
    rows: pd.DataFrame
    header_row: int | None
    target: str

    def column_named(self, name: str | int) -> str:
        """Return the column with this name, in any letter case, or this number from 1."""
        return _column_named(self.grid, list(self.rows.columns), name)


def tidy(cell: Any) -> str:
    """Return a cell as text, without unseen differences of spacing and Unicode form."""
    text = str(cell)
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(UNSEEN)
    return " ".join(text.split())


def as_texts(column: pd.Series) -> pd.Series:
    """Return each cell as tidy text, and "" for an empty one."""
    texts = column.astype(object).where(column.notna(), "").astype(str)
    return rewritten(texts, texts.str.contains("[^!-~]"), tidy)


def rewritten(texts: pd.Series, which: pd.Series, rewrite: Callable[[str], str]) -> pd.Series:
    """Apply a function to the cells of a mask, once for each distinct text."""
    codes, distinct = texts[which].factorize()
    texts = texts.copy()
    texts[which] = np.array(list(map(rewrite, distinct.tolist())), dtype=object)[codes]
    return texts


def stacked_texts(cells: pd.DataFrame) -> pd.Series:
    """Return the tidy text of one column after another, so that one call can treat them all."""
    return as_texts(pd.Series(cells.to_numpy(dtype=object).ravel("F"), dtype=object))


def unstacked(values: pd.Series, cells: pd.DataFrame) -> Array:
    """Return a value for each of the ``stacked_texts`` in the shape of the cells."""
    return values.to_numpy().reshape(cells.shape, order="F")


def find_sheet(grid: Grid, target: str | int | None, header: bool | None = None) -> Sheet:
    """Locate the table. The header is the first row that holds the target's name.

    If the target is a number or None (the last column), ``header`` says whether the first row is
    one, and by default CleverCSV judges.
    """
    if grid.arrow is not None:
        names = _unique_names(grid.arrow.column_names)
        chosen = names[-1] if target is None else _column_named(grid, names, target)
        return Sheet(grid, grid.cells.set_axis(names, axis=1), None, chosen)

    filled = pd.DataFrame(unstacked(stacked_texts(grid.cells) != "", grid.cells), grid.cells.index)
    cells = grid.cells[filled.any(axis=1)]
    if cells.shape[1] < 2 or cells.empty:
        fix = "--separator, or --format for sparse text" if grid.records else "--sheet"
        raise FileError(grid.path, None, f"no table of two columns or more. Give {fix}.")
    if header is False or target is None or str(target).isdigit():
        counts = filled.loc[cells.index].sum(axis=1)
        cells = cells[counts.gt(1).cummax()]  # below any title of one cell
        if header is None:
            _refuse_sparse_text(grid, cells)
        # A row that fills no more than half the table is a title too, if a header follows it.
        below = cells[(counts[cells.index] > counts.head(HEADER_DEPTH).max() / 2).cummax()]
        if header is None and len(below) < len(cells) and _has_header(below):
            cells = below
        has_header = _has_header(cells) if header is None else header
        header_row = cells.index[0] if has_header and len(cells) else None
    else:
        header_row = _row_that_holds(grid, cells, str(target))
    rows = cells if header_row is None else cells.loc[header_row + 1 :]
    if rows.empty:
        raise FileError(grid.path, None, "the table has no rows.")

    first = rows.index[0] if header_row is None else header_row
    names = _unique_names([""] * cells.shape[1] if header_row is None else cells.loc[header_row])
    in_use = filled.loc[first:].any()
    chosen = names[in_use[in_use].index[-1]]
    if target is not None:
        chosen = _column_named(grid, names, target)
    _check_widths(grid, filled.loc[rows.index], first, names.index(chosen))
    sheet = Sheet(grid, rows.set_axis(names, axis=1), header_row, chosen)
    last = as_texts(sheet.rows.iloc[-1])
    if not last[chosen] and re.fullmatch(r"(?i)(grand )?totals?:?", last.iloc[0]) and len(rows) > 1:
        note(grid.path, f"the last row, {last.iloc[0]!r}, is not read as data.")
        sheet.rows = sheet.rows.iloc[:-1]
    if header_row is None and header is None:
        _check_first_row_is_data(sheet)
    if target is None:
        note(grid.path, f"the labels are taken from the last column, {chosen!r}.")
    return sheet


def _refuse_sparse_text(grid: Grid, cells: pd.DataFrame) -> None:
    top = cells.head(HEADER_DEPTH)
    if grid.separator in (" ", "\t") and len(top):
        pair = r"(\d+|qid|cost):[-+.\deE]+"
        rows = top.iloc[:, 1:].agg(" ".join, axis=1)
        if rows.str.fullmatch(rf"({pair}( +|$))+(#.*)?").mean() > 0.5:
            cause = "this looks like sparse text. Give --format svmlight, libsvm or oll."
            raise grid.error(top.index[0], cause)


def _has_header(cells: pd.DataFrame) -> bool:
    # Only the first row is in question, so the sample is handed over in the plainest dialect.
    top = cells.head(21)
    sample = unstacked(stacked_texts(top).map(partial(re.compile(r"[^\w.+-]").sub, "_")), top)
    return len(cells) > 1 and clevercsv.Detector().has_header("\n".join(map(",".join, sample)))


def _row_that_holds(grid: Grid, cells: pd.DataFrame, target: str) -> int:
    top = {row: list(map(tidy, cells.loc[row])) for row in cells.index[:HEADER_DEPTH]}
    counts = {row: len(texts) - texts.count("") for row, texts in top.items()}
    for row, texts in top.items():
        if counts[row] > 1 and tidy(target).casefold() in map(str.casefold, texts):
            return int(row)
    widest = max(counts, key=counts.__getitem__)
    raise grid.error(
        widest,
        f"no column {target!r} among {_listing(top[widest])}. "
        "In a file without a header, give the column's number, counted from 1.",
    )


def _column_named(grid: Grid, names: list[str], name: str | int) -> str:
    wanted = tidy(name)
    if wanted in names:
        if f"{wanted} (2)" in names:
            raise FileError(grid.path, None, f"two columns are called {wanted!r}. Give a number.")
        return wanted
    for known in names:
        if known.casefold() == wanted.casefold():
            return known
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return names[int(wanted) - 1]
    raise FileError(grid.path, None, f"no column {name!r} among {_listing(names)}.")


def _unique_names(header: Any) -> list[str]:
    names: dict[str, None] = {}
    for number, cell in enumerate(header, start=1):
        name = stem = tidy(cell) or f"column {number}"
        copy = 1
        while name in names:
            copy += 1
            name = f"{stem} ({copy})"
        names[name] = None
    return list(names)


def _check_widths(grid: Grid, filled: pd.DataFrame, first: int, target: int) -> None:
    """Refuse rows whose cells may have slipped. A row may end before an empty last label."""
    if grid.widths is None:
        return
    widths = grid.widths[filled.index]
    width = max(grid.widths[first], target + 1)
    names = grid.cells.loc[first].tolist()
    last_name = max(c for c in range(width) if tidy(names[c]) or c == target)
    wrong = (widths < last_name + (last_name != target)) | filled.iloc[:, width:].any(axis=1)
    if wrong.any():
        row = wrong.idxmax()
        if row == first:  # too short for the column of labels, which a longer row set
            row = widths.idxmax()
        raise grid.error(row, f"{widths[row]} cells, but line {first} has {grid.widths[first]}.")


def _check_first_row_is_data(sheet: Sheet) -> None:
    labels = as_texts(sheet.rows[sheet.target])
    if labels.iloc[0] and (labels == labels.iloc[0]).sum() == 1:
        cause = f"{labels.iloc[0]!r} may be a name or a class. Give --header or --no-header."
        raise sheet.grid.error(labels.index[0], cause)
    note(sheet.grid.path, "read as a table without a header.")


def _listing(names: list[str]) -> str:
    shown = [repr(name[:40]) for name in names if name]
    return ", ".join(shown if len(shown) <= 25 else [*shown[:20], "...", *shown[-3:]])
