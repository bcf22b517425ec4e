"""Online linear learners: one pass over rows, with all one-against-the-rest learners at once.

For each learner y is +1 or -1, x includes the constant bias feature, m = y w . x and q = |x|^2.
A step is w += tau y x. All that is compiled is in this file, whose date Numba's cache goes by.
"""

import math
from collections.abc import Callable, Iterable
from functools import cache, partial
from typing import Any

import numpy as np

from ...arrays import Array, Matrix, is_sparse, row_blocks
from ..threads import for_each, in_threads

#: Up to this many weight visits, interpreting the loop is quicker than loading the compiler.
INTERPRETED_WORK = 300_000
LINEAR_RULES = ("perceptron", "averaged_perceptron", "pa", "pa1", "pa2", "cw", "alma")
PERCEPTRON, AVERAGED, PA, PA1, PA2, CW, ALMA = range(len(LINEAR_RULES))


def step_size(rule: int, m: float, q: float, C: float, cost: float) -> float:
    """Return tau for a perceptron or a passive-aggressive learner; ``cost`` weighs the row."""
    loss = max(0.0, 1 - m)
    if rule == PA:
        return loss / q
    if rule == PA1:
        return min(cost * C, loss / q)
    if rule == PA2:
        return loss / (q + 1 / (2 * cost * C))
    return cost if m <= 0 else 0.0


def confidence_step_size(m: float, v: float, C: float) -> float:
    """Return CW's tau: the least that lifts the margin to C times its variance v."""
    if v <= 0 or m >= C * v:
        return 0.0
    b = 1 + 2 * C * m
    return (math.sqrt(b * b - 8 * C * (m - C * v)) - b) / (4 * C * v)


def alma_step_size(m: float, q: float, alpha: float, W: Array, state: Array) -> float:
    """Return ALMA's tau, and cut the new w back to length 1.

    ``state`` holds the count k of updates, |w|^2, and a factor s with w = s W, so that the cut
    changes one number. m and tau refer to W.
    """
    k, norm2, s = state[0], state[1], state[2]
    m *= s / math.sqrt(q)
    if m > (1 - alpha) / alpha / math.sqrt(k):
        return 0.0
    if s < 1e-50:
        W *= s
        s = 1.0
    eta = math.sqrt(2 / k)
    norm2 += 2 * eta * m + eta * eta
    state[0], state[1], state[2] = k + 1, min(1.0, norm2), s / math.sqrt(max(1.0, norm2))
    return eta / math.sqrt(q) / s


def learn_rows(X: Any, rows: Any, order: Array, state: Any, settings: Any, t: int) -> None:
    """Update W, one column a learner and the bias weights last, with the rows in ``order``.

    X is stored as in CSR; dense rows share one list of columns. ``extra``, shaped like W, holds the
    averaged perceptron's sum of t y x, or CW's variances. ``alma`` holds that learner's state.
    """
    (values, columns, starts), (signs, costs) = X, rows
    (W, extra, alma), (rule, C, alpha, bias) = state, settings
    K, last = W.shape[1], len(W) - 1
    dense = len(columns) < len(values)
    score, variance, step = np.empty(K), np.empty(K), np.empty(K)
    active = np.empty(K, np.intp)
    for i in order:
        t += 1
        x = values[starts[i] : starts[i + 1]]
        features = columns if dense else columns[starts[i] : starts[i + 1]]
        q = _score_row(W, x, features, bias, score)
        if q == 0:
            continue
        if rule == CW:
            variance[:] = bias * bias * extra[last]
            for p in range(len(x)):
                for k in range(K):
                    variance[k] += extra[features[p], k] * np.float64(x[p]) ** 2

        n_active = 0
        for k in range(K):
            m = signs[i, k] * score[k]
            if rule == CW:
                tau = confidence_step_size(m, variance[k], C)
            elif rule == ALMA:
                tau = alma_step_size(m, q, alpha, W[:, k], alma[:, k])
            else:
                tau = step_size(rule, m, q, C, costs[i])
            if tau > 0:
                active[n_active], step[n_active] = k, tau * signs[i, k]
                n_active += 1

        for a in range(n_active):
            k, tau_y = active[a], step[a]
            if rule == CW:
                for p in range(len(x) + 1):
                    j = np.uint64(features[p] if p < len(x) else last)
                    x_j = np.float64(x[p] if p < len(x) else bias)
                    W[j, k] += tau_y * extra[j, k] * x_j
                    extra[j, k] /= 1 + 2 * abs(tau_y) * C * x_j * x_j * extra[j, k]
            else:
                _add_row(W, k, tau_y, x, features, bias)
            if rule == AVERAGED:
                _add_row(extra, k, t * tau_y, x, features, bias)


def score_rows(values: Array, columns: Array, starts: Array, W: Array, bias: float) -> Array:
    """Return w . x for the rows of a CSR array, faster than SciPy's product does."""
    scores = np.empty((len(starts) - 1, W.shape[1]))
    for i in range(len(scores)):
        row = slice(starts[i], starts[i + 1])
        _score_row(W, values[row], columns[row], bias, scores[i])
    return scores


