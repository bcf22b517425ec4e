"""The two steps of uncertainty-aware self-training: choose cells, and fit an ensemble."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Matrix, Table, row_blocks, stack_rows, take_rows
from ...base import seeded_clone
from ...labels import UNLABELED
from ...pseudo_labels import Balanced
from ...shares import pool_shares
from ...solvers.scaling import working_dtype
from ...solvers.softmax import fit_linear
from ...solvers.threads import for_each
from .ensembles import (
    BaggedEnsemble,
    Features,
    LinearEnsemble,
    bootstrap,
    drop_inputs,
    dropout_masks,
)
from .gates import Gate, Moments, choose_cells, choose_classes, moments
from .loop import Learner, Round, no_labels
from .losses import sigmoid_loss, softmax_loss


@dataclass
class Gating:
    """How cells are chosen."""

    positive: Gate
    negative: Gate
    temperature: float
    balance: str
    balance_rounds: int


class GatedLearner(Learner):
    """Selects from the whole pool each round. Its pseudo-labels are an (n, K) table of cells."""

    def __init__(self, X: Table, y: Array, gating: Gating, n_passes: int, seed: int) -> None:
        self.X, self.gating, self.n_passes, self.seed = X, gating, n_passes, seed
        self.multilabel, self.is_given = y.ndim == 2, y != UNLABELED
        self.given = y if self.multilabel else _as_cells(y)
        self.pool = np.flatnonzero((self.given == UNLABELED).any(axis=1))
        self.nothing = no_labels(self.given.shape, 2)

    @abstractmethod
    def fit_rows(
        self, rows: Array, cells: Array, is_given: Array, previous: Any
    ) -> tuple[Any, Array]:
        """Return a model of the ``cells`` of some ``rows``, and its probabilities of all rows."""

    def train(self, pseudo: Array, previous: Any) -> tuple[Any, Array]:
        cells = np.maximum(self.given, pseudo)
        is_given = (self.given != UNLABELED).any(axis=1)
        top = cells.max(axis=1)
        groups = [is_given, ~is_given & (top == 1), ~is_given & (top == 0)]
        rows = np.concatenate([np.flatnonzero(group) for group in groups])
        return self.fit_rows(rows, cells[rows], is_given[rows], previous)

    def choose(self, last: Round) -> Array:
        sharp, soft = self._moments(last.model)
        gates = self.gating.positive, self.gating.negative
        pseudo = self.nothing.copy()
        if self.multilabel:
            pseudo[self.pool] = choose_cells(sharp, soft, *gates)
            pseudo[self.is_given] = UNLABELED
        else:
            if last.number == 0:
                # A class that alone has picks must not outgrow the others' true labels.
                floor = int(np.clip(self.is_given.sum() / self.given.shape[1] / 2, 1, 25))
                self.balance = Balanced(proportions=self._proportions(last), floor=floor)
            balance = self.balance if self._needs_balance(last) else None
            pseudo[self.pool] = choose_classes(sharp, soft, *gates, balance)
        return pseudo

    def _needs_balance(self, last: Round) -> bool:
        """If balancing has stalled for want of some class, lifting it would let another flood."""
        has_stalled = np.count_nonzero(last.pseudo == 1) < 0.1 * len(self.pool)
        rounds = self.gating.balance_rounds
        return bool(last.number < rounds or (rounds and has_stalled))

    def _proportions(self, supervised: Round) -> Any:
        if self.gating.balance == "equal":
            return "equal"
        given = np.sum(self.given == 1, axis=0)
        margins = np.log(np.maximum(supervised.scores[self.pool], 1e-30) / given)
        shares = pool_shares(given, margins - margins.mean(axis=1, keepdims=True))
        return np.maximum(shares, 1 / len(self.pool))

    def _moments(self, model: Any) -> tuple[Moments, Moments]:
        """Return the pool's moments at temperature 1 and at the temperature of negative labels."""
        result = np.empty((2, 2, len(self.pool), self.given.shape[1]))

        def fill(block: slice) -> None:
            Z = model.passes(take_rows(self.X, self.pool[block]))
            result[0, :, block] = moments(Z, self.multilabel)
            result[1, :, block] = moments(Z / self.gating.temperature, self.multilabel)

        K = self.given.shape[1]
        blocks = row_blocks(len(self.pool), self.n_passes * K, 2**19)
        if isinstance(model, LinearEnsemble):
            for_each(fill, blocks)
        else:  # a user's estimator may not be safe to call from threads
            for block in blocks:
                fill(block)
        return Moments(*result[0]), Moments(*result[1])

    def why_nothing(self, last: Round) -> str:
        (p, s), _ = self._moments(last.model)
        return (
            f"the highest mean probability is {p.max():.3g}, with a spread of "
            f"{s.flat[p.argmax()]:.3g}. Lower positive_confidence or raise positive_uncertainty."
        )

    def answers(self, scores: Array) -> Array:
        return scores[self.pool] > 0.5 if self.multilabel else super().answers(scores)

    def class_labels(self, pseudo: Array) -> Array:
        if self.multilabel:
            return pseudo
        codes = no_labels(*pseudo.shape)
        rows, classes = np.nonzero(pseudo == 1)
        codes[rows] = classes
        return codes

    def notes(self, current: Round) -> dict[str, float]:
        return {"negative": int(np.count_nonzero(current.pseudo == 0))}

    def is_warming_up(self, number: int) -> bool:
        return len(self.pool) > 0 and not self.multilabel and number <= self.gating.balance_rounds


