"""Read the cells of a workbook, a Parquet file, ARFF or delimited text."""

import re
from typing import Any

import pandas as pd
import pyarrow as pa

from .disk import MAX_COLUMNS, FileError, FilePath, note, read_lines, suffix_of
from .grid import Dialect, Grid, split_lines

EXCEL_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET_SUFFIXES = (".parquet", ".pq")
BINARY_SUFFIXES = EXCEL_SUFFIXES + PARQUET_SUFFIXES

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
ATTRIBUTE = re.compile(rf"@attribute\s+({QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
CELL = re.compile(rf"\s*({QUOTED}|[^,\t]*?)\s*(?:[,\t]|$)")
SPARSE_CELL = re.compile(rf"\s*(\d+)\s+({QUOTED}|[^,]+?)\s*(?:,|$)")
#: ARFF's sparse rows are filled in with their zeros, up to this many cells.
MAX_SPARSE_CELLS = 50_000_000


class ErrorCell(str):
    """An error in a workbook, such as #DIV/0!, as opposed to that text."""


def read_grid(
    path: FilePath,
    dialect: Dialect | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    name: str = "",
) -> Grid:
    """Read a file by its suffix. The ``name`` of a column helps to find the separator of text."""
    if suffix_of(path) in EXCEL_SUFFIXES:
        return _read_excel(path, sheet)
    if suffix_of(path) in PARQUET_SUFFIXES:
        return _read_parquet(path)
    lines, encoding = read_lines(path, encoding)
    if is_arff(lines):
        return _read_arff(path, lines.to_pylist())
    return split_lines(path, lines, encoding, dialect or Dialect(), name)


def _read_excel(path: FilePath, sheet: str | None) -> Grid:
    from python_calamine import CalamineError, CalamineWorkbook, CellError

    def value(cell: Any) -> Any:
        if isinstance(cell, float):  # a workbook stores whole numbers so too
            return int(cell) if cell.is_integer() and abs(cell) < 1e15 else cell
        return ErrorCell(cell.value) if isinstance(cell, CellError) else cell

    with open(path, "rb") as file:
        try:
            book = CalamineWorkbook.from_filelike(file)
            if sheet is not None and sheet not in book.sheet_names:
                raise FileError(path, None, f"no sheet {sheet!r} among {book.sheet_names}.")
            found = book.get_sheet_by_name(sheet or book.sheet_names[0], load_merged_cells=False)
            rows = found.to_python(skip_empty_area=False, preserve_errors=True, empty_as_none=True)
            if sheet is None and len(book.sheet_names) > 1:
                note(path, f"the first sheet of {book.sheet_names} is read. --sheet names another.")
        except CalamineError as error:
            raise FileError(path, None, f"this is not a workbook ({error}).") from None
    if not rows:
        raise FileError(path, None, f"sheet {found.name!r} is empty. Name another with --sheet.")
    cells = [list(map(value, row)) for row in rows]
    return Grid(path, pd.DataFrame(cells, range(1, len(rows) + 1), dtype=object))


def _read_parquet(path: FilePath) -> Grid:
    import pyarrow.parquet

    with open(path, "rb") as file:
        try:
            arrow = pyarrow.parquet.ParquetFile(file).read()
        except (pyarrow.ArrowException, OSError) as error:
            raise FileError(path, None, f"this is not a Parquet file ({error}).") from None
    cells = arrow.to_pandas(ignore_metadata=True, integer_object_nulls=True)
    cells.index, cells.columns = range(1, len(cells) + 1), range(cells.shape[1])
    names, index = arrow.column_names, (arrow.schema.pandas_metadata or {}).get("index_columns", [])
    left_out = {j: "the row index" for j, name in enumerate(names) if name in index}
    return Grid(path, cells, names=names, left_out=left_out, arrow=arrow)


def is_arff(lines: pa.Array) -> bool:
    """Whether the first line that is no comment is ``@relation``."""
    texts = (line.as_py().strip() for line in lines)
    first = next((text for text in texts if text and text[0] != "%"), "")
    return bool(re.match(r"@relation(\s|$)", first, re.IGNORECASE))


def _read_arff(path: FilePath, lines: list[str]) -> Grid:
    """Read Weka's format or KEEL's dialect of it: declarations of the columns, then the rows."""
    types: list[str] = []
    names: list[str] = []
    roles: dict[str, list[str]] = {}
    for start, line in enumerate(map(str.strip, lines), start=1):
        keyword, *rest = line.split(maxsplit=1) or ["%"]
        keyword = keyword.lower()
        if keyword == "@data":
            break
        if (found := ATTRIBUTE.match(line)) and found[2].lower() != "relational":
            names.append(_unquoted(found[1]))
            types.append(found[2])
        elif keyword in ("@input", "@inputs", "@output", "@outputs") and rest:
            roles[keyword.rstrip("s")] = _cells(rest[0])
        elif keyword != "@relation" and keyword[0] != "%":
            raise FileError(path, f"line {start}", f"{line[:40]!r} is no declaration that is read.")
    if not 2 <= len(names) <= MAX_COLUMNS:
        raise FileError(path, None, f"it needs from 2 to {MAX_COLUMNS:,} @attribute lines.")
    if unknown := {name for listed in roles.values() for name in listed} - set(names):
        raise FileError(path, None, f"no @attribute declares {min(unknown)!r}.")

    # In a sparse row, a nominal column that is not mentioned has its first value.
    zeros = [_cells(kind.strip("{}"))[0] if kind[0] == "{" else "0" for kind in types]
    rows = {}
    for number, line in enumerate(map(str.strip, lines[start:]), start=start + 1):
        if line.startswith("{") and len(names) * (len(lines) - start) > MAX_SPARSE_CELLS:
            cause = f"sparse rows are read up to {MAX_SPARSE_CELLS:,} cells. Save them for LIBSVM."
            raise FileError(path, None, cause)
        try:
            if line and line[0] != "%":
                rows[number] = _row(line, zeros)
        except ValueError as error:
            raise FileError(path, f"line {number}", str(error)) from None
    if not rows:
        raise FileError(path, None, "the table has no rows.")
    outputs, inputs = roles.get("@output", []), set(roles.get("@input", names))
    return Grid(
        path,
        pd.DataFrame(rows.values(), list(rows), dtype="string[pyarrow]"),
        dialect=Dialect(","),
        names=names,
        target=names.index(outputs[0]) if outputs else None,
        nominal=[j for j, kind in enumerate(types) if kind[0] == "{"],
        left_out={j: "not among @inputs" for j, name in enumerate(names) if name not in inputs},
        unlabeled=["?", "unlabeled", "<null>"],
    )


def _row(line: str, zeros: list[str]) -> list[str]:
    if line[0] != "{":
        if len(cells := _cells(line)) != len(zeros):
            raise ValueError(f"{len(cells)} cells, but {len(zeros)} attributes.")
        return cells
    cells, inside = zeros.copy(), line[1:].removesuffix("}").strip()
    pairs = SPARSE_CELL.findall(inside)
    if SPARSE_CELL.sub("", inside) or any(int(j) >= len(zeros) for j, _ in pairs):
        raise ValueError(f"a sparse row is {{index value, ...}}, with indices below {len(zeros)}.")
    for j, cell in pairs:
        cells[int(j)] = _unquoted(cell)
    return cells


def _cells(text: str) -> list[str]:
    if not re.search("['\"\t]", text):
        return [cell.strip() for cell in text.split(",")]
    return [_unquoted(cell) for cell in CELL.findall(text.strip() + ",")[:-1]]


def _unquoted(cell: str) -> str:
    if not re.fullmatch(QUOTED, cell):
        return cell
    return re.sub(r"\\(.)", lambda c: {"n": "\n", "t": "\t", "r": "\r"}.get(c[1], c[1]), cell[1:-1])
