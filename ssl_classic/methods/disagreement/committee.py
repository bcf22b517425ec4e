"""The loop of the disagreement methods: classifiers that teach one another.

Every member is first fitted to true labels. In each round the method says which pseudo-labels each
member is to learn, and those members are fitted afresh, to these and all true labels.
"""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from ...arrays import Array, Seed, Table, count_rows, take_rows
from ...base import IterativeClassifier, Step, Steps, WrapperMixin, seeded_clone
from ...base.adapter import check_classifier
from ...base.members import Member, Trainer, bootstrap, row_order
from ...base.scores import led_by
from ...parameters import check_choice, check_integer
from ...pseudo_labels import warn_of_no_pseudo_labels
from ...solvers.threads import own_threads
from ..softmax_regression import SoftmaxRegression

#: Yields each round's (rows, pseudo-labels, weights), by the member that is to learn them.
Updates: TypeAlias = Iterator[dict[int, tuple[Array, Array, Any]]]


@dataclass
class FitState:
    """One fit's rows, in the order in which they draw random numbers, and what each member sees."""

    codes: Array
    labeled: Array
    pool: Array
    rng: np.random.Generator
    trainers: list[Trainer]


@dataclass(eq=False, repr=False)
class Committee(WrapperMixin, IterativeClassifier):
    """The base of methods whose members label rows for one another.

    Attributes
    ----------
    estimators_ : list of classifier
    n_pseudo_labels_ : ndarray
        How many pseudo-labels each member was last fitted to.
    in_bag_ : ndarray of shape (members, n)
        True where a row was in a member's first sample of the labels.
    objective_history_ : ndarray
        The mean of ``n_pseudo_labels_`` after each round, from the supervised round 0.
    """

    estimator: Any = None
    _: KW_ONLY
    max_iter: int = 50
    random_state: Seed = None
    verbose: bool = False

    _why_nothing = "the members err too often on the labeled rows to teach one another."

    def _prepare(self, X: Table, codes: Array) -> None:
        """Check the parameters, and settle what :meth:`_inputs` needs."""

    @abstractmethod
    def _inputs(self, X: Table) -> list[Table]:
        """Return what each member sees of X."""

    @abstractmethod
    def _updates(self, X: Table, state: FitState) -> Updates:
        """Yield the updates of each round. The members have learned them when it resumes."""

    def _first_rows(self, codes: Array, rng: np.random.Generator) -> Array:
        """Return the positions of the labels that a member starts from: a bootstrap sample."""
        check_choice("stratify", stratify := vars(self)["stratify"], [False, True])
        while np.ptp(codes[drawn := bootstrap(codes * stratify, rng)]) == 0:
            pass  # no classifier can be fitted to one class
        return drawn

    def _steps(self, X: Table, codes: Array, **fit_params: Any) -> Steps:
        check_classifier(self._inner())
        check_integer("max_iter", self.max_iter)
        self._prepare(X, codes)
        rng, inputs = np.random.default_rng(self.random_state_), self._inputs(X)
        order = row_order(X)
        L, U = order[self.labeled_[order]], order[~self.labeled_[order]]
        self._members: list[Member] = []
        self.in_bag_, trainers = np.zeros((len(inputs), len(codes)), bool), []
        for i, seed in enumerate(rng.integers(2**31, size=len(inputs)).tolist()):
            estimator, rows = seeded_clone(self._inner(), seed), L[self._first_rows(codes[L], rng)]
            trainers.append(Trainer(estimator, self.classes_, inputs[i], fit_params))
            self._members.append(trainers[i].fit(rows, codes[rows]))
            self.in_bag_[i, rows] = True
        self.n_pseudo_labels_ = np.zeros(len(inputs), int)
        yield Step(0)

        def refit(i: int, update: tuple[Array, Array, Any]) -> None:
            rows, pseudo, weights = update
            weights = np.append(np.ones(len(L)), np.broadcast_to(weights, len(rows)))
            member = trainers[i].fit(np.append(L, rows), np.append(codes[L], pseudo), weights)
            self._members[i], self.n_pseudo_labels_[i] = member, len(rows)

        rounds = self._updates(X, FitState(codes, L, U, rng, trainers)) if len(U) else iter(())
        for updates in islice(rounds, self.max_iter):
            self._for_each(refit, updates)
            yield Step(self.n_pseudo_labels_.mean())
        self.converged_ = next(rounds, None) is None
        if len(U) and not self.n_pseudo_labels_.any():
            warn_of_no_pseudo_labels(self._why_nothing, stacklevel=6)
        return None

    def _for_each(self, refit: Callable[[int, Any], None], updates: dict[int, Any]) -> None:
        """Refit trees in threads. Other classifiers, such as SVMs, may share a random generator."""
        is_tree = type(self._inner()).__module__.startswith("sklearn.tree")
        with own_threads() as n_threads:
            is_parallel = is_tree and n_threads > 1
        # One thread more than cores lets three members share two cores evenly.
        with ThreadPoolExecutor(n_threads + 1) as pool:
            list((pool.map if is_parallel else map)(refit, updates, updates.values()))

    def _votes(self, state: FitState, i: int, rows: Array | None = None) -> Array:
        """Return member i's class of these training rows, or of all."""
        X = state.trainers[i].X
        votes = self._members[i].predict(X if rows is None else take_rows(X, rows))
        return votes.astype(np.min_scalar_type(-len(self.classes_)))

    @property
    def estimators_(self) -> list[Any]:
        return [member.model_ for member in self._members]

    def _predict_scores(self, X: Table) -> Array:
        """Return the members' mean scores, adjusted so that the majority's class is the highest."""
        total, votes = np.zeros((2, count_rows(X), len(self.classes_)))
        for member, seen in zip(self._members, self._inputs(X), strict=True):
            total += (scores := member.scores(seen))
            votes[np.arange(len(votes)), scores.argmax(axis=1)] += 1
        best = np.where(votes == votes.max(axis=1, keepdims=True), total, -np.inf).argmax(axis=1)
        return led_by(best[:, None] == np.arange(votes.shape[1]), total / len(self._members))

    def _inner(self) -> Any:
        return SoftmaxRegression(tol=1e-4) if self.estimator is None else self.estimator

    def _default_parts(self) -> dict[str, Any]:
        return {"estimator": self._inner()}
