"""The rules that pick pseudo-labels.

A rule looks at the classifier's scores of the candidate rows and says which rows to trust. A
trusted row gets its highest-scoring class. ``a & b`` lets b choose among the rows that a passes,
and ``a | b`` takes the rows of either. Any function from the (m, K) scores to a mask or to row
numbers is a rule too. Rules have ``get_params``, so ``selection__threshold`` can be searched.

Examples
--------
>>> import numpy as np
>>> P = np.array([[0.95, 0.05], [0.6, 0.4], [0.1, 0.9], [0.99, 0.01]])
>>> Threshold(0.9)(P)
array([ True, False,  True,  True])
>>> (Threshold(0.9) & TopK(1, per_class=True))(P)
array([False, False,  True,  True])
"""

import math
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from scipy.special import ndtr
from sklearn.base import BaseEstimator

from .arrays import Array, lead, stack_rows
from .class_shares.imposing import check_shares
from .graph.cut_edges import cut_edge_test
from .parameters import check_choice, check_integer, check_real
from .preprocessing.scaling import AutoScaler
from .preprocessing.validation import as_numbers


class NoPseudoLabelsWarning(UserWarning):
    """Nothing was selected, so the fitted model is the supervised one."""


def warn_of_no_pseudo_labels(reason: str, stacklevel: int) -> None:
    """Say that the fit was merely supervised."""
    message = f"No pseudo-label was added, so this is the supervised model: {reason}"
    warnings.warn(message, NoPseudoLabelsWarning, stacklevel=stacklevel + 1)


@dataclass
class Candidates:
    """What a rule may look at.

    Attributes
    ----------
    scores, are_probabilities : ndarray of shape (m, K), and bool
        Probabilities, or else margins, of the rows that may get a pseudo-label now.
    round : int
        Counted from 1.
    given, held, first : ndarray of shape (K,), optional
        Each class's number of true labels, of pseudo-labels that stay from earlier rounds, and of
        pool rows that the supervised model assigned to it.
    decision_function : callable, optional
        Returns the (m, K) margins of a classifier that has them beside its probabilities.
    uncertainty : ndarray of shape (m,), optional
        If given, rows are ranked by it, lowest first, and not by their confidence.
    expected_sizes : callable, optional
        Returns each class's expected number of rows in the whole pool.
    features : callable, optional
        Returns the candidates' rows of X, the model's training rows and their class codes. A
        pipeline's transformers have been applied.
    """

    scores: Array
    are_probabilities: bool = True
    round: int = 1
    given: Array | None = None
    held: Array | None = None
    first: Array | None = None
    decision_function: Callable[[], Array] | None = None
    uncertainty: Array | None = None
    expected_sizes: Callable[[], Array] | None = None
    features: Callable[[], tuple[Any, Any, Array]] | None = None

    @cached_property
    def labels(self) -> Array:
        """The class that each row would get."""
        return self.scores.argmax(axis=1)

    @cached_property
    def confidence(self) -> Array:
        """What ranks the rows: the top probability, or else the margin."""
        if self.uncertainty is not None:
            return -self.uncertainty
        if not self.are_probabilities:
            return self.margins
        return self.scores[np.arange(len(self.scores)), self.labels]

    @cached_property
    def margins(self) -> Array:
        """The lead of the best class over the second; |decision_function| with two classes."""
        if self.are_probabilities and self.decision_function is None:
            return lead(np.log(np.maximum(self.scores, np.finfo(self.scores.dtype).tiny)))
        F = self.scores if self.decision_function is None else self.decision_function()
        return lead(F) / 2 if F.shape[1] == 2 else lead(F)  # two columns are -f and f

    @property
    def prior(self) -> Array:
        """The class shares of the true labels."""
        counts = np.ones(self.scores.shape[1]) if self.given is None else self.given
        return counts / counts.sum()

    def groups(self, among: Array, per_class: bool = True) -> list[Array]:
        """Return the numbers of the rows in the mask ``among``, class by class or all together."""
        check_choice("per_class", per_class, [False, True])
        rows, labels = np.flatnonzero(among), self.labels[among]
        return [rows[labels == c] for c in range(self.scores.shape[1])] if per_class else [rows]

    def best(self, groups: list[Array], quotas: Any) -> Array:
        """Return the mask of each group's most confident rows, as many as its quota."""
        mask = np.zeros(len(self.scores), dtype=bool)
        for rows, quota in zip(groups, quotas, strict=True):
            if quota >= len(rows):
                mask[rows] = True
            elif quota > 0:
                mask[rows[np.argpartition(-self.confidence[rows], quota - 1)[:quota]]] = True
        return mask

    def why_nothing(self, rule: "Selection") -> str:
        """Say how near the best candidate came, when a rule has passed none."""
        best = f"the largest margin is {self.margins.max():.3g}"
        if self.are_probabilities:
            best = f"the highest probability is {self.scores.max():.3g} and {best}"
        return f"{rule!r} passed none of {len(self.scores)} rows, where {best}. Loosen the rule."


