"""Self-training: a classifier is retrained on its own most confident predictions.

With S the selected unlabeled rows, each round solves

    min_f  sum_labeled loss(y_i, f(x_i))  +  sum_{j in S} loss(argmax f_old(x_j), f(x_j)).

The pseudo-labels are hard. Given its own probabilities as targets, a discriminative model would
already sit at the minimum of the second sum, and so would a regressor given its own predictions.
"""

import copy
from collections.abc import Iterable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.metrics import check_scoring
from sklearn.utils import indexable
from sklearn.utils.metaestimators import available_if
from tqdm import tqdm

from ...arrays import Array, Seed, Table, count_rows, take_rows
from ...base import Steps, seeded_clone
from ...base.member_shares import shares_from_members
from ...base.members import Trainer, row_order
from ...class_shares.estimate import estimate_class_shares
from ...class_shares.imposing import check_shares
from ...labels import UNLABELED, class_counts, encode_labels, rank_in_class, with_nan
from ...parameters import check_choice, check_integer, check_real
from ...pseudo_labels import (
    Candidates,
    Curriculum,
    Selection,
    Threshold,
    balancing_rounds,
    select,
    warn_of_no_pseudo_labels,
)
from .loop import Round, SelfTrainingLoop, disagreement, no_labels


@dataclass(eq=False, repr=False)
class SelfTraining(SelfTrainingLoop):
    """Fit, pseudo-label the most confident rows, and fit again until nothing changes.

    Further arguments of ``fit``, such as ``sample_weight``, go to the estimator.

    Parameters
    ----------
    estimator : classifier or pipeline, optional
        :class:`~ssl_classic.SoftmaxRegression` by default. It gets X and the classes as they are.
    selection : rule or function, optional
        Picks the rows to trust; see :mod:`ssl_classic.pseudo_labels`. The default,
        ``Curriculum()``, labels a quarter more of every class each round.
    drop_rate : float, default=0.1
        The chance that an earlier pseudo-label goes back to the pool in a round.
    max_iter : int, default=50
        The most rounds of pseudo-labelling.
    keep : bool, default=True
        Keep a pseudo-label until it is dropped. If False, each round selects from the whole pool.
    tol : float, default=0.01
        Stop when the pseudo-labels grow, and the pool's predictions move, by less than this share.
        0 stops only when the pseudo-labels repeat.
    pseudo_label_weight : float, default=1
        The weight of a pseudo-labelled row. Unless it is 1, the estimator needs ``sample_weight``.
    class_shares : array-like of shape (K,), optional
        Of the unlabeled rows, for ``Curriculum``. By default they are estimated.
    early_stopping : bool, default=False
        Hold out true labels, score each round on them, and return the best round.
    validation_fraction, patience : float and int, default=0.25 and 3
        The share of each class's labels to hold out, and the rounds allowed below the best score.
    scoring : str or callable, default="balanced_accuracy"
        A scikit-learn scorer. It sees classes as their indices in ``classes_``.
    random_state : int, RandomState or None
        Seeds the drops, the held-out rows, and the parts of ``estimator`` that have no seed.
    verbose : bool, default=False

    Attributes
    ----------
    estimator_, best_round_ : classifier and int
        The last round, or with early stopping the best, and its model. 0 is the supervised fit.
    pseudo_labels_ : ndarray of shape (n,)
        The index in ``classes_`` of each row's pseudo-label in that round, or -1.
    pseudo_label_history_ : list of ndarray
        The same for every round from 0. :meth:`record` sums it up.
    labeled_iter_ : ndarray of shape (n,)
        The round in which each row got its label: 0 if given, -1 if it has none.
    class_shares_ : ndarray of shape (K,) or None
        None if the rule did not ask for them.
    held_out_ : ndarray
        The rows whose labels early stopping held out.
    objective_history_ : ndarray
        The share of the pool whose prediction changed in each round.

    References
    ----------
    Yarowsky (1995), Unsupervised word sense disambiguation rivaling supervised methods.
    Zhu and Goldberg (2009), Introduction to Semi-Supervised Learning, section 2.5.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [7.0], [8.0], [9.0]]
    >>> model = SelfTraining(random_state=0).fit(X, ["low", None, None, None, None, "high"])
    >>> model.transduction_.tolist()
    ['low', 'low', 'low', 'high', 'high', 'high']
    """

    estimator: Any = None
    selection: Selection | None = None
    drop_rate: float = 0.1
    max_iter: int = 50
    _: KW_ONLY
    keep: bool = True
    tol: float = 0.01
    pseudo_label_weight: float = 1.0
    class_shares: Table = None
    early_stopping: bool = False
    validation_fraction: float = 0.25
    patience: int = 3
    scoring: Any = "balanced_accuracy"
    random_state: Seed = None
    verbose: bool = False

    _algorithm = "self-training (Yarowsky 1995; Zhu and Goldberg 2009, section 2.5)"
    _published = {"selection": Threshold(), "drop_rate": 0, "tol": 0}
    _published |= {"pseudo_label_weight": 1.0, "early_stopping": False}

    def _default_parts(self) -> dict[str, Any]:
        rule = Curriculum() if self.selection is None else self.selection
        return {"estimator": self._inner(), "selection": rule}

    def _steps(self, X: Table, codes: Array, **fit_params: Any) -> Steps:
        pool = self._open_pool(codes, fit_params.get("sample_weight"))
        self._check_parameters()
        scorer, K = check_scoring(self._inner(), self.scoring), len(self.classes_)
        estimator, rule = self._default_parts().values()
        trainer = Trainer(seeded_clone(estimator, self.random_state_), self.classes_, X, fit_params)
        rng, order = np.random.default_rng(self.random_state_), row_order(X)
        labeled = order[self.labeled_[order]]
        held = self.held_out_ = labeled[:0]
        if self.early_stopping and len(pool):
            held = self.held_out_ = self._hold_out(rng.permutation(labeled), codes)
        known = codes.copy()
        known[held], labeled = UNLABELED, np.setdiff1d(labeled, held)

        def train(pseudo: Array) -> Round:
            rows = np.append(labeled, np.flatnonzero(pseudo != UNLABELED))
            weights = np.where(self.labeled_[rows], 1, self.pseudo_label_weight)
            model, notes = trainer.fit(rows, np.maximum(codes, pseudo)[rows], weights), {}
            if len(held):
                notes["validation_score"] = float(scorer(model, take_rows(X, held), codes[held]))
                if np.isnan(notes["validation_score"]):
                    raise ValueError("scoring gave NaN on the held-out labels: no round is best.")
            return Round(pseudo, model, model.scores(X), notes)

        first = train(no_labels(len(codes), K))
        predicted = class_counts(first.scores[pool].argmax(axis=1), K)

        def expected_sizes() -> Array:
            if self.class_shares_ is None and self.estimator is None:
                self.class_shares_ = estimate_class_shares(
                    X, with_nan(known), sample_weight=self._row_weights
                )
            elif self.class_shares_ is None:
                self.class_shares_ = shares_from_members([trainer], known, order)
            return self.class_shares_ * len(pool)

        def candidates(last: Round, rows: Array, number: int, kept: Array) -> Candidates:
            view = trainer.candidates(last.model, X, rows, last.scores)
            view.round, view.expected_sizes, view.first = number, expected_sizes, predicted
            view.given, view.held = class_counts(codes, K), class_counts(kept, K)
            return view

        def next_round(last: Round, number: int) -> Round:
            pseudo = (last.pseudo if self.keep else first.pseudo).copy()
            if len(free := pool[pseudo[pool] == UNLABELED]):
                view = candidates(last, free, number, pseudo)
                picked = select(rule, view)
                pseudo[free[picked]] = view.labels[picked]
            # A dropped row is left out of one fit, so that its next prediction is out of sample.
            unlucky = order[rng.random(len(order)) < self.drop_rate]
            pseudo[unlucky[last.pseudo[unlucky] != UNLABELED]] = UNLABELED
            return last if np.array_equal(pseudo, last.pseudo) else train(pseudo)

        def why_nothing() -> str:
            return candidates(first, pool, 1, first.pseudo).why_nothing(rule)

        warm_up, patience = balancing_rounds(rule), self.patience if len(held) else None
        return self._self_train(first, pool, next_round, why_nothing, warm_up, patience)

    def _hold_out(self, rows: Array, codes: Array) -> Array:
        """Return the first of each class's ``rows``. No class loses its last one."""
        sizes = np.bincount(codes[rows])[codes[rows]]
        quotas = np.clip(np.round(self.validation_fraction * sizes), 1, sizes - 1)
        if not quotas.any():
            raise ValueError("early_stopping needs labels to hold out; every class has only one.")
        return np.sort(rows[rank_in_class(codes[rows]) < quotas])

    def _check_parameters(self) -> None:
        check_real("drop_rate", self.drop_rate, 0, 1)
        check_real("pseudo_label_weight", self.pseudo_label_weight)
        check_choice("keep", self.keep, [False, True])
        check_choice("early_stopping", self.early_stopping, [False, True])
        check_real("validation_fraction", self.validation_fraction, 0, 1, "()")
        check_integer("patience", self.patience)
        self.class_shares_ = check_shares("class_shares", self.class_shares, len(self.classes_))

    @available_if(lambda self: hasattr(self._inner(), "partial_fit"))
    def fit_stream(self, X: Table, y: Table, pool: Iterable[Table]) -> Self:
        """Fit (X, y), then learn from the chunks of unlabeled rows that ``pool`` yields.

        Each chunk is one round: it is scored, the rule picks rows, ``partial_fit`` learns them,
        and the chunk is let go. Memory depends on the size of a chunk, not of the pool. The
        attributes with an entry for each row describe X alone.
        """
        if hasattr(pool, "shape"):
            raise ValueError("pool must yield chunks of rows, not be one table: wrap it in a list.")
        if self.early_stopping:
            raise ValueError("early_stopping cannot go back to an earlier round of a stream.")
        self.fit(X, y)
        X, codes, K = self._validate_X(X, reset=False), encode_labels(y).codes, len(self.classes_)
        model, supervised = self._model, copy.deepcopy(self._model)
        trainer = Trainer(model.estimator, self.classes_, X)
        labeled, rng = np.flatnonzero(self.labeled_), np.random.default_rng(self.random_state_)
        rule, reason = self._default_parts()["selection"], "the pool yielded no rows."

        def learn(data: Table, rows: Array, labels: Array, weight: float = 1) -> None:
            rows = rng.permutation(rows)
            weights = {} if weight == 1 else {"sample_weight": np.full(len(rows), weight)}
            model.partial_fit(take_rows(data, rows), labels[rows], **weights)

        def expected_sizes() -> Array:
            if self.class_shares_ is None:
                self.class_shares_ = shares_from_members([trainer], codes, labeled, chunk)
            return self.class_shares_ * count_rows(chunk)

        chunks = tqdm(pool, type(self).__name__, unit=" chunks", disable=not self.verbose)
        for number, chunk in enumerate(filter(count_rows, chunks), start=1):
            if isinstance(chunk, str | bytes):
                raise ValueError("pool must yield chunks of rows, such as lists of texts.")
            (chunk,) = indexable(chunk)
            first = supervised.scores(chunk).argmax(axis=1)
            view = trainer.candidates(model, chunk, np.arange(len(first)), model.scores(chunk))
            view.round, view.expected_sizes = number, expected_sizes
            view.given, view.first = class_counts(codes, K), class_counts(first, K)
            picked = select(rule, view)
            if picked.any():
                learn(chunk, np.flatnonzero(picked), view.labels, self.pseudo_label_weight)
                learn(X, labeled, codes)  # an online learner follows what it saw last
            else:
                reason = view.why_nothing(rule)
            pseudo = np.where(picked, view.labels, UNLABELED)
            line = self._line(no_labels(len(first), K), pseudo, disagreement(first, view.labels))
            counts = [name for name in line if name == "total" or name.startswith("class_")]
            self._lines.append(line | {name: line[name] + self._lines[-1][name] for name in counts})
        if not self._lines[-1]["total"]:
            warn_of_no_pseudo_labels(reason, stacklevel=2)
        self._transduce(self._predict_scores(X), codes)
        return self
