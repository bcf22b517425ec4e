"""Tri-training: where two of three classifiers agree, they teach the third.

For member i, let L_i be the unlabeled rows on which the other two agree, and e their error rate on
the labeled rows on which they agree. With e' and l' the rate and the size of i's last update, it
learns L_i only if the expected number of wrong pseudo-labels falls while their number grows:

    e |L_i| < e' l'    and    |L_i| > l'.

If L_i is too large for that, a random part of it is taken. At the start e' = 1/2, and l' is the
least size that allows an update.
"""

import math
from dataclasses import KW_ONLY, dataclass
from functools import cache, partial

from ...arrays import Table
from .committee import Committee, FitState, Updates


def update_size(e: float, last_e: float, last_size: int, n_agreed: int) -> int:
    """Return how many of the ``n_agreed`` rows a member may learn, given e < last_e."""
    last_size = last_size or math.floor(e / (last_e - e) + 1)
    if n_agreed <= last_size:
        return 0
    if e * n_agreed < last_e * last_size:
        return n_agreed
    return math.ceil(last_e * last_size / e - 1) if last_size > e / (last_e - e) else 0


@dataclass(eq=False, repr=False)
class TriTraining(Committee):
    """Three classifiers from bootstrap samples teach one another, and then vote.

    Further arguments of ``fit``, such as ``sample_weight``, go to the estimator.

    Parameters
    ----------
    estimator : classifier or pipeline, optional
        :class:`~ssl_classic.SoftmaxRegression` by default. It needs no probabilities.
    stratify : bool, default=True
        Draw the bootstrap samples class by class, so that none lacks a class.
    max_iter : int, default=50
    random_state : int, RandomState or None
    verbose : bool, default=False

    Attributes
    ----------
    estimators_, n_pseudo_labels_
        The three classifiers, and the size of each one's last update.

    References
    ----------
    Zhou and Li (2005). Tri-training: exploiting unlabeled data using three classifiers.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [7.0], [8.0], [9.0]]
    >>> TriTraining(random_state=0).fit_predict(X, ["low", None, None, None, None, "high"]).tolist()
    ['low', 'low', 'low', 'high', 'high', 'high']
    """

    _: KW_ONLY
    stratify: bool = True

    _algorithm = "tri-training (Zhou and Li 2005)"
    _published = {"stratify": False}

    def _inputs(self, X: Table) -> list[Table]:
        return [X] * 3

    def _updates(self, X: Table, state: FitState) -> Updates:
        L, U, errors, sizes = state.labeled, state.pool, [0.5] * 3, [0] * 3
        while True:
            on_labels = [self._votes(state, i, L) for i in range(3)]
            on_all, updates = cache(partial(self._votes, state)), {}
            for i, j, k in (0, 1, 2), (1, 0, 2), (2, 0, 1):
                is_wrong = (on_labels[j] != state.codes[L])[on_labels[j] == on_labels[k]]
                if not len(is_wrong) or (e := float(is_wrong.mean())) >= errors[i]:
                    continue
                agreed = U[(on_all(j) == on_all(k))[U]]
                if size := update_size(e, errors[i], sizes[i], len(agreed)):
                    rows = agreed if size == len(agreed) else state.rng.permutation(agreed)[:size]
                    updates[i], errors[i], sizes[i] = (rows, on_all(j)[rows], 1), e, size
            if not updates:
                return
            yield updates
