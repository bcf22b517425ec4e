"""Self-training and the selection of UPS, written out row by row."""

import numpy as np
from scipy.special import softmax
from sklearn.base import clone


def threshold_rounds(estimator, X, y, threshold, n_rounds, keep):
    """Return each round's pseudo-labels, as dictionaries from row to class, and the last model."""
    given = {i: int(label) for i, label in enumerate(y) if not np.isnan(label)}
    rounds = [{}]
    while True:
        labels = given | dict(sorted(rounds[-1].items()))
        model = clone(estimator).fit(X[list(labels)], list(labels.values()))
        if len(rounds) > n_rounds:
            return rounds, model
        pseudo = dict(rounds[-1]) if keep else {}
        for i, p in enumerate(model.predict_proba(X)):
            if i not in given and i not in pseudo and p.max() >= threshold:
                pseudo[i] = p.argmax()
        rounds.append(pseudo)


def ups_cells(Z, tau_p, kappa_p, tau_n, kappa_n, T, balance):
    """Return the cells chosen from the (M, n, K) logits."""
    _, n, K = Z.shape
    cells, positives = np.full((n, K), -1), [[] for _ in range(K)]
    for i in range(n):
        P, Q = softmax(Z[:, i], axis=1), softmax(Z[:, i] / T, axis=1)
        best = P.mean(axis=0).argmax()
        if P[:, best].mean() >= tau_p and P[:, best].std(ddof=1) < kappa_p:
            positives[best].append((P[:, best].std(ddof=1), i))
        for c in range(K):
            if c != best and Q[:, c].mean() < tau_n and Q[:, c].std(ddof=1) < kappa_n:
                cells[i, c] = 0
    cap = max(25, min(map(len, positives))) if balance else n
    for c in range(K):
        for _, i in sorted(positives[c])[:cap]:
            cells[i] = -1
            cells[i, c] = 1
    return cells
