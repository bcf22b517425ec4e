"""The commands ``compare``, ``assumption-map`` and ``book-table``."""

import signal
import sys
from argparse import Namespace
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import nullcontext
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import pandas as pd
from joblib import cpu_count, effective_n_jobs

from ..benchmark import assumption_map, compare, format_report, learning_curve, write_report
from ..benchmark.draws import DATASET_NAMES, named_dataset
from ..benchmark.estimators import BASELINE, THE_SIX, method_name
from ..benchmark.report import check_label, report_suffix
from ..benchmark.studies import BOOK_SETS
from ..datasets import Dataset, FileError, load_benchmark
from ..datasets.files.disk import check_output
from .files import given_options, read_file


def run(args: Namespace) -> None:
    """Run a comparison, print its report and write the files that were asked for."""
    inputs = [*getattr(args, "data", []), *map(given_options(args).get, ["pool", "labels"])]
    for path in args.output:
        report_suffix(path)
        check_output(path, inputs)
    layout = _layout(args)
    try:
        with _workers(args) as client:
            results = _results(args, client)
    except BrokenExecutor:
        raise MemoryError("a worker process was killed, perhaps for memory. Try -j 1.") from None
    for path in args.output:
        write_report(results, path, **layout)
    print(format_report(results, **layout), end="")
    if (results["failure"] != "").all():
        raise ValueError(f"every fit failed. {results['failure'].iloc[0]}")


def _layout(args: Namespace) -> dict[str, Any]:
    """Return the options of the report, checked before any fit."""
    if args.command != "compare":
        return {"book": args.command == "book-table"}
    check_label(args.label)
    args.baseline = method_name(args.baseline)
    if args.baseline not in [BASELINE, *map(method_name, args.methods or THE_SIX)]:
        args.methods = [args.baseline, *(args.methods or THE_SIX)]
    names = ["paper", "kind", "metric", "baseline", "caption", "label"]
    return {name: getattr(args, name) for name in names}


def _results(args: Namespace, client: Any) -> pd.DataFrame:
    options = {
        "preprocessing": None if args.preprocessing == "none" else "auto",
        "n_draws": args.draws,
        "random_state": args.seed,
        "n_jobs": args.jobs,
        "client": client,
        "cache": args.cache,
        "verbose": not args.quiet,
    }
    if args.command == "assumption-map":
        return assumption_map(args.methods, n_steps=args.steps, n_samples=args.rows, **options)
    if args.command == "book-table":
        sets = [load_benchmark(name, args.n_labeled) for name in args.data or BOOK_SETS]
        return compare(args.methods, sets, **options)
    options["metrics"] = args.metric
    if args.test_size is not None:
        options["test_size"] = args.test_size
    sizes = {"n_labeled": args.n_labeled, "n_unlabeled": args.n_unlabeled}
    options |= {name: s[0] if len(s) == 1 else s for name, s in sizes.items() if s}
    is_curve = any(len(s or ()) > 1 for s in sizes.values())
    datasets = [_dataset(name, args) for name in args.data]
    return (learning_curve if is_curve else compare)(args.methods, datasets, **options)


def _dataset(name: str, args: Namespace) -> Dataset:
    is_name = name.lower().replace("-", "_") in map(str.lower, DATASET_NAMES)
    if Path(name).is_file() or (Path(name).exists() and not is_name):
        return read_file(name, args)
    if not is_name:
        raise FileError(name, None, f"no such file, and not one of {', '.join(DATASET_NAMES)}.")
    if given_options(args):
        raise ValueError(f"{name} is not a file, so the options for reading one do not apply.")
    return named_dataset(name)


def _workers(args: Namespace) -> Any:
    """Return the Dask cluster, or processes for the built-in data sets, which are small.

    A forked process starts with everything imported, and only Linux can fork safely.
    """
    if args.scheduler is not None:
        try:
            from distributed import Client
        except ImportError:
            raise ImportError("--scheduler needs Dask: pip install 'dask[distributed]'") from None
        return Client(args.scheduler)
    has_files = any(Path(name).exists() for name in getattr(args, "data", []))
    n_jobs = effective_n_jobs(args.jobs) if args.jobs or has_files else min(cpu_count(), 8)
    if n_jobs == 1 or sys.platform != "linux":
        return nullcontext()
    return ProcessPoolExecutor(n_jobs, get_context("fork"), _end_at_once_on_signals)


def _end_at_once_on_signals() -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)
