"""COREG: two nearest-neighbour regressors with different distances teach each other.

A regressor h rates an unlabeled row x by how much adding (x, h(x)) to its training set would lower
its squared error on Omega, the k labeled rows nearest to x. With h' the regressor after that,

    Delta(x) = sum_(i in Omega) (y_i - h(x_i))^2 - (y_i - h'(x_i))^2.

In each round, each regressor hands its best row with Delta > 0 to the other.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from ...arrays import Array, Seed, canonical_order, dense
from ...base import SemiSupervisedRegressor
from ...parameters import check_integer, check_real
from ...solvers.minkowski import nearest_rows

#: Every prediction is compared with every labeled row.
MAX_LABELS = 50_000


class Learner:
    """A k-NN regressor, which keeps the neighbours of the ``queue`` and of theirs up to date.

    Rows are numbered as in X. No other row's neighbours enter Delta.
    """

    def __init__(self, X: Array, y: Array, known: Array, queue: Array, k: int, p: float) -> None:
        self.X, self.y, self.known, self.p = X, y.copy(), known, p
        k = min(k, len(known))
        self.neighbors, self.distances = np.zeros((len(X), k), int), np.zeros((len(X), k))
        self._search(queue)
        self._search(around := np.unique(self.neighbors[queue]))
        self.tracked = np.concatenate([queue, around])

    def best_of(self, pool: Array) -> tuple[int, float] | None:
        """Return the row of the pool with the largest Delta, and its value, if Delta > 0."""
        omega = self.neighbors[pool]
        guess, around = self.y[omega].mean(axis=1), self.y[self.neighbors[omega]]
        # x replaces the farthest neighbour of x_i, if it is nearer than that.
        enters = self.distances[pool] < self.distances[omega, -1]
        change = enters * (guess[:, None] - around[:, :, -1]) / omega.shape[1]
        residual = self.y[omega] - around.mean(axis=2)
        delta = np.sum(residual**2 - (residual - change) ** 2, axis=1)
        if delta.max(initial=0) <= 0:
            return None
        # Rows with the same Omega often tie. The one nearest to it wins.
        tied = np.flatnonzero(delta >= (1 - 1e-9) * delta.max())
        best = tied[self.distances[pool[tied], -1].argmin()]
        return pool[best], guess[best]

    def learn(self, row: int, value: float) -> None:
        """Add a row to the training set."""
        self.y[row], self.known, rows = value, np.append(self.known, row), self.tracked
        distances = cdist(self.X[rows], self.X[[row]], "minkowski", p=self.p)
        neighbors = np.column_stack([self.neighbors[rows], np.full(len(rows), row)])
        self._keep_nearest(rows, neighbors, np.hstack([self.distances[rows], distances]))

    def _search(self, rows: Array) -> None:
        k = self.neighbors.shape[1]
        found = self.known[nearest_rows(self.X[rows], self.X[self.known], k, self.p)]
        pairs = zip(rows, found, strict=True)
        distances = [cdist(self.X[[i]], self.X[js], "minkowski", p=self.p) for i, js in pairs]
        self._keep_nearest(rows, found, np.reshape(distances, found.shape))

    def _keep_nearest(self, rows: Array, neighbors: Array, distances: Array) -> None:
        order = distances.argsort(axis=1, kind="stable")[:, : self.neighbors.shape[1]]
        self.neighbors[rows] = np.take_along_axis(neighbors, order, axis=1)
        self.distances[rows] = np.take_along_axis(distances, order, axis=1)


@dataclass(eq=False, repr=False)
class CoRegressor(SemiSupervisedRegressor):
    """Co-training for regression: the mean of two k-NN regressors that have taught each other.

    X must be dense, with at most 50,000 labeled rows.

    Parameters
    ----------
    n_neighbors : int, default=3
        k. With fewer labeled rows than this, their number.
    orders : pair of float, default=(2, 5)
        The order p of each regressor's Minkowski distance.
    pool_size : int, default=100
        The number of random unlabeled rows that a round chooses from.
    max_iter : int, default=100
        The limit on rounds. The fit ends earlier if neither regressor finds a row.
    preprocessing : "auto", None or transformer, default="auto"
    random_state : int, RandomState or None

    Attributes
    ----------
    pseudo_labels_ : ndarray of shape (2, n)
        The values that each regressor was taught, and NaN elsewhere.
    n_iter_ : int
        The number of rounds.

    References
    ----------
    Zhou and Li (2005). Semi-supervised regression with co-training.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [8.0], [9.0], [10.0]]
    >>> CoRegressor(1).fit_predict(X, [0.5, None, None, None, None, 7.5])
    array([0.5, 0.5, 0.5, 7.5, 7.5, 7.5])
    """

    n_neighbors: int = 3
    _: KW_ONLY
    orders: tuple[float, float] = (2, 5)
    pool_size: int = 100
    max_iter: int = 100
    preprocessing: Any = "auto"
    random_state: Seed = None

    _algorithm = "COREG, co-training of two nearest-neighbour regressors (Zhou and Li 2005)"

    def _fit_values(self, X: Any, y: Array) -> Array:
        self._check_parameters()
        X = dense(X).astype(float, copy=False)
        order = canonical_order(X)
        labeled, unlabeled = order[self.labeled_[order]], order[~self.labeled_[order]]
        queue = np.random.default_rng(self.random_state_).permutation(unlabeled)
        queue = queue[: self.pool_size + 2 * self.max_iter]  # the pool never gets further
        learners = [Learner(X, y, labeled, queue, self.n_neighbors, p) for p in self.orders]

        for self.n_iter_ in range(1, self.max_iter + 1):  # noqa: B020
            pool, updates = queue[: self.pool_size], []
            for teacher, student in (learners, learners[::-1]):
                if best := teacher.best_of(pool):
                    updates.append((student, best))
                    pool, queue = pool[pool != best[0]], queue[queue != best[0]]
            if not updates:
                break
            for student, best in updates:
                student.learn(*best)

        self.pseudo_labels_ = np.where(self.labeled_, np.nan, [h.y for h in learners])
        self._k = min(self.n_neighbors, len(labeled))
        self._regressors = [(X[h.known], h.y[h.known], h.p) for h in learners]
        values = y.copy()
        values[unlabeled] = self._predict_values(X[unlabeled])
        return values

    def _predict_values(self, X: Any) -> Array:
        Q = np.ascontiguousarray(dense(X), dtype=float)
        each = [y[nearest_rows(Q, rows, self._k, p)] for rows, y, p in self._regressors]
        return np.asarray(np.mean(each, axis=(0, 2)))

    def _check_parameters(self) -> None:
        for name in ("n_neighbors", "pool_size", "max_iter"):
            check_integer(name, getattr(self, name))
        if np.shape(self.orders) != (2,):
            raise ValueError(f"orders must be two numbers, got {self.orders!r}.")
        for p in self.orders:
            check_real("Each of orders", p, 1, ends="[]")
        if (l := self.labeled_.sum()) > MAX_LABELS:
            raise ValueError(
                f"CoRegressor is limited to {MAX_LABELS:,} labeled rows, and y has {l:,}. "
                "Use GraphRegressor, or a supervised regressor."
            )
