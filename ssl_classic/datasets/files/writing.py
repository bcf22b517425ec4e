"""Write a user's rows back with new columns beside them."""

import codecs
import csv
import datetime
import io
import math
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import row_blocks
from .disk import COMPRESSIONS, FileError, FilePath, as_plain_text, replacing, suffix_of
from .formats import BINARY_SUFFIXES, PARQUET_SUFFIXES, ErrorCell
from .grid import TEXT, Dialect, concatenated
from .sheet import Sheet
from .tables import FileDataset

OTHER_FORMATS = (".json", ".jsonl", ".html", ".md", ".tex", ".pdf", ".zip", ".npy", ".pkl", ".arff")
#: Text that a workbook shows unchanged as a number: not 007, 1.50 or a 16-digit code.
PLAIN_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,14}|(?=.{,16}$)-?(0|[1-9][0-9]*)\.[0-9]*[1-9]")
LINE_ENDS = pa.array(["", "\n", "\r\n", "\r"], TEXT)
EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CHARACTERS = 2**20, 2**14, 2**15 - 1
DATE_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time | datetime.timedelta: "[hh]:mm:ss",
}


def check_table_output(path: FilePath) -> None:
    """Refuse a suffix that promises a format which :func:`write_rows` does not write."""
    suffix = suffix_of(path)
    is_compressed = Path(path).suffix.lower() in COMPRESSIONS
    is_written = not is_compressed and suffix in (".xlsx", *PARQUET_SUFFIXES)
    if suffix in OTHER_FORMATS or (suffix in BINARY_SUFFIXES and not is_written):
        raise FileError(path, None, "the output can be CSV, TSV, .xlsx or .parquet.")


def write_rows(data: FileDataset, added: pd.DataFrame, path: FilePath) -> None:
    """Write the rows of ``data`` and the columns ``added``, in the format that the suffix names."""
    suffix, sheet = suffix_of(path), data.sheet
    if suffix in PARQUET_SUFFIXES:
        contents = _parquet(data, added)
    elif suffix == ".xlsx":
        contents = _workbook(data, added, path)
    elif sheet and sheet.grid.records is not None and _keeps_separator(sheet, suffix):
        contents = b"".join(codecs.iterencode(_extended_records(sheet, added), sheet.grid.encoding))
    else:
        joined = _joiner(Dialect("\t" if suffix in (".tsv", ".tab") else ","))
        contents = "".join(joined(old + new) + "\n" for old, new in _all_rows(data, added)).encode()
    compression = COMPRESSIONS.get(Path(path).suffix.lower())
    with replacing(path) as draft:
        draft.write_bytes(compression.compress(contents) if compression else contents)


def _keeps_separator(sheet: Sheet, suffix: str) -> bool:
    if suffix == suffix_of(sheet.grid.path) or suffix not in (".csv", ".tsv"):
        return True
    return (suffix == ".tsv") == (sheet.grid.dialect.separator == "\t")


def _joiner(dialect: Dialect) -> Callable[[Iterable[Any]], str]:
    """Return the function that makes a line of cells, without its end."""
    separator, quote, escape = dialect
    writer = csv.writer(
        SimpleNamespace(write=str), delimiter=str(separator), quotechar=quote, escapechar=escape
    )
    return lambda cells: writer.writerow(map(as_plain_text, cells)).removesuffix("\r\n")


def _extended_records(sheet: Sheet, added: pd.DataFrame) -> Iterator[str]:
    """Yield the text of the file, every character kept, with new cells at the ends of its rows."""
    grid, joined = sheet.grid, _joiner(sheet.grid.dialect)
    separator, rows = str(grid.dialect.separator), grid.cells.index.get_indexer(sheet.rows.index)
    has_commas = separator == ";" and np.any(pc.match_substring_regex(grid.records, r"\d,\d"))
    empty = separator + grid.dialect.quote * 2 * (separator == " ")  # a run of spaces counts as one

    def spread(name: str, cells: pd.Series) -> pa.DictionaryArray:
        codes, distinct = cells.factorize()
        if has_commas and cells.dtype.kind == "f":
            distinct = [str(number).replace(".", ",") for number in distinct]
        texts = ["", joined([None, name]), empty, *(joined([None, cell]) for cell in distinct)]
        places = (grid.cells.index == sheet.header_row).astype(np.int32)
        places[rows] = codes + 3  # the code of an empty cell is -1
        return pa.DictionaryArray.from_arrays(places, pa.array(texts, TEXT))

    columns = [spread(name, cells) for name, cells in added.items()]
    # The new cells take the place of the empty ones that a row has too many.
    surpluses = (grid.widths.to_numpy() - grid.cells.shape[1]) * (columns[0].indices.to_numpy() > 0)
    for block in row_blocks(len(surpluses), 1):
        records, surplus = grid.records[block], surpluses[block]
        body = pc.utf8_rtrim(records, "\r\n")
        ends = np.asarray(pc.binary_length(records)) - np.asarray(pc.binary_length(body))
        long = zip(pc.filter(body, surplus > 0).to_pylist(), surplus[surplus > 0], strict=True)
        cut = pa.array([text.rsplit(separator, count)[0] for text, count in long], TEXT)
        lines = pc.binary_join_element_wise(
            pc.replace_with_mask(body, pa.array(surplus > 0), cut),
            pc.binary_repeat(pa.scalar(empty, TEXT), np.maximum(-surplus, 0)),
            *(column[block].dictionary_decode() for column in columns),
            pc.binary_repeat(pa.scalar(empty, TEXT), np.maximum(surplus - len(columns), 0)),
            LINE_ENDS.take(np.where(pc.ends_with(records, "\r"), 3, ends)),
            pa.scalar("", TEXT),
        )
        yield concatenated(lines, [0, len(lines)])[0].as_py()


