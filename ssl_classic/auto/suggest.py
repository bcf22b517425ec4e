"""Which rows to label next: those whose labels would tell the most about the other rows.

Model the class scores as a Gaussian process whose kernel is a sum of AutoSSL's, and let C be its
covariance given the labels so far. A label on row i lowers the variance of row j by
C_ji^2 / (C_ii + noise). Rows are chosen one at a time by

    sum_j  w_j C_ji^2 / (C_ii + noise)

(Cohn 1996; Ji and Han 2012), so they are typical of large regions that have no label. The weight
w_j is higher where the present labels leave row j in doubt.
"""

from pathlib import Path

import numpy as np
from scipy import linalg
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state

from ..arrays import Array, Seed, Table, lead, row_norms
from ..labels import UNLABELED, encode_labels
from ..methods.cluster.kernels import DistanceKernel, LinearKernel
from ..parameters import check_integer
from ..preprocessing.scaling import AutoScaler
from ..solvers.ridge import ridge_targets
from ..solvers.threads import own_threads
from .candidates import GRAPHS
from .inputs import Reader
from .problem import Problem

#: The variance of a label's noise, beside a kernel whose mean diagonal is about 2.
NOISE = 0.3
#: This many rows are chosen by the criterion. Beyond them, random rows do nearly as well.
CHOSEN_ROWS = 700


@own_threads()
def suggest_labels(
    X: Table, y: Table, n: int, *, text_model: str | Path | None = None, random_state: Seed = 0
) -> Array:
    """Return the positions of the ``n`` unlabeled rows most worth labeling, the best first.

    A few small batches, each labeled before the next is asked for, do better than one large one.

    Parameters
    ----------
    X : anything that :class:`AutoSSL` takes
    y : array-like or None
        The labels so far, with NaN or None for the other rows. There need not be any.
    n : int
        If fewer rows are unlabeled, all of them are returned.
    text_model : str or path, optional
        As in :class:`AutoSSL`.
    random_state : int, RandomState or None, default=0
        It draws the 2,000 rows among which the choice is made.

    Examples
    --------
    >>> X = [[0.0], [0.1], [0.2], [5.0], [5.1], [5.2], [9.0], [9.1], [9.2]]
    >>> np.sort(suggest_labels(X, ["a"] + [None] * 8, 2)) // 3
    array([1, 2])
    """
    check_integer("n", n)
    reader = Reader(AutoScaler(as_given=0.0), text_model)
    inputs = reader.read(X, True, BaseEstimator())
    n_rows = inputs.shape[0]
    classes, codes = (np.empty(0), np.full(n_rows, UNLABELED)) if y is None else encode_labels(y)
    if len(codes) != n_rows:
        raise ValueError(f"X has {n_rows} rows and y {len(codes)}. y needs an entry for every row.")
    if np.sum(codes == UNLABELED) <= 1:
        return np.flatnonzero(codes == UNLABELED)
    seed = check_random_state(random_state).randint(2**31 - 1)
    problem = Problem(inputs, codes, classes, reader.scaler, seed)
    sample = problem.rows["sample"]
    chosen = sample[_choose(problem, min(n, CHOSEN_ROWS, np.sum(codes[sample] == UNLABELED)))]
    rest = np.setdiff1d(np.flatnonzero(codes == UNLABELED), chosen)
    return np.append(chosen, np.random.default_rng(seed).permutation(rest))[:n]


def _choose(problem: Problem, n: int) -> list[int]:
    """Return places in the sample, whose first l rows are labeled."""
    codes, l = problem.codes[problem.rows["sample"]], len(problem.rows["anchors"])
    graph, C = problem.graph("sample", problem.main_view, "main"), np.zeros((len(codes),) * 2)
    for weight, kernel, space in [
        (0.6, DistanceKernel(1), "main"),
        (0.4, GRAPHS["graph"](graph=graph), "main"),
        (0.3, LinearKernel(), "sphered"),
        (0.3, DistanceKernel(1), "sphered"),
    ]:
        Z = problem.spaces("sample")(problem.main_view, space)
        C += weight * kernel.fit(Z, np.arange(len(codes))).gram_

    A = np.linalg.solve(C[:l, :l] + NOISE * np.eye(l), C[:l])
    C -= C[:, :l] @ A
    w = np.ones(len(codes))
    if problem.n_classes > 1:  # doubt counts for more, the more labels it rests on
        leads = lead(A.T @ ridge_targets(codes[:l], problem.n_classes))
        w = np.exp(-3 * l / (l + n) * leads / (leads.mean() or 1))

    node, chosen = graph.node_of_row_, []
    is_taken, is_copy = codes != UNLABELED, np.isin(node, node[codes != UNLABELED])
    parts = problem.spaces("sample").inputs.parts
    if "columns" not in parts:  # an empty text is of as little use as a copy
        is_copy |= row_norms(parts["words"]) == 0
    gains = w @ C**2
    for _ in range(n):
        merit = np.where(is_taken, -2, np.where(is_copy, -1, gains / (np.diag(C) + NOISE)))
        i = int(merit.argmax())
        chosen.append(i)
        is_taken[i], is_copy[node == node[i]] = True, True
        v = C[i] / np.sqrt(C[i, i] + NOISE)
        gains += v * (v * (w @ v**2) - 2 * (w * v) @ C)
        C = linalg.blas.dger(-1.0, v, v, a=C.T, overwrite_a=True).T  # C - v v', in place
    return chosen
