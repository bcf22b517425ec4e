"""From the average's scores s to probabilities: p = softmax(s / temperature + shift)."""

from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..calibration import fit_temperature
from ..class_shares.imposing import matching_shift
from ..class_shares.posterior import shares_from_scores
from ..solvers.softmax import softmax

#: The shares are only an estimate, so the scores go this part of the way to meeting them.
TRUST_IN_SHARES = 0.75


class Calibration(NamedTuple):
    """The ``temperature`` and ``shift``, and the estimated class ``shares`` behind the shift."""

    temperature: float
    shift: Array
    shares: Array

    def __call__(self, scores: Array) -> Array:
        return softmax(scores / self.temperature + self.shift)


def calibrate(
    held_out: Array, truth: Array, pool: Array, counts: Array, estimate: Array, balanced: bool
) -> Calibration:
    """Fit to the ``held_out`` scores of the classes ``truth``, and to the unlabeled rows' scores.

    ``counts`` are the numbers of labels. The shares are the mean of those that the scores imply and
    of the ``estimate`` from the features. If ``balanced``, a row's class is the one whose score
    most exceeds its mean: that takes the class priors out, and so maximises the mean recall.
    """
    temperature = temperature_for(held_out, truth, pool)
    shares = (shares_from_scores(counts, held_out, truth, pool[None]) + estimate) / 2
    if balanced:
        return Calibration(temperature, -pool.mean(axis=0) / temperature, shares)
    shift = TRUST_IN_SHARES * matching_shift(pool / temperature, shares)
    return Calibration(temperature, shift, shares)


def temperature_for(held_out: Array, truth: Array, others: Array) -> float:
    """Return the best temperature for held-out scores; with none, a conservative one."""
    if len(truth):
        return fit_temperature(held_out, truth)
    return float(np.sqrt(others.var(axis=1).mean())) or 1.0
