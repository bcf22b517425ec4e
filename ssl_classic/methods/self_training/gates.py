"""Which pseudo-labels uncertainty-aware self-training accepts.

Over M stochastic passes with logits z_m, let p and s be the mean and standard deviation of
softmax(z_m), and q and t those of softmax(z_m / T). With c the class of highest p, a row

    is of class c      if  p_c >= tau_p  and  s_c < kappa_p,
    is not of class k  if  q_k <  tau_n  and  t_k < kappa_n.
"""

from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, softmax

from ...arrays import Array, Table, row_blocks, take_rows
from ...labels import UNLABELED
from ...pseudo_labels import Balanced, Candidates
from ...solvers.threads import in_threads


class Moments(NamedTuple):
    """The (n, K) mean and standard deviation of the probabilities over the passes."""

    mean: Array
    spread: Array


class Gate(NamedTuple):
    """A bound ``tau`` on confidence, and one on the spread.

    The latter is ``kappa``, or if higher the ``quantile`` of the spreads that pass the first.
    """

    tau: float
    kappa: float
    quantile: float = 0.0

    def steady(self, confident: Array, spread: Array) -> Array:
        """Return the part of the mask ``confident`` whose spread is low."""
        low = spread < self.kappa
        if self.quantile and confident.any():
            low |= spread <= np.quantile(spread[confident], self.quantile)
        return confident & low


def moments(Z: Array, multilabel: bool = False) -> Moments:
    """Summarise the (M, n, K) logits of M passes."""
    P = expit(Z) if multilabel else softmax(Z, axis=2)
    return Moments(P.mean(axis=0), P.std(axis=0, ddof=1))


def pool_moments(model: Any, X: Table, pool: Array, T: float, multilabel: bool) -> list[Moments]:
    """Return the moments of the rows ``pool`` at temperatures 1 and T, block by block."""

    def of_block(block: slice) -> Array:
        Z = model.passes(take_rows(X, pool[block]))
        return np.array([moments(Z, multilabel), moments(Z / T, multilabel)], dtype=float)

    # A user's classifier may not be safe to call from threads.
    each: Any = map if hasattr(model, "members") else in_threads
    blocks = list(each(of_block, row_blocks(len(pool), 1, 4096)))
    return [Moments(*both) for both in np.concatenate(blocks, axis=2)]


def choose_classes(
    sharp: Moments, soft: Moments, positive: Gate, negative: Gate, balance: Balanced | None
) -> Array:
    """Return the (n, K) cells: 1 for a positive label, 0 for a negative one, -1 for neither."""
    rows, best = np.arange(len(sharp.mean)), sharp.mean.argmax(axis=1)
    p, s = sharp.mean[rows, best], sharp.spread[rows, best]
    sure = positive.steady(p >= positive.tau, s)
    if balance is not None:
        sure = balance.select(Candidates(sharp.mean, uncertainty=s), sure)
    ruled_out = negative.steady(soft.mean < negative.tau, soft.spread)
    ruled_out[rows, best] = False
    cells = np.where(ruled_out & ~sure[:, None], 0, UNLABELED)
    cells[sure, best[sure]] = 1
    return cells


def choose_cells(sharp: Moments, soft: Moments, positive: Gate, negative: Gate) -> Array:
    """The multi-label form: both tests apply to every cell."""
    present = positive.steady(sharp.mean >= positive.tau, sharp.spread)
    absent = negative.steady(soft.mean < negative.tau, soft.spread)
    return np.select([present, absent], [1, 0], UNLABELED)
