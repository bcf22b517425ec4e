"""Seconds to fit, then to predict, for every estimator on many shapes of input.

``python -m benchmarks.sweep [NAME ...]`` runs all estimators and workloads, or those named.
"""

import sys
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import make_blobs
from sklearn.utils import get_tags

from ssl_classic import hide_labels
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
    X = sparse.csr_array((np.ones(ranks.size), (np.repeat(np.arange(n), 100), ranks.ravel())))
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


def measure(model: Any, X: Any, y: Any) -> str:
    if sparse.issparse(X) and not get_tags(model).input_tags.sparse:
        return "dense only"
    with warnings.catch_warnings(record=True) as caught:
        try:
            fit, _ = timed(partial(model.fit, X, y), 1)
        except ValueError:
            return "refuses"
        predict, _ = timed(partial(model.predict, X), 1)
    return f"{fit:.2f}, {predict:.2f}" + " (warns)" * bool(caught)


def main() -> None:
    names = [name for name in NAMES if name in sys.argv] or [n for n in NAMES if "Exact" not in n]
    chosen = [name for name in WORKLOADS if name in sys.argv] or list(WORKLOADS)
    workloads = [WORKLOADS[name]() for name in chosen]
    print("| |", " | ".join(chosen), "|\n|" + "---|" * (len(chosen) + 1))
    for name in names:
        cells = [measure(build(name), X, y) for X, y in workloads]
        print(f"| {name} |", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
