"""Seconds that every estimator takes through each interface, on many shapes of input.

``python -m benchmarks.sweep [NAME ...]`` runs all estimators and workloads, or those named, through
``fit`` and ``predict``, or through the interfaces named: ``folds``, ``plot``, ``label``,
``suggest``, ``first`` and ``pair``.
"""

import io
import multiprocessing
import sys
import tempfile
import warnings
from contextlib import redirect_stderr, redirect_stdout
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse
from sklearn.datasets import dump_svmlight_file, make_blobs
from sklearn.utils import get_tags

from ssl_classic import cli, hide_labels, plots
from ssl_classic.model_selection import out_of_fold
from tests.estimators import NAMES, build

from .harness import timed


def curved(n: int, d: int, classes: int, share: float = 0.01, container: Any = np.asarray) -> Any:
    """Overlapping blobs in 12 dimensions, bent into d positive features."""
    rng = np.random.default_rng(0)
    Z, y = make_blobs(n, 12, centers=classes, cluster_std=4, random_state=0)
    X = np.tanh(Z @ rng.normal(size=(12, d)) / 30) + 1 + rng.uniform(0, 0.1, (n, d))
    return container(X), hide_labels(y, max(3 * classes, int(share * n)), random_state=0)


def texts(n: int = 8000, words: int = 20_000, classes: int = 10) -> Any:
    """Counts of Zipf-distributed words, a fifth of them in an order that depends on the class."""
    rng = np.random.default_rng(0)
    y = rng.integers(classes, size=n)
    ranks = (words ** rng.random((n, 100))).astype(int)
    ranks = (ranks + 997 * (1 + y[:, None]) * (rng.random((n, 100)) < 0.2)) % words
    X = sparse.csr_array(
        (
            np.ones(ranks.size),
            (np.repeat(np.arange(n, dtype=np.int32), 100), ranks.astype(np.int32).ravel()),
        )
    )
    return X, hide_labels(y, 100, random_state=0)


WORKLOADS = {
    "tiny": partial(curved, 100, 4, 2),
    "narrow": partial(curved, 50_000, 3, 2),
    "medium": partial(curved, 20_000, 100, 10),
    "float32": partial(curved, 20_000, 100, 10, container=np.float32),
    "frame": partial(curved, 20_000, 100, 10, container=pd.DataFrame),
    "wide": partial(curved, 2000, 5000, 3),
    "sparse": texts,
    "100-classes": partial(curved, 10_000, 50, 100),
    "90%-labeled": partial(curved, 20_000, 100, 10, 0.9),
}


def fit(name: str, X: Any, y: Any) -> list[float]:
    """One ``fit``, then one ``predict`` of the same rows."""
    seconds, model = timed(partial(build(name).fit, X, y), 1)
    return [seconds, timed(partial(model.predict, X), 1)[0]]


def folds(name: str, X: Any, y: Any) -> list[float]:
    """``out_of_fold`` with five folds."""
    return [timed(partial(out_of_fold, build(name), X, y), 1)[0]]


def plot(name: str, X: Any, y: Any) -> list[float]:
    """A fitted model's own picture, as a PNG."""
    model, figure = build(name).fit(X, y), Figure()

    def draw() -> None:
        plots.plot_method(model, X, y, figure.subplots())
        figure.savefig(io.BytesIO())

    return [timed(draw, 1)[0]]


def label(name: str, X: Any, y: Any) -> list[float]:
    """``ssl-classic label`` with its estimate of the accuracy, without the start of Python."""
    return _command(X, y, "label", "-m", name)


def suggest(_: str, X: Any, y: Any) -> list[float]:
    """``ssl-classic suggest``, likewise."""
    return _command(X, y, "suggest", "-n", "40")


def _command(X: Any, y: Any, *arguments: str) -> list[float]:
    """A dense X is saved as a German spreadsheet saves it, with a column of identifiers."""
    with tempfile.TemporaryDirectory() as folder:
        given = f"{folder}/rows.{'svmlight' if sparse.issparse(X) else 'csv'}"
        if sparse.issparse(X):
            dump_svmlight_file(X, np.nan_to_num(y + 1), given)
        else:
            table = pd.DataFrame(X).add_prefix("Maß ").round(5).assign(y=y).rename("K{}".format)
            table.to_csv(given, sep=";", decimal=",", encoding="cp1252", index_label="Kunde")
        command = [*arguments, given, "-q", "-o", f"{folder}/out.csv"]
        with redirect_stdout(io.StringIO()), redirect_stderr(said := io.StringIO()):
            seconds, status = timed(partial(cli.main, command), 1)
    if status:
        raise ValueError(said.getvalue())
    return [seconds]


def first(name: str, X: Any, y: Any) -> list[float]:
    """The first ``fit`` in a new process, then the second."""
    return list(_in_processes(1, name, X, y))


def pair(name: str, X: Any, y: Any) -> list[float]:
    """A warm ``fit`` while another process does the same."""
    return [_in_processes(2, name, X, y)[1]]


def _in_processes(count: int, name: str, X: Any, y: Any) -> Any:
    with multiprocessing.get_context("spawn").Pool(count) as pool:
        return np.max(pool.starmap(_three_fits, [(name, X, y)] * count), axis=0)


def _three_fits(name: str, X: Any, y: Any) -> list[float]:
    """The third only keeps the cores busy until the other process has had its second."""
    return [timed(partial(build(name).fit, X, y), 1)[0] for _ in range(3)][:2]


INTERFACES = {way.__name__: way for way in (fit, folds, plot, label, suggest, first, pair)}


def measure(way: str, name: str, X: Any, y: Any) -> str:
    if sparse.issparse(X) and way != "label" and not get_tags(build(name)).input_tags.sparse:
        return "dense only"
    with warnings.catch_warnings(record=True) as caught:
        try:
            times = INTERFACES[way](name, X, y)
            return ", ".join(f"{t:.2f}" for t in times) + " (warns)" * bool(caught)
        except ValueError:
            return "refuses"


def main() -> None:
    names = [name for name in NAMES if name in sys.argv] or [n for n in NAMES if "Exact" not in n]
    shapes = [name for name in WORKLOADS if name in sys.argv] or list(WORKLOADS)
    ways = [name for name in INTERFACES if name in sys.argv] or ["fit"]
    workloads, columns = {name: WORKLOADS[name]() for name in shapes}, list(product(ways, shapes))
    heads = [shape if len(ways) == 1 else f"{way}, {shape}" for way, shape in columns]
    print("| |", " | ".join(heads), "|\n|" + "---|" * (len(heads) + 1))
    for name in names:
        cells = [measure(way, name, *workloads[shape]) for way, shape in columns]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
