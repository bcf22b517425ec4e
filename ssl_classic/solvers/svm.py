"""Linear SVMs with the squared hinge loss, refitted cheaply when labels or costs change.

    minimise  |W|^2 / 2 + sum_k sum_i cost_i max(0, 1 - Y_ki (W_k . x_i + b_k))^2

The objective is piecewise quadratic, and only the rows inside the margin shape its Hessian. The
solver is conjugate gradients, preconditioned by that Hessian as it stood when last factorised.
It factorises again once the steps since then have cost as much as a factorisation. On a small
problem that is every step, which is the finite Newton method of Keerthi and DeCoste (2005); on a
wide one it is never, and a step is just two products with X.
"""

import numpy as np
from scipy import sparse
from scipy.linalg import lapack

from ..arrays import Array, Matrix, row_blocks

_MAX_FACTORISED_FEATURES = 4000


def signs(codes: Array, n_classes: int) -> Array:
    """Return the targets Y: a row for each class against the rest, or one row for two classes."""
    classes = np.arange(1 if n_classes == 2 else 0, n_classes)
    return 2.0 * (codes == classes[:, None]) - 1


def margins(outputs: Array) -> Array:
    """Return a row of scores for each class, also when two classes share one output."""
    return np.concatenate([-outputs, outputs]) if len(outputs) == 1 else outputs


def class_losses(outputs: Array) -> Array:
    """Return the loss that each data row would have in each class, up to a constant a row."""
    f = margins(outputs)
    as_member = np.maximum(0, 1 - f) ** 2
    return as_member if len(outputs) == 1 else as_member - np.maximum(0, 1 + f) ** 2


def svm_dtype(n_entries: int) -> type:
    """Return the precision for an X of this size. Only the products use it, never the sums."""
    return np.float32 if n_entries >= 200_000 else np.float64


class SquaredHingeSVM:
    """``n_outputs`` SVMs on the same rows, each fit starting from the one before.

    Parameters
    ----------
    X : array or CSR array of shape (n, d)
        Products with it run in its own precision.
    origin : ndarray of shape (d + 1,), optional
        Adds |theta @ origin|^2 / 2 to the objective. (0, ..., 0, 1) penalises the intercept, as
        LIBLINEAR does; another vector does so for an X that has been shifted and scaled since.
    start : ndarray of shape (n_outputs, d + 1), optional

    Attributes
    ----------
    theta : ndarray of shape (n_outputs, d + 1)
        W, then b in the last column.
    outputs : ndarray of shape (n_outputs, n)
    objective : float
    """

    def __init__(
        self, X: Matrix, n_outputs: int, origin: Array | None = None, start: Array | None = None
    ) -> None:
        n, d = X.shape
        self._X, self._X_transposed = X, X.T
        self._origin = origin
        self._factor: Array | None = None
        self._credit = 0.0
        self.n_steps = 0
        self.theta = np.zeros((n_outputs, d + 1)) if start is None else start
        self.outputs = np.zeros((n_outputs, n)) if start is None else self._outputs_of(start)
        self.objective = np.inf
        self._previous: tuple[Array, Array, float] | None = None

    def fit(self, Y: Array, cost: Array, tol: float, max_steps: int = 10_000) -> bool:
        """Descend until a step gains less than the share ``tol``; False if the steps ran out.

        Y holds -1 and +1 in the shape of ``outputs``, and ``cost`` one number a row.
        """
        return any(self._step(Y, cost) <= tol * self.objective for _ in range(max_steps))

    def _step(self, Y: Array, cost: Array) -> float:
        """Minimise along one direction, and return the gain."""
        self.n_steps += 1
        shortfall = 1 - Y * self.outputs
        inside = shortfall > 0
        curvature = inside * (2 * cost)
        force = curvature * shortfall
        pull = self._penalty_gradient(self.theta)
        before = (np.vdot(pull, self.theta) + np.vdot(force, shortfall)) / 2
        force *= Y
        descent = -pull
        descent[:, :-1] += (self._X_transposed @ force.astype(self._X.dtype).T).T
        descent[:, -1] += force.sum(axis=1)

        self._factorise_when_due(curvature, cost)
        direction = self._conjugate(descent, self._precondition(descent, cost))
        change = self._outputs_of(direction)
        size, loss = _line_search(
            shortfall,
            Y * change,
            cost,
            np.vdot(pull, direction),
            np.vdot(self._penalty_gradient(direction), direction),
        )
        self.theta = self.theta + size * direction
        self.outputs = self.outputs + size * change
        self.objective = float(np.vdot(self._penalty_gradient(self.theta), self.theta) / 2 + loss)
        return float(before - self.objective)

    def _penalty_gradient(self, theta: Array) -> Array:
        gradient = theta.copy()
        gradient[:, -1] = 0
        if self._origin is not None:
            gradient += np.outer(theta @ self._origin, self._origin)
        return gradient

    def _outputs_of(self, theta: Array) -> Array:
        product = self._X @ theta[:, :-1].astype(self._X.dtype).T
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
            return lapack.dpotrs(self._factor, descent.T, lower=True)[0].T
        # Scale the intercept as if its column of ones had the size of the data's main direction.
        direction = descent.copy()
        penalty = 0 if self._origin is None else self._origin[-1] ** 2
        direction[:, -1] *= (1 + 0.02 * cost.sum()) / (penalty + 2 * cost.sum())
        return direction

    def _factorise_when_due(self, curvature: Array, cost: Array) -> None:
        """Work is counted in multiplications of a matrix product, which runs fastest."""
        X, d = self._X, self._X.shape[1]
        if d > _MAX_FACTORISED_FEATURES:
            return
        weights = curvature.mean(axis=0)  # the outputs share one factor
        self._credit += (16 + 2 * len(curvature)) * X.size + 3e6
        if self._credit < np.count_nonzero(weights) * d**2 / 2 + d**3 / 2:
            return
        H = weighted_gram(X, weights)
        H.flat[:: d + 2] *= 1 + 100 * np.finfo(X.dtype).eps  # outweighs rounding
        H.flat[: -1 : d + 2] += 1
        H[-1, -1] = H[-1, -1] or cost.max()  # no row is inside the margin
        if self._origin is not None:
            H += np.outer(self._origin, self._origin)
        factor, failed = lapack.dpotrf(H.T, lower=True, overwrite_a=True, clean=False)
        self._factor = None if failed else factor
        self._credit, self._previous = 0.0, None


