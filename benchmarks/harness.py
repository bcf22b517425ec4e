"""What every benchmark row uses: the data folder, a stopwatch, and the line that is printed."""

import time
import tracemalloc
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.base import clone
from sklearn.datasets import make_blobs


class Figure(NamedTuple):
    """One measured figure beside its target."""

    what: str
    measured: float
    target: float
    higher_is_better: bool
    unit: str = "%"
    note: str = ""

    @property
    def met(self) -> bool:
        return (
            self.measured >= self.target if self.higher_is_better else self.measured <= self.target
        )


def speedup(what: str, ours: float, peer: float, target: float, note: str = "") -> Figure:
    """The peer's time over ours."""
    times = f"ours {ours:.3g} s, peer {peer:.3g} s"
    return Figure(what, peer / ours, target, True, "x", f"{times}; {note}" if note else times)


#: Wall time. On a busy machine, ``time.process_time`` with one thread is steadier.
clock = time.perf_counter


def timed(work: Callable[[], Any], repeats: int = 3) -> tuple[float, Any]:
    """Return the median time of ``work`` over some runs, and its result."""
    seconds = []
    for _ in range(repeats):
        start = clock()
        result = work()
        seconds.append(clock() - start)
    return float(np.median(seconds)), result


def growth(
    what: str, work_of_size: Callable[[int], Callable[[], Any]], n: int, repeats: int = 3
) -> list[Figure]:
    """The scale rule: time and peak allocated memory on 10 n rows, over those on n."""
    costs = []
    for size in (n, 10 * n):
        work = work_of_size(size)
        tracemalloc.start()
        work()
        gigabytes = tracemalloc.get_traced_memory()[1] / 1e9
        tracemalloc.stop()
        costs.append((timed(work, repeats + 2 * (size == n))[0], gigabytes))  # warm by now
    (t, m), (T, M) = costs
    return [
        Figure(f"{what}: time", T / t, 15, False, "x", f"{T:.3g} s"),
        Figure(f"{what}: memory", M / m, 11, False, "x", f"{M:.2f} GB"),
    ]


def load_npz(data: Path, name: str) -> dict[str, Any]:
    """Read ``name.npz`` from the data folder, with a sparse X put together from its parts."""
    arrays = dict(np.load(data / f"{name}.npz"))
    if "X_data" in arrays:
        parts = (arrays["X_data"], arrays["X_indices"], arrays["X_indptr"])
        arrays["X"] = sparse.csr_array(parts, shape=tuple(arrays["X_shape"]))
    return arrays


def blobs() -> tuple[Any, Any]:
    """The 200,000 x 50 workload of rows S4 to S6."""
    return make_blobs(200_000, 50, centers=10, cluster_std=12, random_state=0)


def error(predicted: Any, y_true: Any, y_given: Any) -> float:
    """The error in percent on the rows that had no label."""
    hidden = np.isnan(y_given)
    return 100 * float(np.mean(predicted[hidden] != y_true[hidden]))


def book_error(
    estimator: Any, name: str, n_labeled: int = 100, splits: Iterable[int] = range(12)
) -> float:
    """The mean transductive error over the official draws of one of the book's data sets."""
    from ssl_classic.datasets import load_benchmark

    draws = (load_benchmark(name, n_labeled, split) for split in splits)
    return float(
        np.mean([error(clone(estimator).fit_predict(d.X, d.y), d.y_true, d.y) for d in draws])
    )
