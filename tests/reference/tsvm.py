"""The transductive SVM by the book: finite Newton, the switching loops, and plain enumeration.

Two-class y is 0, 1 or NaN. A weight vector ends with the intercept, which is penalised.
"""

from itertools import product

import numpy as np
from scipy import sparse
from scipy.optimize import brentq, minimize
from scipy.sparse.linalg import LinearOperator, cg


def with_ones(X):
    ones = np.ones((X.shape[0], 1))
    return sparse.hstack([X, ones], format="csr") if sparse.issparse(X) else np.hstack([X, ones])


def finite_newton(A, y, cost, lam, w):
    """Minimise lam |w|^2 / 2 + sum cost max(0, 1 - y A w)^2 / 2 (Keerthi and DeCoste 2005)."""
    for _ in range(50):
        o = A @ w
        active = y * o < 1
        B, c = A[np.flatnonzero(active)], cost[active]
        H = LinearOperator((len(w),) * 2, lambda v, B=B, c=c: lam * v + B.T @ (c * (B @ v)))
        target = cg(H, B.T @ (c * y[active]), x0=w, rtol=1e-6)[0]
        d, e = target - w, A @ target - o
        if np.array_equal(y * (o + e) < 1, active):
            return target

        def slope(t, w=w, d=d, o=o, e=e):
            return lam * (w + t * d) @ d - (cost * y * e) @ np.maximum(0, 1 - y * (o + t * e))

        if slope(0) >= 0:
            break
        w = w + brentq(slope, 0, 1e6) * d
    return w


def multiple_switching(X, y, lam, share=0.5, max_switches=10_000):
    """Sindhwani and Keerthi's loop with lambda_u = 1. Returns w and every row's label, 0 or 1."""
    A, pool, labeled = with_ones(X), np.flatnonzero(np.isnan(y)), np.flatnonzero(~np.isnan(y))
    sign, cost = 2 * y - 1, np.full(len(y), 1 / len(labeled))
    w = finite_newton(A[labeled], sign[labeled], cost[labeled], lam, np.zeros(A.shape[1]))
    sign[pool] = -1
    sign[pool[np.argsort(-(A @ w)[pool])[: round(share * len(pool))]]] = 1
    weight = 1e-5
    while True:
        cost[pool] = weight / len(pool)
        switched = True
        while switched:
            w = finite_newton(A, sign, cost, lam, w)
            o = A @ w
            plus, minus = (pool[(sign[pool] == s) & (s * o[pool] < 1)] for s in (1, -1))
            pairs = zip(plus[np.argsort(o[plus])], minus[np.argsort(-o[minus])], strict=False)
            switched = [(i, j) for i, j in pairs if o[i] < o[j]][:max_switches]
            for i, j in switched:
                sign[i], sign[j] = -1, 1
        if weight == 1:
            return w, (sign + 1) / 2
        weight = min(1.5 * weight, 1)


def svmlin_objective(X, y, lam, w):
    o, pool = X @ w[:-1] + w[-1], np.isnan(y)
    loss = np.maximum(0, 1 - np.where(pool, np.abs(o), (2 * y - 1) * o)) ** 2
    return (lam * w @ w + loss[~pool].mean() + loss[pool].mean()) / 2


def kernel_svm_objective(G, sign, cost):
    """The minimum of |w|^2 / 2 + sum cost max(0, 1 - y f)^2 with a free intercept, by its dual."""
    Q = np.outer(sign, sign) * G + np.diag(1 / (2 * cost))
    return -minimize(
        lambda a: (a @ Q @ a / 2 - a.sum(), Q @ a - 1),
        np.zeros(len(sign)),
        jac=True,
        method="SLSQP",
        bounds=[(0, None)] * len(sign),
        constraints={"type": "eq", "fun": lambda a: sign @ a, "jac": lambda a: sign},
        options={"ftol": 1e-12, "maxiter": 500},
    ).fun


def enumerate_labelings(G, y, counts, C, C_unlabeled):
    """Return the lowest objective and its labels, for the kernel matrix G."""
    pool, K = np.isnan(y), len(counts)
    cost, results = np.where(pool, C_unlabeled, C), []
    for guess in product(range(K), repeat=pool.sum()):
        if np.array_equal(np.bincount(guess, minlength=K), counts):
            labels = y.copy()
            labels[pool] = guess
            targets = [np.where(labels == k, 1.0, -1.0) for k in range(K == 2, K)]
            results.append((sum(kernel_svm_objective(G, t, cost) for t in targets), labels))
    return min(results, key=lambda result: result[0])