def _as_cells(codes: Array) -> Array:
    cells = (codes[:, None] == np.arange(codes.max() + 1)).astype(np.int8)
    cells[codes == UNLABELED] = UNLABELED
    return cells


def _strata(cells: Array, is_given: Array, multilabel: bool) -> Array:
    """Resampling keeps each class's true labels, its pseudo-labels and the negative rows apart."""
    if multilabel:
        return is_given
    return np.where(cells.max(axis=1) == 1, 2 * cells.argmax(axis=1) + is_given, -1)


class LinearLearner(GatedLearner):
    """Linear models under the exact loss. A ``dropout`` of None means bagging."""

    def __init__(
        self, X: Matrix, *shared: Any, features: Features, C: float, dropout: float | None
    ) -> None:
        X = features.apply(X, np.float32 if features.kernel else working_dtype(X))
        super().__init__(X, *shared)
        self.features, self.C, self.dropout = features, C, dropout
        if dropout is not None:
            # The noise is drawn once: L-BFGS needs a fixed objective, and the rounds can settle.
            rng = np.random.default_rng(self.seed)
            self.masks = dropout_masks(self.n_passes, X.shape[1], dropout, rng)
            # One noisy copy would throw away part of what a few labels say, so they get several.
            labeled = np.flatnonzero((self.given != UNLABELED).any(axis=1))
            self.copies = int(np.clip(1000 // len(labeled), 1, self.n_passes))
            self.noisy = stack_rows(self.X, self.X[np.tile(labeled, self.copies)])
            drop_inputs(self.noisy, dropout, rng)

    def fit_rows(
        self, rows: Array, cells: Array, is_given: Array, previous: Any
    ) -> tuple[Any, Array]:
        if self.dropout is None:
            X, rng = self.X[rows], np.random.default_rng(self.seed)
            strata = _strata(cells, is_given, self.multilabel)
            fits = [self._fit(X, cells, bootstrap(strata, rng)) for _ in range(self.n_passes)]
            coef, intercept = map(np.array, zip(*fits, strict=True))
        else:
            copies = np.arange(self.X.shape[0], self.noisy.shape[0])
            W, b = self._fit(
                self.noisy[np.concatenate([copies, rows[~is_given]])],
                np.vstack([np.tile(cells[is_given], (self.copies, 1)), cells[~is_given]]),
                np.repeat([1 / self.copies, 1], [len(copies), np.sum(~is_given)]),
                None if previous is None else previous.mean_model(),  # saves half of the steps
            )
            coef, intercept = W * self.masks[:, None], np.tile(b, (self.n_passes, 1))
        model = LinearEnsemble(self.features, coef, intercept, self.multilabel)
        return model, model.probabilities(self.X)

    def _fit(
        self, X: Matrix, cells: Array, weights: Array, start: Any = None
    ) -> tuple[Array, Array]:
        loss = (sigmoid_loss if self.multilabel else softmax_loss)(cells, weights.astype(X.dtype))
        fit = fit_linear(X, loss, cells.shape[1], 1 / self.C, start=start, tol=1e-3)
        return fit.coef, fit.intercept


class BaggingLearner(GatedLearner):
    """Copies of any classifier with probabilities, which can learn from positive labels only."""

    def __init__(self, *shared: Any, estimator: Any) -> None:
        super().__init__(*shared)
        self.estimator = estimator

    def fit_rows(
        self, rows: Array, cells: Array, is_given: Array, previous: Any
    ) -> tuple[Any, Array]:
        rng, strata = np.random.default_rng(self.seed), _strata(cells, is_given, False)
        members = []
        for _ in range(self.n_passes):
            drawn = np.repeat(np.arange(len(rows)), bootstrap(strata, rng))
            member = seeded_clone(self.estimator, int(rng.integers(2**31)))
            members.append(member.fit(take_rows(self.X, rows[drawn]), cells[drawn].argmax(axis=1)))
        model = BaggedEnsemble(members)
        return model, model.predict_proba(self.X)
