"""The command ``suggest``."""

from argparse import Namespace
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd

from ..auto.suggest import suggest_labels
from ..benchmark.draws import without_empty_columns
from ..datasets import FileDataset, FileError
from ..datasets.files.disk import check_output
from ..datasets.files.sheet import ANSWER, NoSuchColumn, suggestions
from ..datasets.files.writing import check_table_output, write_rows
from ..preprocessing.notation import tidy_texts
from .files import column_lines, columns_by_kind, new_columns, progress, read_file, reader_for


def run(args: Namespace) -> None:
    """Write a file's rows back, with a number in those that are most worth labeling."""
    check_output(args.output, [args.file, args.pool])
    check_table_output(args.output)
    if args.labels:
        raise ValueError("suggest needs features, and a list of edges has none.")
    with progress(f"reading {args.file}", args.quiet) as tell:
        data, is_new = _read(args)
        if pd.notna(data.y).all():
            raise FileError(args.file, f"column {data.target!r}", "every row has a label.")
        tell("choosing rows")
        X = without_empty_columns(data).X
        rows = suggest_labels(X, data.y, args.n, text_model=args.text_model, random_state=args.seed)
        tell(f"writing {args.output}")
        order = pd.Series(np.arange(1, len(rows) + 1), rows, "Int64").reindex(range(len(data.y)))
        added = new_columns(data, suggested=order)
        if is_new:
            added.insert(0, data.target, pd.array([None] * len(added), "string"))
        if data.sheet and not data.sheet.has_names:
            data = replace(data, sheet=None)  # adds a header, by which the new column is known
        write_rows(data, added, args.output)
    print(
        f"Suggested {len(rows):,} of {pd.isna(data.y).sum():,} unlabeled rows.",
        *column_lines(columns_by_kind(data)),
        f"Wrote {args.output}, where {added.columns[-1]} numbers them, the most useful first.",
        sep="\n",
    )
    if isinstance(data.X, pd.DataFrame):
        column = f"{'the new column ' * is_new}{data.target!r}"
        print(f"Fill in {column} in those rows. Then run label, or suggest again, on that file.")


def _read(args: Namespace) -> tuple[FileDataset, bool]:
    """Read the file. Also return whether it has no column of labels yet."""
    if reader_for(args.file, args)[1] != "a table":
        return read_file(args.file, args), False

    def read(**changes: object) -> FileDataset:
        return read_file(args.file, Namespace(**vars(args) | changes))

    if args.target:
        with suppress(NoSuchColumn):
            return read(), False
    data = read(target=False, pool=args.target and args.pool)
    if not args.target:
        names = [n for n in data.rows if n in data.X or not n.startswith("column ")]
        is_open = tidy_texts(data.rows[names[-1]]).isin(["", "?"]).mean() >= 0.5
        if suggestions(data.rows) or ANSWER.fullmatch(names[-1]):
            return read(), False
        if named := [name for name in names if name.lower() == "label"]:
            return read(target=named[0]), False
        if is_open or args.pool:  # a file beside a pool holds the labels
            return read(), False
    return replace(data, target=args.target or "label"), True
