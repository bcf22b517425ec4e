"""Print target rows: ``python -m benchmarks DATA_FOLDER [ROW ...]``.

A row is a function named after it (``a1``, ``s4``, ``scale``) in a module of ``benchmarks.rows``.
It takes the data folder and yields its figures.
"""

import argparse
import importlib
import pkgutil
from pathlib import Path

from . import rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that docs/benchmarks.md describes")
    parser.add_argument("rows", nargs="*", help="for example A1 S4; all rows by default")
    arguments = parser.parse_args()

    modules = [
        importlib.import_module(f"{rows.__name__}.{module.name}")
        for module in pkgutil.iter_modules(rows.__path__)
    ]
    known = {row.__name__.upper(): row for module in modules for row in module.ROWS}
    in_order = sorted(known, key=lambda name: (name.rstrip("0123456789"), len(name), name))
    wanted = [name.upper() for name in arguments.rows] or in_order
    if unknown := set(wanted) - set(known):
        parser.error(f"no row {', '.join(sorted(unknown))}; there are {', '.join(in_order)}")

    print("| Row | Work | Measured | Target | Met | Beside it |\n|---|---|---|---|---|---|")
    for name in wanted:
        for f in known[name](arguments.data):
            target = f"{'≥' if f.higher_is_better else '≤'} {f.target:g} {f.unit}"
            cells = [
                name,
                f.what,
                f"{f.measured:.4g} {f.unit}",
                target,
                "yes" if f.met else "**no**",
            ]
            print("|", " | ".join([*cells, f.note]), "|", flush=True)


if __name__ == "__main__":
    main()