def weighted_gram(X: Matrix, weights: Array) -> Array:
    """Return sum_i weight_i [x_i, 1] [x_i, 1]'."""
    d = X.shape[1]
    rows = np.flatnonzero(weights)
    H = np.zeros((d + 1, d + 1))
    for block in row_blocks(len(rows), d, 2**21):
        chosen = rows[block]
        root = np.sqrt(weights[chosen]).astype(X.dtype)
        A = X[chosen].toarray() if sparse.issparse(X) else X[chosen]
        A *= root[:, None]
        H[:d, :d] += A.T @ A
        H[d, :d] += root @ A
    H[:d, d], H[d, d] = H[d, :d], weights.sum()
    return H


def _line_search(
    shortfall: Array, rate: Array, cost: Array, slope: float, bend: float
) -> tuple[float, float]:
    """Minimise  slope t + bend t^2 / 2 + sum cost max(0, shortfall - t rate)^2  over t >= 0.

    Returns t and the sum there. The derivative is piecewise linear: Newton's method finds its
    root in a step or two, and bisection takes over if a step leaves the bracket.
    """
    weighted_rate = 2 * cost * rate
    stiffness = weighted_rate * rate
    size, low, high, enough = 0.0, 0.0, np.inf, 0.0
    for _ in range(60):
        slack = np.maximum(shortfall - size * rate, 0)
        derivative = slope + size * bend - np.vdot(weighted_rate, slack)
        if size == 0:
            enough = -1e-2 * derivative
        if enough <= 0 or abs(derivative) <= enough:
            break
        low, high = (size, high) if derivative < 0 else (low, size)
        second = bend + np.vdot(stiffness, np.sign(slack))
        size = size - derivative / second if second > 0 else np.inf
        if not low < size < high:
            size = (low + high) / 2 if high < np.inf else 2 * low + 1
    else:
        size, slack = low, np.maximum(shortfall - low * rate, 0)
    return size, float(np.vdot(cost * slack, slack))
