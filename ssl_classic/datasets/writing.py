"""Write a user's rows back with new columns beside them, whole or not at all."""

import csv
import datetime
import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd

from .files import COMPRESSIONS, EXCEL_SUFFIXES, PARQUET_SUFFIXES, FileError, FilePath, suffix_of
from .sheet import Sheet
from .tables import FileDataset

#: Text with which a spreadsheet could call something. Classes such as "-ve" and "+1" cannot.
FORMULA = re.compile(r"\s*([=@].|[-+].*[(|!])", re.DOTALL)
OTHER_FORMATS = (".json", ".jsonl", ".html", ".md", ".tex", ".pdf", ".zip", ".npy", ".pkl", ".arff")
#: Text that a workbook shows unchanged as a number: not 007, 1.50 or a 16-digit code.
PLAIN_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|(?=.{,16}$)-?(0|[1-9]\d*)\.\d*[1-9]")
EXCEL_ROWS, EXCEL_CHARACTERS = 2**20, 2**15 - 1


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a temporary path that takes the place of ``path`` once it is completely written."""
    final = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=final.parent, prefix=".writing-") as folder:
        draft = Path(folder, Path(path).name)
        yield draft
        if final.exists():
            shutil.copymode(final, draft)
        os.replace(draft, final)


def check_output(path: FilePath, inputs: Iterable[FilePath | None] = ()) -> None:
    """Refuse a path that is one of the ``inputs``, or where no file can be put."""
    output = Path(path)
    if output.exists():
        if not output.is_file():
            raise FileError(path, None, "the output must be an ordinary file.")
        if any(p is not None and os.path.exists(p) and output.samefile(p) for p in inputs):
            raise FileError(path, None, "this is an input. Choose another name for the output.")
    if not os.access(output.resolve().parent, os.W_OK):
        raise FileError(path, None, "its folder does not exist or cannot be written.")


def check_table_output(path: FilePath) -> None:
    """Refuse a suffix that promises a format which :func:`write_rows` does not write."""
    suffix = suffix_of(path)
    is_compressed = Path(path).suffix.lower() in COMPRESSIONS
    is_binary = suffix in EXCEL_SUFFIXES + PARQUET_SUFFIXES
    is_written = not is_compressed and suffix in (".xlsx", *PARQUET_SUFFIXES)
    if suffix in OTHER_FORMATS or (is_binary and not is_written):
        raise FileError(path, None, "the output can be CSV, TSV, .xlsx or .parquet.")


def write_rows(data: FileDataset, added: pd.DataFrame, path: FilePath) -> None:
    """Write the rows of ``data`` and the columns ``added``, in the format that the suffix names."""
    check_table_output(path)
    suffix, sheet = suffix_of(path), data.sheet
    with replacing(path) as draft:
        if suffix in PARQUET_SUFFIXES:
            _write_parquet(data, added, draft)
        elif suffix == ".xlsx":
            # Beside ";" a point may part thousands.
            is_text = sheet and sheet.grid.records and sheet.grid.separator != ";"
            _write_excel(_whole_grid(data, added, _as_number if is_text else None), draft, path)
        else:
            added = added.map(_as_plain_text)
            separator = "\t" if suffix in (".tsv", ".tab") else ","
            if sheet and sheet.grid.records and _keeps_separator(sheet, suffix):
                contents = _extended_records(sheet, added).encode(sheet.grid.encoding)
            else:
                rows = _whole_grid(data, added, _as_plain_text)
                contents = "".join(_joined(row, separator) + "\n" for row in rows).encode()
            compression = COMPRESSIONS.get(Path(path).suffix.lower())
            draft.write_bytes(compression.compress(contents) if compression else contents)


def _keeps_separator(sheet: Sheet, suffix: str) -> bool:
    if suffix == suffix_of(sheet.grid.path) or suffix not in (".csv", ".tsv"):
        return True
    return (suffix == ".tsv") == (sheet.grid.separator == "\t")


def _as_plain_text(cell: Any) -> Any:
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


def _as_number(cell: Any) -> Any:
    return float(cell) if isinstance(cell, str) and PLAIN_NUMBER.fullmatch(cell) else cell


def _joined(cells: Iterable[Any], separator: str) -> str:
    line = io.StringIO()
    csv.writer(line, delimiter=separator).writerow(cells)
    return line.getvalue().removesuffix("\r\n")


def _new_cells(sheet: Sheet, added: pd.DataFrame) -> dict[Any, list[Any]]:
    """Return the cells to add to each row of the file, by its number."""
    rows = added.astype(object).where(added.notna(), None).to_numpy().tolist()
    return {sheet.header_row: list(added.columns)} | dict(zip(sheet.rows.index, rows, strict=True))


def _extended_records(sheet: Sheet, added: pd.DataFrame) -> str:
    """Return the text of the file, every character kept, with new cells at the ends of its rows."""
    grid = sheet.grid
    assert grid.widths is not None
    new = _new_cells(sheet, added)
    has_decimal_commas = grid.separator == ";" and any(re.search(r"\d,\d", r) for r in grid.records)
    parts = []
    for (number, width), record in zip(grid.widths.items(), grid.records, strict=True):
        if number in new:
            cells = [None] * (1 + grid.cells.shape[1] - width) + new[number]
            if has_decimal_commas:
                cells = [str(c).replace(".", ",") if isinstance(c, float) else c for c in cells]
            text = record.rstrip("\r\n")
            record = text + _joined(cells, grid.separator) + record[len(text) :]
        parts.append(record)
    return "".join(parts)


def _whole_grid(data: FileDataset, added: pd.DataFrame, guard: Any = None) -> list[list[Any]]:
    """Return all rows as lists, with None for an empty cell and ``guard`` applied to the user's."""

    def listed(frame: pd.DataFrame, guard: Any) -> list[list[Any]]:
        frame = frame.astype(object).where(frame.notna(), None)
        return [list(map(guard, row)) if guard else row for row in frame.to_numpy().tolist()]

    if data.sheet is None or data.sheet.grid.arrow is not None:
        names = pd.DataFrame([[*data.rows.columns, *added.columns]])
        pairs = zip(listed(data.rows, guard), listed(added, None), strict=True)
        return listed(names, guard) + [old + new for old, new in pairs]
    cells, new = data.sheet.grid.cells, _new_cells(data.sheet, added)
    rows = zip(cells.index, listed(cells, guard), strict=True)
    return [row + new.get(number, [None] * added.shape[1]) for number, row in rows]


