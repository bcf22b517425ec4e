"""The transductive SVM as the textbook defines it: the best of all labelings of the pool.

The objective is that of ``tsvm``, with the squared hinge loss. Branch and bound labels one pool row
at a time. An SVM fitted to the rows labeled so far ignores the loss of the others, so its objective
is a lower bound for every way to finish the labeling. Where a bound reaches the best complete
labeling known, the whole branch is dropped. CVXPY solves each SVM.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import islice

import numpy as np

from ...arrays import Array, Matrix, dense
from ...base import Steps
from ...base.estimator import row_weights
from ...labels import UNLABELED, class_counts, with_nan
from ...parameters import check_integer
from ...solvers.svm.hinge import class_losses, signs
from ...solvers.svm.problem import Problem, Solution
from ...solvers.svm.program import SVMProgram
from .tsvm import BaseTransductiveSVM, TransductiveSVM

MAX_UNLABELED, MAX_ROWS = 50, 500
#: A bound within this share of the best objective has reached it: the solver's own accuracy.
GAP = 1e-7


def branch_and_bound(problem: Problem, labels: Array) -> Iterator[tuple[Solution, float]]:
    """Yield the best solution and a proven lower bound after each SVM, until no branch is left.

    ``labels`` is a first guess: the better it is, the more branches are dropped.
    """
    n_classes, costs = len(problem.counts), problem.costs(problem.C_unlabeled)
    program = SVMProgram(problem.X, len(problem.supervised.theta), problem.origin)
    pool = dense(problem.X[problem.pool]).astype(float)
    gram = pool @ pool.T

    def relax(labels: Array) -> Solution:
        codes = problem.complete(labels)
        fit = program.solve(signs(codes, n_classes), costs * (codes != UNLABELED))
        return fit._replace(labels=labels)

    # Each entry is a lower bound and a partial labeling. An inaccurate solution is no bound, so
    # its branch keeps its parent's, permanently if the labeling is complete.
    best, stack, unproven = relax(labels), [(0.0, np.full(len(labels), UNLABELED))], np.inf
    while True:
        while stack and stack[-1][0] >= (1 - GAP) * best.objective:
            stack.pop()
        yield best, min([best.objective, unproven, *(bound for bound, _ in stack)])
        if not stack:
            return
        bound, labels = stack.pop()
        node = relax(labels)
        if np.all(labels != UNLABELED):
            best = node if node.objective < (1 - GAP) * best.objective else best
            unproven = unproven if node.converged else min(unproven, bound)
        elif not node.converged:
            stack += [(bound, child) for child in branch(problem, node)]
        elif node.objective < (1 - GAP) * best.objective:
            for child in branch(problem, node):
                stack.append((node.objective + unavoidable_loss(problem, node, child, gram), child))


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


def unavoidable_loss(problem: Problem, node: Solution, child: Array, gram: Array) -> float:
    """Return a lower bound on what the node's unlabeled rows add, in any completion of ``child``.

    Moving w by v from the node's optimum costs at least |v|^2 / 2. It moves those rows' outputs,
    apart from a common shift, by at most sqrt(s) |v|, where s is the largest eigenvalue of their
    centred Gram matrix. So a slack xi costs at least xi^2 / (2 s + 1 / C*), and the slacks are
    smallest when the positive class takes the highest rows. With more than two classes it is 0.
    """
    if len(problem.counts) > 2:
        return 0.0
    free = np.flatnonzero(node.labels == UNLABELED)
    G = gram[np.ix_(free, free)]
    s = np.linalg.eigvalsh(G - G.mean(axis=0) - G.mean(axis=1)[:, None] + G.mean())[-1]
    f, y = node.outputs[0, problem.pool[free]], signs(child[free], 2)[0]
    undecided = np.flatnonzero(child[free] == UNLABELED)
    y[undecided[np.argsort(-f[undecided])[: problem.counts[1] - np.sum(child == 1)]]] = 1
    # The loss is piecewise quadratic in the shift: interpolate the root of its derivative.
    kinks = np.sort(y - f)
    shift = np.interp(0, -np.maximum(0, 1 - y * (f + kinks[:, None])) @ y, kinks)
    cost = problem.C_unlabeled * problem.weights[problem.pool].min()
    return float(np.sum(np.maximum(0, 1 - y * (f + shift)) ** 2) / (2 * s + 1 / cost))


@dataclass(eq=False, repr=False)
class ExactTransductiveSVM(BaseTransductiveSVM):
    """The global optimum of :class:`TransductiveSVM`'s objective, for a small pool.

    The work can double with each unlabeled row. More than 50 of them, or more than 500 rows in
    all, are refused. ``fit``'s ``sample_weight`` multiplies a row's cost.

    Parameters
    ----------
    kernel, C, C_unlabeled, class_balance, gamma, penalize_intercept, preprocessing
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
    labeling_, coef_, intercept_, C_, C_unlabeled_, gamma_, class_shares_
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

    _: KW_ONLY
    max_nodes: int = 50_000

    _algorithm = (
        "the semi-supervised SVM by branch and bound (Chapelle, Sindhwani and Keerthi 2006)"
    )
    _published = {"class_balance": "labels", "penalize_intercept": False}
    _convergence_advice = (
        "The labeling is not proven optimal: see lower_bound_. Raise max_nodes or, if fewer steps "
        "were taken, lower C, which kept CVXPY from solving accurately."
    )

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        self._check_parameters()
        check_integer("max_nodes", self.max_nodes)
        u = int(np.sum(codes == UNLABELED))
        if u > MAX_UNLABELED or len(codes) > MAX_ROWS:
            raise ValueError(
                f"ExactTransductiveSVM takes at most {MAX_UNLABELED} unlabeled rows and "
                f"{MAX_ROWS:,} rows in all, got {u:,} and {len(codes):,}. Use TransductiveSVM, "
                "which searches locally."
            )
        weights, phi = row_weights(codes, 1, sample_weight), self._features(X, MAX_ROWS, 0)
        problem = self._problem(X, phi, codes, weights)

        # Local search only supplies the first guess, so its seed does not affect the optimum.
        local = TransductiveSVM("linear", self.C_, self.C_unlabeled_, self.class_shares_)
        local.set_params(penalize_intercept=self.penalize_intercept_, random_state=0)
        guess = local.fit_predict(phi, with_nan(codes), sample_weight=weights)
        nodes = branch_and_bound(problem, guess[problem.pool].astype(int))
        for best, bound in islice(nodes, 1 + self.max_nodes):
            is_proven = bound >= (1 - GAP) * best.objective
            self.lower_bound_ = best.objective if is_proven else bound
            yield self._step(problem, best._replace(converged=is_proven))
        return None
