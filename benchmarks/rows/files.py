"""``ssl-classic label`` on large files, as a user starts it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from ..harness import Figure, speedup, timed

PEER = "import sys, pandas, sklearn; pandas.read_csv(sys.argv[1]).to_csv(sys.argv[2], index=False)"


def write_table(folder: str, n: int, d: int) -> tuple[str, str]:
    """Write two Gaussian classes with 200 labels; return the input's and the output's path."""
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=n)
    table = pd.DataFrame(rng.normal(size=(n, d)) + truth[:, None]).round(4).add_prefix("x")
    table["y"] = np.where(np.arange(n) < 200, np.array(["no", "yes"])[truth], "")
    table.to_csv(f"{folder}/in.csv", index=False)
    return f"{folder}/in.csv", f"{folder}/out.csv"


def run(*arguments: str) -> float:
    """Run Python with these arguments. Return its peak memory in GB, or ours if that is more."""
    process = subprocess.Popen([sys.executable, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed.")
    return usage.ru_maxrss / 1e6


def label(source: str, output: str, *options: str) -> float:
    return run("-m", "ssl_classic", "label", source, "-t", "y", "-o", output, "-q", *options)


def s13(data: Path) -> Iterator[Figure]:
    for n, d in [(20_000, 100), (1_000_000, 3)]:
        with tempfile.TemporaryDirectory() as folder:
            paths = write_table(folder, n, d)
            ours, _ = timed(partial(label, *paths, "-m", "LabeledOnly"))
            peer, _ = timed(partial(run, "-W", "ignore", "-c", PEER, *paths))
        yield speedup(f"`label -m LabeledOnly`, {n:,} x {d}, against pandas", ours, peer, 1)


def s14(data: Path) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        seconds, gigabytes = timed(partial(label, *write_table(folder, 1_000_000, 3)), 1)
    yield Figure("`label`, 1,000,000 x 3, 200 labels: time", seconds, 22, False, "s")
    yield Figure("`label`, 1,000,000 x 3, 200 labels: memory", gigabytes, 1.5, False, "GB")


ROWS = [s13, s14]