class Rule(BaseEstimator, ABC):
    """A way to pick pseudo-labels. A new rule writes ``__init__`` and :meth:`select`."""

    @abstractmethod
    def select(self, candidates: Candidates, among: Array) -> Array:
        """Return the mask of the rows to trust, a part of the mask ``among``."""

    def __call__(self, probabilities: Any) -> Array:
        """Apply the rule to an (m, K) table of probabilities."""
        return select(self, Candidates(np.asarray(probabilities, dtype=float)))

    def __and__(self, other: "Selection") -> "Both":
        return Both(self, other)

    def __rand__(self, other: "Selection") -> "Both":
        return Both(other, self)

    def __or__(self, other: "Selection") -> "Either":
        return Either(self, other)

    def __ror__(self, other: "Selection") -> "Either":
        return Either(other, self)


Selection: TypeAlias = Rule | Callable[[Array], Any]


def select(rule: Selection, candidates: Candidates, among: Array | None = None) -> Array:
    """Return the mask of the rows that a rule or a plain function picks."""
    if among is None:
        among = np.ones(len(candidates.scores), dtype=bool)
    if isinstance(rule, Rule):
        return rule.select(candidates, among)
    if not callable(rule) or isinstance(rule, type):
        raise ValueError(
            f"selection must be a rule such as Threshold(0.9), or a function, got {rule!r}."
        )
    mask, rows = np.zeros_like(among), np.flatnonzero(among)
    answer = np.asarray(rule(candidates.scores[rows]) if len(rows) else [])
    is_mask = answer.dtype == bool and answer.shape == rows.shape
    is_list = answer.ndim == 1 and answer.dtype.kind in "iu"
    # A mask of 0 and 1 would pass for row numbers, but for its repeats.
    if is_mask or (is_list and np.isin(np.arange(len(rows)), answer).sum() == len(answer)):
        mask[rows[answer]] = True
    elif answer.shape != (0,):
        raise ValueError(
            f"A selection function must return a mask of its {len(rows)} rows, or distinct "
            f"row numbers below {len(rows)}; got {answer.dtype} values of shape {answer.shape}."
        )
    return mask


@dataclass(eq=False, repr=False)
class Both(Rule):
    """``first & second``: the second rule chooses among the rows that the first passes."""

    first: Selection
    second: Selection

    def select(self, candidates: Candidates, among: Array) -> Array:
        return select(self.second, candidates, select(self.first, candidates, among))


@dataclass(eq=False, repr=False)
class Either(Rule):
    """``first | second``: the rows that either rule picks."""

    first: Selection
    second: Selection

    def select(self, candidates: Candidates, among: Array) -> Array:
        return select(self.first, candidates, among) | select(self.second, candidates, among)


@dataclass(eq=False, repr=False)
class Threshold(Rule):
    """Trust the rows whose top probability is at least ``threshold``."""

    threshold: float = 0.9

    def select(self, candidates: Candidates, among: Array) -> Array:
        check_real("threshold", self.threshold, 0, 1, "[]")
        if not candidates.are_probabilities:
            raise ValueError(
                "Threshold needs probabilities, but the estimator has no predict_proba. "
                "Use Margin, TopK, Quantile or the default rule."
            )
        return among & (candidates.scores.max(axis=1) >= self.threshold)


@dataclass(eq=False, repr=False)
class Margin(Rule):
    """Trust the rows whose margin is at least ``margin``.

    The margin is |decision_function| with two classes, and the lead of the best class over the
    second with more. Without a ``decision_function`` it is the lead in log probability.
    A wide margin passes few rows, mostly of one class: put it inside :class:`Balanced`.
    """

    margin: float = 0.1

    def select(self, candidates: Candidates, among: Array) -> Array:
        check_real("margin", self.margin)
        return among & (candidates.margins >= self.margin)


@dataclass(eq=False, repr=False)
class TopK(Rule):
    """Trust the ``k`` most confident rows, overall or of each predicted class.

    With ``per_class``, ``k`` may list a number for each class.
    """

    k: Any = 10
    _: KW_ONLY
    per_class: bool = False

    def select(self, candidates: Candidates, among: Array) -> Array:
        groups = candidates.groups(among, self.per_class)
        quotas = self.k if np.shape(self.k) == (len(groups),) else [self.k] * len(groups)
        for k in quotas:
            check_integer("k", k)
        return candidates.best(groups, quotas)


