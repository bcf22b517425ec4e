"""The command ``label``."""

import sys
from argparse import Namespace
from pathlib import Path

import numpy as np
import pandas as pd

from ..base import score_kind
from ..benchmark.estimators import method_name
from ..datasets import FileDataset, FileError
from ..datasets.files.disk import check_output, listing, replacing
from ..datasets.files.writing import check_table_output, write_rows
from .files import column_lines, columns_by_kind, new_columns, progress, read_file
from .labeling import Labeling, fill_labels

#: Each method holds several arrays with a score for every row and class.
MAX_SCORES = 250_000_000
POSITIVE_ONLY = "PositiveUnlabeled"


def run(args: Namespace) -> None:
    """Fill in a file's labels, write the rows back, and say how far the labels can be trusted."""
    for path in filter(None, [args.output, args.report]):
        check_output(path, [args.file, args.pool, args.labels])
    check_table_output(args.output)
    if args.report and Path(args.report).suffix.lower() not in (".html", ".htm"):
        raise FileError(args.report, None, "the name of the report must end in .html.")
    method = method_name(args.method or ("GraphPropagation" if args.labels else "AutoSSL"))
    options = {name: vars(args)[name] for name in ("metric", "text_model") if vars(args)[name]}
    if options and method != "AutoSSL":
        raise ValueError(f"--{min(options).replace('_', '-')} is for AutoSSL, not for {method}.")
    if method == "AutoSSL":
        options["verbose"] = sys.stderr.isatty() and not args.quiet

    with progress(f"reading {args.file}", args.quiet) as tell:
        data = read_file(args.file, args)
        given = pd.notna(data.y)
        _check_labels(args.labels or args.file, data, given, method)
        try:
            labeling = fill_labels(data, method, options, args.seed, tell)
        except ValueError as error:
            raise FileError(args.file, None, str(error)) from error
        tell(f"writing {args.output}")
        added = new_columns(
            data,
            filled=labeling.names.iloc[labeling.codes].reset_index(drop=True),
            confidence=labeling.confidence.round(4),
            source=pd.Series(["inferred", "given"]).array[given.astype(int)],
        )
        write_rows(data, added, args.output)

    columns = columns_by_kind(data)
    summary = _summary(method, labeling, given, options.get("metric", "accuracy"))
    summary += _remarks(labeling, given, options, columns)
    print(*summary, *column_lines(columns), sep="\n")
    print(f"Wrote {args.output} with the new columns {', '.join(added)}.")
    if args.report:
        from .page import report_page

        with replacing(args.report) as draft:
            draft.write_text(report_page(data, labeling, summary, columns), "utf-8")
        print(f"Wrote the report {args.report}.")


def _check_labels(path: str, data: FileDataset, given: np.ndarray, method: str) -> None:
    place = f"column {data.target!r}" if data.sheet else None
    classes = list(data.spellings.values())
    if given.all():
        cause = "every row has a label. Leave some empty, or give --unlabeled=MARK or --pool FILE."
        raise FileError(path, place, cause)
    if len(classes) < 2 - method.endswith(POSITIVE_ONLY):
        cause = "none has one. `ssl-classic suggest` picks rows to label."
        if classes:
            cause = (
                f"only {classes[0]!r} has one. `ssl-classic suggest` picks more rows to label. "
                f"To find more like it without them, give -m {POSITIVE_ONLY}."
            )
        raise FileError(path, place, f"two classes need a labeled row each, but {cause}")
    if len(classes) * len(given) > MAX_SCORES:
        cause = f"{len(given):,} rows times {len(classes):,} classes is over {MAX_SCORES:,}."
        raise FileError(path, place, f"{cause} Label the file in parts.")


def _summary(method: str, labeling: Labeling, given: np.ndarray, metric: str) -> list[str]:
    lines = [
        f"{method} inferred {np.sum(~given):,} labels from {given.sum():,} given, "
        f"in {len(labeling.names):,} classes."
    ]
    estimate, low, high = labeling.accuracy
    if method.endswith(POSITIVE_ONLY) and np.isnan(estimate):
        share = f"An estimated {labeling.model.prior_:.1%} of the unlabeled rows are positive."
        return [*lines, f"{share} With no negative label, the accuracy cannot be estimated."]
    if np.isnan(estimate):
        return [*lines, "There are too few labels to estimate the accuracy."]
    lines += [
        f"Estimated {metric.replace('_', ' ')}: {estimate:.1%}. "
        f"Supervised baseline: {labeling.baseline_accuracy:.1%}.",
        f"The 95% interval of the estimate is {low:.1%} to {high:.1%}.",
    ]
    if hasattr(labeling.model, "gain_interval_"):
        low, high = (100 * end for end in labeling.model.gain_interval_)
        lines.append(f"The gain is {low:+z.1f} to {high:+z.1f} points (95% interval).")
    return lines


def _remarks(labeling: Labeling, given: np.ndarray, options: dict, columns: dict) -> list[str]:
    model, names, remarks = labeling.model, labeling.names, []
    is_auto = type(model).__name__ == "AutoSSL"
    if score_kind(model) == "margins":
        remarks.append("The confidence comes from margins: it ranks rows but is no probability.")
    if len(model.unreached_):
        remarks.append(
            f"No label reached {len(model.unreached_):,} rows; theirs are guesses. A class may be "
            "missing: `ssl-classic suggest` picks rows to label."
        )
    if len(unused := names[np.bincount(labeling.codes[~given], minlength=len(names)) == 0]):
        advice = " If rare classes matter, give --metric balanced_accuracy."
        advice *= is_auto and options.get("metric") != "balanced_accuracy"
        remarks.append(f"No row was filled in as {listing(unused, 8)}.{advice}")
    if is_auto and "text" in columns and "text_model" not in options:
        remarks.append(
            "A sentence embedding often does much better on free text: give "
            "--text-model sentence-transformers/all-MiniLM-L6-v2 to download and use one."
        )
    return remarks
