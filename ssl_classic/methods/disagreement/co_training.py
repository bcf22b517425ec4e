"""Co-training: a classifier on each view of the rows pseudo-labels rows for all of them.

A view is a part of the features that suffices to tell the class. If the views are independent
within a class, a row that is easy in one view is a random, and so informative, example in another.
Predictions multiply:

    p(y | x)  is proportional to  prod_v p_v(y | x_v).
"""

from dataclasses import KW_ONLY, dataclass
from itertools import count
from typing import Any

import numpy as np
from scipy.special import softmax

from ...arrays import Array, Table, column_order, lead, take_rows
from ...base import seeded_clone
from ...base.member_shares import shares_from_members
from ...class_shares.estimate import estimate_class_shares
from ...class_shares.imposing import check_shares
from ...labels import UNLABELED, class_counts, with_nan
from ...parameters import check_choice, check_integer, check_real
from ...preprocessing.scaling import AutoScaler
from ...pseudo_labels import Curriculum, Selection, TopK, select
from .committee import Committee, FitState, Updates


def split_columns(X: Table) -> list[Any]:
    """Give the scaled columns to two views in turn, largest first. A single one serves both."""
    try:
        columns = column_order(AutoScaler().set_output(transform="default").fit_transform(X))
    except ValueError as error:
        raise ValueError("Give views: only a table of finite numbers is split for you.") from error
    return [np.sort(columns[0::2]), np.sort(columns[1::2] if len(columns) > 1 else columns)]


def take_view(X: Table, view: Any) -> Table:
    """Return what a fitted transformer makes of X, or the columns with these names or positions."""
    if hasattr(view, "transform"):
        return view.transform(X)
    if not isinstance(view, str | slice) and (np.ndim(view) != 1 or not len(view)):
        raise ValueError(f"Each of the views must be a list of columns, got {view!r}.")
    try:
        if isinstance(view, str) or all(isinstance(name, str) for name in np.ravel(view)):
            return X[view if isinstance(view, str) else list(view)]
        table = X.iloc if hasattr(X, "iloc") else X if hasattr(X, "shape") else np.asarray(X)
        return table[:, view if isinstance(view, slice) else np.ravel(view).tolist()]
    except (IndexError, KeyError, TypeError) as error:
        raise ValueError(f"views holds {view!r}, which are not columns of X: {error}") from error


