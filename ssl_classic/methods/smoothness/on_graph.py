"""What the methods that solve for a score at every node of a graph share."""

from abc import abstractmethod
from collections.abc import Hashable, Iterator
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
from sklearn.base import clone

from ...arrays import Array, Matrix, Table
from ...base.estimator import row_weights
from ...base.iterative import IterativeClassifier, Step, Steps
from ...class_shares.imposing import (
    check_shares,
    equalize_mass,
    fit_share_temperature,
    normalize_class_mass,
)
from ...class_shares.on_graph import held_out_shares, shares_of_reached, split_labels
from ...graph import from_networkx
from ...graph.induction import fill_unreached, neighbor_mean
from ...graph.labeling import LabeledGraph, labeled_part
from ...labels import UNLABELED
from ...parameters import check_choice, check_real
from ...solvers.laplacian.system import Solution
from .graph_estimator import GraphEstimator

#: A replay shows this many sweeps of the textbook iteration, ever further apart.
REPLAYED_SWEEPS = np.unique(np.geomspace(1, 3000, 40).round().astype(int))


class NodeClassifier(GraphEstimator, IterativeClassifier):
    """Score the nodes that a label can reach; other rows get the mean of their neighbours."""

    _convergence_advice = (
        "The graph is nearly disconnected; more neighbours or a smaller gamma would join it."
    )

    def label_nodes(
        self, G: Any, label: Any = "label", weight: str | None = "weight"
    ) -> dict[Hashable, Any]:
        """Return the class of every node of a NetworkX graph, some of which have a label.

        ``label`` names a node attribute, or maps nodes to their classes.
        """
        W, y, nodes = from_networkx(G, label, weight)
        if all(value is None for value in y):
            raise ValueError(f"No node of the graph has the attribute {label!r}.")
        classes = clone(self).set_params(graph="precomputed", preprocessing=None).fit_predict(W, y)
        return dict(zip(nodes, classes.tolist(), strict=True))

    def _store(self, part: LabeledGraph, scores: Array, X: Matrix | None = None) -> Array:
        """Keep the nodes' scores, and return those of the rows.

        Zeros mean that no label arrived. Such a node gets the class prior, or with X the scores of
        the nearest reached rows.
        """
        node, shares = self.graph_.node_of_row_, self.class_shares_
        # Shares that were estimated on the reached nodes may not hold for the others.
        self._prior = part.Y.sum(axis=0) / part.Y.sum()
        self._prior = self._prior if shares is None else (self._prior + shares) / 2
        arrived, F = part.reached.copy(), scores
        arrived[part.reached] = scores.any(axis=1)
        if not arrived.all():
            F = np.tile(self._prior, (len(arrived), 1))
            F[arrived] = scores[arrived[part.reached]]
        self._node_scores = (
            F if X is None else fill_unreached(self.graph_, X, F, arrived, self._prior)
        )
        self.unreached_ = np.flatnonzero(~arrived[node])
        return np.asarray(self._node_scores[node])

    def _predict_scores(self, X: Matrix) -> Array:
        return neighbor_mean(self.graph_, X, self._node_scores, self._prior)


