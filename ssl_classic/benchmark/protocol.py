"""The comparison: every method on the same label draws, beside its supervised twin."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.files.disk import FilePath
from ..labels import UNLABELED
from ..parameters import check_integer, check_real
from .cell import Cell, Method, as_scorers
from .draws import as_datasets, default_protocol, make_draw
from .estimators import entrants
from .runner import run_cells


def compare(
    estimators: Any = None,
    datasets: Any = "digits",
    *,
    n_labeled: int | float | Sequence[int | float] | None = None,
    n_unlabeled: int | Sequence[int] | None = None,
    n_draws: int | None = None,
    test_size: float | None = None,
    preprocessing: Any = "auto",
    metrics: Any = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    client: Any = None,
    cache: FilePath | None = None,
    verbose: bool = True,
) -> pd.DataFrame:
    """Hide all but a few labels, fit every method, and count its errors on the hidden ones.

    The result has a row for each fit. The manual's page on comparing methods describes its
    columns, and the defaults for each kind of data.

    Parameters
    ----------
    estimators : classifier, name, or a list or dict of them, optional
        The six methods by default. ``LabeledOnly()`` is added unless an entry has that name.
    datasets : name, Dataset, (X, y), or a list or dict of them
        y may be partly labeled: then the methods get some labels, and are scored on the rest.
    n_labeled, n_unlabeled : number or list, optional
        How many labels (or what share of them), and how many unlabeled rows, a method sees.
    n_draws, test_size : int and float, optional
        How often the labels are drawn, and the share of rows held out for the inductive error.
    preprocessing : "auto", None or transformer, default="auto"
        What X goes through, for all methods. None also turns this library's own scaling off.
    metrics : name, list of names or dict of scorers, optional
        scikit-learn scorers to record beside the error, such as "f1_macro" or "roc_auc".
    random_state : int, default=0
        Seeds the draws and every estimator that has no seed, but not a generator's samples.
    n_jobs, client : optional
        Processes for joblib; or a Dask ``Client`` or an ``Executor``. The numbers stay the same.
    cache : str or Path, optional
        A folder for finished fits, from which an interrupted run resumes.
    verbose : bool, default=True
        Show a progress bar.

    Examples
    --------
    >>> results = compare(["GraphPropagation"], "manifold", n_draws=2, verbose=False)
    >>> results.groupby("method")["transductive_error"].mean().idxmin()
    'GraphPropagation'
    """
    check_integer("random_state", random_state, 0)
    if n_draws is not None:
        check_integer("n_draws", n_draws)
    if test_size is not None:
        check_real("test_size", test_size, 0, 1)
    pool_sizes = _as_list("n_unlabeled", n_unlabeled)
    for size in filter(lambda size: size is not None, pool_sizes):
        check_integer("n_unlabeled", size, 0)
    scorers = as_scorers(metrics)

    cells, places = [], []
    for name, data in as_datasets(datasets).items():
        ready = entrants(estimators, data, preprocessing)
        methods = {title: Method(estimator, scorers) for title, estimator in ready.items()}
        usual_count, usual_draws, usual_share = default_protocol(data)
        counts = _as_list("n_labeled", usual_count if n_labeled is None else n_labeled)
        share = usual_share if test_size is None else test_size
        for count, size, number in product(counts, pool_sizes, range(n_draws or usual_draws)):
            seed = int(np.random.SeedSequence([random_state, number]).generate_state(1)[0])
            X, draw = make_draw(data, number, seed, count, size, share)
            shown = int(np.sum(draw.given != UNLABELED))
            for title, method in methods.items():
                cells.append(Cell(method, X, draw, seed))
                places.append((name, shown, len(draw.train) - shown, number, title))
    rows = run_cells(cells, n_jobs, client, cache, verbose)
    columns = ["dataset", "n_labeled", "n_unlabeled", "draw", "method"]
    results = pd.DataFrame(places, columns=columns).join(pd.DataFrame(rows))
    results["seed"] = random_state
    return results.drop_duplicates(columns, ignore_index=True)  # two shares may round to one count


def learning_curve(
    estimators: Any = None, datasets: Any = "digits", **options: Any
) -> pd.DataFrame:
    """Compare methods over a list of ``n_labeled`` or a list of ``n_unlabeled``.

    ``test_size`` is 0.25 by default for any data, so that errors stay comparable as the pool
    changes. The ``options`` and the result are those of :func:`compare`.

    Examples
    --------
    >>> curve = learning_curve([], "iris", n_unlabeled=[0, 50], n_draws=1, verbose=False)
    >>> curve["n_unlabeled"].tolist()
    [0, 50]
    """
    if sum(np.ndim(options.get(size, 0)) for size in ("n_labeled", "n_unlabeled")) != 1:
        raise ValueError("Give a list for either n_labeled or n_unlabeled: the axis of the curve.")
    return compare(estimators, datasets, **{"test_size": 0.25, **options})


def _as_list(name: str, sizes: Any) -> list[Any]:
    listed = list(sizes) if np.ndim(sizes) else [sizes]
    if not listed:
        raise ValueError(f"{name} is an empty list.")
    return [size.item() if isinstance(size, np.generic) else size for size in listed]
