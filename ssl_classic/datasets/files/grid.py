"""The cells of a file before anything is made of them, and how delimited text is split."""

import csv
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.arrays import ArrowStringArray

from .disk import MAX_COLUMNS, FileError, FilePath

TEXT = pa.large_string()
#: A tab-separated cell that goes on after its closing quotation mark.
QUOTED_START = r'(^|\t)"[^"\t]+"[^"\t\r\n]'
#: The csv module has one limit on a cell's length for the whole process.
_FIELD_LIMIT = threading.Lock()


class Dialect(NamedTuple):
    """How a text file separates and quotes its cells. A separator of None is yet to be found."""

    separator: str | None = None
    quote: str = '"'
    escape: str | None = None


@dataclass
class Grid:
    """Every row of a file, titles and empty rows too."""

    path: FilePath
    cells: pd.DataFrame  # indexed by the line or row in the file, with columns 0, 1, ...
    # Delimited text: how many cells each row has, and its text as it stands in the file.
    widths: Any = None
    records: Any = None
    dialect: Dialect = field(default_factory=Dialect)
    encoding: str = "utf-8"
    # What Parquet and ARFF declare apart from the rows. Columns are given by position.
    names: list[str] = field(default_factory=list)
    target: int | None = None
    nominal: list[int] = field(default_factory=list)
    left_out: dict[int, str] = field(default_factory=dict)
    unlabeled: list[str] = field(default_factory=list)
    arrow: Any = None

    def place(self, row: int) -> str:
        """Return the name of a row, for a message."""
        return f"{'line' if self.dialect.separator else 'row'} {row}"

    def refuse(self, wrong: pd.Series, cause: str) -> None:
        """Raise an error at the first row that is ``wrong``, if there is one."""
        if wrong.any():
            raise FileError(self.path, self.place(wrong.idxmax()), cause)


def split_lines(
    path: FilePath, lines: pa.Array, encoding: str, dialect: Dialect, name: str = ""
) -> Grid:
    """Return the cells of the lines. Short rows are padded with "", and empty ends cut off."""
    for option, character in dialect._asdict().items():
        if character is not None and len(character) != 1:
            raise ValueError(f"The {option} must be one character, got {character!r}.")
    sample = _sample(lines, dialect.quote)
    separator = dialect.separator or _find_separator(sample, name)
    dialect = dialect._replace(separator=separator)
    # Spaces belong to the separator if all have them or a quotation mark follows; else to the cell.
    mark = re.escape(separator)
    is_padded = bool(separator == " " or re.search(f'{mark} +"', sample))
    is_padded |= f"{separator} " in sample and not re.search(rf"{mark}[^\s{mark}]", sample)

    records, numbers = lines, np.arange(len(lines) + 1)
    is_quoted = bool(np.any(pc.match_substring(records, dialect.quote)))
    if is_quoted and separator == "\t":  # often written without quoting: then " is a letter
        is_quoted = not np.any(pc.match_substring_regex(records, QUOTED_START))
    if separator == " ":
        lines = pc.replace_substring_regex(lines, r" +(\r?\n?)$", r"\1")
    if is_quoted or dialect.escape:
        rows, ends = _parse(path, lines.to_pylist(), dialect, is_padded, is_quoted)
        numbers = np.array([0, *ends])
        records = concatenated(records, numbers)
    else:
        lines = pc.replace_substring_regex(lines, f"(^|{mark}) +", r"\1") if is_padded else lines
        rows = pc.split_pattern(pc.utf8_rtrim(lines, "\r\n"), separator)

    texts, starts = rows.flatten(), rows.offsets.to_numpy()[:-1]
    widths = np.diff(starts, append=len(texts))
    width = min(int(np.median(widths[widths > 1])) if widths.max() > 1 else 1, MAX_COLUMNS)
    if widths.max() > width:  # only a filled cell widens the table
        filled = np.flatnonzero(pc.not_equal(pc.utf8_trim_whitespace(texts), ""))
        row = np.searchsorted(starts, filled, "right") - 1
        places = filled - starts[row]
        width = max(width, places.max(initial=0) + 1)
        if width > MAX_COLUMNS or width * len(widths) > 10 * len(texts) + 10**6:
            limit = f"the limit is {MAX_COLUMNS:,}" if width > MAX_COLUMNS else "most have fewer"
            line = numbers[row[places.argmax()]] + 1
            raise FileError(path, f"line {line}", f"{width:,} cells, but {limit}.")
    columns = [
        texts.take(pa.array(starts + j, mask=j >= widths)).fill_null("") for j in range(width)
    ]
    index = pd.Index(numbers[:-1] + 1)
    cells = pd.DataFrame(dict(enumerate(map(ArrowStringArray, columns))), index, copy=False)
    return Grid(path, cells, pd.Series(widths, index), records, dialect, encoding)


