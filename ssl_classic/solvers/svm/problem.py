"""A transductive SVM's data, and the SVM that goes with any labeling of its pool."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Matrix, Sparse, dense, is_sparse, sample_rows
from ..precision import centred, in_working_precision, varying_columns
from .hinge import class_losses, class_scores, signs
from .squared_hinge import HingeSVM, SquaredHingeSVM
from .switching import assign, switch_pairs

#: From this many numbers on, the products with X run in single precision. The sums never do.
SINGLE_PRECISION_SIZE = 200_000


class Solution(NamedTuple):
    """The objective, weights and outputs of an SVM, and the pool's labels that it was fitted to."""

    objective: float
    theta: Array
    outputs: Array
    converged: bool
    labels: Array = np.empty(0, int)


@dataclass
class Problem:
    """Weighted rows phi, of which the ``pool`` is to be given to classes of the sizes ``counts``.

    The other fields are parameters of :class:`~ssl_classic.TransductiveSVM`. ``supervised`` is the
    SVM of the labeled rows, with the pool's labels by it. Each refit starts from the SVM before it.
    """

    phi: Matrix
    codes: Array
    weights: Array
    counts: Array
    kernel: str
    C: float
    C_unlabeled: float
    penalize_intercept: bool
    loss: str = "squared_hinge"
    tol: float = 1e-6
    stage_tol: float = 1e-3

    def __post_init__(self) -> None:
        self.pool, self._is_squared = pool_of(self.codes, self.weights), self.loss != "hinge"
        single_from = SINGLE_PRECISION_SIZE if self._is_squared else np.inf
        if self.kernel == "linear":
            self.X, self._columns, self._mean = _working_form(self.phi, single_from)
        else:
            self.X = self.phi if self._is_squared else self.phi.astype(float, copy=False)
            self._columns, self._mean = np.full(self.X.shape[1], True), np.zeros(self.X.shape[1])
        self.origin = np.append(-self._mean, 1) if self.penalize_intercept else None

        solver, labeled = SquaredHingeSVM if self._is_squared else HingeSVM, self.codes >= 0
        Y = signs(self.codes[labeled], len(self.counts))
        start, self.svm = (solver(X, len(Y), self.origin) for X in (self.X[labeled], self.X))
        costs = np.array([self.C, self.C_unlabeled]) * (self.svm.variance or 1)
        if not 1e-20 < costs[0] <= costs.max() < 1e20:
            raise ValueError(
                f"C and C_unlabeled, times the variance of the features, are {costs[0]:.3g} and "
                f"{costs[1]:.3g}: too far from 1 to compute with. Rescale X or leave them None."
            )
        tol = max(self.tol, self.stage_tol if len(self.pool) else 0)
        is_done = start.fit(Y, self.C * self.weights[labeled], tol)
        self.svm.move_to(start.theta)
        labels = assign(self.scores(self.svm.outputs), self.counts)
        self.supervised = Solution(start.objective, start.theta, self.svm.outputs, is_done, labels)

    def sample(self, size: int) -> "Problem":
        """Return the problem in which ``size`` rows stand for the pool."""
        pool, u = self.pool[sample_rows(self.X[self.pool], size)], len(self.pool)
        rows = np.append(np.flatnonzero(self.codes >= 0), pool)
        phi, codes = self.phi[rows], self.codes[rows]
        weights = self.weights[rows] * np.where(codes < 0, u / size, 1)
        counts = np.diff(np.cumsum(self.counts) * size // u, prepend=0)
        return replace(self, phi=phi, codes=codes, weights=weights, counts=counts)

    def follow(self, sample: "Problem", solution: Solution) -> Array:
        """Start from the SVM of a :meth:`sample`, and return the pool's labels by it."""
        W, b = sample.linear_model(solution)
        W = W[:, self._columns]
        self.svm.move_to(np.column_stack([W, b + W @ self._mean]))
        scores = self.scores(self.svm.outputs)
        is_balanced = np.all(np.bincount(solution.labels, minlength=len(scores)) == sample.counts)
        return assign(scores, self.counts) if is_balanced else scores.argmax(axis=0)

    def complete(self, labels: Array) -> Array:
        """Return every row's class, given those of the pool."""
        codes = self.codes.copy()
        codes[self.pool] = labels
        return codes

    def costs(self, pool_costs: Array | float) -> Array:
        """Return every row's cost, given that of the pool's rows."""
        costs = self.C * self.weights
        costs[self.pool] = pool_costs * self.weights[self.pool]
        return costs

    def scores(self, outputs: Array) -> Array:
        """Return the pool's (K, u) class scores, given the outputs of all rows."""
        return class_scores(outputs.take(self.pool, axis=1))

    def refit(self, labels: Array, cost: Array | float, max_steps: int = 10_000) -> Solution:
        """Move the SVM towards the best one for these labels, at one C* or at each class's."""
        svm, Y = self.svm, signs(self.complete(labels), len(self.counts))
        costs = self.costs(np.broadcast_to(cost, len(self.counts))[labels])
        converged = svm.fit(Y, costs, self.tol, max_steps)
        return Solution(svm.objective, svm.theta, svm.outputs, converged, labels)

    def switched(self, solution: Solution, max_switches: int | None) -> Array:
        """Return the labels after pairs of rows that both have a loss trade them, if that pays."""
        losses = class_losses(solution.outputs.take(self.pool, axis=1), self._is_squared)
        labels = solution.labels.copy()
        rows = np.flatnonzero(np.take_along_axis(losses, labels[None], axis=0)[0] > 0)
        movable, gains = labels[rows], losses.take(rows, axis=1) * -self.weights[self.pool[rows]]
        switch_pairs(gains, movable, max_switches)
        labels[rows] = movable
        return labels

    def linear_model(self, solution: Solution) -> tuple[Array, Array]:
        """Return W and b for the rows as they were given."""
        W = np.zeros((len(solution.theta), len(self._columns)))
        W[:, self._columns] = solution.theta[:, :-1]
        b = solution.theta @ np.append(-self._mean, 1)
        return W, b - b.mean() if len(b) > 2 else b  # the joint loss leaves a common shift free


def _working_form(X: Matrix, single_from: float) -> tuple[Matrix, Array, Array]:
    """Return the columns of X that are not all zero, less a mean if dense; their mask; the mean.

    The problem stays the same. The search's path depends on the solver's, so dense or sparse
    storage is chosen by the density of X, whichever was given.
    """
    if is_sparse(X):
        used = np.bincount(X.indices, X.data != 0, X.shape[1]) > 0
    else:
        used = varying_columns(X) | (X[0] != 0)
    used[0] |= not used.any()
    X = X if used.all() else X[:, used]
    if 5 * np.count_nonzero((X.data if is_sparse(X) else X) != 0) < X.shape[0] * X.shape[1]:
        return in_working_precision(Sparse(X), single_from), used, np.zeros(X.shape[1])
    X, mean = centred(dense(X), single_from)
    return X, used, mean


def pool_of(codes: Array, weights: Array) -> Array:
    """Return the unlabeled rows that have a weight."""
    return np.flatnonzero((codes < 0) & (weights > 0))
