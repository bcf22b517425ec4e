"""Run cells with joblib, an executor or a Dask cluster, skipping those that a cache holds.

Methods are pickled *by value*, with the code, class attributes and globals of the user's modules as
they are now. That is what a worker process runs, and what the cache's key is a hash of.
"""

import hashlib
import io
import json
import sys
import sysconfig
import warnings
from collections.abc import Generator
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from contextlib import ExitStack, closing, suppress
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
from tqdm.auto import tqdm

from ..base import final_step
from ..datasets.files.disk import FilePath, replacing
from .cell import Cell, Row, one_line, run_cell

#: Code in these folders and packages is pickled by name.
INSTALLED = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"))
LIBRARIES = ("ssl_classic", "sklearn", "scipy", "numpy", "pandas")


def run_cells(
    cells: list[Cell], n_jobs: int | None, client: Any, folder: FilePath | None, verbose: bool
) -> list[Row]:
    """Return a row for each cell, in their order. Each is saved as soon as it is finished."""
    digests, is_local = {}, isinstance(client, ThreadPoolExecutor | None)
    for method in dict.fromkeys(cell.method for cell in cells):
        try:
            if folder is not None:
                digests[method] = digest(method)
            if not is_local or joblib.effective_n_jobs(n_jobs) > 1:
                method.pickled = _pickled(method, _ByValue)
        except Exception as error:  # such as a lock or an open file among its globals
            effect = "is not cached, and worker processes import its code afresh"
            name = type(final_step(method.estimator)).__name__
            warnings.warn(f"{name} {effect}. {one_line(error)}", stacklevel=3)

    rows, paths = {}, {} if folder is None else _paths(Path(folder), cells, digests)
    for i, path in paths.items():
        with suppress(FileNotFoundError, ValueError):  # a damaged file counts as missing
            rows[i] = json.loads(path.read_text())
    todo = {i: cell for i, cell in enumerate(cells) if i not in rows}
    if client is None:
        parallel = joblib.Parallel(n_jobs, return_as="generator_unordered", batch_size=1)
        finished = parallel(joblib.delayed(_run)(i, cell, cell.X) for i, cell in todo.items())
    else:
        finished = _with_client(todo, client)
    bar = tqdm(total=len(cells), initial=len(rows), unit="fit", leave=False, disable=not verbose)
    with bar, closing(finished):
        for i, row in finished:
            rows[i] = row
            if i in paths and not row["failure"]:  # its cause may be gone at the next run
                with replacing(paths[i]) as draft:
                    draft.write_text(json.dumps(row))
            bar.update()
    return [rows[i] for i in range(len(cells))]


def _run(i: int, cell: Cell, X: Any) -> tuple[int, Row]:
    return i, run_cell(cell._replace(X=X))


def _with_client(todo: dict[int, Cell], client: Any) -> Generator[tuple[int, Row], None, None]:
    tables = {id(cell.X): cell.X for cell in todo.values()}
    if not isinstance(client, Executor):  # Dask: scattered data would be lost with its worker
        tables = {key: client.submit(lambda X=X: X, pure=False) for key, X in tables.items()}
        client = client.get_executor(pure=False)
    running = {
        client.submit(partial(_run, i, cell._replace(X=None)), tables[id(cell.X)]): i
        for i, cell in todo.items()
    }
    try:
        for future in as_completed(running):
            i, error = running[future], future.exception()
            if error and type(error).__name__ == "KilledWorker":  # it crashed each one that ran it
                yield i, todo[i].method.blank_row() | {"failure": one_line(error)}
            else:
                yield future.result()
    finally:
        for future in running:
            future.cancel()


def _paths(folder: Path, cells: list[Cell], digests: dict[Any, str]) -> dict[int, Path]:
    """Return the JSON file of each cell that can be cached, named by a hash of all its inputs."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = {id(cell.X): cell.X for cell in cells}
    hashes = {key: joblib.hash(X, coerce_mmap=True) for key, X in tables.items()}
    return {
        i: folder / f"{joblib.hash([digests[method], hashes[id(X)], *rest])}.json"
        for i, (method, X, *rest) in enumerate(cells)
        if method in digests
    }


def digest(model: Any) -> str:
    """Hash a model by value, with this library's source and the versions of all packages."""
    return hashlib.sha256(_environment() + _pickled(model, _Repeatable)).hexdigest()


def _pickled(model: Any, pickler: Any) -> bytes:
    by_value = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in LIBRARIES or name in by_value:
                continue
            path = getattr(module, "__dict__", {}).get("__file__")
            if path and not any(place in path for place in INSTALLED) and name == module.__name__:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        pickler(file := io.BytesIO()).dump(model)
    return file.getvalue()


class _ByValue(cloudpickle.Pickler):
    """Leaves out a class's random id, by which loading would alter an earlier copy of the class."""

    def reducer_override(self, obj: Any) -> Any:
        reduced = super().reducer_override(obj)
        if isinstance(obj, type) and reduced is not NotImplemented and len(reduced) > 2:
            make, (*arguments, _, extra), *state = reduced
            return make, (*arguments, None, extra), *state
        return reduced


class _Repeatable(_ByValue):
    """Pickles for a hash, which string interning and the order of a set must not affect."""

    def persistent_id(self, obj: Any) -> Any:
        if type(obj) in (set, frozenset):
            return sorted(obj, key=repr)
        return obj.encode(errors="surrogatepass") if type(obj) is str else None


@cache
def _environment() -> bytes:
    packages = sorted({f"{package.name} {package.version}" for package in metadata.distributions()})
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return hashlib.sha256(b"".join([f"{sys.version} {packages}".encode(), *sources])).digest()
