"""The one shape in which every loader, generator and reader returns its data."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Self

from ..arrays import Array, Table


@dataclass(eq=False)
class Dataset:
    """Rows, the labels that a method may see, and the truth where it is known.

    Attributes
    ----------
    X : array, sparse array or data frame of shape (n, d)
        The features, or the (n, n) affinity matrix if ``is_graph``.
    y : ndarray of shape (n,)
        The labels to fit on, NaN in the unlabeled rows.
    y_true : ndarray of shape (n,) or None
        The classes to score against, NaN in a row that belongs to none. None for a file,
        whose missing labels nobody knows.
    name : str
    is_graph : bool
    redraw : callable or None
        ``redraw(draw, n_labeled)`` gives another draw of the same problem: the book's next official
        one, or a generator's next sample. A copy made by ``dataclasses.replace`` has none.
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