def concatenated(texts: pa.Array, starts: Any) -> pa.Array:
    """Join the texts from each of the ``starts`` to the next."""
    return pc.binary_join(pa.LargeListArray.from_arrays(starts, texts), pa.scalar("", TEXT))


def _sample(lines: pa.Array, quote: str) -> str:
    """Return the first lines, with one quotation mark for each quoted cell."""
    first = list(islice(filter(str.strip, (line.as_py() for line in lines)), 200))
    first = first[: 10 + 20_000 // max(map(len, first), default=1)]
    quote = re.escape(quote)
    quoted = rf"(?<![^,;|\s]){quote}([^{quote}]|{quote}{quote})*+({quote}|$)"
    text = re.sub(quoted, '"', "".join(first))
    # A tab at either end of a line stays: it borders an empty cell.
    return "\n".join(line.strip(" ")[:50_000] for line in re.split("\r\n?|\n", text) if line)


def _find_separator(sample: str, name: str) -> str:
    """Return the separator that borders a column's name, or else CleverCSV's choice."""
    beside = r"(?im)(^|[{0}]) *{1} *([{0}]|$)"
    sample = re.sub('["\0]', "x", sample)
    found = [s for s in ",;\t| " if s in sample]
    named = [s for s in found if name and re.search(beside.format(s, re.escape(name)), sample)]
    lines = sample.split("\n")
    # In a single column of texts, the first line has no separator, and the others have a few.
    found = named or [
        s
        for s in found
        if s in lines[0] or s in ",\t" or (s != " " and 2 * sum(s in x for x in lines) > len(lines))
    ]
    # Spaces divide words, not cells, if another separator is common or their number varies.
    words = np.array([len(line.split()) for line in lines])
    is_prose = np.mean(abs(words - np.median(words)) <= 1) < 0.75
    if is_prose or any(named or 2 * sample.count(s) >= len(words) for s in found if s != " "):
        found = [s for s in found if s != " "]
    if len(found) < 2:
        return found[0] if found else ","
    from clevercsv.consistency import ConsistencyDetector
    from clevercsv.dialect import SimpleDialect

    dialects = [SimpleDialect(s, "", "") for s in found]
    scores = ConsistencyDetector().compute_consistency_scores(re.sub(" +", " ", sample), dialects)
    return str(max(dialects, key=lambda dialect: scores[dialect].Q or 0).delimiter)


def _parse(
    path: FilePath, lines: list[str], dialect: Dialect, is_padded: bool, is_quoted: bool
) -> tuple[pa.Array, list[int]]:
    """Return the rows, and the line on which each ends. Arrow's parser allows no ragged rows."""
    reader = csv.reader(
        lines,
        delimiter=str(dialect.separator),
        quotechar=dialect.quote,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
        escapechar=dialect.escape,
        skipinitialspace=is_padded,
        strict=True,  # or an unclosed quote would swallow the rest of the file
    )
    ends: list[int] = []

    def rows() -> Iterator[list[str]]:
        for row in reader:
            ends.append(reader.line_num)
            yield row

    with _FIELD_LIMIT:
        limit, parts, source = csv.field_size_limit(2**31 - 1), [], rows()
        try:
            while batch := list(islice(source, 500)):
                parts.append(pa.array(batch, pa.large_list(TEXT)))
        except csv.Error as error:
            cause = f"a quotation mark is not closed, or text follows it ({error}). "
            cause += "If it is escaped with a backslash, give --escape."
            raise FileError(path, f"line {max(ends, default=0) + 1}", cause) from None
        finally:
            csv.field_size_limit(limit)
    return pa.concat_arrays(parts), ends