def _all_rows(data: FileDataset, added: pd.DataFrame) -> Iterator[tuple[list[Any], list[Any]]]:
    """Yield the old and the new cells of each row, titles too, with None for an empty cell."""
    rows, sheet = data.rows, data.sheet
    if sheet is None or sheet.grid.names:
        yield list(rows.columns), list(added.columns)
    else:
        rows = sheet.grid.cells
        added = added.astype(object).set_axis(sheet.rows.index).reindex(rows.index)
        added.loc[rows.index == sheet.header_row] = list(added.columns)
    old, new = (t.astype(object).where(t.notna(), None).to_numpy().tolist() for t in (rows, added))
    for cells, more in zip(old, new, strict=True):
        yield [c.tolist() if isinstance(c, np.ndarray) else c for c in cells], more


class _AllDigits(float):
    """XlsxWriter prints 16 digits of a number, but it takes 17 to tell all floats apart."""

    def __format__(self, _: str) -> str:
        return float.__repr__(self)


def _workbook(data: FileDataset, added: pd.DataFrame, path: FilePath) -> bytes:
    import xlsxwriter

    too_large = FileError(path, None, "these rows do not fit in a workbook. Write CSV or Parquet.")
    n_rows, n_columns = (data.sheet.grid.cells if data.sheet else data.rows).shape
    if max(n_rows, len(added) + 1) > EXCEL_ROWS or n_columns + added.shape[1] > EXCEL_COLUMNS:
        raise too_large
    # Beside ";" a point may be a thousands separator.
    is_text = data.sheet and data.sheet.grid.dialect.separator not in (None, ";")
    contents = io.BytesIO()
    book = xlsxwriter.Workbook(contents, {"in_memory": True, "remove_timezone": True})
    page = book.add_worksheet()
    looks = {kind: book.add_format({"num_format": code}) for kind, code in DATE_FORMATS.items()}
    for i, (old, new) in enumerate(_all_rows(data, added)):
        old = [float(c) if PLAIN_NUMBER.fullmatch(c) else c for c in old] if is_text else old
        for j, cell in enumerate(old + new):
            if isinstance(cell, float) and math.isfinite(cell):
                page.write_number(i, j, _AllDigits(cell))
            elif isinstance(cell, int) and abs(cell) < 1e15:
                page.write(i, j, cell)
            elif isinstance(cell, ErrorCell) and re.fullmatch(r"#[A-Z/0]+[!?]?", cell):
                page.write_formula(i, j, cell, None, cell)
            elif isinstance(cell, tuple(DATE_FORMATS)) and getattr(cell, "year", 1901) > 1900:
                page.write(i, j, cell, next(f for k, f in looks.items() if isinstance(cell, k)))
            elif cell is not None and (text := str(cell)):  # never a formula or a link
                if len(text) > EXCEL_CHARACTERS:
                    raise too_large
                page.write_string(i, j, text)
    book.close()
    return contents.getvalue()


def _parquet(data: FileDataset, added: pd.DataFrame) -> bytes:
    import pyarrow.parquet

    def column(cells: pd.Series) -> Any:
        try:
            return pa.array(cells, from_pandas=True)
        except (pa.ArrowException, OverflowError):  # cells of several types
            return pa.array(cells.map(str, "ignore"), from_pandas=True)

    rows, sheet = data.rows, data.sheet
    if sheet and not sheet.grid.names:  # a row of empty cells inside the table keeps its place
        rows = sheet.grid.cells.loc[sheet.rows.index[0] : sheet.rows.index[-1]]
        if sheet.grid.widths is not None:
            rows = rows[(sheet.grid.widths[rows.index] > 1) | rows.index.isin(sheet.rows.index)]
        rows = rows.set_axis(data.rows.columns, axis=1)
        added = added.set_axis(sheet.rows.index).reindex(rows.index)
    table = sheet.grid.arrow if sheet else None
    if table is None:
        table = pa.table({name: column(cells) for name, cells in rows.items()})
    for name, cells in added.items():
        table = table.append_column(name, column(cells))
    pyarrow.parquet.write_table(table, contents := io.BytesIO())
    return contents.getvalue()