def _score_row(W: Array, x: Array, features: Array, bias: float, score: Array) -> float:
    """Put each learner's w . x in ``score``, and return |x|^2.

    Four features at a time share one trip to ``score``. Unsigned indices are not tested for
    wrapping around.
    """
    K, q, whole = np.uint64(len(score)), bias * bias, len(x) - len(x) % 4
    for k in range(K):
        score[k] = bias * W[-1, k]
    for p in range(0, whole, 4):
        a, b = np.float64(x[p]), np.float64(x[p + 1])
        c, d = np.float64(x[p + 2]), np.float64(x[p + 3])
        g, h = np.uint64(features[p]), np.uint64(features[p + 1])
        i, j = np.uint64(features[p + 2]), np.uint64(features[p + 3])
        q += a * a + b * b + c * c + d * d
        for k in range(K):
            score[k] += a * W[g, k] + b * W[h, k] + c * W[i, k] + d * W[j, k]
    for p in range(whole, len(x)):
        a, g = np.float64(x[p]), np.uint64(features[p])
        q += a * a
        for k in range(K):
            score[k] += a * W[g, k]
    return q


def _add_row(W: Array, k: int, factor: float, x: Array, features: Array, bias: float) -> None:
    for p in range(len(x)):
        W[np.uint64(features[p]), np.uint64(k)] += factor * np.float64(x[p])
    W[-1, k] += factor * bias


@cache
def _compiled() -> tuple[Callable[..., None], Callable[..., Array]]:
    from numba.extending import register_jitable  # Numba is slow to import

    from ..compiled import compiled

    for part in (step_size, confidence_step_size, alma_step_size, _score_row, _add_row):
        register_jitable(inline="always")(part)
    return compiled()(learn_rows), compiled()(score_rows)


class LinearLearners:
    """The state of K linear learners that follow one of ``LINEAR_RULES``."""

    def __init__(
        self, rule: str, n_features: int, n_learners: int, C: float, alpha: float, bias: float
    ) -> None:
        self.rule = LINEAR_RULES.index(rule)
        self.C, self.alpha, self.bias = float(C), float(alpha), float(bias)
        # The learners are independent, so two halves of many can take a thread each.
        self._teams = row_blocks(n_learners, 1, max(8, -(-n_learners // 2)))
        self._states = [self._new_state(n_features, t.stop - t.start) for t in self._teams]
        self.n_seen = 0

    def _new_state(self, n_features: int, K: int) -> tuple[Array, Array, Array]:
        """Return W, extra and alma as :func:`learn_rows` takes them."""
        extra_rows = n_features + 1 if self.rule in (AVERAGED, CW) else 0
        extra = np.full((extra_rows, K), float(self.rule == CW))
        return np.zeros((n_features + 1, K)), extra, np.repeat([[1.0], [0.0], [1.0]], K, axis=1)

    def learn(self, X: Matrix, signs: Array, passes: Iterable[Array], costs: Array) -> None:
        """Visit the rows of X in the order of each pass; ``signs`` is (n, K), +1 or -1."""
        n, d = X.shape
        if is_sparse(X):
            stored: tuple[Array, Array, Array] = X.data, X.indices, X.indptr
        else:
            stored = X.ravel(), np.arange(d), d * np.arange(n + 1)
        work_a_row = (X.size // n + 5) * (signs.shape[1] + 2)
        loop: Callable[..., None] = learn_rows
        settings = self.rule, self.C, self.alpha, self.bias

        def visit(rows: Array, team: int) -> None:
            own_signs = np.ascontiguousarray(signs[:, self._teams[team]])
            loop(stored, (own_signs, costs), rows, self._states[team], settings, self.n_seen)

        for order in passes:
            if (self.n_seen + n) * work_a_row > INTERPRETED_WORK:
                loop = _compiled()[0]
            for block in row_blocks(len(order), work_a_row, 10**8):  # lets Ctrl-C be heard
                for_each(partial(visit, order[block]), range(len(self._teams)))
                self.n_seen += block.stop - block.start

    def weights(self) -> tuple[Array, Array]:
        """Return the (d, K) weights that score new rows, and the K intercepts."""
        W = np.hstack([self._final(*state) for state in self._states])
        return W[:-1], W[-1] * self.bias

    def margins(self, X: Matrix) -> Array:
        """Return w . x for each row and learner."""

        def of_team(state: tuple[Array, Array, Array]) -> Array:
            W = self._final(*state)
            if is_sparse(X) and X.nnz * W.shape[1] > 10 * INTERPRETED_WORK:
                return _compiled()[1](X.data, X.indices, X.indptr, W, self.bias)
            return X @ W[:-1] + W[-1] * self.bias

        return np.hstack(list(in_threads(of_team, self._states)))

    def _final(self, W: Array, extra: Array, alma: Array) -> Array:
        if self.rule == AVERAGED:
            return W - extra / (self.n_seen + 1)
        return W * alma[2] if self.rule == ALMA else W
