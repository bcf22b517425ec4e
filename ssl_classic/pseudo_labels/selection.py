"""What a rule sees, how it is called, and how two rules combine."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from ..arrays import Array, lead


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
    scores : ndarray of shape (m, K)
        Probabilities, or else margins, of the rows that may get a pseudo-label now.
    are_probabilities : bool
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
        rows = np.flatnonzero(among)
        if not per_class:
            return [rows]
        labels = self.labels[rows]
        return [rows[labels == c] for c in range(self.scores.shape[1])]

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
