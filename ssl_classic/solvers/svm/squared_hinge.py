"""Linear SVMs with the squared hinge loss, refitted cheaply when labels or costs change.

    minimise  |W|^2 / 2 + sum_i cost_i sum L(margins of row i),   with outputs W x + b

``hinge`` defines the margins and L. The objective is piecewise quadratic, and only the rows
inside the margin shape its Hessian.

The solver is conjugate gradients, preconditioned by that Hessian as it stood when last factorised.
It factorises again once the steps since then have cost as much as a factorisation. On a small
problem that is every step, which is the finite Newton method of Keerthi and DeCoste (2005); on a
wide one it is never, and a step is just two products with X.
"""

import numpy as np
from scipy.linalg import lapack

from ...arrays import Array, Matrix, dense, row_blocks, row_norms
from ..products import times, transposed_times
from ..threads import in_threads
from .hinge import line_search, margin_costs, margins, margins_transposed

_MAX_FACTORISED_FEATURES = 4000
#: Up to this many weights the Hessian couples the classes. Beyond, they share one block.
_MAX_COUPLED_WEIGHTS = 150


class SquaredHingeSVM:
    """An SVM on fixed rows, each fit starting from the one before.

    Parameters
    ----------
    X : array or CSR array of shape (n, d)
        Products with it run in its own precision.
    origin : ndarray of shape (d + 1,), optional
        Adds |theta @ origin|^2 / 2 to the objective. (0, ..., 0, 1) penalises the intercept, as
        LIBLINEAR does; another vector does so for an X that has been shifted since.

    Attributes
    ----------
    theta : ndarray of shape (n_outputs, d + 1)
        W, then b in the last column.
    outputs : ndarray of shape (n_outputs, n)
    objective : float
    variance : float
        The total variance of X.
    """

    #: :class:`HingeSVM` adds to each margin's shortfall, and squares it only up to a width.
    _shift: Array | float = 0.0
    _width = np.inf

    def __init__(self, X: Matrix, n_outputs: int, origin: Array | None = None) -> None:
        n, d = X.shape
        self._X, self._origin, self._credit, self.objective = X, origin, 0.0, np.inf
        self._factor: Array | None = None
        self._mean = (np.full(n, 1 / n, X.dtype) @ X).astype(float)
        squares = row_norms(X, squared=True).mean(dtype=float)
        self.variance = max(float(squares - self._mean @ self._mean), 0.0)
        self.theta, self.outputs = np.zeros((n_outputs, d + 1)), np.zeros((n_outputs, n))
        self._previous: tuple[Array, Array, float] | None = None

    def move_to(self, theta: Array) -> None:
        """Start the next fit from these weights."""
        self.theta, self.outputs, self._previous = theta, self._outputs_of(theta), None

    def fit(self, Y: Array, cost: Array, tol: float, max_steps: int = 10_000) -> bool:
        """Descend until a step gains less than the share ``tol``; False if the steps ran out.

        Y holds -1 and +1 in the shape of ``outputs``, and ``cost`` one number a row.
        """
        return any(self._step(Y, cost) <= tol * self.objective for _ in range(max_steps))

    def _step(self, Y: Array, cost: Array) -> float:
        """Minimise along one direction, and return the gain."""
        costs = margin_costs(Y, cost)
        shortfall = 1 + self._shift - margins(Y, self.outputs)
        slack = shortfall.clip(0, self._width)
        curvature, force = (slack == shortfall) * costs, costs * slack
        pull = self._penalty_gradient(self.theta)
        before = self._penalty(self.theta) + 2 * np.vdot(force, shortfall) - np.vdot(force, slack)
        curvature *= 2
        force = margins_transposed(Y, 2 * force)
        descent = -pull
        descent[:, :-1] += transposed_times(force.astype(self._X.dtype).T, self._X)
        descent[:, -1] += force.sum(axis=1)

        self._factorise_when_due(Y, curvature, cost)
        direction = self._conjugate(descent, self._precondition(descent, cost))
        change = self._outputs_of(direction)
        slope, bend = float(np.vdot(pull, direction)), 2 * self._penalty(direction)
        size, loss = line_search(shortfall, margins(Y, change), costs, slope, bend, self._width)
        self.theta = self.theta + size * direction
        self.outputs = self.outputs + size * change
        self.objective = self._penalty(self.theta) + loss
        return float(before - self.objective)

    def _penalty(self, theta: Array) -> float:
        return float(np.vdot(self._penalty_gradient(theta), theta) / 2)

    def _penalty_gradient(self, theta: Array) -> Array:
        gradient = theta.copy()
        gradient[:, -1] = 0
        if self._origin is not None:
            gradient += (theta @ self._origin)[:, None] * self._origin
        return gradient

    def _outputs_of(self, theta: Array) -> Array:
        product = times(self._X, theta[:, :-1].astype(self._X.dtype).T)
        return np.add(product.T, theta[:, -1:], order="C")

    def _conjugate(self, descent: Array, direction: Array) -> Array:
        """Add a share of the last direction, by Polak and Ribiere's rule."""
        norm = float(np.vdot(descent, direction))
        if self._previous is not None:
            old_descent, old_direction, old_norm = self._previous
            share = (norm - np.vdot(old_descent, direction)) / old_norm
            if share > 0 and share * np.vdot(descent, old_direction) > -norm / 2:
                direction = direction + share * old_direction
        self._previous = (descent, direction, norm) if norm > 0 else None
        return direction

    def _precondition(self, descent: Array, cost: Array) -> Array:
        if self._factor is not None:
            columns = descent.reshape(-1, len(self._factor)).T
            return lapack.dpotrs(self._factor, columns, lower=True)[0].T.reshape(descent.shape)
        # Centre the rows, and give the intercept's column the size of their main direction.
        direction = descent.copy()
        direction[:, :-1] -= descent[:, -1:] * self._mean
        penalty = 0 if self._origin is None else self._origin[-1] ** 2
        direction[:, -1] *= (1 + 0.02 * self.variance * cost.sum()) / (penalty + 2 * cost.sum())
        direction[:, -1] -= direction[:, :-1] @ self._mean
        return direction

    def _factorise_when_due(self, Y: Array, curvature: Array, cost: Array) -> None:
        """Work is counted in multiplications of a matrix product, which runs fastest."""
        X, (K, size) = self._X, self.theta.shape
        if size > _MAX_FACTORISED_FEATURES:
            return
        coupled = K > 1 and K * size <= _MAX_COUPLED_WEIGHTS
        n_blocks = K if coupled else 1
        order = n_blocks * size
        n_terms = np.count_nonzero(curvature if coupled else curvature.any(axis=0))
        self._credit += (2 + K) * X.size + 100 * Y.size + 5e5
        if self._credit < (n_terms + order) * order**2:
            return

        if coupled:
            H = _coupled_gram(X, Y, curvature)
        else:  # a margin adds curvature to two classes, spread over K - 1 directions
            H = weighted_gram(X, curvature.sum(axis=0) * (1 if K == 1 else 2 / (K - 1)))
        H.flat[:: order + 1] *= 1 + 100 * np.finfo(X.dtype).eps  # outweighs rounding
        H.flat[:: order + 1] += np.tile(np.append(np.ones(size - 1), 1e-3 * cost.max()), n_blocks)
        if self._origin is not None:
            H += np.kron(np.eye(n_blocks), np.outer(self._origin, self._origin))
        factor, failed = lapack.dpotrf(H.T, lower=True, overwrite_a=True, clean=False)
        self._factor = None if failed else factor
        self._credit, self._previous = 0.0, None


