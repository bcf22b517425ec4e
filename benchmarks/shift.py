"""Every estimator on even and uneven pools, under five ways of collecting the labels.

``python -m benchmarks.shift DATA [NAME ...]`` prints the mean error over the data sets of
``benchmarks.defaults``. A pool has up to 800 rows. In an uneven one the classes' sizes fall
geometrically to 6% of the largest.
"""

import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

from ssl_classic.arrays import take_rows
from ssl_classic.base import seeded_clone
from ssl_classic.benchmark.estimators import named_estimator
from ssl_classic.datasets import Dataset
from tests.estimators import NAMES

from .defaults import LEFT_OUT, sets
from .harness import error

SCHEMES = ("1 a class", "3 a class", "10 a class", "random", "reversed")


def draw(X: Any, y_true: Any, is_uneven: bool, scheme: str) -> Dataset:
    """Reversed labels give the first class, the largest, 4 labels and the last one 16."""
    rng, sizes = np.random.default_rng(1), np.bincount(y_true)
    K = len(sizes)
    q = np.geomspace(1, 0.06, K) ** is_uneven
    if scheme == "random":
        labels = 2 + rng.multinomial(max(20, 2 * K), q / q.sum())
    else:
        ends = (4, 16) if scheme == "reversed" else [int(scheme.split()[0])] * 2
        labels = np.linspace(*ends, K).round().astype(int)
    pool = (q * min(((sizes - labels) / q).min(), 800 / q.sum())).astype(int)
    rows = [rng.permutation(np.flatnonzero(y_true == k))[: labels[k] + pool[k]] for k in range(K)]
    y = [np.where(np.arange(len(rows[k])) < labels[k], k, np.nan) for k in range(K)]
    chosen = np.concatenate(rows)
    return Dataset(take_rows(X, chosen), np.concatenate(y), y_true[chosen])


def errors(name: str, X: Any, y_true: Any) -> dict[str, float]:
    found = {}
    for pool in ("even", "uneven"):
        for scheme in SCHEMES:
            data = draw(X, y_true, pool == "uneven", scheme)
            model = seeded_clone(named_estimator(name, data), 0)
            with warnings.catch_warnings(action="ignore"):
                answer = model.fit_predict(data.X, data.y)
            found[f"{pool}, {scheme}"] = error(answer, data.y_true, data.y)
    return found


def main() -> None:
    usual = [name for name in NAMES if name not in (*LEFT_OUT, "MultinomialEM")]
    found = [(X, np.asarray(y, int)) for _, X, y in sets(Path(sys.argv[1]))]
    with Parallel(-1) as parallel:
        for i, name in enumerate([name for name in NAMES if name in sys.argv] or usual):
            means = pd.DataFrame(parallel(delayed(errors)(name, *each) for each in found)).mean()
            if i == 0:
                print("| |", " | ".join(means.index), "|\n|" + "---|" * (len(means) + 1))
            print(f"| `{name}` |", " | ".join(f"{e:.0f}" for e in means), "|", flush=True)


if __name__ == "__main__":
    main()
