"""The cells of a CSV, Excel or Parquet file, before anything is made of them."""

import csv
import re
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import clevercsv
import numpy as np
import pandas as pd

from .files import (
    EXCEL_SUFFIXES,
    PARQUET_SUFFIXES,
    FileError,
    FilePath,
    note,
    read_lines,
    suffix_of,
)

#: How much CleverCSV sees.
SAMPLE_LINES, SAMPLE_CHARACTERS = 200, 200_000
#: A tab-separated cell that goes on after its closing quotation mark.
QUOTED_START = re.compile(r'(^|\t)"[^"\t]+"[^"\t\r\n]')


@dataclass
class Grid:
    """Every row of a file, titles and empty rows too.

    Attributes
    ----------
    cells : DataFrame
        Indexed by the number of the line or row in the file, with columns 0, 1, ...
    widths : Series or None
        How many cells each row of a text file has. Shorter rows are padded with "".
    records : list of str
        The text of each row of a text file, as it stands there.
    arrow : pyarrow.Table or None
        The contents of a Parquet file.
    """

    path: FilePath
    cells: pd.DataFrame
    widths: pd.Series | None = None
    records: list[str] = field(default_factory=list)
    separator: str = ""
    encoding: str = "utf-8"
    arrow: Any = None

    def error(self, row: int, cause: str, column: str | None = None) -> FileError:
        """Return an error that names a place in the file."""
        place = f"{'line' if self.records else 'row'} {row}"
        return FileError(self.path, place + (f", column {column!r}" if column else ""), cause)


def read_grid(
    path: FilePath,
    *,
    separator: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
) -> Grid:
    """Read a file by its suffix; any suffix but Excel's and Parquet's means text."""
    if suffix_of(path) in EXCEL_SUFFIXES:
        return _read_excel(path, sheet)
    if suffix_of(path) in PARQUET_SUFFIXES:
        return _read_parquet(path)
    return split_lines(path, *read_lines(path, encoding), separator)


def split_lines(path: FilePath, lines: list[str], encoding: str, separator: str | None) -> Grid:
    """Split delimited text into cells, in the dialect that CleverCSV finds."""
    if separator is not None and len(separator) != 1:
        raise ValueError(f"The separator must be one character, got {separator!r}.")
    # A tab at either end of a line stays: it borders an empty cell.
    first = [line.strip(" \r\n") for line in islice(filter(str.strip, lines), SAMPLE_LINES)]
    sample = "\n".join(first[: 10 + SAMPLE_CHARACTERS // max(map(len, first), default=1)])
    # Sentences have more spaces than their rows have tabs.
    candidates = ",;\t|" if sample.count("\t") > sample.count("\n") / 2 else ",;\t| "
    dialect = clevercsv.Detector().detect(
        sample.replace("\0", ""), delimiters=separator or candidates
    )
    if dialect is None and separator is None:
        raise FileError(path, None, "the separator is unclear. Name it with --separator.")
    separator = separator or (dialect and dialect.delimiter) or ","
    quote = (dialect and dialect.quotechar) or '"'
    # Tab-separated text is often written with no quoting, and then a quotation mark is a letter.
    is_unquoted = separator == "\t" and any(map(QUOTED_START.search, lines))
    reader = csv.reader(
        lines,
        delimiter=separator,
        quotechar=quote,
        quoting=csv.QUOTE_NONE if is_unquoted else csv.QUOTE_MINIMAL,
        escapechar=(dialect and dialect.escapechar) or None,
        skipinitialspace=True,
        strict=True,  # or an unclosed quote would swallow the rest of the file
    )
    texts, lengths, records, numbers, start = [], [], [], [], 0
    csv.field_size_limit(2**31 - 1)
    try:
        for row in reader:
            texts.extend(row)
            lengths.append(len(row))
            records.append("".join(lines[start : reader.line_num]))
            numbers.append(start + 1)
            start = reader.line_num
    except csv.Error as error:
        cause = f"a quotation mark is not closed, or text follows it ({error})."
        raise FileError(path, f"line {start + 1}", cause) from None
    widths = pd.Series(np.array(lengths), index=np.array(numbers))
    padded = np.full((len(widths), widths.max()), "", dtype=object)
    padded[np.arange(widths.max()) < widths.to_numpy()[:, None]] = np.array(texts, dtype=object)
    cells = pd.DataFrame(padded, widths.index, dtype=object)
    return Grid(path, cells, widths, records, separator, encoding)


def _read_excel(path: FilePath, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook

    with open(path, "rb") as file:
        try:
            book = CalamineWorkbook.from_filelike(file)
            if sheet is not None and sheet not in book.sheet_names:
                raise FileError(path, None, f"no sheet {sheet!r} among {book.sheet_names}.")
            found = book.get_sheet_by_name(sheet or book.sheet_names[0], load_merged_cells=False)
            rows = found.to_python(skip_empty_area=False)
            if sheet is None and len(book.sheet_names) > 1:
                note(path, f"the first sheet of {book.sheet_names} is read. --sheet names another.")
        except CalamineError as error:
            raise FileError(path, None, f"this is not a workbook ({error}).") from None
    if not rows:
        raise FileError(path, None, f"sheet {found.name!r} is empty. Name another with --sheet.")
    # A workbook stores every number as a float.
    whole = [[int(v) if isinstance(v, float) and v % 1 == 0 else v for v in row] for row in rows]
    return Grid(path, pd.DataFrame(whole, index=range(1, len(rows) + 1), dtype=object))


def _read_parquet(path: FilePath) -> Grid:
    import pyarrow
    import pyarrow.parquet

    with open(path, "rb") as file:
        try:
            arrow = pyarrow.parquet.ParquetFile(file).read()
        except (pyarrow.ArrowException, OSError) as error:
            raise FileError(path, None, f"this is not a Parquet file ({error}).") from None
    cells = arrow.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    cells.index, cells.columns = range(1, len(cells) + 1), range(cells.shape[1])
    return Grid(path, cells, arrow=arrow)
