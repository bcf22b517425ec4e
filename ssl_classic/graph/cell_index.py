"""Approximate nearest neighbours of many rows with many features.

The rows are projected on their principal components and sorted into k-means cells. A query looks
for candidates in its nearest cells, by projected distance, and ranks them by true distance. A
thorough search of a sample says how many cells and candidates the data needs.
"""

import numpy as np

from ..arrays import Array, Sparse, membership, row_blocks, row_norms
from ..solvers import compiled as simd
from ..solvers.compiled import Lanes, below, compiled, load, lowest_bit, shifted, store, tagged
from ..solvers.products import times, transposed_times
from ..solvers.threads import for_each, in_threads

#: The share of true neighbours that the choice of cells, and that of candidates, may each lose.
LOSS = 0.0075
#: Data with no structure would need every cell. There the near misses are nearly as close.
MAX_PROBES = 48
#: Candidates are sorted keys, as doubles whose spare bits hold the row's number plus 1.
ROW_BITS = 2**29 - 1
EIGHT = (0,) * 8


class CellIndex:
    """An index of a float32 array. Its fixed seed makes the search a function of the data."""

    def __init__(self, X: Array) -> None:
        rng, n_cells = np.random.default_rng(0), round(np.sqrt(len(X)))
        shuffled = rng.permutation(len(X))
        sample, self._trials = shuffled[: 40 * n_cells], shuffled[-500:]
        self._X, self._basis = X, _principal_axes(X[sample[:2000]], rng)
        Z = self._projected = self._project(X)
        self._centers = _k_means(Z[sample], n_cells)
        self._cell = _nearest(Z, self._centers, 1)[:, 0]
        # Half of what the projection drops counts too: near rows share only part of it.
        squares = (row_norms(Z, squared=True) + row_norms(X, squared=True)) / 2
        self._tiles = _tiles(Z, squares, self._cell, n_cells)
        self._effort: dict[int, tuple[int, int]] = {}

    def query(self, Q: Array, k: int) -> tuple[Array, Array]:
        """Return the indices and distances of about the k nearest rows, nearest first."""
        effort = self._effort[k] = self._effort.get(k) or self._calibrate(k)
        Z = self._projected if Q is self._X else self._project(Q)
        order = np.argsort(self._cell if Q is self._X else _nearest(Z, self._centers, 1)[:, 0])
        indices, distances = np.empty((len(Q), k), np.int32), np.empty((len(Q), k))

        def search(rows: Array) -> None:
            found = self._find(Z[rows], *effort)
            squares = _squared_distances(Q, rows, self._X, found)
            best = np.argsort(squares)[:, :k]
            indices[rows] = np.take_along_axis(found, best, axis=1).clip(0)
            distances[rows] = np.sqrt(np.take_along_axis(squares, best, axis=1))

        for_each(search, [order[block] for block in row_blocks(len(Q), 1, 2048)])
        return indices, distances

    def _find(self, Z: Array, n_probes: int, n_candidates: int) -> Array:
        return _search(self._tiles, Z, _nearest(Z, self._centers, n_probes), n_candidates)

    def _calibrate(self, k: int) -> tuple[int, int]:
        """Search a sample with the greatest effort, and see how much of it was needed."""
        Z, n_cells = self._projected[self._trials], len(self._centers)
        rows = self._find(Z, min(MAX_PROBES, n_cells), 150 + 6 * k)
        ranks = np.argsort(_squared_distances(self._X, self._trials, self._X, rows))[:, :k]
        cells = self._cell[np.take_along_axis(rows, ranks, axis=1)]
        cell_ranks = np.take_along_axis(
            _nearest(Z, self._centers, n_cells).argsort(), cells, axis=1
        )
        n_probes, n_candidates = (int(np.quantile(r, 1 - LOSS)) + 1 for r in (cell_ranks, ranks))
        return max(n_probes, 2), max(n_candidates, k + 2)

    def _project(self, X: Array) -> Array:
        return np.ascontiguousarray(X) if self._basis is None else times(X, self._basis)


def _principal_axes(sample: Array, rng: np.random.Generator) -> Array | None:
    """Return 96, 192, ... axes that hold most of the variance, or None if few axes cannot."""
    sample = sample / np.maximum(row_norms(sample), np.median(row_norms(sample)))[:, None]
    for rank in (96, 192, 384):
        if 2 * rank > sample.shape[1]:
            break
        basis = rng.standard_normal((sample.shape[1], rank), dtype=np.float32)
        for _ in range(3):
            basis = np.linalg.qr(transposed_times(times(sample, basis), sample).T)[0]
        if np.sum(times(sample, basis) ** 2) > 0.85 * np.sum(sample**2):
            return basis
    return None


def _k_means(X: Array, n_cells: int) -> Array:
    """A few of Lloyd's steps from the first rows: cells need to be compact, not optimal."""
    centers = X[:n_cells].copy()
    for _ in range(6):
        members = membership(_nearest(X, centers, 1)[:, 0], n_cells, X.dtype)
        sizes = members.sum(axis=1)
        centers[sizes > 0] = (members @ X)[sizes > 0] / sizes[sizes > 0, None]
    return centers