def _write_excel(rows: list[list[Any]], draft: Path, path: FilePath) -> None:
    import xlsxwriter

    longest = max(len(cell) for row in rows for cell in [*row, ""] if isinstance(cell, str))
    if len(rows) > EXCEL_ROWS or len(rows[0]) > 2**14 or longest > EXCEL_CHARACTERS:
        raise FileError(path, None, "these rows do not fit in a workbook. Write CSV or Parquet.")
    with xlsxwriter.Workbook(draft, {"remove_timezone": True, "nan_inf_to_errors": True}) as book:
        page = book.add_worksheet()
        formats = {
            kind: book.add_format({"num_format": code})
            for kind, code in [
                (datetime.datetime, "yyyy-mm-dd hh:mm:ss"),
                (datetime.date, "yyyy-mm-dd"),
                (datetime.time | datetime.timedelta, "[hh]:mm:ss"),
            ]
        }
        for i, row in enumerate(rows):
            for j, cell in enumerate(row):
                look = next((f for kind, f in formats.items() if isinstance(cell, kind)), None)
                if look or isinstance(cell, float) or (isinstance(cell, int) and abs(cell) < 1e15):
                    page.write(i, j, cell, look)
                elif cell is not None and str(cell):
                    page.write_string(i, j, str(cell))  # never a formula or a link


def _write_parquet(data: FileDataset, added: pd.DataFrame, draft: Path) -> None:
    import pyarrow
    import pyarrow.parquet

    def column(cells: pd.Series) -> Any:
        is_mixed = pd.api.types.infer_dtype(cells, skipna=True) in ("mixed", "mixed-integer")
        return pyarrow.array(cells.map(str, "ignore") if is_mixed else cells, from_pandas=True)

    table = data.sheet.grid.arrow if data.sheet else None
    if table is None:
        table = pyarrow.table({name: column(cells) for name, cells in data.rows.items()})
    for name, cells in added.items():
        table = table.append_column(name, column(cells))
    pyarrow.parquet.write_table(table, draft)
