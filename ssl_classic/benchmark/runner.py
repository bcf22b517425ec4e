"""Run cells with joblib or on a Dask cluster, skipping those that a cache holds."""

from collections.abc import Generator
from contextlib import closing
from functools import partial
from typing import Any, NamedTuple

from joblib import Parallel, delayed
from tqdm.auto import tqdm

from ..datasets.files import FilePath
from .cache import CellCache
from .cell import BLANK, describe, run_cell
from .draws import Draw

Row = dict[str, Any]
Finished = Generator[tuple[int, Row], None, None]


class Cell(NamedTuple):
    """The arguments of :func:`run_cell`."""

    estimator: Any
    draw: Draw
    seed: int


def run_cells(
    cells: list[Cell], n_jobs: int | None, client: Any, cache: FilePath | None, verbose: bool
) -> list[Row]:
    """Return a row for each cell, in their order. Each is saved as soon as it is finished."""
    rows: dict[int, Row] = {}
    store = None if cache is None else CellCache(cache)
    if store:
        keys = [store.key(*cell) for cell in cells]
        rows = {i: row for i, key in enumerate(keys) if (row := store.load(key))}
    todo = {i: cell for i, cell in enumerate(cells) if i not in rows}
    finished = _with_joblib(todo, n_jobs) if client is None else _with_dask(todo, client)
    bar = tqdm(total=len(cells), initial=len(rows), unit="fit", leave=False, disable=not verbose)
    with bar, closing(finished):
        for i, row in finished:
            rows[i] = row
            if store:
                store.save(keys[i], row)
            bar.update()
    return [rows[i] for i in range(len(cells))]


def _numbered(i: int, cell: Cell) -> tuple[int, Row]:
    return i, run_cell(*cell)


def _with_joblib(todo: dict[int, Cell], n_jobs: int | None) -> Finished:
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    yield from parallel(delayed(_numbered)(i, cell) for i, cell in todo.items())


def _with_dask(todo: dict[int, Cell], client: Any) -> Finished:
    import dask
    from distributed import KilledWorker, as_completed

    # Each X is one node of the graph. Scattered data would be lost with the worker that held it.
    data = {id(cell.draw.X): cell.draw.X for cell in todo.values()}
    nodes = {key: dask.delayed(X, traverse=False) for key, X in data.items()}
    tasks = [
        dask.delayed(partial(_run_on, cell._replace(draw=cell.draw._replace(X=None))))(
            nodes[id(cell.draw.X)]
        )
        for cell in todo.values()
    ]
    futures = dict(zip(client.compute(tasks, optimize_graph=False), todo, strict=True))
    try:
        for future in as_completed(futures, loop=client.loop):
            try:
                yield futures[future], future.result()
            except KilledWorker as error:  # this cell took one worker after another down
                yield futures[future], BLANK | {"failure": describe(error)}
    finally:
        client.cancel(list(futures))


def _run_on(cell: Cell, X: Any) -> Row:
    return run_cell(cell.estimator, cell.draw._replace(X=X), cell.seed)
