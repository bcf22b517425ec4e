"""Sources of uncertainty: models that make several stochastic passes, by dropout or bagging.

Each has ``passes(X)``, the (M, n, K) logits of its M passes. Targets are cells, as in ``losses``.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax

from ...arrays import Array, Matrix, Table, is_sparse, row_blocks
from ...base.members import Member, Trainer, bootstrap
from ...base.scores import led_by
from ...preprocessing.hidden_layer import Features
from ...solvers.softmax import fit_linear, logits
from .losses import sigmoid_loss, softmax_loss


@dataclass
class LinearEnsemble:
    """M linear models of phi(x): ``coef`` is (M, K, d) and ``intercept`` (M, K)."""

    features: Features
    coef: Array
    intercept: Array
    multilabel: bool

    def passes(self, phi: Matrix) -> Array:
        """Return the logits of the rows phi(x), stored class by class."""
        M, K, d = self.coef.shape
        Z = logits(phi, self.coef.reshape(M * K, d).astype(phi.dtype), self.intercept.ravel())
        return Z.T.reshape(M, K, -1).transpose(0, 2, 1)

    def mean_model(self) -> tuple[Array, Array]:
        """Return the mean weights and intercepts: under dropout, the undisturbed model."""
        return self.coef.mean(axis=0), self.intercept.mean(axis=0)

    def probabilities(self, phi: Matrix) -> Array:
        """Answer for rows phi(x) with the mean model."""
        W, b = self.mean_model()
        Z = logits(phi, W.astype(phi.dtype), b).astype(float)
        return expit(Z) if self.multilabel else softmax(Z, axis=1)

    def predict_proba(self, X: Matrix) -> Array:
        blocks = row_blocks(X.shape[0], max(512, X.size // X.shape[0]), 2**22)
        return np.concatenate([self.probabilities(self.features.apply(X[b])) for b in blocks])

    scores = predict_proba


@dataclass
class BaggedEnsemble:
    """Fitted classifiers, each from its own resample. Log probabilities stand in for logits."""

    members: list[Member]

    def passes(self, X: Table) -> Array:
        return np.log(np.maximum([h.scores(X) for h in self.members], 1e-300, dtype=float))

    def predict_proba(self, X: Table) -> Array:
        return np.mean([h.predict_proba(X) for h in self.members], axis=0)

    def scores(self, X: Table) -> Array:
        """Return the mean probabilities, led by the vote where a member has its own threshold."""
        P = np.array([h.predict_proba(X) for h in self.members])
        one_hot = np.eye(P.shape[2], dtype=bool)
        votes = one_hot[np.array([h.predict(X) for h in self.members])]
        is_tuned = np.any((P * votes).sum(axis=2) < P.max(axis=2), axis=0)
        return led_by(one_hot[votes.sum(axis=0).argmax(axis=1)] & is_tuned[:, None], P.mean(axis=0))


def with_targets(cells: Array) -> Array:
    """Return the rows that have a positive label, followed by those with only negative ones."""
    top = cells.max(axis=1)
    return np.append(np.flatnonzero(top == 1), np.flatnonzero(top == 0))


@dataclass
class Fitter:
    """Bags a user's classifier, which learns from positive labels only.

    ``ups`` holds the parameters, ``X`` is what the passes read, and ``order`` is the order in which
    the rows draw random numbers.
    """

    ups: Any
    X: Table
    order: Array
    is_given: Array
    fit_params: dict[str, Any]

    def fit(self, cells: Array, weights: Array, previous: Any) -> tuple[Any, Array]:
        """Return the ensemble for the rows' cells and weights, and its scores of all rows."""
        trainer = Trainer(self.ups.estimator, self.ups.classes_, self.X, self.fit_params)
        model = BaggedEnsemble([])
        for rows, seed in self._resamples(cells):
            model.members.append(trainer.fit(rows, cells[rows].argmax(axis=1), weights[rows], seed))
        return model, model.scores(self.X)

    def _resamples(self, cells: Array) -> list[tuple[Array, int]]:
        """Return M bootstrap samples, stratified by class and kind of label, and their seeds."""
        rows = self.order[with_targets(cells[self.order])]
        rng, strata = np.random.default_rng(self.ups.random_state_), 1 * self.is_given[rows]
        if not self.ups.multilabel_:
            strata += 2 * (cells[rows] == 1) @ np.arange(1, cells.shape[1] + 1)
        seeds = rng.integers(2**31, size=self.ups.n_passes).tolist()
        return [(rows[bootstrap(strata, rng)], seed) for seed in seeds]


