"""The Laplacian SVM: manifold regularisation with the squared hinge loss, trained in the primal.

For each class against the rest, with y = +1 or -1, Melacci and Belkin minimise

    sum_labeled max(0, 1 - y_i f(x_i))^2  +  gamma_A |w|^2  +  gamma_I f' L f.

On the rows inside the margin, y f < 1, the loss is (y - f)^2. A step of Newton's method is thus
Laplacian RLS on those rows alone, and the fit ends when a step leaves them the same.
"""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

import numpy as np

from ...arrays import Array, Matrix
from ...base import IterativeClassifier, Step, Steps
from ...parameters import check_integer
from ...solvers.svm.hinge import line_search, signs
from ...solvers.threads import in_threads
from .manifold import ManifoldClassifier, Problem


class Iterate(NamedTuple):
    """One class's weights and intercept, their objective, and whether that is the minimum."""

    w: Array
    b: Array
    objective: float
    done: bool


class ChangingRows:
    """Callable: w and b of Laplacian RLS with a free b, for weights c that change in few rows."""

    def __init__(self, problem: Problem) -> None:
        self.problem, self._c, self._scatter = problem, np.zeros(problem.Phi.shape[0]), None

    def __call__(self, Y: Array, c: Array) -> tuple[Array, Array]:
        problem, change, self._c = self.problem, c - self._c, c
        centered = problem._replace(center=problem.Phi.T @ c / c.sum())
        if not isinstance(problem.S, np.ndarray):
            return centered.solve(Y, c, True)
        if np.count_nonzero(change) < np.count_nonzero(c):
            self._scatter = self._scatter + problem.scatter(change)
        else:
            self._scatter = problem.scatter(c)
        shift = centered.center - problem.center
        return centered.solve(Y, c, True, self._scatter - np.outer(c.sum() * shift, shift))


def newton(solve: ChangingRows, y: Array, c: Array, w: Array, b: Array) -> Iterator[Iterate]:
    """Yield the iterates from (w, b) to the minimum. Row i's loss weighs c_i."""
    problem, done = solve.problem, False
    while True:
        slack = 1 - y * (problem.Phi @ w + b)
        objective = float(c @ np.maximum(slack, 0) ** 2 + w @ problem.penalty(w))
        yield Iterate(w, b, objective, done)
        if done:
            return
        inside = (c > 0) & (slack > 0)
        # With no row inside the margin, only the penalty is left.
        goal_w, goal_b = solve(y[:, None], c * inside) if inside.any() else (0, b)
        dw, db = np.ravel(goal_w) - w, np.sum(goal_b) - b
        rate, pull = y * (problem.Phi @ dw + db), 2 * problem.penalty(dw)
        is_final = np.array_equal(inside, (c > 0) & (slack > rate))
        size = 1.0 if is_final else line_search(slack, rate, c, w @ pull, dw @ pull)[0]
        w, b, done = w + size * dw, b + size * db, is_final or size == 0


@dataclass(eq=False, repr=False, kw_only=True)
class LaplacianSVM(ManifoldClassifier, IterativeClassifier):
    """A support vector machine with a penalty for varying along the edges of a graph.

    Minimises  mean squared hinge loss + ridge * |f|^2 + smoothness * f' L f / (total edge weight),
    for each class against the rest. ``fit``'s ``sample_weight`` weighs the labeled rows.

    Parameters
    ----------
    graph, kernel, ridge, smoothness, power, gamma, normalization
        As in :class:`LaplacianRLS`.
    class_shares, max_landmarks, max_samples, preprocessing, random_state
        Likewise.
    max_iter : int, default=100
        The limit on Newton steps.
    verbose : bool, default=False

    Attributes
    ----------
    support_ : ndarray
        The labeled rows that lie inside some class's margin. No other label affects the fit.
    graph_, class_shares_, shift_, gamma_
        As in :class:`LaplacianRLS`.

    References
    ----------
    Belkin, Niyogi and Sindhwani (2006). Manifold regularization: a geometric framework for
    learning from labeled and unlabeled examples.
    Melacci and Belkin (2011). Laplacian support vector machines trained in the primal.

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from ssl_classic import hide_labels
    >>> X, y = make_moons(200, noise=0.05, random_state=0)
    >>> LaplacianSVM().fit(X, hide_labels(y, per_class=1, random_state=0)).score(X, y)
    1.0
    """

    max_iter: int = 100
    verbose: bool = False

    _algorithm = "the Laplacian SVM with the squared hinge loss (Melacci and Belkin 2011)"
    _published = ManifoldClassifier._published | {"normalization": None, "class_shares": "labels"}

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        check_integer("max_iter", self.max_iter)
        problem, labeled = self._state_problem(X, self.labeled_), np.flatnonzero(self.labeled_)
        Y = signs(codes[labeled], len(self.classes_))
        c = self._class_costs(X, codes, sample_weight)
        solve = ChangingRows(problem)
        w, b = solve(Y.T, c)  # the first step is the same solve for every class

        def run(k: int) -> list[Iterate]:
            return list(islice(newton(copy(solve), Y[k], c, w[:, k], b[k]), self.max_iter))

        runs = list(in_threads(run, range(len(Y))))
        for step in range(max(map(len, runs))):
            ws, bs, objectives, done = zip(*(r[min(step, len(r) - 1)] for r in runs), strict=True)
            w, b, self.converged_ = np.column_stack(ws), np.hstack(bs), all(done)
            self._adopt(problem, w, b)
            self.shift_ = np.zeros(len(self.classes_))
            self.support_ = labeled[(c > 0) & np.any(Y.T * (problem.Phi @ w + b) < 1, axis=1)]
            yield Step(sum(objectives))
        self._settle_shift(X, codes)
        return None
