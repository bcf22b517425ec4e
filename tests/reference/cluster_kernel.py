"""Kernel ridge with a full n x n kernel, and refits where the package has closed forms."""

import numpy as np


def graph_kernel(W, power, epsilon):
    root = np.diag(W.sum(axis=1) ** -0.5)
    L_sym = np.eye(len(W)) - root @ W @ root
    return root @ np.linalg.matrix_power(L_sym + epsilon * np.eye(len(W)), -power) @ root


def mutual_weights(X, k):
    D = ((X[:, None] - X) ** 2).sum(axis=2) + np.diag(np.full(len(X), np.inf))
    reach = np.sort(D, axis=1)[:, [k - 1]]
    A = np.exp(-4 * D / reach) * (reach >= D)
    return np.sqrt(A * A.T) + 0.01 * (A + A.T)


def ridge_scores(kernel, labeled, codes, ridge):
    centre = np.eye(len(kernel)) - 1 / len(kernel)
    G = centre @ kernel @ centre
    G = G / np.diag(G)[labeled].mean() + 0.2
    K = codes.max() + 1
    system = G[np.ix_(labeled, labeled)] + ridge * np.eye(len(labeled))
    return G[:, labeled] @ np.linalg.solve(system, np.eye(K)[codes] - 1 / K)


def refit_without(G, Y, ridge, hidden):
    kept = np.setdiff1d(np.arange(len(G)), hidden)
    return G[:, kept] @ np.linalg.solve(G[np.ix_(kept, kept)] + ridge * np.eye(len(kept)), Y[kept])
