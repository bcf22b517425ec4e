"""The one shape in which every loader, generator and reader returns its data."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Self

from ..arrays import Array, Table


@dataclass(eq=False)
class Dataset:
    """Rows, the labels that a method may see, and the truth where it is known.

    ``X`` holds the features, or the (n, n) affinity matrix if ``is_graph``. ``y`` has NaN in the
    unlabeled rows. ``y_true`` has NaN in a row of no class, and is None for a file.
    ``redraw(draw, n_labeled)``, if set, gives the book's next official draw or a generator's next
    sample. A copy made by ``dataclasses.replace`` has none.
    """

    X: Table
    y: Array
    y_true: Array | None = None
    name: str = "data"
    is_graph: bool = False
    redraw: Callable[[int, int], "Dataset"] | None = field(default=None, init=False, repr=False)

    def redrawn_by(self, redraw: Callable[[int, int], "Dataset"]) -> Self:
        """Set ``redraw`` and return the data set."""
        self.redraw = redraw
        return self


def unique_names(names: Iterable[str]) -> list[str]:
    """Return the names with a number after each repeat: a, a (2), a (3)."""
    copies: dict[str, int] = {}
    for stem in names:
        name = stem
        while name in copies:
            copies[stem] += 1
            name = f"{stem} ({copies[stem]})"
        copies[name] = 1
    return list(copies)