def _nearest(Q: Array, points: Array, count: int) -> Array:
    """Return each query's nearest few of a small set of points."""
    tiles = _tiles(points, row_norms(points, squared=True), np.zeros(len(points), np.int32), 1)
    blocks = [Q[rows] for rows in row_blocks(len(Q), 1, 1024)]
    found = in_threads(lambda q: _search(tiles, q, np.zeros((len(q), 1), np.int32), count), blocks)
    return np.vstack(list(found))


def _search(tiles: tuple[Array, ...], Q: Array, probes: Array, count: int) -> Array:
    """Return each query's ``count`` best rows in the cells that it probes, or -1 for too few."""
    lists, lanes = simd.aligned((len(Q), count + -count % 8), float), (0,) * tiles[1].shape[1]
    lists[:] = 2.0**127
    # The nearest cell goes first: it gives a distance bound that few later rows pass.
    for cells in filter(np.size, (probes[:, :1], probes[:, 1:])):
        askers = Sparse(membership(cells.ravel(), len(tiles[0]) - 1))
        _scan(lanes, tiles, Q, askers.indices // cells.shape[1], askers.indptr, lists, count)
    return (lists[:, :count].view(np.int64) & ROW_BITS).astype(np.int32) - 1


def _tiles(Z: Array, squares: Array, cell: Array, n_cells: int) -> tuple[Array, ...]:
    """Return each cell's first tile, and the tiles' rows, their |z|^2 / 2 and their features."""
    sizes, width = np.bincount(cell, minlength=n_cells), simd.WIDTH
    gaps = np.repeat(np.cumsum(sizes), -sizes % width)
    rows = np.insert(np.argsort(cell), gaps, -1).reshape(-1, width)
    tiles = simd.aligned((len(rows), Z.shape[1], width), np.float32)
    for_each(lambda b: np.copyto(tiles[b], Z[rows[b]].swapaxes(1, 2)), row_blocks(len(rows), 1, 64))
    halves = np.where(rows < 0, np.inf, squares[rows] / 2)
    return np.append(0, np.cumsum(-(-sizes // width))), rows, halves, tiles


@compiled(inline="always")
def _insert(lists: Array, i: int, key: float, row: int) -> None:
    """Each entry of list i stays, or becomes the new one or its predecessor: no branch."""
    start = i * lists.shape[1]
    before = min(load(lists, start, EIGHT), -np.inf)
    entry = tagged(max(before, key), ROW_BITS, row + 1)
    for p in range(start, start + lists.shape[1], 8):
        old = load(lists, p, EIGHT)
        store(lists, p, min(old, max(shifted(before, old), entry)))
        before = old


@compiled()
def _scan(
    lanes: Lanes,
    cells: tuple[Array, ...],
    Q: Array,
    askers: Array,
    first_asker: Array,
    lists: Array,
    count: int,
) -> None:
    """Offer each cell's rows to its askers, by the key |z|^2 / 2 - q . z, four askers at a time."""
    (first_tile, rows, halves, tiles), d, width = cells, Q.shape[1], len(lanes)
    keys = np.empty(4 * width, np.float32)
    for cell in range(len(first_tile) - 1):
        last = first_asker[cell + 1] - 1
        for tile in range(first_tile[cell], first_tile[cell + 1]):
            for a in range(first_asker[cell], last + 1, 4):
                i, j = askers[a], askers[min(a + 1, last)]
                k, l = askers[min(a + 2, last)], askers[min(a + 3, last)]
                t = u = v = w = load(halves, width * tile, lanes)
                for f in range(d):
                    z = load(tiles, width * (tile * d + f), lanes)
                    t, u, v, w = t - z * Q[i, f], u - z * Q[j, f], v - z * Q[k, f], w - z * Q[l, f]
                for p, vector in enumerate((t, u, v, w)):
                    store(keys, width * p, vector)
                for p in range(min(4, last + 1 - a)):
                    i = askers[a + p]
                    better = below(load(keys, width * p, lanes), lists[i, count - 1])
                    while better:
                        lane, better = lowest_bit(better), better & (better - 1)
                        _insert(lists, i, keys[width * p + lane], rows[tile, lane])


@compiled(fastmath={"reassoc", "contract"})
def _squared_distances(Q: Array, rows: Array, X: Array, candidates: Array) -> Array:
    squares = np.full(candidates.shape, np.inf, np.float32)
    for i in range(len(rows)):
        for c in range(candidates.shape[1]):
            if candidates[i, c] >= 0:
                q, x, total = rows[i], candidates[i, c], np.float32(0)
                for f in range(X.shape[1]):
                    total += (Q[q, f] - X[x, f]) * (Q[q, f] - X[x, f])
                squares[i, c] = total
    return squares
