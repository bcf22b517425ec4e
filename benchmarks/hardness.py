"""Each estimator's worst time over problems that differ in how hard they are.

``python -m benchmarks.hardness [NAME ...]`` runs all classifiers and ``suggest_labels``, or those
named, through ``fit`` and ``predict``, or through ``folds``, ``plot`` or ``label`` if named. For
``suggest_labels``, ``label`` is the command ``suggest``. The cells are the longest time on
20,000 x 30, the largest ratio to the time on a tenth of the rows, and the largest ratio to ``fit``
and ``predict``, each with the problem that gave it. The argument ``cpu`` measures processor time.
"""

import sys
import time
import warnings
from functools import cache, partial
from typing import Any

import numpy as np
from sklearn.datasets import make_classification

from ssl_classic import hide_labels, suggest_labels
from tests.estimators import NAMES

from . import harness
from .sweep import INTERFACES

ROWS = 20_000
#: Classes, their separation, the ratio of the largest to the smallest, and the intrinsic dimension.
PROBLEMS = {
    "easy": (2, 3.0, 1, 4),
    "overlap": (4, 0.7, 1, 8),
    "classes": (20, 2.0, 1, 8),
    "imbalance": (4, 2.0, 30, 8),
    "dimension": (4, 2.0, 1, 30),
}


def problem(name: str, n: int) -> tuple[Any, Any]:
    """Positive features with 15 labels a class. Each problem has a seed of its own."""
    K, separation, ratio, dimension = PROBLEMS[name]
    weights, seed = np.geomspace(ratio, 1, K), list(PROBLEMS).index(name)
    X, y = make_classification(
        n,
        30,
        n_informative=dimension,
        n_redundant=30 - dimension,
        n_classes=K,
        weights=list(weights / weights.sum()),
        class_sep=separation,
        random_state=seed,
    )
    return X - X.min(), hide_labels(y, per_class=15, random_state=seed)


@cache
def seconds(way: str, name: str, kind: str, n: int) -> float:
    X, y = problem(kind, n)
    if name == "suggest_labels" and way != "label":
        return harness.timed(partial(suggest_labels, X, y, 40), 1)[0]
    if name == "PositiveUnlabeled":
        y = np.where(y == 0, 1, np.nan)
    return sum(INTERFACES["suggest" if name == "suggest_labels" else way](name, X, y))


def worst(way: str, name: str) -> str:
    try:
        seconds(way, name, "easy", ROWS + 1)  # loads and compiles what a large input needs
        times = {p: seconds(way, name, p, ROWS) for p in PROBLEMS}
    except ValueError:
        return "refuses | |"
    growth = {p: t / seconds(way, name, p, ROWS // 10) for p, t in times.items()}
    over_fit = {p: t / seconds("fit", name, p, ROWS) for p, t in times.items()}
    cells = zip([times, growth, over_fit], [" s", "x", "x"], strict=True)
    return " | ".join(f"{max(c.values()):.3g}{unit}, {max(c, key=c.get)}" for c, unit in cells)


def main() -> None:
    known = [*(name for name in NAMES if "Exact" not in name), "suggest_labels"]
    ways = [way for way in ("fit", "folds", "plot", "label") if way in sys.argv] or ["fit"]
    heads = [f"{way}: {what}" for way in ways for what in ("longest", "steepest", "over fit")]
    print("| |", " | ".join(heads), "|\n|" + "---|" * (len(heads) + 1))
    harness.clock = time.process_time if "cpu" in sys.argv else harness.clock
    warnings.simplefilter("ignore")
    for name in [name for name in known if name in sys.argv] or known:
        print(f"| {name} |", " | ".join(worst(way, name) for way in ways), "|", flush=True)


if __name__ == "__main__":
    main()
