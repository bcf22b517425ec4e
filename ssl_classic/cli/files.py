"""What the commands share: read a file, say how its columns were read, and show progress."""

import inspect
import sys
import threading
from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import pandas as pd
from tqdm import tqdm

from ..datasets import FileDataset, FileError, read_edge_list, read_sparse, read_table
from ..datasets.dataset import unique_names
from ..datasets.files.disk import listing, read_lines, suffix_of
from ..datasets.files.formats import is_arff
from ..datasets.files.sparse_text import SPARSE_FORMATS
from ..preprocessing.columns import column_kinds

#: These suffixes mean sparse text, but not which dialect.
SPARSE_SUFFIXES = (".svm", ".dat", ".train", ".test", ".t", ".scale", "")
#: Seconds before progress is shown.
PATIENCE = 5.0
OPTIONS = (
    *("target", "unlabeled", "ignore", "categorical", "header", "separator", "quote"),
    *("escape", "decimal", "encoding", "sheet", "case_sensitive", "pool", "labels"),
)


def given_options(args: Namespace) -> dict[str, Any]:
    """Return the options for reading a file that the user gave."""
    return {name: value for name in OPTIONS if (value := getattr(args, name, None)) is not None}


def reader_for(path: str, args: Namespace) -> tuple[Any, str]:
    """Return the reader of the format that the options name, or else the suffix, and its name."""
    suffix = suffix_of(path)
    format = args.format or (suffix[1:] if suffix[1:] in SPARSE_FORMATS else None)
    if args.labels:
        return read_edge_list, "a list of edges"
    is_keel = not format and suffix == ".dat" and is_arff(read_lines(path, args.encoding)[0])
    is_sparse = not format and not is_keel and args.target is None and suffix in SPARSE_SUFFIXES
    if is_sparse or format in SPARSE_FORMATS:
        return partial(read_sparse, format=format), "sparse text"
    return read_table, "a table"


def read_file(path: str, args: Namespace) -> FileDataset:
    """Read a file with the options that the user gave."""
    options, (reader, kind) = given_options(args), reader_for(path, args)
    if unknown := options.keys() - inspect.signature(reader).parameters:
        raise FileError(path, None, f"--{min(unknown).replace('_', '-')} does not apply to {kind}.")
    return reader(path, **options)


def columns_by_kind(data: FileDataset) -> dict[str, list[str]]:
    """Return the names of a table's columns by how they are read, or why they are left out."""
    if not isinstance(data.X, pd.DataFrame):
        return {}
    groups, kinds = defaultdict(list), column_kinds(data.X)
    for name, (kind, _) in zip(data.X, kinds, strict=True):
        groups[f"left out: {kind}" if kind in ("identifier", "constant") else kind].append(name)
    for name, reason in data.left_out.items():
        groups[f"left out: {reason}"].append(name)
    return dict(sorted(groups.items(), key=lambda group: ":" in group[0]))


def column_lines(columns: dict[str, list[str]]) -> list[str]:
    """Return a line for each kind of column. Those that are left out are all named."""
    return ["Columns:"] * bool(columns) + [
        f"  {kind} ({len(names):,}): {listing(names, len(names) if ':' in kind else 8)}"
        for kind, names in columns.items()
    ]


def new_columns(data: FileDataset, **columns: Any) -> pd.DataFrame:
    """Return columns named after the target, under names that the file does not use."""
    names = unique_names([*data.rows, *(f"{data.target}_{name}" for name in columns)])
    return pd.DataFrame(columns).set_axis(names[-len(columns) :], axis=1)


@contextmanager
def progress(step: str, quiet: bool) -> Iterator[Callable[[str], None]]:
    """Show the step and a clock on standard error. Yield the function that names the next step."""
    look = "{desc} [{elapsed}]"
    bar = tqdm(desc=step, bar_format=look, delay=PATIENCE, miniters=0, leave=False, disable=quiet)
    done = threading.Event()

    def tick() -> None:
        while not done.wait(PATIENCE / 5):
            bar.update(0)

    (clock := threading.Thread(target=tick, daemon=True)).start()
    try:
        yield lambda step: bar.set_description_str(step, refresh=False)
    finally:
        done.set()
        clock.join()
        bar.close()
        if not quiet and sys.stderr.isatty():  # erase what a method's own bar left below
            print(end="\x1b[J", file=sys.stderr, flush=True)