@dataclass(eq=False, repr=False)
class CoTraining(Committee):
    """Classifiers on different views of the rows label rows for one another.

    Further arguments of ``fit``, such as ``sample_weight``, go to the estimator.

    Parameters
    ----------
    estimator : classifier or pipeline, optional
        :class:`~ssl_classic.SoftmaxRegression` by default. Each view gets a copy.
    views : list of two or more views, optional
        Each is a list of column positions or names, a slice, the name of a column of texts, or a
        transformer, which is fitted to all rows. By default the columns are split in two.
    add_whole : bool, default=True
        If no views are given, make all the columns a third view: half of them may not suffice.
    selection : rule or function, optional
        Picks each view's rows; see :mod:`ssl_classic.pseudo_labels`. By default ``Curriculum()``.
    veto : bool, default=True
        A view may pick a row only if all views together prefer the same class.
    pool_size : int, optional
        Pick from this many random unlabeled rows, refilled each round. By default from all.
    class_shares : array-like of shape (K,), optional
        Of the unlabeled rows, for ``Curriculum``. By default they are estimated.
    max_iter : int, default=50
    tol : float, default=0.01
        Stop when a round would add at most this share to the pseudo-labels.
    random_state : int, RandomState or None
    verbose : bool, default=False

    Attributes
    ----------
    estimators_, views_ : list
    class_shares_ : ndarray of shape (K,) or None
    n_pseudo_labels_ : ndarray
        How many rows have been added. ``objective_history_`` has that number by round.

    References
    ----------
    Blum and Mitchell (1998). Combining labeled and unlabeled data with co-training.

    Examples
    --------
    >>> X = [[0, 0], [1, 4], [4, 1], [9, 9], [8, 5], [5, 8]]
    >>> CoTraining(views=[[0], [1]]).fit_predict(X, ["a", None, None, "b", None, None]).tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    views: Any = None
    _: KW_ONLY
    add_whole: bool = True
    selection: Selection | None = None
    veto: bool = True
    pool_size: int | None = None
    class_shares: Table = None
    tol: float = 0.01

    _algorithm = "co-training (Blum and Mitchell 1998)"
    _published = {"selection": TopK(1, per_class=True), "add_whole": False, "veto": False}
    _published |= {"pool_size": 75, "max_iter": 30, "tol": 0}
    _accepts_sparse = True
    _why_nothing = "the selection passed no row. Loosen the rule."

    def _takes_any_X(self) -> bool:
        return self.views is not None or self.estimator is not None

    def _default_parts(self) -> dict[str, Any]:
        rule = Curriculum() if self.selection is None else self.selection
        return super()._default_parts() | {"selection": rule}

    def _prepare(self, X: Table, codes: Array) -> None:
        self.class_shares_ = check_shares("class_shares", self.class_shares, len(self.classes_))
        check_real("tol", self.tol, 0, 1)
        check_choice("add_whole", self.add_whole, [False, True])
        check_choice("veto", self.veto, [False, True])
        check_integer("pool_size", 1 if self.pool_size is None else self.pool_size)
        if (views := self.views) is None:
            views = split_columns(X) + [slice(None)] * self.add_whole
        if not isinstance(views, list | tuple) or len(views) < 2:
            raise ValueError(f"views must be a list of two or more views, got {views!r}.")
        seed = self.random_state_
        self.views_ = [seeded_clone(v, seed).fit(X) if hasattr(v, "fit") else v for v in views]

    def _inputs(self, X: Table) -> list[Table]:
        return [take_view(X, view) for view in self.views_]

    def _first_rows(self, codes: Array, rng: np.random.Generator) -> Array:
        return np.arange(len(codes))

    def _updates(self, X: Table, state: FitState) -> Updates:
        rule, K, V = self._default_parts()["selection"], len(self.classes_), len(self._members)
        queue, pseudo = state.rng.permutation(state.pool), np.full(len(state.codes), UNLABELED)
        held, given = np.zeros((V, K), int), class_counts(state.codes, K)

        def expected_sizes() -> Array:
            if self.class_shares_ is None and self.views is None:
                self.class_shares_ = estimate_class_shares(
                    X, with_nan(state.codes), sample_weight=self._row_weights
                )
            elif self.class_shares_ is None:
                order = np.append(state.labeled, state.pool)
                self.class_shares_ = shares_from_members(state.trainers, state.codes, order)
            return self.class_shares_ * len(state.pool) / V  # each view fills its part

        for number in count(1):
            offered = queue[pseudo[queue] == UNLABELED][: self.pool_size]
            if not len(offered):
                return
            inputs = [take_rows(trainer.X, offered) for trainer in state.trainers]
            scores = [h.scores(seen) for h, seen in zip(self._members, inputs, strict=True)]
            joint, every = self._combine(scores), np.arange(len(offered))
            best = np.where(lead(joint) > 0, joint.argmax(axis=1), UNLABELED)
            for v, member in enumerate(self._members):
                view = state.trainers[v].candidates(member, inputs[v], every, scores[v])
                view.round, view.expected_sizes, view.held = number, expected_sizes, held[v]
                view.given = given
                is_open = (pseudo[offered] == UNLABELED) & ((view.labels == best) | (not self.veto))
                picked = select(rule, view, is_open)
                pseudo[offered[picked]] = view.labels[picked]
                held[v] += class_counts(view.labels[picked], K)
            if np.sum(pseudo[offered] != UNLABELED) <= self.tol * held.sum():
                return
            rows = state.pool[pseudo[state.pool] != UNLABELED]
            yield dict.fromkeys(range(V), (rows, pseudo[rows], 1))

    def _combine(self, scores: list[Array]) -> Array:
        if self._score_kind != "probabilities":
            return np.asarray(np.mean(scores, axis=0))
        return softmax(np.log(np.maximum(scores, 1e-300, dtype=float)).sum(axis=0), axis=1)

    def _predict_scores(self, X: Table) -> Array:
        inputs = zip(self._members, self._inputs(X), strict=True)
        return self._combine([member.scores(seen) for member, seen in inputs])
