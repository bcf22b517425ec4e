"""Rows that tie for the last places among k neighbours share them, so that no order decides."""

from collections.abc import Callable, Iterator

import numpy as np

from ..arrays import Array
from .neighbors import Neighbors

#: Distances within this share of each other tie. Ties are followed to these multiples of k rows.
TOLERANCE, WIDTHS = 1e-6, (2, 4, 16)


def shared_places(
    found: Neighbors, k: int, ask: Callable[[int, Array], Neighbors]
) -> Iterator[tuple[Array, Neighbors, Array]]:
    """Yield the rows of ``found`` whose neighbours k and k + 1 tie, with more neighbours.

    The third item is the chance that each is among the k nearest if ties are broken at random.
    ``ask(count, rows)`` searches again.
    """
    r, following = found.distances[:, k - 1 : k], found.distances[:, k : k + 1]
    is_tied = np.isfinite(following) & (following <= r * (1 + TOLERANCE))
    rows = np.flatnonzero(is_tied)
    for width in WIDTHS:
        if not len(rows):
            return
        indices, distances = ask(width * k, rows)
        is_nearer = distances < r[rows] * (1 - TOLERANCE)
        ties = ~is_nearer & (distances <= r[rows] * (1 + TOLERANCE))
        share = (k - is_nearer.sum(axis=1)) / np.maximum(ties.sum(axis=1), 1)
        chances, done = is_nearer + ties * share[:, None], ~ties[:, -1] | (width == WIDTHS[-1])
        distances = np.where(chances > 0, distances, np.inf)
        yield rows[done], Neighbors(indices[done], distances[done]), chances[done]
        rows = rows[~done]
