"""The data sets of a comparison, and which rows are labeled, pooled and held out in each draw."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import sklearn  # loads datasets on first use
from sklearn.utils import indexable

from ..arrays import Array, Sparse, Table, count_rows, is_sparse
from ..datasets.book import BOOK_NAMES, load_benchmark
from ..datasets.dataset import Dataset
from ..datasets.generators import SHAPES, make_problem
from ..graph.networks import from_networkx, is_networkx
from ..hiding import hide_labels
from ..labels import UNLABELED, decode_labels, encode_labels, with_nan
from .estimators import by_name

BUNDLED = ("digits", "iris", "wine", "breast_cancer")
DATASET_NAMES = (*BUNDLED, *SHAPES, *BOOK_NAMES)


class Draw(NamedTuple):
    """One experiment. ``given`` and ``truth`` index ``classes`` for all rows, -1 if unknown."""

    given: Array
    truth: Array
    train: Array
    test: Array
    classes: Array


def named_dataset(name: str) -> Dataset:
    """Return a data set of scikit-learn, a generator's sample, or a data set of the book."""
    key = name.lower().replace("-", "_")
    if key in BUNDLED:
        X, y = getattr(sklearn.datasets, f"load_{key}")(return_X_y=True)
        return Dataset(X, y.astype(float), y, key)
    if key in SHAPES:
        return make_problem(key, random_state=0)
    if key in map(str.lower, BOOK_NAMES):
        return load_benchmark(key)
    raise ValueError(f"No data set is called {name!r}. Choose from {', '.join(DATASET_NAMES)}.")


def as_datasets(datasets: Any) -> dict[str, Dataset]:
    """Return data sets by name, from a name, a Dataset, (X, y), or a list or dict of them."""
    if isinstance(datasets, Mapping):
        loaded: Any = {name: _as_dataset(data) for name, data in datasets.items()}
    else:
        items = datasets if isinstance(datasets, list | tuple) else [datasets]
        is_list = all(isinstance(data, str | Dataset | tuple) for data in items)
        loaded = list(map(_as_dataset, items if is_list else [datasets]))
    if not loaded:
        raise ValueError("datasets is empty.")
    return by_name(loaded, lambda data: data.name)


def _as_dataset(data: Any) -> Dataset:
    if isinstance(data, str):
        return named_dataset(data)
    if isinstance(data, tuple) and len(data) == 2:
        X, y = data
        if is_graph := is_networkx(X):
            X = from_networkx(X).W
        data = Dataset(indexable(X)[0], decode_labels(*encode_labels(y)), is_graph=is_graph)
    if not isinstance(data, Dataset):
        raise ValueError(f"A data set is a name, a Dataset or (X, y), got {type(data).__name__}.")
    if count_rows(data.X) != len(data.y):
        raise ValueError(f"{data.name} has {count_rows(data.X)} rows but {len(data.y)} labels.")
    return without_empty_columns(data)


def without_empty_columns(data: Dataset) -> Dataset:
    """Drop a sparse X's empty columns. With hashed features there can be billions of them."""
    X = data.X
    if not is_sparse(X) or data.is_graph or X.shape[1] <= X.nnz:
        return data
    X = Sparse(X)
    columns = np.unique(X.indices, return_inverse=True)[1].astype(X.indptr.dtype)
    return replace(data, X=Sparse((X.data, columns, X.indptr)))


def default_protocol(data: Dataset) -> tuple[int, int, float]:
    """Return the default ``n_labeled``, ``n_draws`` and ``test_size``."""
    known = pd.Series(data.y).dropna()
    is_partly_labeled = data.y_true is None and len(known) < len(data.y)
    is_book = data.redraw is not None and data.name in BOOK_NAMES
    if len(known) == len(data.y):
        n_labeled = min(max(20, 5 * known.nunique()), len(known) // 2)
    else:
        n_labeled = 2 * len(known) // 3 if is_partly_labeled else len(known)
    n_draws = 12 if is_book and data.name != "SecStr" else 10
    # Nothing is held out where the protocol is transductive, or where labels are scarce.
    return max(n_labeled, known.nunique()), n_draws, 0 if is_book or is_partly_labeled else 0.25


def make_draw(
    data: Dataset, number: int, seed: int, n_labeled: float, n_unlabeled: Any, test_size: float
) -> tuple[Table, Draw]:
    """Return X and a draw, which chooses the labels, then the test rows, then the pool.

    With one seed, fewer labels or a smaller pool are a subset of more, except in a generator's
    samples and the book's draws.
    """
    if redraw := data.redraw:
        count = round(n_labeled * len(data.y)) if isinstance(n_labeled, float) else n_labeled
        data = redraw(number, count)
    labels = np.asarray(data.y if data.y_true is None else data.y_true)
    truth, classes = pd.factorize(labels, sort=True)
    if len(classes) < 2:
        raise ValueError(f"{data.name} needs labels of two classes, but has {len(classes)}.")
    if redraw:
        given = pd.Index(classes).get_indexer(data.y)
    else:
        kept = hide_labels(with_nan(truth), n_labeled, random_state=seed)
        given = np.where(np.isnan(kept), UNLABELED, truth)

    order = np.random.default_rng(seed).permutation(len(truth))
    hidden = order[given[order] == UNLABELED]
    scorable = hidden[truth[hidden] != UNLABELED]
    if not len(scorable):
        raise ValueError(f"n_labeled={n_labeled} leaves no label of {data.name} to score against.")
    n_test = 0 if data.is_graph else round(test_size * np.sum(truth != UNLABELED))
    test = scorable[: min(n_test, len(scorable) - 1)]
    pool = hidden[~np.isin(hidden, test)]
    if n_unlabeled is not None:
        if data.is_graph:
            raise ValueError("n_unlabeled cannot vary on a graph: its nodes are fixed.")
        if n_unlabeled > len(pool):
            raise ValueError(f"n_unlabeled={n_unlabeled}, but {data.name} has {len(pool)} to give.")
        pool = pool[:n_unlabeled]
    train = np.union1d(np.flatnonzero(given != UNLABELED), pool)
    names = pd.Series(classes).infer_objects().to_numpy()
    if names.dtype.kind == "f" and (names == names.round()).all():  # NaN in y made them floats
        names = names.astype(int)
    return data.X, Draw(given, truth, train, np.sort(test), names)
