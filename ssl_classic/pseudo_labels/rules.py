"""The built-in rules."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr

from ..arrays import Array, stack_rows
from ..class_shares import check_shares
from ..graph.cut_edges import cut_edge_test
from ..parameters import check_choice, check_integer, check_real
from ..preprocessing.scaling import AutoScaler
from ..preprocessing.validation import as_numbers
from .selection import Candidates, Rule, Selection, select


def balancing_rounds(rule: Selection | None) -> int:
    """Return the last round of a temporary :class:`Balanced` in a rule: no fit may end before."""
    parts = [rule, *rule.get_params().values()] if isinstance(rule, Rule) else []
    return max((part.rounds or 0 for part in parts if isinstance(part, Balanced)), default=0)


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

    A wide margin passes few rows, mostly of one class, which then reinforces itself. Put it
    inside :class:`Balanced`.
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
        check_choice("per_class", self.per_class, [False, True])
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
        check_choice("per_class", self.per_class, [False, True])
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
        if self.rounds is not None:
            check_integer("rounds", self.rounds, 0)
        shares = _class_shares(self.proportions, candidates)
        picked = among if self.rule is None else select(self.rule, candidates, among)
        if self.rounds is not None and candidates.round > self.rounds:
            return picked
        groups = candidates.groups(picked)
        total = min(len(rows) / share for rows, share in zip(groups, shares, strict=True) if share)
        return candidates.best(groups, np.maximum(self.floor, np.rint(total * shares).astype(int)))


def _class_shares(proportions: Any, candidates: Candidates) -> Array:
    K = candidates.scores.shape[1]
    if proportions is None or isinstance(proportions, str):
        check_choice("proportions", proportions, ["equal", "labeled"])
        return candidates.prior if proportions == "labeled" else np.full(K, 1 / K)
    return np.asarray(check_shares("proportions", proportions, K))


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
        if candidates.expected_sizes is None:
            sizes = np.bincount(candidates.labels, minlength=candidates.scores.shape[1])
        else:
            sizes = candidates.expected_sizes()
        quotas = np.ceil(min(candidates.round * self.step, 1) * sizes - 1e-9).astype(int)
        held = 0 if candidates.held is None else candidates.held
        return candidates.best(candidates.groups(among), quotas - held)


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
