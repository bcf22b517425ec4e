"""The squared hinge SVM as a CVXPY program, compiled once and solved for many labels."""

import numpy as np
from scipy import linalg

from ...arrays import Array, Matrix, dense
from .hinge import margin_costs, margins
from .problem import Solution


class SVMProgram:
    """Minimise |W|^2 / 2 + |slack|^2 subject to slack >= sqrt(cost) (1 - margins).

    The parameters are those of :class:`~ssl_classic.solvers.svm.squared_hinge.SquaredHingeSVM`.
    """

    def __init__(self, X: Matrix, n_outputs: int, origin: Array | None = None) -> None:
        import cvxpy as cp

        X = dense(X).astype(float)
        self._unit = unit = float(np.sqrt(X.var(axis=0).sum())) or 1.0  # CVXPY wants sizes near 1
        X /= unit
        n, d = X.shape
        # The best weights lie in the span of the rows, which is smaller when X is wide.
        spanning = X if origin is None else np.vstack([X, origin[:-1]])
        self._basis = linalg.qr(spanning.T, mode="economic")[0] if d > n else np.eye(d)
        self._X = X @ self._basis

        self._W = cp.Variable((n_outputs, self._X.shape[1]))
        self._b = cp.Variable((n_outputs, 1))
        # Labels enter only as factors of the outputs, which lets CVXPY reuse its compilation.
        self._factors = root_cost, signed, own = [cp.Parameter((n_outputs, n)) for _ in range(3)]
        slack = cp.Variable((n_outputs, n))
        outputs = self._W @ self._X.T + self._b @ np.ones((1, n))
        self._penalty = cp.sum_squares(self._W) / 2
        if origin is not None:
            at_origin = self._W @ (origin[:-1] @ self._basis) + self._b[:, 0] * origin[-1] * unit
            self._penalty += cp.sum_squares(at_origin) / 2
        scaled_margins, constraints = cp.multiply(signed, outputs), []
        if n_outputs > 1:  # f_y - f_k; a shift of all the intercepts would change nothing
            scaled_margins += np.ones((n_outputs, n_outputs)) @ cp.multiply(own, outputs)
            constraints.append(cp.sum(self._b) == 0)
        constraints.append(slack >= root_cost - scaled_margins)
        self._program = cp.Problem(cp.Minimize(self._penalty + cp.sum_squares(slack)), constraints)

    def solve(self, Y: Array, cost: Array) -> Solution:
        """Fit to labels Y of -1 and +1. A row of zero cost is left out."""
        cost = cost * self._unit**2
        patterns = margin_costs(Y, np.ones(len(cost))), Y if len(Y) == 1 else -np.abs(Y), Y > 0
        for factor, pattern in zip(self._factors, patterns, strict=True):
            factor.value = np.sqrt(cost) * pattern
        # An absolute tolerance would end the solve early where small costs make a small minimum.
        self._program.solve(solver="CLARABEL", tol_gap_abs=1e-9 * min(1.0, cost.max()))
        if self._program.status not in ("optimal", "optimal_inaccurate"):
            raise ValueError(
                f"CVXPY could not solve the SVM ({self._program.status}): C is too large for "
                "the scale of X."
            )
        W, b = self._W.value, self._b.value
        outputs = W @ self._X.T + b
        loss = np.vdot(margin_costs(Y, cost), np.maximum(0, 1 - margins(Y, outputs)) ** 2)
        objective = float(self._penalty.value + loss) / self._unit**2
        theta = np.hstack([W @ self._basis.T / self._unit, b])
        return Solution(objective, theta, outputs, self._program.status == "optimal")
