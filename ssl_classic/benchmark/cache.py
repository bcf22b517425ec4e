"""Finished cells on disk, each under a digest of everything that decides its numbers."""

import inspect
import json
import marshal
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from types import FunctionType
from typing import Any

import joblib

from ..datasets.files import FilePath
from ..datasets.writing import replacing
from .draws import Draw


class CellCache:
    """One small JSON file for each cell."""

    def __init__(self, folder: FilePath) -> None:
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self._digests: dict[int, tuple[Any, str]] = {}

    def key(self, estimator: Any, draw: Draw, seed: int) -> str:
        """Return a digest of the data, the draw, the parameters and the code."""
        if id(draw.X) not in self._digests:  # holding X keeps its id from being reused
            self._digests[id(draw.X)] = draw.X, joblib.hash(draw.X, coerce_mmap=True)
        data = self._digests[id(draw.X)][1]
        return joblib.hash([_library(), repr(_described(estimator)), data, tuple(draw[1:]), seed])

    def load(self, key: str) -> dict[str, Any] | None:
        """Return a finished cell, or None."""
        try:
            return json.loads((self.folder / f"{key}.json").read_text())
        except (FileNotFoundError, ValueError):
            return None

    def save(self, key: str, row: dict[str, Any]) -> None:
        """Keep a cell. A failure is not kept: its cause may be gone at the next run."""
        if not row["failure"]:
            with replacing(self.folder / f"{key}.json") as draft:
                draft.write_text(json.dumps(row))


@cache
def _library() -> str:
    sources = [path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    return joblib.hash([sources, *map(metadata.version, ["numpy", "scipy", "scikit-learn"])])


def _described(value: Any, inside: tuple[Any, ...] = ()) -> Any:
    """Spell out parameters and code: a pickle names a function but does not change with it."""
    again = partial(_described, inside=inside)
    if isinstance(value, FunctionType):
        if value in inside:
            return value.__qualname__
        closure = [cell.cell_contents for cell in value.__closure__ or ()]
        used = [value.__globals__.get(name) for name in value.__code__.co_names]
        constants = [v for v in used if isinstance(v, int | float | str)]
        settings = [value.__defaults__, value.__kwdefaults__, closure, constants]
        # Version 2 of marshal does not depend on reference counts.
        return marshal.dumps(value.__code__, 2), _described(settings, (*inside, value))
    if isinstance(value, type):
        own = [
            c for c in value.__mro__ if not c.__module__.startswith(("sklearn.", "ssl_classic."))
        ]
        methods = [m for c in own for m in vars(c).values() if inspect.isfunction(m)]
        return value.__module__, value.__qualname__, [marshal.dumps(m.__code__, 2) for m in methods]
    if hasattr(value, "get_params"):
        return again(type(value)), again(value.get_params(deep=False))
    if isinstance(value, partial):
        return again([value.func, value.args, value.keywords])
    if isinstance(value, dict):
        return [(repr(name), again(item)) for name, item in value.items()]
    if isinstance(value, list | tuple):
        return [again(item) for item in value]
    return joblib.hash(value)
