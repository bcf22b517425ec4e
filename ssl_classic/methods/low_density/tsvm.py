"""The transductive SVM: the boundary keeps a wide margin from the unlabeled rows too.

With f(x) = w . phi(x) + b, and the hinge loss L(m) = max(0, 1 - m) or its square, minimise over w,
b and the labels y_j = -1 or +1 of the unlabeled rows (the pool)

    |w|^2 / 2  +  C sum_labeled L(y_i f(x_i))  +  C* sum_pool L(y_j f(x_j))

where each class gets a fixed number of pool rows. With K > 2 classes each has its own w and f,
and a row of class y has the loss  sum_(k != y) L(f_y - f_k).

For fixed labels this is an ordinary SVM. For a fixed f, two pool rows trade labels if that lowers
their loss. The search alternates the two moves while C* rises from near zero.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import repeat
from typing import Any

import numpy as np
from scipy.special import rel_entr

from ...arrays import Array, Matrix, Seed
from ...base import IterativeClassifier, Step, Steps
from ...base.estimator import row_weights
from ...class_shares.imposing import round_to_counts
from ...labels import class_counts
from ...parameters import check_choice, check_integer, check_real
from ...preprocessing.scaling import AutoScaler
from ...solvers.kernels import KernelFeatures, rbf_gamma
from ...solvers.softmax import logits
from ...solvers.svm.hinge import class_scores
from ...solvers.svm.problem import SINGLE_PRECISION_SIZE, Problem, Solution, pool_of
from ...solvers.svm.restarts import diffused_scores, normalized_cut, proposals
from ...solvers.svm.switching import assign

MAX_LANDMARKS, MAX_KERNEL_ENTRIES = 10_000, 10**9


@dataclass(eq=False, repr=False)
class BaseTransductiveSVM(IterativeClassifier):
    """The objective and the fitted model, which local and exact search share."""

    kernel: str = "linear"
    C: float | None = None
    C_unlabeled: float | None = None
    class_balance: Any = None
    _: KW_ONLY
    gamma: float | None = None
    penalize_intercept: bool | None = None
    preprocessing: Any = "auto"
    verbose: bool = False

    _score_kind = "margins"
    _accepts_sparse = True
    _unlabeled_weight = "C_unlabeled"
    _resolved_in = {"class_balance": "class_shares_"}
    balance_weight_ = np.inf

    def _auto_preprocessor(self) -> AutoScaler | None:
        if self.kernel == "rbf":  # a stray value shrinks its column, and so narrows the gaps
            return AutoScaler(winsorize=2) if self.gamma is None else None
        return AutoScaler() if self.C is None else None

    def _features(self, X: Matrix, max_landmarks: int, seed: int) -> Matrix:
        """Return phi(X)."""
        self._kernel: KernelFeatures | None = None
        self.gamma_ = self.gamma
        self.__dict__.pop("coef_", None)
        if self.kernel == "linear":
            return X
        rank = min(X.shape[0], max_landmarks)
        if rank > (allowed := min(MAX_LANDMARKS, MAX_KERNEL_ENTRIES // X.shape[0])):
            raise ValueError(
                f"The kernel of {X.shape[0]:,} rows with {rank:,} landmarks is too large. Set "
                f"max_landmarks to {allowed:,} or less, or use kernel='linear'."
            )
        self.gamma_ = gamma = self.gamma or rbf_gamma(X, 0.02)
        self._kernel = KernelFeatures(X, gamma, max_landmarks=max_landmarks, random_state=seed)
        is_large = X.shape[0] * self._kernel.n_features >= SINGLE_PRECISION_SIZE
        return self._kernel.transform(X, np.float32 if is_large else float)

    def _problem(self, X: Matrix, phi: Matrix, codes: Array, weights: Array, *more: Any) -> Problem:
        """Fill in the defaults of the objective."""
        pool, is_linear = pool_of(codes, weights), self.kernel == "linear"
        l, u = weights[self.labeled_].sum(), weights[pool].sum()
        # The margin is about as wide as a row's neighbourhood. f_y - f_k spans twice what y f does.
        span = 1 if len(self.classes_) == 2 else 2
        self.C_ = self.C or (0.55 * rbf_gamma(X, 0.1) if is_linear else 3) / span
        # The pool weighs as much as this many labels. The kernel has about 50 neighbourhoods, and
        # one that weighs too little cannot lift f above the intercept: a small class would vanish.
        worth = max(3 * l, 0 if is_linear else 100)
        self.C_unlabeled_ = _or(self.C_unlabeled, self.C_ * worth / max(u, worth))
        self.penalize_intercept_ = _or(self.penalize_intercept, is_linear and self.C is not None)
        if isinstance(self.class_balance, str) and self.class_balance == "labels":
            self.class_shares_ = shares = np.bincount(codes + 1, weights)[1:] / l
        else:
            shares = self._settle_shares(X, codes, "class_balance")
        objective = self.kernel, self.C_, self.C_unlabeled_, self.penalize_intercept_
        return Problem(phi, codes, weights, round_to_counts(shares, len(pool)), *objective, *more)

    def _check_parameters(self) -> None:
        check_choice("kernel", self.kernel, ["linear", "rbf"])
        check_choice("penalize_intercept", self.penalize_intercept, [None, True, False])
        for name, ends in [("C", "()"), ("C_unlabeled", "[)"), ("gamma", "()")]:
            check_real(name, _or(getattr(self, name), 1), ends=ends)

    def _step(self, problem: Problem, solution: Solution) -> Step:
        """Make a solution the fitted model."""
        self._weights = _, self.intercept_ = problem.linear_model(solution)
        if self._kernel is None:
            self.coef_, self.intercept_ = self._in_given_units(*self._weights)
        self._codes = [problem.complete(each.labels) for each in (solution, problem.supervised)]
        self.objective_, self.converged_ = solution.objective, solution.converged
        return Step(solution.objective)

    def _predict_scores(self, X: Matrix) -> Array:
        W, b = self._weights
        outputs = logits(X, W, b) if self._kernel is None else self._kernel.scores(X, W.T) + b
        return class_scores(outputs.T).T

    def _transduce(self, scores: Array, codes: Array) -> None:
        super()._transduce(scores, codes)
        self.labeling_, self.initial_labeling_ = (
            np.where(each < 0, self.transduction_, self.classes_[each])
            for each in (self._codes if len(self._codes[0]) == len(codes) else [codes, codes])
        )
        if self.balance_weight_ == np.inf:
            self.transduction_ = self.labeling_


@dataclass(eq=False, repr=False)
class TransductiveSVM(BaseTransductiveSVM):
    """A support vector machine that also chooses the labels of the unlabeled rows.

    Minimises  |w|^2 / 2 + C sum_labeled L(y f(x)) + C_unlabeled sum_pool L(y f(x))  by switching
    labels under a class-balance constraint. ``fit``'s ``sample_weight`` multiplies a row's cost.

    Parameters
    ----------
    kernel : {"linear", "rbf"}, default="linear"
    C : float, optional
        The cost of a labeled row's loss, as in ``LinearSVC``. By default it comes from the data.
    C_unlabeled : float, optional
        C*; 0 gives the supervised SVM. By default C min(1, 3 l / u), for l labels and u other rows;
        the RBF kernel takes max(3 l, 100) for 3 l.
    class_balance : float, array-like of shape (K,) or "labels", optional
        The share of the unlabeled rows in each class, or with two classes in the second.
        "labels" takes those of the labeled rows. By default they are estimated.
    loss : {"squared_hinge", "hinge"}, default="squared_hinge"
    gamma : float, optional
        The RBF kernel is exp(-gamma |a - b|^2). By default 2% of the rows are within one width.
    penalize_intercept : bool, optional
        Add b^2 / 2, as ``LinearSVC`` does. By default only if the kernel is linear and C is given.
    balance_weight : float, optional
        If finite, labels with other shares p may win, at this price for a unit of KL(q || p), and
        ``transduction_`` is a row's side of the boundary. By default 2, or inf with given shares q.
    max_switches : int, optional
        The most pairs switched between two refits. By default there is no limit.
    annealing_start, annealing_rate : float, default=None and 3
        The first stage's C*, by default min(C*, 3 C l / u) / 80, and its factor between stages.
    anneal_by_share : bool, default=False
        Start each class's C* at ``annealing_start`` times its size over the first class's.
    stage_tol : float, optional
        A stage ends when a round gains less than this share, the last at a tenth of it. A round is
        one step of the SVM solver. 0 makes both exact. By default 0.001; 0 with ``max_switches``.
    diffusion : float in [0, 1), default=0.995
        With the RBF kernel, search again from a random walk's labels, which goes on with this
        probability at each step. 0 turns it off.
    n_restarts : int, optional
        Further searches from random starts. By default min(5 u, 60, 60 (40 / u)^4), rounded down.
    max_search_rows : int or inf, optional
        Search on a sample of a larger pool, and finish on all of it. By default 10,000 + 100 d.
    max_landmarks : int, default=2000
        The RBF kernel is exact up to this many rows, and of this rank beyond.
    max_iter, tol : int and float, default=10000 and 1e-6
        The most rounds in a stage, and the relative gain at which an SVM is fitted.
    preprocessing : "auto", None or transformer, default="auto"
        "auto" is None if a number in the units of X is given: a linear C, or an RBF gamma.
    random_state : int, RandomState or None
        Draws the restarts and the landmarks.
    verbose : bool, default=False

    Attributes
    ----------
    labeling_, initial_labeling_ : ndarray of shape (n,)
        The labels that the final SVM was fitted to, and those that the search began with.
    objective_ : float
    coef_, intercept_ : ndarray of shapes (1, d) and (1,), or (K, d) and (K,) for K > 2
        As in :class:`SoftmaxRegression`. The RBF kernel has no ``coef_``.
    C_, C_unlabeled_, gamma_, class_shares_
        The values used. In a frame of :meth:`replay`, ``C_unlabeled_`` is that stage's cost.
    C_unlabeled_history_ : list of float
        C* for each entry of ``objective_history_``, which never rises while C* stays the same.

    References
    ----------
    Joachims (1999), Transductive inference for text classification using support vector machines.
    Sindhwani and Keerthi (2006), Large scale semi-supervised linear SVMs.

    Examples
    --------
    The row at 3 is nearer to the label "right", but on the left of the gap in the data.

    >>> X = [[0.0], [1.0], [2.0], [3.0], [5.5], [6.0], [7.0], [8.0]]
    >>> y = ["left", None, None, None, "right", None, None, None]
    >>> TransductiveSVM(random_state=0).fit_predict(X, y).tolist()
    ['left', 'left', 'left', 'left', 'right', 'right', 'right', 'right']
    """

    _: KW_ONLY
    loss: str = "squared_hinge"
    balance_weight: float | None = None
    max_switches: int | None = None
    annealing_start: float | None = None
    annealing_rate: float = 3.0
    anneal_by_share: bool = False
    stage_tol: float | None = None
    diffusion: float = 0.995
    n_restarts: int | None = None
    max_search_rows: float | None = None
    max_landmarks: int = 2000
    max_iter: int = 10_000
    tol: float = 1e-6
    random_state: Seed = None

    _algorithm = "the transductive support vector machine, by label switching (Joachims 1999)"
    _published = {"loss": "hinge", "class_balance": "labels", "penalize_intercept": False}
    _published |= {"annealing_start": 1e-5, "annealing_rate": 2, "anneal_by_share": True}
    _published |= {"max_switches": 1, "stage_tol": 0, "diffusion": 0, "n_restarts": 0}
    _published |= {"balance_weight": np.inf, "max_search_rows": np.inf, "max_landmarks": 10_000}

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        self._check_parameters()
        self.stage_tol_ = _or(self.stage_tol, 0.0 if self.max_switches else 1e-3)
        weights = row_weights(codes, 1, sample_weight)
        phi = self._features(X, self.max_landmarks, self.random_state_)
        problem = self._problem(X, phi, codes, weights, self.loss, self.tol, self.stage_tol_)
        C, final, l, u = self.C_, self.C_unlabeled_, self.labeled_.sum(), len(problem.pool)
        self.annealing_start_ = self.annealing_start or min(final or C, 3 * C * l / (u or 1)) / 80
        self.n_restarts_ = _or(self.n_restarts, int(min(5 * u, 60, 60 * (40 / (u or 1)) ** 4)))
        self.balance_weight_ = _or(self.balance_weight, 2 if self.class_balance is None else np.inf)
        self.max_search_rows_ = self.max_search_rows or 10_000 + 100 * problem.X.shape[1]
        self.C_unlabeled_history_: list[float] = []
        for solution, cost in self._search(problem):
            self.C_unlabeled_ = cost
            self.C_unlabeled_history_.append(cost)
            yield self._step(problem, solution)
        return None

    def _search(self, problem: Problem) -> Iterator[tuple[Solution, float]]:
        """Yield the solution after each round, and the best after each further start, with C*."""
        best, final, tol = problem.supervised, problem.C_unlabeled, self.stage_tol_
        yield best, 0.0 if len(problem.pool) else final
        if len(problem.pool) > self.max_search_rows_:
            sample = problem.sample(int(self.max_search_rows_))
            labels = problem.follow(sample, deque(self._search(sample), maxlen=1)[0][0])
            yield from zip(self._descend(problem, labels, final, tol), repeat(final))
        elif len(problem.pool):
            sizes = problem.counts.clip(1)
            costs = self.annealing_start_ * (sizes / sizes[0]) ** self.anneal_by_share
            while costs.min() < final:
                rounds = self._descend(problem, best.labels, costs.clip(max=final), tol)
                for best in rounds:
                    yield best, min(costs[0], final)
                costs *= self.annealing_rate
            rounds = self._descend(problem, best.labels, final, tol / 10)
            for best in rounds:
                yield best, final
            # Joachims' algorithm ends here.
            yield from zip(self._start_again(problem, best), repeat(final))

    def _descend(
        self, problem: Problem, labels: Array, cost: Any, tol: float
    ) -> Iterator[Solution]:
        """Refit the SVM and switch labels in turn, at one C* or at each class's.

        With ``tol=0`` each refit is exact, and the descent ends when no pair is left to switch.
        Otherwise a refit is one step of the solver, and a gain below this share ends it too.
        """
        before = np.inf
        for _ in range(self.max_iter):
            solution = problem.refit(labels, cost, max_steps=1 if tol else 10_000)
            labels = problem.switched(solution, self.max_switches)
            is_stable = np.array_equal(labels, solution.labels) and (solution.converged or not tol)
            is_done = is_stable or (tol > 0 and solution.objective > (1 - tol) * before)
            if is_done and not solution.converged and np.min(cost) == problem.C_unlabeled:
                solution = problem.refit(solution.labels, cost)  # the final SVM is always exact
            yield solution._replace(converged=is_done and solution.converged)
            if is_done:
                return
            before = solution.objective

    def _start_again(self, problem: Problem, best: Solution) -> Iterator[Solution]:
        """Yield the best solution after each further start.

        Last, the labels of the first scores, with whatever shares p they have, replace those with
        the shares q if  log(their objective / the best) + balance_weight KL(q || p) < 0.  A
        kernel's objective falls with uneven shares even with no gap, so the cut multiplies it.
        """
        final, tried = problem.C_unlabeled, set[bytes]()

        def descend_from(labels: Array, to_beat: float) -> Solution:
            problem.refit(labels, final, 5)  # the SVM learns the labels first, or would undo them
            (found,) = deque(self._descend(problem, labels, final, self.stage_tol_ / 10), maxlen=1)
            return found if found.objective < (1 - 1e-6) * to_beat else best

        scores = problem.scores(problem.supervised.outputs)
        if self.kernel == "rbf" and self.diffusion:
            scores = diffused_scores(problem, self.diffusion)
            yield (best := descend_from(assign(scores, problem.counts), best.objective))
        for attempt in range(self.n_restarts_):
            tried.add(best.labels.tobytes())
            for labels in proposals(problem, best.labels, attempt, self.random_state_):
                if labels.tobytes() not in tried:
                    tried.add(labels.tobytes())
                    yield (best := descend_from(labels, best.objective))
                    break
        if self.balance_weight_ < np.inf:
            labels, u = scores.argmax(axis=0), len(problem.pool)
            divergence = rel_entr(problem.counts, class_counts(labels, len(scores))).sum() / u
            ratio = problem.refit(labels, final, 5).objective / best.objective
            if self.kernel == "rbf":
                ratio *= normalized_cut(problem, labels) / normalized_cut(problem, best.labels)
            if ratio < (1 - 1e-6) * np.exp(-self.balance_weight_ * divergence):
                yield descend_from(labels, np.inf)

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("loss", self.loss, ["squared_hinge", "hinge"])
        check_choice("anneal_by_share", self.anneal_by_share, [False, True])
        check_integer("max_switches", _or(self.max_switches, 1))
        check_integer("n_restarts", _or(self.n_restarts, 0), low=0)
        check_real("annealing_start", _or(self.annealing_start, 1), ends="()")
        check_real("stage_tol", _or(self.stage_tol, 0))
        check_real("balance_weight", _or(self.balance_weight, 1), ends="(]")
        check_real("max_search_rows", _or(self.max_search_rows, 1), 1, ends="[]")
        check_real("annealing_rate", self.annealing_rate, low=1.01)
        check_real("diffusion", self.diffusion, 0, 1)
        check_integer("max_landmarks", self.max_landmarks)
        check_integer("max_iter", self.max_iter)
        check_real("tol", self.tol)


def _or(given: Any, default: Any) -> Any:
    return default if given is None else given