class LinearOnGraph(NodeClassifier):
    """Solve a system that is linear in the labels Y, and then correct for the class shares.

    ``fit``'s ``sample_weight`` multiplies each label's row of Y. A method writes :meth:`_solve`
    and :meth:`_sweeps`.

    Attributes
    ----------
    class_shares_ : ndarray of shape (K,) or None
    temperature_ : float or None
        Both are None if no correction was asked for.
    residual_ : float
        The solver's estimate of its relative error. ``objective_history_`` has it for each step.
    """

    class_shares: Table
    temperature: float | None
    class_mass_normalization: bool
    labeled_mass: bool = True
    temperature_: float | None

    @abstractmethod
    def _solve(self, part: LabeledGraph, Y: Array) -> Solution:
        """Return the scores F for Y, which is ``part.Y`` or its two folds side by side."""

    @abstractmethod
    def _sweeps(self, part: LabeledGraph) -> Iterator[Array]:
        """Yield F after each step of the simple iteration that has the same limit."""

    def _check_parameters(self) -> None:
        check_choice("class_mass_normalization", self.class_mass_normalization, [False, True])
        check_choice("labeled_mass", self.labeled_mass, [False, True])

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        return self._run(X, codes, row_weights(codes, 1, sample_weight), replay=False)

    def _replayed_steps(self, X: Matrix, codes: Array) -> Steps:
        return self._run(X, codes, None, replay=True)

    def _run(self, X: Matrix, codes: Array, weights: Array | None, replay: bool) -> Steps:
        self._check_parameters()
        part = labeled_part(self._build_graph(X), codes, weights)
        codes = codes if weights is None else np.where(weights > 0, codes, UNLABELED)
        Y = self._right_hand_sides(part, self._estimate_shares(part, X, codes))
        solution = self._solve(part, Y)
        F = self._merge_folds(part, Y, solution.X)
        self.residual_ = solution.history[-1]
        yield from self._sweep_steps(part) if replay else map(Step, solution.history[:-1])
        self.converged_ = solution.converged
        scores = self._store(part, self._correct(part, F), X)
        yield Step(self.residual_, scores)
        return scores

    def _scores_on(self, part: LabeledGraph, estimate: Array | None) -> Array:
        """Return the nodes' scores, as the start of another method."""
        self._check_parameters()
        Y = self._right_hand_sides(part, estimate)
        return self._correct(part, self._merge_folds(part, Y, self._solve(part, Y).X))

    def _sweep_steps(self, part: LabeledGraph) -> Iterator[Step]:
        steps = pairwise(chain([np.zeros_like(part.Y)], self._sweeps(part)))
        for sweep, (previous, F) in enumerate(islice(steps, REPLAYED_SWEEPS[-1]), start=1):
            if sweep in REPLAYED_SWEEPS and F.any():
                change = np.abs(F - previous).max() / np.abs(F).max()
                yield Step(change, self._store(part, self._correct(part, F)))
                if change < 1e-5:
                    return

    @property
    def _uses_shares(self) -> bool:
        return self.class_mass_normalization

    @property
    def _estimates_shares(self) -> bool:
        return self._uses_shares and self.class_shares is None

    def _estimate_shares(self, part: LabeledGraph, X: Matrix, codes: Array) -> Array | None:
        return shares_of_reached(self.graph_, part, X, codes) if self._estimates_shares else None

    def _right_hand_sides(self, part: LabeledGraph, estimate: Array | None) -> Array:
        """Settle the shares and return Y. If features gave no ``estimate``, split Y in folds."""
        if self.temperature is not None:
            check_real("temperature", self.temperature, ends="()")
        counts, given = part.Y.sum(axis=0), self.class_shares
        given = counts + 1 if isinstance(given, str) and given == "counts" else given
        shares = check_shares("class_shares", given, len(counts))
        shares = estimate if shares is None else shares
        self.class_shares_, self.temperature_ = shares if self._uses_shares else None, None
        return split_labels(part) if self._uses_shares and shares is None else part.Y

    def _merge_folds(self, part: LabeledGraph, Y: Array, F: Array) -> Array:
        """Return the solution for all labels, after estimating the shares if Y was split."""
        if Y is part.Y:
            return F
        self.class_shares_ = held_out_shares(part, Y, F, self._balance)
        return np.add(*np.hsplit(F, 2))

    def _balance(self, F: Array, counts: Array) -> Array:
        F = _to_distributions(F)
        return equalize_mass(F, F.sum(axis=0))

    def _correct(self, part: LabeledGraph, F: Array) -> Array:
        """Return the class scores: F's rows scaled to sum to 1, then class mass normalisation."""
        F, K = _to_distributions(F), F.shape[1]
        rows = part.sizes if self.labeled_mass or not part.pool_sizes.any() else part.pool_sizes
        if self.class_shares_ is None:
            return F
        mass = rows @ F
        self.temperature_ = self.temperature or min(
            1.0, fit_share_temperature(K * equalize_mass(F, mass), part.pool_sizes * F.any(axis=1))
        )
        return normalize_class_mass(F, self.class_shares_, mass, self.temperature_)


def _to_distributions(F: Array) -> Array:
    F = np.maximum(F, 0)
    return np.divide(F, np.maximum(F @ np.ones(F.shape[1]), 1e-300)[:, None], out=F)
