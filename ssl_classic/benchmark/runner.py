"""Run cells with joblib, an executor or a Dask cluster, skipping those that a cache holds."""

from collections.abc import Generator
from concurrent import futures
from contextlib import closing
from functools import partial
from typing import Any

from joblib import Parallel, delayed
from tqdm.auto import tqdm

from ..datasets.files.disk import FilePath
from .cache import CellCache
from .cell import Cell, Row, one_line, run_cell

Finished = Generator[tuple[int, Row], None, None]


def run_cells(
    cells: list[Cell], n_jobs: int | None, client: Any, cache: FilePath | None, verbose: bool
) -> list[Row]:
    """Return a row for each cell, in their order. Each is saved as soon as it is finished."""
    store = CellCache(cache, cells)
    rows = store.load()
    todo = {i: cell for i, cell in enumerate(cells) if i not in rows}
    if client is None:
        finished = _with_joblib(todo, n_jobs)
    else:
        run = _with_executor if isinstance(client, futures.Executor) else _with_dask
        finished = run(todo, client)
    bar = tqdm(total=len(cells), initial=len(rows), unit="fit", leave=False, disable=not verbose)
    with bar, closing(finished):
        for i, row in finished:
            rows[i] = row
            store.save(i, row)
            bar.update()
    return [rows[i] for i in range(len(cells))]


def _numbered(i: int, cell: Cell) -> tuple[int, Row]:
    return i, run_cell(cell)


def _with_joblib(todo: dict[int, Cell], n_jobs: int | None) -> Finished:
    parallel = Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
    yield from parallel(delayed(_numbered)(i, cell) for i, cell in todo.items())


def _with_executor(todo: dict[int, Cell], executor: futures.Executor) -> Finished:
    running = [executor.submit(_numbered, i, cell) for i, cell in todo.items()]
    try:
        yield from (future.result() for future in futures.as_completed(running))
    finally:
        for future in running:
            future.cancel()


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
    running = dict(zip(client.compute(tasks, optimize_graph=False), todo, strict=True))
    try:
        for future in as_completed(running, loop=client.loop):
            i = running[future]
            try:
                yield i, future.result()
            except KilledWorker as error:  # this cell crashed each worker that ran it
                yield i, todo[i].blank() | {"failure": one_line(error)}
    finally:
        client.cancel(list(running))


def _run_on(cell: Cell, X: Any) -> Row:
    return run_cell(cell._replace(draw=cell.draw._replace(X=X)))
