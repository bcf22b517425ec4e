"""The comparison: every method on the same label draws, beside its supervised twin."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.files.disk import FilePath
from ..labels import UNLABELED
from ..parameters import check_integer, check_real
from .cell import Cell
from .draws import as_datasets, default_n_draws, default_n_labeled, default_test_size, make_draw
from .estimators import entrants
from .metrics import as_scorers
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

    Parameters
    ----------
    estimators : estimator, name, or a list or dict of them, optional
        Any scikit-learn-style classifiers; the six methods by default. ``LabeledOnly()`` is added
        as the baseline unless an entry has the name "LabeledOnly". "textbook:GraphPropagation"
        names the published form.
    datasets : name, Dataset, (X, y), or a list or dict of them
        y may be partly labeled: then the methods get some labels, and are scored on the rest.
    n_labeled : int, float or list, optional
        How many labels a method sees, or their share. By default 5 a class and at least 20; two
        thirds of those in partly labeled data; a generator's or the book's own number.
    n_unlabeled : int or list, optional
        How many unlabeled rows a method sees; all by default.
    n_draws : int, optional
        10, or all of the book's official draws.
    test_size : float, optional
        The share of rows kept out of the fit, for the inductive error. By default 0.25, and 0 for
        the book's sets and partly labeled data. A graph has none.
    preprocessing : "auto", None or transformer, default="auto"
        What X goes through, for all methods. "auto" encodes a table or texts and applies
        :class:`~ssl_classic.preprocessing.AutoScaler`, but leaves a pipeline to its own steps.
        None gives every method X as it is, and turns this library's own scaling off.
    metrics : name, list of names or dict of scorers, optional
        scikit-learn scorers to record beside the error, such as "balanced_accuracy", "f1_macro"
        or "roc_auc".
    random_state : int, default=0
        Seeds the draws and every estimator that has no seed. A generator's samples follow from its
        own seed.
    n_jobs : int, optional
        Processes for joblib. The numbers do not depend on it.
    client : distributed.Client or concurrent.futures.Executor, optional
        Run on this Dask cluster or pool instead.
    cache : str or Path, optional
        A folder for finished fits, from which an interrupted run resumes.
    verbose : bool, default=True
        Show a progress bar.

    Returns
    -------
    DataFrame
        A row for each ``dataset``, ``n_labeled``, ``n_unlabeled``, ``draw`` and ``method``, with
        ``transductive_error`` and ``inductive_error`` as shares, the same with ``twin_`` for the
        supervised twin, four such columns for each metric, ``seconds``, the text of a ``failure``
        or ``warning``, and what was run: ``fitted_on``, ``preprocessing``, ``description``,
        ``versions`` and ``seed``.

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
        methods = entrants(estimators, data, preprocessing)
        counts = _as_list("n_labeled", default_n_labeled(data) if n_labeled is None else n_labeled)
        share = default_test_size(data) if test_size is None else test_size
        for count, size, number in product(
            counts, pool_sizes, range(n_draws or default_n_draws(data))
        ):
            seed = int(np.random.SeedSequence([random_state, number]).generate_state(1)[0])
            draw = make_draw(data, number, seed, count, size, share)
            shown = int(np.sum(draw.given != UNLABELED))
            for method, estimator in methods.items():
                cells.append(Cell(estimator, draw, seed, scorers))
                places.append((name, shown, len(draw.train) - shown, number, method))
    rows = run_cells(cells, n_jobs, client, cache, verbose)
    columns = ["dataset", "n_labeled", "n_unlabeled", "draw", "method"]
    results = (
        pd.DataFrame(places, columns=columns).join(pd.DataFrame(rows)).assign(seed=random_state)
    )
    return results.drop_duplicates(columns, ignore_index=True)  # two shares may round to one count


def learning_curve(
    estimators: Any = None,
    datasets: Any = "digits",
    *,
    n_labeled: int | float | Sequence[int | float] | None = None,
    n_unlabeled: int | Sequence[int] | None = None,
    test_size: float = 0.25,
    **options: Any,
) -> pd.DataFrame:
    """Compare methods over a list of ``n_labeled`` or a list of ``n_unlabeled``.

    Rows are always held out, so that errors stay comparable as the pool changes. The other
    parameters and the result are those of :func:`compare`.

    Examples
    --------
    >>> curve = learning_curve([], "iris", n_unlabeled=[0, 50], n_draws=1, verbose=False)
    >>> curve["n_unlabeled"].tolist()
    [0, 50]
    """
    if np.ndim(n_labeled) + np.ndim(n_unlabeled) != 1:  # type: ignore[arg-type]
        raise ValueError("Give a list for either n_labeled or n_unlabeled: the axis of the curve.")
    sizes: dict[str, Any] = {"n_labeled": n_labeled, "n_unlabeled": n_unlabeled}
    return compare(estimators, datasets, test_size=test_size, **sizes, **options)


def _as_list(name: str, sizes: Any) -> list[Any]:
    listed = list(sizes) if np.ndim(sizes) else [sizes]
    if not listed:
        raise ValueError(f"{name} is an empty list.")
    return [size.item() if isinstance(size, np.generic) else size for size in listed]
