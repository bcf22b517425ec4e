"""Co-Forest: each tree of a random forest is taught by all the others.

For tree i, a row's confidence is the share of the other trees that vote for its leading class. Let
e be their out-of-bag error on the labeled rows whose confidence exceeds theta, and e' and W' the
error and the total weight of the tree's last update. Of fewer than e' W' / e random unlabeled rows,
those above theta are its update L_i, each weighted by its confidence. With W their total weight,
it learns them if

    e < e',    e W < e' W'    and    |L_i| > W'.

At the start e' = 1/2 and, as in the authors' code, W' = min(u / 10, 100) for u unlabeled rows.
"""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, ExtraTreeClassifier
from sklearn.utils import Tags

from ...arrays import Array, Table, column_order, is_sparse
from ...class_shares.imposing import equalize_mass, fit_share_temperature
from ...parameters import check_integer, check_real
from .committee import Committee, FitState, Updates


def tally(votes: Array, n_classes: int) -> Array:
    """Return the (n, K) counts of the (trees, n) votes. A vote of -1 counts for no class."""
    counts = np.zeros((votes.shape[1], n_classes + 1), np.int32)
    for tree in votes:
        counts[np.arange(len(counts)), tree] += 1
    return counts[:, :-1]


def verdict(counts: Array, own: Array, weights: Any = 1) -> tuple[Array, Array]:
    """Return each row's leading class and its confidence, without one tree's ``own`` votes."""
    others = weights * (counts - (own[:, None] == np.arange(counts.shape[1])))
    return others.argmax(axis=1), others.max(axis=1) / np.maximum(others.sum(axis=1), 1e-300)


def vote_weights(counts: Array, shares: Array, learned: float) -> Array:
    """Return q_k^T / mass_k: the class mass normalisation of the pool's (u, K) votes.

    Votes on rows that the trees have ``learned`` are not blurred, so T rises to 1 with that share.
    """
    mass = (counts.sum(axis=0) + 1) / counts.sum()
    T = min(1, fit_share_temperature(len(mass) * equalize_mass(counts, mass), np.ones(len(counts))))
    log_weights = (T + learned * (1 - T)) * np.log(np.maximum(shares, 1e-12)) - np.log(mass)
    return np.asarray(np.exp(log_weights.round(3)))  # a weight's last digit can change a tree


@dataclass(eq=False, repr=False)
class CoForest(Committee):
    """A random forest whose trees label rows for one another, and then vote.

    Parameters
    ----------
    estimator : classifier, optional
        A randomised tree that takes ``sample_weight``; by default ``ExtraTreeClassifier()``.
    n_estimators : int, default=100
    threshold : float, default=0.5
        theta, the share of the other trees' votes that a pseudo-label must exceed.
    stratify : bool, default=True
        Draw the bootstrap samples class by class, and weigh the votes by ``class_shares``.
    class_shares : array-like of shape (K,), optional
        Of the unlabeled rows. By default they are estimated, and kept as ``class_shares_``.
    max_iter : int, default=50
    preprocessing : "auto", None or transformer, default="auto"
        Trees work in single precision, so even they need numbers of a usual size.
    random_state : int, RandomState or None
    verbose : bool, default=False

    Attributes
    ----------
    estimators_ : list of classifier
        They see the preprocessed X, reduced to ``columns_``.
    columns_ : ndarray
        The columns that vary, largest first, so that their positions do not steer the trees.
    vote_weights_ : ndarray of shape (K,)
    in_bag_, n_pseudo_labels_ : ndarray of shapes (n_estimators, n) and (n_estimators,)
        The rows in each tree's bootstrap sample, and the size of its last update.

    References
    ----------
    Li and Zhou (2007). Improve computer-aided diagnosis with machine learning techniques using
    undiagnosed samples.

    Examples
    --------
    >>> X = [[0.0], [0.5], [1.0], [1.5], [7.5], [8.0], [8.5], [9.0]]
    >>> CoForest(random_state=0).fit_predict(X, [0, 0, None, None, None, None, 1, 1])
    array([0, 0, 0, 0, 1, 1, 1, 1])
    """

    n_estimators: int = 100
    _: KW_ONLY
    threshold: float = 0.5
    stratify: bool = True
    class_shares: Table = None
    preprocessing: Any = "auto"

    _algorithm = "Co-Forest (Li and Zhou 2007)"
    _published = {"estimator": DecisionTreeClassifier(criterion="entropy", max_features="log2")}
    _published |= {"n_estimators": 6, "threshold": 0.75, "stratify": False}
    _accepts_sparse = True
    _why_nothing = "too few rows pass the threshold, or too few labels are out of bag."

    def _inner(self) -> Any:
        return ExtraTreeClassifier() if self.estimator is None else self.estimator

    def _takes_any_X(self) -> bool:
        return False

    def _prepare(self, X: Table, codes: Array) -> None:
        check_integer("n_estimators", self.n_estimators, 2)
        check_real("threshold", self.threshold, 0, 1)
        self.columns_ = column_order(X)
        self.class_shares_ = self._settle_shares(X, codes) if self.stratify else None
        self.vote_weights_ = np.ones(len(self.classes_))

    def _inputs(self, X: Table) -> list[Table]:
        X = X[:, self.columns_].astype(np.float32)
        if is_sparse(X):  # trees take no other indices
            X.indices, X.indptr = X.indices.astype(np.int32), X.indptr.astype(np.int32)
        return [X if is_sparse(X) else np.ascontiguousarray(X)] * self.n_estimators

    def _predict_scores(self, X: Table) -> Array:
        scores = super()._predict_scores(X) * self.vote_weights_
        return scores / scores.sum(axis=1, keepdims=True)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = False
        return tags

    def _updates(self, X: Table, state: FitState) -> Updates:
        L, U, N, K = state.labeled, state.pool, self.n_estimators, len(self.classes_)
        errors, weights = np.full(N, 0.5), np.full(N, min(len(U) / 10, 100))
        while True:
            counts = tally(votes := np.array([self._votes(state, i) for i in range(N)]), K)
            out_of_bag = np.where(self.in_bag_[:, L], -1, votes[:, L])
            out_of_bag_counts, updates = tally(out_of_bag, K), {}
            if self.class_shares_ is not None:
                learned = self.n_pseudo_labels_.mean() / len(U)
                self.vote_weights_ = vote_weights(counts[U], self.class_shares_, learned)
            for i in range(N):
                guess, confidence = verdict(out_of_bag_counts, out_of_bag[i])
                is_wrong = (guess != state.codes[L])[confidence > self.threshold]
                e, budget = is_wrong.mean() if len(is_wrong) else 1, errors[i] * weights[i]
                if e >= errors[i]:
                    continue
                rows = state.rng.permutation(U)[: math.ceil(budget / e - 1)] if e else U
                guess, confidence = verdict(counts[rows], votes[i, rows], self.vote_weights_)
                sure = confidence > self.threshold
                if sure.sum() > weights[i] and e * confidence[sure].sum() < budget:
                    updates[i] = rows[sure], guess[sure], confidence[sure]
                    errors[i], weights[i] = e, confidence[sure].sum()
            if not updates:
                return
            yield updates
