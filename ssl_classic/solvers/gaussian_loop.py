"""The E step of a Gaussian mixture as one compiled pass, for many rows of few features.

With a 1 appended to x, log p(x, c) is linear in some products x_i x_j, and the M step needs the
weighted sums of the same products. A tile of rows stays in the cache from the first use to the
second. A vector holds a feature of 32 rows. Everything is in single precision, but for the totals.
"""

from typing import Any

import numpy as np

from ..arrays import Array, row_blocks
from .compiled import aligned, compiled, lane_sum, load, store
from .threads import for_each, in_threads

TILE, LANES = 512, (0,) * 32


class TiledRows:
    """Weighted rows, and the ``pairs`` (i, j) whose products are needed; index d is the 1.

    ``owners`` holds each component's class, and ``R`` the latest responsibilities.
    """

    def __init__(self, X: Array, codes: Array, weights: Array, pairs: Array, owners: Array) -> None:
        (n, d), self._pairs, self._owners = X.shape, 32 * pairs, owners
        self._codes = np.pad(codes, (0, -n % TILE)).astype(np.int32)
        self._weights = np.pad(weights, (0, -n % TILE)).astype(np.float32)
        self._blocks = row_blocks(len(self._codes), 1, TILE * max(32, n // TILE // 8 + 1))
        self._strips = aligned((len(self._codes) // 32, d + 1, 32), np.float32)
        self._R = aligned((len(owners), len(self._codes)), np.float32)
        self.R = self._R.T[:n]

        def fill(rows: slice) -> None:
            strips = self._strips[rows.start // 32 : rows.stop // 32]
            block = X[rows] if rows.stop <= n else X[np.arange(rows.start, rows.stop) % n]
            strips[:, :d], strips[:, d] = block.reshape(-1, 32, d).swapaxes(1, 2), 1

        for_each(fill, self._blocks)

    def expect(self, theta: Array) -> tuple[Array, float]:
        """Take each component's factors of the products; return their sums and the objective."""
        theta = np.pad(theta, [(0, -len(theta) % 4), (0, 0)]).T.astype(np.float32, order="C")
        fixed = self._strips, self._codes, self._weights, self._pairs, self._owners, theta, self._R

        def of_block(rows: slice) -> tuple[Array, float]:
            table = aligned((TILE // 32, theta.shape[1], 32), np.float32)
            sums, top, total = _expect(*fixed, table, rows.start, rows.stop)
            return sums, np.sum(self._weights[rows] * (top + np.log(total)), dtype=float)

        sums, log_likelihoods = zip(*in_threads(of_block, self._blocks), strict=True)
        return np.sum(sums, axis=0).T[: len(self._R)], float(sum(log_likelihoods))


@compiled()
def _expect(
    strips: Array,
    codes: Array,
    weights: Array,
    pairs: Array,
    owners: Array,
    theta: Array,
    R: Array,
    table: Array,
    start: int,
    stop: int,
) -> tuple[Array, Array, Array]:
    """Return the sums, and for each row its highest log p(x, c) and sum_c p(x, c) over that."""
    (n_pairs, C), width, sums = theta.shape, strips.shape[1], np.zeros(theta.shape)
    tops, totals = np.empty(stop - start, np.float32), np.empty(stop - start, np.float32)
    zero = load(np.zeros(32, np.float32), 0, LANES)
    for tile in range(start, stop, TILE):
        for s in range(TILE // 32):
            row = tile + 32 * s
            for c in range(0, C, 4):
                t = u = v = w = zero
                for f in range(n_pairs):
                    i, j = row * width + pairs[f, 0], row * width + pairs[f, 1]
                    phi = load(strips, i, LANES) * load(strips, j, LANES)
                    t, u = t + phi * theta[f, c], u + phi * theta[f, c + 1]
                    v, w = v + phi * theta[f, c + 2], w + phi * theta[f, c + 3]
                for k, vector in enumerate((t, u, v, w)):
                    store(table, 32 * (s * C + c + k), vector)
            for lane in range(32):
                for c in range(len(owners) if codes[row + lane] >= 0 else 0):
                    table[s, c, lane] -= 1e30 * (codes[row + lane] != owners[c])
            top, total, first, last = zero - 1e30, zero, 32 * s * C, 32 * (s * C + len(owners))
            for at in range(first, last, 32):
                top = max(top, load(table, at, LANES))
            for at in range(first, last, 32):
                e = _exp(load(table, at, LANES) - top)
                store(table, at, e)
                total = total + e
            store(tops, row - start, top)
            store(totals, row - start, total)
            factor = load(weights, row, LANES) / total
            for c in range(len(owners)):
                r = load(table, first + 32 * c, LANES) * factor
                store(table, first + 32 * c, r)
                store(R, c * R.shape[1] + row, r)
        for f in range(n_pairs):
            for c in range(0, C, 4):
                t = u = v = w = zero
                for s in range(TILE // 32):
                    i, at = (tile + 32 * s) * width, 32 * (s * C + c)
                    phi = load(strips, i + pairs[f, 0], LANES) * load(
                        strips, i + pairs[f, 1], LANES
                    )
                    t, u = t + phi * load(table, at, LANES), u + phi * load(table, at + 32, LANES)
                    v = v + phi * load(table, at + 64, LANES)
                    w = w + phi * load(table, at + 96, LANES)
                for k, vector in enumerate((t, u, v, w)):
                    sums[f, c + k] += lane_sum(vector)
    return sums, tops, totals


@compiled(forceinline=True)
def _exp(z: Any) -> Any:
    """exp(z / 64)^64 for z <= 0, by a series. e is first the power less 1, to keep its digits."""
    z = max(z, -40) * (1 / 64)
    e = z
    for k in (7.0, 6.0, 5.0, 4.0, 3.0, 2.0):
        e = z * (e * (1 / k) + 1)
    for _ in range(3):
        e = e * (e + 2)
    e = e + 1
    for _ in range(3):
        e = e * e
    return e
