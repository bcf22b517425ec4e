"""The E step of a Gaussian mixture as one compiled pass, for many rows of few features.

With a 1 appended to x, log p(x, c) is linear in some products x_i x_j, and the M step needs the
weighted sums of the same products. A tile of rows stays in the cache from the first use to the
second. A vector holds one feature of a strip of rows. All but the totals is in single precision.
"""

from typing import Any

import numpy as np

from ..arrays import Array, row_blocks
from .compiled import WIDTH, aligned, compiled, lane_sum, load, store
from .threads import for_each, in_threads

TILE, LANES = 512, (0,) * WIDTH


class TiledRows:
    """Weighted rows, and the ``pairs`` (i, j) whose products are needed; index d is the 1.

    ``owners`` holds each component's class, and ``R`` the latest responsibilities.
    """

    def __init__(self, X: Array, codes: Array, weights: Array, pairs: Array, owners: Array) -> None:
        n, d = X.shape
        codes = np.pad(codes, (0, -n % TILE)).astype(np.int32)
        self._weights = np.pad(weights, (0, -n % TILE)).astype(np.float32)
        self._blocks = row_blocks(len(codes), 1, TILE * max(32, n // TILE // 8 + 1))
        strips = aligned((len(codes) // WIDTH, d + 1, WIDTH), np.float32)
        self._fixed = strips, pairs, codes, self._weights, owners
        self._out = aligned((len(owners) + 2, len(codes)), np.float32)
        self.R = self._out[:-2, :n].T

        def fill(rows: slice) -> None:
            part = strips[rows.start // WIDTH : rows.stop // WIDTH]
            block = X[rows] if rows.stop <= n else X[np.arange(rows.start, rows.stop) % n]
            part[:, :d], part[:, d] = block.reshape(-1, WIDTH, d).swapaxes(1, 2), 1

        for_each(fill, self._blocks)

    def expect(self, theta: Array) -> tuple[Array, float]:
        """Take each component's factors of the products; return their sums and the objective."""
        theta = np.pad(theta, [(0, -len(theta) % 4), (0, 0)]).T.astype(np.float32, order="C")

        def of_block(rows: slice) -> tuple[Array, float]:
            table = aligned((TILE // WIDTH, theta.shape[1], WIDTH), np.float32)
            sums = _expect(self._fixed, theta, table, self._out, rows.start, rows.stop)
            top, total = self._out[-2:, rows]
            return sums, np.sum(self._weights[rows] * (top + np.log(total)), dtype=float)

        sums, log_likelihoods = zip(*in_threads(of_block, self._blocks), strict=True)
        return np.sum(sums, axis=0).T[: self.R.shape[1]], float(sum(log_likelihoods))


@compiled()
def _expect(
    fixed: tuple[Array, ...], theta: Array, table: Array, out: Array, start: int, stop: int
) -> Array:
    """Return the sums. ``out`` gets R's rows, then each row's log p(x) as a + log b."""
    strips, pairs, codes, weights, owners = fixed
    (n_pairs, C), K, height = theta.shape, len(owners), strips.shape[1]
    sums, zero = np.zeros(theta.shape), load(np.zeros(WIDTH, np.float32), 0, LANES)
    for tile in range(start, stop, TILE):
        for s in range(TILE // WIDTH):
            row, first = tile + WIDTH * s, WIDTH * s * C
            for c in range(0, C, 4):  # log p(x, c), four components at a time
                t = u = v = w = zero
                for f in range(n_pairs):
                    phi = _product(strips, row * height, pairs[f, 0], pairs[f, 1])
                    t, u = t + phi * theta[f, c], u + phi * theta[f, c + 1]
                    v, w = v + phi * theta[f, c + 2], w + phi * theta[f, c + 3]
                for k, vector in enumerate((t, u, v, w)):
                    store(table, first + WIDTH * (c + k), vector)
            for lane in range(WIDTH):  # from here on, as in ``em.responsibilities``
                for c in range(K if codes[row + lane] >= 0 else 0):
                    table[s, c, lane] -= 1e30 * (codes[row + lane] != owners[c])
            top, total = zero - 1e30, zero
            for at in range(first, first + WIDTH * K, WIDTH):
                top = max(top, load(table, at, LANES))
            for at in range(first, first + WIDTH * K, WIDTH):
                store(table, at, _exp(load(table, at, LANES) - top))
                total = total + load(table, at, LANES)
            store(out, K * len(codes) + row, top)
            store(out, (K + 1) * len(codes) + row, total)
            factor = load(weights, row, LANES) / total
            for c in range(K):
                r = load(table, first + WIDTH * c, LANES) * factor
                store(table, first + WIDTH * c, r)
                store(out, c * len(codes) + row, r)
        for f in range(n_pairs):
            for c in range(0, C, 4):
                t = u = v = w = zero
                for s in range(TILE // WIDTH):
                    phi = _product(strips, (tile + WIDTH * s) * height, pairs[f, 0], pairs[f, 1])
                    at = WIDTH * (s * C + c)
                    t = t + phi * load(table, at, LANES)
                    u = u + phi * load(table, at + WIDTH, LANES)
                    v = v + phi * load(table, at + 2 * WIDTH, LANES)
                    w = w + phi * load(table, at + 3 * WIDTH, LANES)
                for k, vector in enumerate((t, u, v, w)):
                    sums[f, c + k] += lane_sum(vector)
    return sums


@compiled(forceinline=True)
def _product(strips: Array, start: int, i: int, j: int) -> Any:
    return load(strips, start + i * WIDTH, LANES) * load(strips, start + j * WIDTH, LANES)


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
