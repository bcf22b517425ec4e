"""Other labelings from which a transductive SVM's local search can start.

With few rows the SVM overfits each one's current label, so no switch lowers the loss until the SVM
is refitted. The least-squares objective, which is the SVM's while every row is inside the margin,
has a closed form in the labels that includes the refit. It is used here to propose labels.
"""

import numpy as np
from sklearn.utils.extmath import safe_sparse_dot

from ...arrays import Array, dense
from .problem import Problem
from .squared_hinge import weighted_gram
from .switching import assign

#: With more rows than this, one row moves the SVM too little for least squares to be of use.
FEW_ROWS = 300


def diffused_scores(problem: Problem, alpha: float) -> Array:
    """Score the pool by a random walk whose weights are the kernel G = phi phi' itself.

    The scores are (I - alpha P)^-1 P Y, where P is G with each row divided by its sum. Woodbury's
    identity keeps the system as small as the number of features.
    """
    Y, phi = _indicators(problem.codes), dense(problem.X)
    Y /= Y.sum(axis=0)
    Y -= Y.mean(axis=1, keepdims=True)
    degrees = np.maximum(phi @ phi.sum(axis=0), 1)
    system = np.eye(phi.shape[1]) - alpha * weighted_gram(phi, 1 / degrees)[:-1, :-1]
    weights = np.linalg.solve(system, phi.T @ Y.astype(phi.dtype)).astype(phi.dtype)
    return np.asarray((phi @ weights).T / degrees.astype(float))[:, problem.pool]


def normalized_cut(problem: Problem, labels: Array) -> float:
    """Return the sum over the classes of the share of their kernel weight that leaves them."""
    members = _indicators(problem.complete(labels)).astype(problem.X.dtype)
    totals = (members.T @ problem.X).astype(float)
    weights = totals @ totals.T
    return max(float(np.sum(1 - weights.diagonal() / np.maximum(weights.sum(axis=1), 1))), 1e-6)


def proposals(problem: Problem, best: Array, attempt: int, seed: int) -> list[Array]:
    """Return random labels to start from, preceded by what least squares makes of them.

    In turn they come from a random hyperplane, and from the ``best`` labels with a part reshuffled.
    """
    rng, pool, u = np.random.default_rng([seed, attempt]), problem.X[problem.pool], len(best)
    # The draws must depend neither on the order of the rows nor on the basis of the features.
    order = np.argsort(pool @ problem.X[problem.codes == 0].sum(axis=0))
    if attempt % 2 == 0:
        mix = np.empty((u, len(problem.counts)), pool.dtype)
        mix[order] = rng.standard_normal(mix.shape)
        scores = pool @ (pool.T @ (mix - mix.mean(axis=0)))
        start = assign((scores - scores.mean(axis=0)).T, problem.counts)
    else:
        start = _rotated(best, rng.permutation(order)[: rng.integers(2, 4 + u // 2)])
    if len(problem.codes) > FEW_ROWS:
        return [start]
    Q, labels = _least_squares_form(problem), start
    for _ in range(2 * u):
        if (change := _changes(Q, problem, labels)).min() >= 0:
            break
        labels = _rotated(labels, np.array(divmod(change.argmin(), u)))
    return [labels, start]


def _least_squares_form(problem: Problem) -> Array:
    """Return Q such that y'Q y / 2 is the minimum of |w|^2 / 2 + sum cost (y - f(x))^2."""
    X, origin = problem.X.astype(float), problem.origin
    G: Array = safe_sparse_dot(X, X.T, dense_output=True)
    if origin is not None:  # a penalised intercept is a constant feature of the unshifted rows
        shift = X @ origin[:-1]
        G += origin @ origin - shift - shift[:, None]
    root = np.sqrt(2 * problem.costs(problem.C_unlabeled))
    G *= root * root[:, None]
    Q = np.linalg.inv(G + np.eye(len(G)) * (1 + 1e-12 * G.trace())) * root * root[:, None]
    totals = Q.sum(axis=0)
    return Q if origin is not None else Q - np.outer(totals, totals) / totals.sum()


def _changes(Q: Array, problem: Problem, labels: Array) -> Array:
    """Return half of what switching pool rows i and j adds to sum_k y_k'Q y_k.

    y_k is 1 in class k and 0 elsewhere. Two rows of one class get infinity.
    """
    pool = problem.pool
    slope = _indicators(problem.complete(labels)).T @ Q[:, pool]
    move = slope[labels] - slope[labels, np.arange(len(pool))]  # [j, i]: i takes the class of j
    own = Q.diagonal()[pool]
    change = move + move.T + own + own[:, None] - 2 * Q[np.ix_(pool, pool)]
    return np.where(labels == labels[:, None], np.inf, change)


def _indicators(codes: Array) -> Array:
    return np.asarray(1.0 * (codes[:, None] == np.arange(codes.max() + 1)))


def _rotated(labels: Array, rows: Array) -> Array:
    """Return the labels with each of ``rows`` taking that of the one before: two rows switch."""
    rotated = labels.copy()
    rotated[rows] = labels[np.roll(rows, 1)]
    return rotated