@dataclass
class LinearFitter(Fitter):
    """Fits linear models of X = phi(x) under the exact loss, with dropout or by bagging."""

    features: Features

    def __post_init__(self) -> None:
        """Draw the noise once: L-BFGS needs a fixed objective, and the rounds can then settle."""
        if self.ups.spread_ == "dropout":
            M, rng = self.ups.n_passes, np.random.default_rng(self.ups.random_state_)
            self.masks = dropout_masks(M, self.X.shape[1], self.ups.dropout, rng)
            # A single noisy copy would lose part of what a few labels say.
            self.copies = np.where(self.is_given, min(M, math.ceil(1000 / self.is_given.sum())), 1)
            self.source = np.repeat(self.order, self.copies[self.order])
            self.noisy = self.X[self.source]
            drop_inputs(self.noisy, self.ups.dropout, rng)

    def fit(self, cells: Array, weights: Array, previous: Any) -> tuple[Any, Array]:
        weights = weights * self.fit_params.get("sample_weight", 1)
        if self.ups.spread_ == "dropout":
            rows = self.source[used := with_targets(cells[self.source])]
            start = previous and previous.mean_model()  # saves half of the steps
            W, b = self._fit(self.noisy[used], cells[rows], (weights / self.copies)[rows], start)
            coef, intercept = W * self.masks[:, None], np.tile(b, (len(self.masks), 1))
        else:
            fits = [self._fit(self.X[i], cells[i], weights[i]) for i, _ in self._resamples(cells)]
            coef, intercept = map(np.array, zip(*fits, strict=True))
        model = LinearEnsemble(self.features, coef, intercept, self.ups.multilabel_)
        return model, model.probabilities(self.X)

    def _fit(self, X: Matrix, cells: Array, weights: Array, start: Any = None) -> Any:
        ups, K = self.ups, cells.shape[1]
        loss = (sigmoid_loss if ups.multilabel_ else softmax_loss)(cells, weights.astype(X.dtype))
        return fit_linear(X, loss, K, 1 / ups.C, start=start, tol=ups.solver_tol, max_iter=5000)[:2]


def drop_inputs(X: Matrix, rate: float, rng: np.random.Generator) -> None:
    """Zero each entry of X at ``rate``, in place, and scale up the rest to keep the mean."""
    values = X.data if is_sparse(X) else X.ravel(order="K")
    for block in row_blocks(len(values), 1):
        part = values[block]
        filled = part != 0  # a zero draws no number, so dense and sparse X get the same noise
        part[filled] *= rng.random(np.count_nonzero(filled), dtype=np.float32) >= rate
    values /= 1 - rate


def dropout_masks(n_passes: int, n_features: int, rate: float, rng: np.random.Generator) -> Array:
    """Return (M, d) factors that drop features at ``rate``, each with a mean of exactly 1.

    Zeroing a feature is zeroing its weights, so all passes over the pool are one matrix product.
    Each feature is dropped in nearly the same number of passes, and never all of them.
    """
    n_dropped = np.minimum(np.floor(rate * n_passes + rng.random(n_features)), n_passes - 1)
    kept = rng.permuted(np.arange(n_passes)[:, None] >= n_dropped, axis=0)
    return kept / kept.mean(axis=0)