@dataclass(eq=False, repr=False)
class Quantile(Rule):
    """Trust the rows above a quantile of confidence, overall or in each predicted class.

    ``Quantile(0.8)`` takes the most confident fifth, rounded up.
    """

    quantile: float = 0.8
    _: KW_ONLY
    per_class: bool = False

    def select(self, candidates: Candidates, among: Array) -> Array:
        check_real("quantile", self.quantile, 0, 1)
        groups = candidates.groups(among, self.per_class)
        quotas = [len(rows) - math.floor(self.quantile * len(rows) + 1e-9) for rows in groups]
        return candidates.best(groups, quotas)


@dataclass(eq=False, repr=False)
class Balanced(Rule):
    """Cut each class's picks, least confident first, to what the scarcest class can match.

    Parameters
    ----------
    rule : rule or function, optional
        Makes the picks. By default every candidate is one.
    proportions : {"equal", "labeled"} or array-like of shape (K,), default="equal"
        The class shares to keep: all the same, those of the true labels, or the given ones.
    rounds : int, optional
        Balance only this many first rounds.
    floor : int, default=1
        No class is cut below this many rows, so that a class with no picks cannot stop the rest.
    """

    rule: Selection | None = None
    _: KW_ONLY
    proportions: Any = "equal"
    rounds: int | None = None
    floor: int = 1

    def select(self, candidates: Candidates, among: Array) -> Array:
        check_integer("floor", self.floor, 0)
        check_integer("rounds", 0 if self.rounds is None else self.rounds, 0)
        K = candidates.scores.shape[1]
        if isinstance(self.proportions, str | None):
            check_choice("proportions", self.proportions, ["equal", "labeled"])
            shares: Any = candidates.prior if self.proportions == "labeled" else np.full(K, 1 / K)
        else:
            shares = check_shares("proportions", self.proportions, K)
        picked = among if self.rule is None else select(self.rule, candidates, among)
        if self.rounds is not None and candidates.round > self.rounds:
            return picked
        groups = candidates.groups(picked)
        total = min(len(rows) / share for rows, share in zip(groups, shares, strict=True) if share)
        return candidates.best(groups, np.maximum(self.floor, np.rint(total * shares).astype(int)))


@dataclass(eq=False, repr=False)
class Curriculum(Rule):
    """Label a growing share of every class, easiest rows first: the default rule.

    By round t each class holds the share min(t * step, 1) of its expected size in the pool. That
    size is fixed in the first round, so no class can grow through its own pseudo-labels. Only
    ranks matter: margins and badly calibrated probabilities serve as well as good ones.
    """

    step: float = 0.25

    def select(self, candidates: Candidates, among: Array) -> Array:
        check_real("step", self.step, 0, 1, "(]")
        groups, expected = candidates.groups(among), candidates.expected_sizes
        sizes = expected() if expected else np.bincount(candidates.labels, minlength=len(groups))
        quotas = np.ceil(min(candidates.round * self.step, 1) * sizes - 1e-9).astype(int)
        held = 0 if candidates.held is None else candidates.held
        return candidates.best(groups, quotas - held)


@dataclass(eq=False, repr=False)
class Edited(Rule):
    """Keep the picks whose graph neighbours agree with them: SETRED (Li and Zhou 2005).

    Parameters
    ----------
    rule : rule or function, optional
        Makes the picks. By default every candidate is one.
    significance : float, default=0.1
        A pick stays if random labels would cut so little of its edges with at most this chance.
    n_neighbors : int, default=20
        Edges are looked for among this many nearest rows.
    keep_unanimous, scale : bool, default=True
        Always keep a pick with no cut edge; apply ``AutoScaler``. The paper does neither.
    """

    rule: Selection | None = None
    significance: float = 0.1
    _: KW_ONLY
    n_neighbors: int = 20
    keep_unanimous: bool = True
    scale: bool = True

    def select(self, candidates: Candidates, among: Array) -> Array:
        check_real("significance", self.significance, 0, 1, "(]")
        check_integer("n_neighbors", self.n_neighbors)
        if candidates.features is None:
            raise ValueError("Edited reads the features: use it inside SelfTraining or CoTraining.")
        picked = among.copy() if self.rule is None else select(self.rule, candidates, among)
        if len(rows := np.flatnonzero(picked)):
            new, old, codes = candidates.features()
            X = stack_rows(as_numbers(new, self)[rows], as_numbers(old, self))
            X = AutoScaler().set_output(transform="default").fit_transform(X) if self.scale else X
            codes = np.append(candidates.labels[rows], codes)
            J, z = cut_edge_test(X, codes, np.arange(len(rows)), self.n_neighbors)
            picked[rows] = (ndtr(z) <= self.significance) | (self.keep_unanimous & (J == 0))
        return picked


def balancing_rounds(rule: Selection | None) -> int:
    """Return the last round of a temporary :class:`Balanced` in a rule: no fit may end before."""
    parts = [rule, *rule.get_params().values()] if isinstance(rule, Rule) else []
    return max((part.rounds or 0 for part in parts if isinstance(part, Balanced)), default=0)
