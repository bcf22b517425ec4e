"""The transductive SVM as the textbook defines it: the best of all labelings of the pool.

The objective is that of ``tsvm``. Branch and bound labels one pool row at a time. An SVM fitted
to the rows labeled so far ignores the loss of the others, so its objective is a lower bound for
every way to finish the labeling. Where that bound reaches the best complete labeling known, the
whole branch is dropped. CVXPY solves each SVM.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ...arrays import Array, Matrix
from ...base import IterativeClassifier
from ...labels import UNLABELED, class_counts
from ...parameters import check_integer
from ...solvers.svm import class_losses, signs
from ...solvers.svm_program import SVMProgram
from .tsvm_problem import Problem, Solution, TransductiveSVMMixin
from .tsvm_search import LabelSearch

MAX_UNLABELED = 50
MAX_ROWS = 1000


def branch_and_bound(
    problem: Problem, labels: Array, max_nodes: int, on_node: Callable[[Solution], None]
) -> tuple[Solution, float]:
    """Return the best solution, and a proven lower bound that meets it unless nodes ran out.

    ``labels`` is a first guess: the better it is, the more branches are dropped.
    """
    n_classes, costs = len(problem.counts), problem.costs(problem.C_unlabeled)
    program = SVMProgram(problem.features, len(problem.start), problem.origin)

    def relax(labels: Array) -> Solution:
        codes = problem.codes.copy()
        codes[problem.pool] = labels
        fit = program.solve(signs(codes, n_classes), costs * (codes != UNLABELED))
        return Solution(fit.objective, labels, fit.theta, fit.outputs)

    best = relax(labels)
    on_node(best)
    # Each entry is a partial labeling with its parent's bound.
    stack = [(0.0, np.full(len(labels), UNLABELED))] if problem.C_unlabeled > 0 else []
    for _ in range(max_nodes):
        while stack and stack[-1][0] >= (1 - 1e-7) * best.objective:
            stack.pop()
        if not stack:
            break
        node = relax(stack.pop()[1])
        if node.objective < (1 - 1e-7) * best.objective:
            if np.all(node.labels != UNLABELED):
                best = node
            else:
                stack += [(node.objective, child) for child in branch(problem, node)]
        on_node(best)
    return best, min([best.objective, *(bound for bound, _ in stack)])


def branch(problem: Problem, node: Solution) -> list[Array]:
    """Label one more row in every way that the class sizes allow, the most promising last.

    The row is the one whose second choice costs most, since that branch is soonest dropped.
    """
    room = problem.counts - class_counts(node.labels, len(problem.counts))
    classes, free = np.flatnonzero(room), np.flatnonzero(node.labels == UNLABELED)
    if len(classes) == 1:
        return [np.where(node.labels == UNLABELED, classes[0], node.labels)]
    losses = class_losses(node.outputs[:, problem.pool[free]])[classes]
    chosen = np.sort(losses, axis=0)[1].argmax()
    is_chosen = np.arange(len(node.labels)) == free[chosen]
    return [np.where(is_chosen, k, node.labels) for k in classes[np.argsort(-losses[:, chosen])]]


class ExactTransductiveSVM(TransductiveSVMMixin, IterativeClassifier):
    """The global optimum of :class:`TransductiveSVM`'s objective, for a small pool.

    The work can double with each unlabeled row. More than 50 of them, or more than 1,000 rows in
    all, are refused.

    Parameters
    ----------
    kernel, C, C_unlabeled, class_balance, gamma, penalize_intercept
        As in :class:`TransductiveSVM`. The class shares, given or estimated, are kept exactly.
    max_nodes : int, default=50000
        The most SVMs to solve. At this limit the fit warns and keeps the best labeling found.
    verbose : bool, default=False

    Attributes
    ----------
    objective_ : float
    lower_bound_ : float
        No labeling has a lower objective. It equals ``objective_`` if ``converged_``.
    n_iter_ : int
        The number of SVMs solved.
    labeling_, coef_, intercept_, C_, C_unlabeled_, gamma_
        As in :class:`TransductiveSVM`.

    References
    ----------
    Chapelle, Sindhwani and Keerthi (2006), Branch and bound for semi-supervised support vector
    machines.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [6.0], [7.0], [8.0]]
    >>> model = ExactTransductiveSVM().fit(X, ["left", None, None, None, None, "right"])
    >>> model.transduction_.tolist(), model.converged_
    (['left', 'left', 'left', 'right', 'right', 'right'], True)
    """

    _score_kind = "margins"
    _accepts_sparse = True

    def __init__(
        self,
        kernel: str = "linear",
        C: float | None = None,
        C_unlabeled: float | None = None,
        class_balance: Any = None,
        *,
        gamma: float | None = None,
        penalize_intercept: bool | None = None,
        max_nodes: int = 50_000,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.C_unlabeled = C_unlabeled
        self.class_balance = class_balance
        self.gamma = gamma
        self.penalize_intercept = penalize_intercept
        self.max_nodes = max_nodes
        self.verbose = verbose

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        check_integer("max_nodes", self.max_nodes)
        u = np.count_nonzero(codes == UNLABELED)
        if u > MAX_UNLABELED or len(codes) > MAX_ROWS:
            raise ValueError(
                f"ExactTransductiveSVM takes at most {MAX_UNLABELED} unlabeled rows and "
                f"{MAX_ROWS:,} rows in all, got {u:,} and {len(codes):,}. Use TransductiveSVM, "
                "which searches locally."
            )
        problem = self._state_problem(X, codes, MAX_ROWS, None)

        # Local search only supplies the first guess, so its seed does not affect the optimum.
        search = LabelSearch(problem, max_switches=None, max_iter=1000, tol=1e-6)
        guess = search.anneal(rate=3)
        *_, guess = guess, *search.restarts(guess, u, np.random.RandomState(0))

        def record(best: Solution) -> None:
            scores = self._adopt(problem, best) if self._is_replaying else None
            self._record_iteration(best.objective / problem.unit, scores)

        best, bound = branch_and_bound(problem, guess.labels, self.max_nodes, record)
        self.converged_ = bound >= (1 - 1e-7) * best.objective
        self.lower_bound_ = (best.objective if self.converged_ else bound) / problem.unit
        return self._adopt(problem, best)

    def _transduce(self, scores: Array, codes: Array) -> None:
        super()._transduce(scores, codes)
        self.transduction_ = self.labeling_

    def _convergence_advice(self) -> str:
        return "The labeling is not proven optimal: see lower_bound_, and raise max_nodes."