class HingeSVM(SquaredHingeSVM):
    """The same with the plain hinge loss, by the augmented Lagrangian method.

    With a multiplier in [0, cost] for each margin, the Lagrangian is a shifted Huber loss, which
    the steps above minimise. Its slope there is the next multiplier. That repeats until the
    multipliers settle, and the Huber width is reduced whenever they do so too slowly.
    """

    #: Each margin's multiplier, as a share of its cost.
    _multipliers: Array | float = 0.0

    def fit(self, Y: Array, cost: Array, tol: float, max_steps: int = 10_000) -> bool:
        """Fit until no margin is off by more than about ``tol``, whatever ``max_steps`` is."""
        costs, reach = margin_costs(Y, cost), cost.max() * (self.variance or 1)
        width, unit, before = reach / 10, min(1, reach), np.inf
        for _ in range(50):
            self._width, self._shift, self._previous = width, width * self._multipliers, None
            super().fit(Y, cost / (2 * width), 1e-4 * tol)
            shortfall = 1 - margins(Y, self.outputs)
            slack = np.clip(shortfall + self._shift, 0, width)
            self._multipliers = slack / width
            violation = np.abs(slack - self._shift)[costs > 0].max()
            if converged := violation <= tol * unit:
                break
            if violation > before / 4:
                width = max(width / 4, 1e-4 * unit)
            before = violation
        self.objective = self._penalty(self.theta) + float(np.vdot(costs, shortfall.clip(0)))
        return bool(converged)


def _coupled_gram(X: Matrix, Y: Array, curvature: Array) -> Array:
    """Return the Hessian of the multiclass loss in all the weights, class after class."""
    K, size = len(Y), X.shape[1] + 1
    own, (rivals, rows) = Y.argmax(axis=0), np.nonzero(curvature)
    H = np.zeros((K * size, K * size))
    for block in row_blocks(len(rows), K * size):
        k, i = rivals[block], rows[block]
        x = np.column_stack([dense(X[i]), np.ones(len(i))])
        x *= np.sqrt(curvature[k, i])[:, None]
        A = np.zeros((len(i), K, size))  # the gradient of each margin
        A[np.arange(len(i)), own[i]], A[np.arange(len(i)), k] = x, -x
        A = A.reshape(len(i), -1)
        H += A.T @ A
    return H


def weighted_gram(X: Matrix, weights: Array) -> Array:
    """Return sum_i weight_i [x_i, 1] [x_i, 1]'."""
    d, rows = X.shape[1], np.flatnonzero(weights)

    def of_block(block: slice) -> tuple[Array, Array]:
        A, root = dense(X[rows[block]]), np.sqrt(weights[rows[block]]).astype(X.dtype)
        A *= root[:, None]
        return A.T @ A, root @ A

    H = np.zeros((d + 1, d + 1))
    for squares, sums in in_threads(of_block, row_blocks(len(rows), d, max(2**21, d * d))):
        H[:d, :d] += squares
        H[d, :d] += sums
    H[:d, d], H[d, d] = H[d, :d], weights.sum()
    return H
