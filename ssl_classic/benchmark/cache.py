"""Finished cells (one method on one draw) on disk, keyed by a hash of all their inputs."""

import hashlib
import io
import json
import sys
import sysconfig
import warnings
from contextlib import ExitStack, suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import cloudpickle
import joblib
from sklearn import get_config

from ..base import final_step
from ..datasets.files.disk import FilePath, replacing
from .cell import Cell, Row, one_line

PACKAGE = Path(__file__).parents[1]


class CellCache:
    """One small JSON file for each cell, or none without a folder."""

    def __init__(self, folder: FilePath | None, cells: list[Cell]) -> None:
        self.paths: dict[int, Path] = {}
        if folder is None:
            return
        Path(folder).mkdir(parents=True, exist_ok=True)
        models = {id(cell.estimator): (cell.estimator, cell.scorers) for cell in cells}
        tables = {id(cell.draw.X): cell.draw.X for cell in cells}
        digests = {key: joblib.hash(X, coerce_mmap=True) for key, X in tables.items()}
        for key, model in models.items():
            try:
                digests[key] = digest([model, get_config()])
            except Exception as error:  # such as a lock or an open file among its globals
                name = type(final_step(model[0])).__name__
                warnings.warn(f"{name} is not cached. {one_line(error)}", stacklevel=4)
        for i, (estimator, (X, *draw), seed, _) in enumerate(cells):
            if id(estimator) in digests:
                parts = [digests[id(estimator)], digests[id(X)], draw, seed]
                self.paths[i] = Path(folder, f"{joblib.hash(parts)}.json")

    def load(self) -> dict[int, Row]:
        """Return the finished cells by position. A damaged file counts as missing."""
        rows = {}
        for i, path in self.paths.items():
            with suppress(FileNotFoundError, ValueError):
                rows[i] = json.loads(path.read_text())
        return rows

    def save(self, i: int, row: Row) -> None:
        """Keep a cell. A failure is not kept: its cause may be gone at the next run."""
        if i in self.paths and not row["failure"]:
            with replacing(self.paths[i]) as draft:
                draft.write_text(json.dumps(row))


def digest(model: Any) -> str:
    """Hash a model with its state, and the code, attributes and globals of the user's part of it.

    Installed code counts by the versions of all packages, and this library by its source.
    """
    installed = ("site-packages", "dist-packages", sysconfig.get_path("stdlib"), f"{PACKAGE}")
    by_value = cloudpickle.list_registry_pickle_by_value()
    with ExitStack() as undo:
        for name, module in list(sys.modules.items()):
            path = getattr(module, "__dict__", {}).get("__file__")
            is_users = path and not any(place in path for place in installed)
            if is_users and name == module.__name__ and name not in by_value:
                cloudpickle.register_pickle_by_value(module)
                undo.callback(cloudpickle.unregister_pickle_by_value, module)
        _Repeatable(pickled := io.BytesIO()).dump(model)
    return hashlib.sha256(_environment() + pickled.getvalue()).hexdigest()


class _Repeatable(cloudpickle.Pickler):
    """Pickles equal things alike in every process. The result is hashed and never loaded."""

    def reducer_override(self, obj: Any) -> Any:
        reduced = super().reducer_override(obj)
        if isinstance(obj, type) and reduced is not NotImplemented and len(reduced) > 2:
            return reduced[0], (obj.__qualname__, obj.__bases__), *reduced[2:]  # no random class id
        return reduced

    def persistent_id(self, obj: Any) -> Any:
        """Make the hash independent of string interning and of the order of a set."""
        if type(obj) in (set, frozenset):
            return sorted(obj, key=repr)
        return obj.encode(errors="surrogatepass") if type(obj) is str else None


@cache
def _environment() -> bytes:
    packages = sorted({f"{package.name} {package.version}" for package in metadata.distributions()})
    sources = [path.read_bytes() for path in sorted(PACKAGE.rglob("*.py"))]
    return hashlib.sha256(b"".join([f"{sys.version} {packages}".encode(), *sources])).digest()
