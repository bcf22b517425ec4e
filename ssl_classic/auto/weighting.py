"""How much AutoSSL trusts each candidate, and how well that choice does on labels it never used.

With few labels the best held-out loss is mostly luck, so no candidate is picked outright. With m
held-out labels, the weights w minimise

    2 sqrt(m) log( (1 - v) loss(sum_c w_c f_c)  +  v sum_c w_c loss(f_c)  +  4 )  +  KL(w || prior)

for the summed squared loss and v = 1 / sqrt(1 + m / 10). This is a form of Q-aggregation. The
first loss favours candidates whose mistakes cancel, and the second those that are good alone, which
fewer labels can show. The prior is what the unlabeled rows show.
"""

import numpy as np
from scipy.special import softmax

from ..arrays import Array, Sparse
from ..graph.penalty import cut_weight
from ..solvers.ridge import ridge_targets
from .problem import Problem
from .trials import NESTED_FOLDS, Trial

#: The prior weight of a family of candidates, where it is not 1. Its members share it.
PRIORS = {
    "estimators": 0.4,
    "pseudo-labels": 0.3,
    "pseudo-labels of texts": 8,  # beside columns
    "trees": 1.5,
    "clusters": 2.5,
}
#: With this ratio of cut edges to those that chance would cut, the graph is no evidence either way.
USUAL_CUT = 0.2
#: The lightest members, which together hold this share of the weight, are not worth their time.
NEGLIGIBLE = 0.03


def cut_ratio(W: Sparse, classes: Array) -> float:
    """Return the weight of the edges between classes, over that if edges ended at random."""
    cut, volumes = 2 * cut_weight(W, classes), np.bincount(classes, W.sum(axis=1))
    return float((cut + 1) / (volumes @ (1 - volumes / (volumes.sum() or 1)) + 1))


def prior_weights(trials: list[Trial], problem: Problem) -> Array:
    """Favour graph methods if they cut few edges, and pseudo-labels on texts and wide rows."""
    families = np.array([trial.candidate.family for trial in trials])
    prior = np.array([PRIORS.get(name, 1) / np.sum(families == name) for name in families])
    view, m = problem.main_view, len(problem.truth)
    if found := [t for t in trials if t.candidate.family == "graphs"]:
        W = problem.graph("sample", view, found[0].candidate.space).affinity_
        cut = np.median([cut_ratio(W, np.asarray(t.transductive).argmax(axis=1)) for t in found])
        is_manifold = [trial.candidate.assumption == "manifold" for trial in trials]
        prior[is_manifold] *= (USUAL_CUT / (cut + 0.01)) ** (1.5 / np.sqrt(1 + m / 10))
    d = problem.spaces("sample")(view, "main").shape[1]
    prior[families == "pseudo-labels"] *= 50 if problem.views[view].is_text else max(1, d / 50)
    return prior


def aggregate(errors: Array, prior: Array, m: float) -> Array:
    """Return the weights for (C, rows, K) errors that count as m labels, by mirror descent."""
    E = errors.reshape(len(errors), -1)
    G, v, sharpness = E @ E.T, 1 / np.sqrt(1 + m / 10), 2 * np.sqrt(m)
    log_prior, own, step = np.log(prior), v * np.diag(G), 1 / (1 + sharpness / 2)
    log_w = log_prior.copy()
    for _ in range(int(6 / step)):
        w = softmax(log_w)
        shared = (1 - v) * G @ w
        gradient = sharpness * (own + 2 * shared) / (w @ (own + shared) + 4)
        log_w += step * (log_prior - log_w - gradient)
    return np.asarray(softmax(log_w))


def weigh(trials: list[Trial], problem: Problem, balanced: bool) -> tuple[Array, Array]:
    """Return the weights, and (m, K) scores of each label under weights chosen without it."""
    prior, Y = prior_weights(trials, problem), ridge_targets(problem.truth, problem.n_classes)
    # With all classes weighted equally, the labels say as much as this many: Kish's size.
    counts = np.unique(problem.truth, return_counts=True)[1]
    m = len(counts) ** 2 / np.sum(1 / counts) if balanced and len(Y) else len(Y)
    held_out, nested = np.array([trial.held_out for trial in trials]), np.empty_like(Y)
    for number, fold in enumerate(problem.folds(NESTED_FOLDS)):
        errors = np.array([np.delete(t.without_fold[number] - Y, fold, axis=0) for t in trials])
        nested[fold] = np.tensordot(aggregate(errors, prior, m), held_out[:, fold], 1)
    weights = aggregate(held_out - Y, prior, m)
    lightest = np.argsort(weights.round(9), kind="stable")
    weights[lightest[np.cumsum(weights[lightest]) < NEGLIGIBLE]] = 0
    return weights / weights.sum(), nested


def gain_interval(gain: float, is_right: Array, baseline_is_right: Array) -> tuple[float, float]:
    """Return Agresti and Min's 95% interval for a difference of two accuracies on the same rows."""
    m = len(is_right) + 2
    won = np.sum(is_right & ~baseline_is_right) + 0.5
    lost = np.sum(~is_right & baseline_is_right) + 0.5
    center, margin = gain * (m - 2) / m, 1.96 * np.sqrt(won + lost - (won - lost) ** 2 / m) / m
    return float(max(-1, center - margin)), float(min(1, center + margin))
