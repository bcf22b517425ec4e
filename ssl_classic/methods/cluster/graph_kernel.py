"""The kernel of a neighbour graph: rows are alike if a random walk soon passes between them.

    k = D^-1/2 (L_sym + epsilon I)^-p D^-1/2

D is the diagonal matrix of the degrees of the edge weights W, and L_sym = I - D^-1/2 W D^-1/2.
The smaller epsilon, the longer the walk. With p = 1 and many dimensions, k(x, .) is a narrow peak
at x and nearly constant elsewhere; a higher power p makes it smooth.
"""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field

import numpy as np
from scipy import sparse

from ...arrays import Array, Matrix, Sparse, is_sparse, membership, row_blocks, stack_rows
from ...graph import KNNGraph, Neighbors, walk_length
from ...graph.mutual import distance_weights, mutual_affinity
from ...parameters import check_choice, check_integer, check_real
from ...solvers.laplacian.system import LaplacianSolver
from ...solvers.laplacian.walks import walk, walk_gram
from .kernels import Expansion, Kernel


def reconstruction_weights(points: Array, neighbors: Neighbors) -> Array:
    """Return w^2, for weights w >= 0 that sum to 1 and reconstruct a row from its neighbours.

    These are the weights of locally linear embedding, kept non-negative. A neighbour in the same
    direction as a nearer one gets little weight, so edges follow the manifold.
    """
    n, k = neighbors.indices.shape
    weights, identity = np.empty((n, k)), np.eye(k)
    for rows in row_blocks(n, k * max(k, points.shape[1]), 2**20):
        offsets = (points[neighbors.indices[rows]] - points[rows, None]).astype(float)
        C = offsets @ offsets.transpose(0, 2, 1)
        C /= np.einsum("nii->n", C)[:, None, None] / k + 1e-300
        w = np.ones((len(C), k, 1))
        for _ in range(4):  # minimise w' (C + 0.05 I) w, dropping those whose w turns negative
            used = w > 0
            w = np.linalg.solve(C * used * used.transpose(0, 2, 1) + 0.05 * identity, 1.0 * used)
        w = np.maximum(w[:, :, 0], 0)
        weights[rows] = (w / w.sum(axis=1, keepdims=True)) ** 2
    return weights * np.isfinite(neighbors.distances)


@dataclass(eq=False, repr=False)
class GraphKernel(Kernel):
    """The regularised Laplacian kernel of a nearest-neighbour graph.

    Parameters
    ----------
    n_neighbors : int, default=15
    weights : "distance" or "reconstruction", default="distance"
        The second needs dense rows.
    power : int, default=2
        The exponent p in (L_sym + epsilon I)^-p.
    epsilon : float, optional
        By default min(0.01, 1 / h^2): a walk lasts 1 / epsilon steps, and needs h^2 of them to
        cross a graph that is h edges deep.
    sharpness : float, default=4
        Of the distance weights, exp(-sharpness d^2 / r^2).
    one_sided : float, default=0.01
        The factor on the weight of an edge between rows that are not mutual neighbours.
    graph : KNNGraph, optional
        Supplies the metric, and its search if it was fitted to the same rows with at least
        ``n_neighbors``. A new row takes the mean of its neighbours on this graph.
    """

    n_neighbors: int = 15
    _: KW_ONLY
    weights: str = "distance"
    power: int = 2
    epsilon: float | None = None
    sharpness: float = 4.0
    one_sided: float = 0.01
    graph: KNNGraph | None = None

    def on_training_rows(self, function: Expansion, X: Matrix) -> Array:
        return np.asarray(function.coef[self._graph.node_of_row_] + function.offset)

    def _learn(self, X: Matrix, labeled: Array) -> Array:
        check_integer("n_neighbors", self.n_neighbors)
        check_choice("weights", self.weights, ["distance", "reconstruction"])
        check_integer("power", self.power)
        check_real("sharpness", self.sharpness)
        check_real("one_sided", self.one_sided)
        if self.epsilon is not None:
            check_real("epsilon", self.epsilon, ends="()")
        self._graph = (self.graph or KNNGraph(self.n_neighbors)).fitted_to(X)
        W, node = self._affinity(), self._graph.node_of_row_
        degrees = W.sum(axis=1)
        self._degrees = np.where(degrees > 0, degrees, 1.0)
        self.epsilon_ = self.epsilon or 1 / max(100, walk_length(W))
        self._solver = LaplacianSolver(W, ground=self.epsilon_ * self._degrees)
        rows = Sparse(membership(node[labeled], W.shape[0]).T)
        self._anchors = Sparse(stack_rows(rows, np.bincount(node)[None] / len(node)))
        return walk_gram(self._solver, self._degrees, self._anchors, self.power)

    def _affinity(self) -> Sparse:
        neighbors = self._graph.neighbors_.nearest(self.n_neighbors)
        if self.weights == "distance" or not neighbors.indices.size:
            weights = distance_weights(neighbors, self.sharpness)
        elif is_sparse(self._graph.search_.points):
            raise ValueError('weights="reconstruction" needs dense rows; use TruncatedSVD first.')
        else:
            weights = reconstruction_weights(self._graph.search_.points, neighbors)
        return mutual_affinity(neighbors, weights, self.one_sided)

    def _expand(self, weights: Array) -> tuple[Callable[[Matrix], Matrix], Array]:
        basis = _NeighborMean(self._graph, (self._graph.search_, self._graph.n_neighbors))
        return basis, walk(self._solver, self._degrees, self._anchors.T @ weights, self.power)


@dataclass(frozen=True)
class _NeighborMean:
    """Averages over a new row's neighbours. Copies of a graph compare equal, to share a search."""

    graph: KNNGraph = field(compare=False)
    identity: tuple[object, int]

    def __call__(self, X: Matrix) -> Matrix:
        A = self.graph.weights_to(X)
        return sparse.diags_array(1 / np.maximum(A.sum(axis=1), 1e-300)) @ A
