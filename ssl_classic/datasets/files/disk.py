"""Read a file's text, write a file whole, and report what is wrong at a place in it."""

import bz2
import gzip
import lzma
import os
import re
import shutil
import tempfile
import warnings
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pyarrow as pa

FilePath: TypeAlias = str | os.PathLike[str]

COMPRESSIONS: dict[str, Any] = {".gz": gzip, ".bz2": bz2, ".xz": lzma}
# Among more candidates, a few accents in a table of numbers pass for Chinese.
COMMON_ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
MAX_COLUMNS = 100_000
#: Text with which a spreadsheet would compute. Classes such as "-ve" and "+1" are not.
FORMULA = re.compile(r"\s*([=@].|[-+](.*[(|!]|.*\d[-+*/^&]))", re.DOTALL)


class FileError(ValueError):
    """A file cannot be read as it is. Made of the path, the place or None, and the cause."""

    def __str__(self) -> str:
        path, place, cause = self.args
        return f"{path}, {place}: {cause}" if place else f"{path}: {cause}"


class ReadingWarning(UserWarning):
    """A reader made a choice that the user should check."""


def note(path: FilePath, choice: str) -> None:
    """Say how something in a file was read."""
    warnings.warn(f"{path}: {choice}", ReadingWarning, stacklevel=3)


def suffix_of(path: FilePath) -> str:
    """Return the suffix that names the format: ``.csv`` for ``DATA.CSV.gz``."""
    name = Path(Path(path).name.lower())
    return Path(name.stem).suffix if name.suffix in COMPRESSIONS else name.suffix


def listing(names: Iterable[Any], most: int = 25) -> str:
    """Return names for a message, the middle of a long list left out."""
    shown = [repr(str(name)[:40]) for name in names if name != ""]
    return ", ".join(shown if len(shown) <= most else [*shown[: most - 2], "...", shown[-1]])


def read_lines(path: FilePath, encoding: str | None = None) -> tuple[pa.Array, str]:
    """Return the lines of a plain or compressed text file with their ends, and its encoding."""
    import chardet

    data = Path(path).read_bytes()
    if compression := COMPRESSIONS.get(Path(path).suffix.lower()):
        try:
            data = compression.decompress(data)
        except (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError) as error:
            raise FileError(path, None, f"cannot be decompressed ({error}).") from None
    if not data.strip():
        raise FileError(path, None, "the file is empty.")
    if encoding is None:
        found = chardet.detect(data, max_bytes=len(data), include_encodings=COMMON_ENCODINGS)
        if (encoding := found["encoding"]) is None:
            cause = "this is not text. Excel, Parquet and compressed files need their suffix, "
            cause += "and an unusual encoding needs --encoding."
            raise FileError(path, None, cause)
        if not encoding.lower().startswith(("utf", "ascii")):
            note(path, f"read as {encoding} text. If accents look wrong, give --encoding.")
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        cause = f"this is not {encoding} text. Name the encoding with --encoding."
        raise FileError(path, f"line {line}", cause) from None
    except LookupError:
        raise FileError(path, None, f"there is no encoding called {encoding!r}.") from None
    # The lines are slices of one buffer. A string for each would take three times the memory.
    codes = np.frombuffer(text.removeprefix("\ufeff").encode() or b"\n", np.uint8)
    controls = np.flatnonzero(codes[:-1] <= ord("\r"))
    this, after = codes[controls], codes[controls + 1]
    ends = controls[(this == ord("\n")) | ((this == ord("\r")) & (after != ord("\n")))]
    buffers = pa.py_buffer(np.r_[0, ends + 1, len(codes)]), pa.py_buffer(codes)
    return pa.LargeStringArray.from_buffers(len(ends) + 1, *buffers), encoding


def as_plain_text(cell: Any) -> Any:
    """Put an apostrophe before a CSV cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell


@contextmanager
def replacing(path: FilePath) -> Iterator[Path]:
    """Give a temporary path that takes the place of ``path`` once it is completely written."""
    final = Path(path).resolve()
    with tempfile.TemporaryDirectory(dir=final.parent, prefix=".writing-") as folder:
        draft = Path(folder, Path(path).name)
        try:
            yield draft
        except OSError as error:
            error.filename = error.strerror and os.fspath(path)
            raise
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
