"""The weighted sum of fitted candidates, with each view, kernel block and search computed once."""

from collections import defaultdict
from collections.abc import Callable

import numpy as np

from ..arrays import Array, row_blocks
from ..methods.cluster.kernels import Expansion
from ..solvers.ridge import in_range
from .inputs import Inputs
from .problem import Problem
from .trials import Trial
from .views import Spaces, View

#: Rows take their neighbours' scores if that changes the pool's by this share of their variance.
TOLERANCE = 0.01


class Blend:
    """The function x -> sum_c weight_c f_c(x)."""

    def __init__(self, members: list[tuple[float, Trial]], views: dict[str, View]) -> None:
        self._views, self._classifiers = views, []
        by_basis = defaultdict(list)
        for weight, trial in members:
            where, f = (trial.candidate.view, trial.candidate.space), trial.function
            if isinstance(f, Expansion):
                by_basis[where, f.basis].append((weight, f.coef, f.offset))
            else:
                self._classifiers.append((where, weight, f))
        self._kernels = []
        for (where, basis), parts in by_basis.items():
            weights, coefs, offsets = zip(*parts, strict=True)
            side_by_side = Expansion(basis, np.hstack(coefs), np.hstack(offsets))
            self._kernels.append((where, np.array(weights), side_by_side))

    def __call__(self, inputs: Inputs, rows: Array) -> Array:
        """Return the scores of the rows at these positions."""
        blocks = row_blocks(len(rows), 1, 8192)
        return np.vstack([self._block(inputs.take(rows[block])) for block in blocks])

    def _block(self, inputs: Inputs) -> Array:
        spaces, n = Spaces(self._views, inputs), inputs.shape[0]
        parts = [weight * f(spaces(*where)) for where, weight, f in self._classifiers]
        for where, weights, f in self._kernels:
            parts.append(weights @ in_range(f(spaces(*where)).reshape(n, len(weights), -1)))
        return np.asarray(sum(parts))


def transductive_scores(members: list[tuple[float, Trial]], problem: Problem) -> Array:
    """Return the blend's scores of the training rows, from the fits themselves where they exist."""
    scores = np.zeros((len(problem.codes), problem.n_classes))
    is_done = np.zeros(len(scores), bool)
    lacking = [(weight, trial) for weight, trial in members if trial.transductive is None]
    for which in ["sample", "pool", "all"]:  # each lies within the next
        rows = problem.rows[which]
        if lacking and len(new := rows[~is_done[rows]]):
            blend = _from_nearest(scores, problem) if which == "all" else None
            scores[new] = (blend or Blend(lacking, problem.views))(problem.inputs, new)
        is_done[rows] = True
        for weight, trial in members:
            if trial.candidate.rows == which and trial.transductive is not None:
                scores[rows] += weight * trial.transductive
                lacking.append((weight, trial))
    return scores


def _from_nearest(scores: Array, problem: Problem) -> Callable[[Inputs, Array], Array] | None:
    """Return the mean score of the three nearest rows of the pool, if the pool is dense enough.

    In few dimensions one search then stands in for all the candidates.
    """
    where = problem.main_view, "main"
    graph = problem.graph("pool", *where)
    F = np.empty((graph.node_of_row_.max() + 1, scores.shape[1]))
    F[graph.node_of_row_] = scores[problem.rows["pool"]]
    nearest = graph.neighbors_.indices[:, :3]
    if not nearest.size or np.mean((F[nearest].mean(axis=1) - F) ** 2) > TOLERANCE * F.var():
        return None

    def interpolate(inputs: Inputs, rows: Array) -> Array:
        blocks = Spaces(problem.views, inputs.take(rows)).blocks()
        found = (graph.search_.query(block(*where), 3).indices for block in blocks)
        return np.vstack([F[indices].mean(axis=1) for indices in found])

    return interpolate
