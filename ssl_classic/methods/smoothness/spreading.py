"""Label spreading: learning with local and global consistency.

Each row passes the share alpha of its scores on to its neighbours, and the labels are fed in
afresh:

    F  <-  alpha S F + (1 - alpha) Y,        S = D^-1/2 W D^-1/2

The limit is F = (1 - alpha) (I - alpha S)^-1 Y. Nothing is clamped, and a label's influence
fades with distance.
"""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import chain
from typing import Any

import numpy as np

from ...arrays import Array, Matrix, Sparse, Table
from ...class_shares.on_graph import euclidean_rows, held_out_shares, shares_by_fold, split_labels
from ...graph.labeling import LabeledGraph, degrees_of, labeled_part
from ...parameters import check_real
from ...solvers.laplacian.resolvent import spread_many
from ...solvers.laplacian.system import Solution, solve_decaying
from ...solvers.threads import in_threads
from .on_graph import LinearOnGraph

#: The paper's alpha.
ALPHA = 0.99


def spread(W: Sparse, Y: Array, alpha: float) -> Solution:
    """With F = D^1/2 G the limit solves ((1 - alpha) D + alpha L) G = (1 - alpha) D^1/2 Y."""
    d = degrees_of(W)
    leak = (1 - alpha) / alpha
    G = solve_decaying(W, ground=leak * d[:, 0], B=leak * np.sqrt(d) * Y)
    return G._replace(X=np.sqrt(d) * G.X)


@dataclass(eq=False, repr=False)
class GraphSpreading(LinearOnGraph):
    """Let labels diffuse over a graph, fading as they go.

    Minimises  alpha trace(F' (I - S) F) + (1 - alpha) |F - Y|^2.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`.
    alpha : float, default=0.99
        Between 0 and 1. The nearer to 1, the further a label travels.
    class_mass_normalization, class_shares, temperature, preprocessing
        As in :class:`GraphPropagation`. The paper has no normalisation.
    verbose : bool, default=False

    Attributes
    ----------
    alpha_ : float

    References
    ----------
    Zhou, Bousquet, Lal, Weston and Schölkopf (2004). Learning with local and global consistency.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> GraphSpreading().fit_predict(X, [0, None, None, None, None, 1])
    array([0, 0, 0, 1, 1, 1])
    """

    graph: Any = None
    _: KW_ONLY
    alpha: float | None = ALPHA
    class_mass_normalization: bool = True
    class_shares: Table = None
    temperature: float | None = None
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "learning with local and global consistency (Zhou et al. 2004)"
    _published = {"class_mass_normalization": False}

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if self.alpha is not None:
            check_real("alpha", self.alpha, 0, 1, "()")

    def _solve(self, part: LabeledGraph, Y: Array) -> Solution:
        self.alpha_ = self.alpha or ALPHA
        return spread(part.W, Y, self.alpha_)

    def _merge_folds(self, part: LabeledGraph, Y: Array, F: Array) -> Array:
        """Estimate the shares at the default alpha: a small one reaches few held-out labels."""
        if Y is not part.Y:
            far = F if self.alpha_ == ALPHA else spread(part.W, Y, ALPHA).X
            self.class_shares_ = held_out_shares(part, Y, far, self._balance)
        return F if Y is part.Y else np.add(*np.hsplit(F, 2))

    def _sweeps(self, part: LabeledGraph) -> Iterator[Array]:
        alpha, root_d, F = self.alpha_, np.sqrt(degrees_of(part.W)), np.zeros_like(part.Y)
        while True:
            F = alpha * (part.W @ (F / root_d)) / root_d + (1 - alpha) * part.Y
            yield F

    @classmethod
    def _score_folds(
        cls, models: list[Any], X: Matrix, codes: Array, folds: list[Array]
    ) -> list[list[Array | None]]:
        """One series of sparse products serves all folds, and all models on one graph."""
        families: dict[int, list[Any]] = {}
        for model in models:
            model._check_parameters()
            key = id(getattr(model.graph, "node_affinity_", model.graph))
            families.setdefault(key, []).append(model)
        jobs, estimates = [], {}
        for family in families.values():
            graph = family[0]._build_graph(X)
            Z = euclidean_rows(graph, X) if any(m._estimates_shares for m in family) else None
            if id(Z) not in estimates:
                estimates[id(Z)] = Z, shares_by_fold(Z, codes, folds)
            jobs.append((family, estimates[id(Z)][1]))
        found = in_threads(lambda job: _on_one_graph(*job, codes, folds), jobs)
        scores = dict(zip(chain(*families.values()), chain(*found), strict=True))
        return [scores[model] for model in models]


def _on_one_graph(
    models: list[GraphSpreading], estimates: list[Array | None], codes: Array, folds: list[Array]
) -> list[list[Array | None]]:
    scores: list[list[Array | None]] = [[None] * len(folds) for _ in models]
    whole, node = labeled_part(models[0].graph_, codes), models[0].graph_.node_of_row_
    if not whole.reached.all():
        return scores
    alphas = np.array([ALPHA] + [model.alpha or ALPHA for model in models])
    parts = [whole.without(node[rows], codes[rows]) for rows in folds]
    Ys = [split_labels(part) if estimates[0] is None else part.Y for part in parts]
    for f, (far, *solutions) in enumerate(spread_many(whole.W, Ys, alphas)):
        part, q = parts[f], estimates[f]
        if q is None and far is not None:
            q = held_out_shares(part, Ys[f], far, models[0]._balance)
        for model, F, by_fold in zip(models, solutions, scores, strict=True):
            if q is not None and F is not None:
                model._right_hand_sides(part, q)
                F = F.reshape(len(F), -1, len(q)).sum(axis=1)
                by_fold[f] = model._correct(part, F)[node[folds[f]]]
    return scores
