"""A neural network that is smooth along a graph.

The network is h = tanh(x W1 + b1), p = softmax(h W2 + b2), and it minimises

    mean_labeled -log p(y | x)  +  lambda trace(F' L F) / sum_ij w_ij
                                +  KL(q || mean p)  +  alpha (|W1|^2 + |W2|^2) / 2

F holds the outputs p or the hidden layer h of all rows. One class everywhere would be perfectly
smooth; the third term, which ties the mean prediction to the class shares q, rules that out.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.utils import Tags, check_random_state

from ...arrays import Array, Matrix, Seed
from ...base import IterativeClassifier
from ...graph import build_graph, is_precomputed, laplacian
from ...parameters import check_choice, check_integer, check_real
from ...solvers.adam import Adam
from ...solvers.scaling import isotropic_scaling
from ...solvers.softmax import cross_entropy, log_softmax, softmax

#: Gradient steps in one iteration, and how often the step size is cut before the fit ends.
STEPS, CUTS = 20, 3
#: A graph with more nodes is trained on samples of this many edges, and half as many labels.
FULL_BATCH_NODES, BATCH_EDGES = 4000, 1000


def forward(weights: list[Array], X: Matrix) -> tuple[Array, Array]:
    """Return the hidden layer H and the logits Z."""
    W1, b1, W2, b2 = weights
    H = np.tanh(X @ W1 + b1)
    return H, H @ W2 + b2


def loss_and_gradients(
    weights: list[Array], X: Matrix, codes: Array, L: Matrix, q: Array, alpha: float, layer: str
) -> tuple[float, list[Array]]:
    """Backpropagation. L comes multiplied by lambda / sum_ij w_ij."""
    W1, _, W2, _ = weights
    H, Z = forward(weights, X)
    labeled = np.flatnonzero(codes >= 0)
    supervised, dZ_labeled = cross_entropy(Z[labeled], codes[labeled])
    P = log_softmax(np.asfortranarray(Z))[1]
    F = P if layer == "output" else H
    LF, mean_p = L @ F, P.mean(axis=0)
    loss = supervised / len(labeled) + np.sum(F * LF) + alpha / 2 * (np.sum(W1**2) + np.sum(W2**2))
    dP = np.zeros_like(P)
    if L.nnz:
        loss += q @ np.log(q / mean_p)
        dP -= q / mean_p / len(P)
    if layer == "output":
        dP += 2 * LF
    dZ = P * (dP - np.sum(P * dP, axis=1, keepdims=True))
    dZ[labeled] += dZ_labeled / len(labeled)
    dH = dZ @ W2.T + (2 * LF if layer == "hidden" else 0)
    dA = dH * (1 - H**2)
    return float(loss), [
        X.T @ dA + alpha * W1,
        dA.sum(axis=0),
        H.T @ dZ + alpha * W2,
        dZ.sum(axis=0),
    ]


def batches(
    X: Matrix, codes: Array, W: Matrix, rng: np.random.Generator
) -> Iterator[tuple[Matrix, Array, Matrix]]:
    """Yield rows, their codes and their Laplacian over its total weight, without end."""
    if len(codes) <= FULL_BATCH_NODES or not W.nnz:
        whole = X, codes, (laplacian(W) / (W.sum() or 1)).astype(X.dtype)
        while True:
            yield whole
    edges, labeled = W.tocoo(), np.flatnonzero(codes >= 0)
    cumulative = np.cumsum(edges.data)
    n_labels = min(len(labeled), BATCH_EDGES // 2)
    # Edges are drawn in proportion to their weights, and both ends of each are in the batch.
    pairs = sparse.kron([[1, -1], [-1, 1]], sparse.eye_array(BATCH_EDGES) / (2 * BATCH_EDGES))
    L = sparse.csr_array(
        sparse.block_diag([pairs, sparse.csr_array((n_labels, n_labels))]), dtype=X.dtype
    )
    while True:
        drawn = np.searchsorted(cumulative, rng.uniform(0, cumulative[-1], BATCH_EDGES))
        labels = rng.choice(labeled, n_labels, replace=False)
        rows = np.concatenate([edges.row[drawn], edges.col[drawn], labels])
        yield X[rows], np.append(np.full(2 * BATCH_EDGES, -1), codes[labels]), L


class SmoothMLP(IterativeClassifier):
    """A network with one hidden layer, trained to agree with itself along the edges of a graph.

    Minimises  cross-entropy + smoothness * F' L F / (total edge weight) + a weight penalty.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`. With "precomputed", X also serves as the features.
    smoothness : float, default=10
        lambda. 0 gives the supervised network.
    layer : {"output", "hidden"}, default="output"
        Where the penalty applies.
    n_hidden : int, default=32
    alpha : float, default=1e-3
        The weight penalty. X is centred, unless sparse, and scaled to a total variance of 1.
    learning_rate : float, default=0.05
    max_iter : int, default=200
        The limit on iterations, of 20 Adam steps each.
    tol : float, default=0.01
        When an iteration gains less than this share of the loss, the step size is cut. The fit
        ends at the third cut.
    random_state : int, RandomState or None
    verbose : bool, default=False

    Attributes
    ----------
    weights_ : list of ndarray
        W1, b1, W2 and b2, for the scaled features.
    graph_ : fitted graph

    References
    ----------
    Weston, Ratle and Collobert (2008). Deep learning via semi-supervised embedding.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> SmoothMLP(random_state=0).fit_predict(X, [0, None, None, None, None, 1])
    array([0, 0, 0, 1, 1, 1])
    """

    _accepts_sparse = True

    def __init__(
        self,
        graph: Any = None,
        *,
        smoothness: float = 10.0,
        layer: str = "output",
        n_hidden: int = 32,
        alpha: float = 1e-3,
        learning_rate: float = 0.05,
        max_iter: int = 200,
        tol: float = 0.01,
        random_state: Seed = None,
        verbose: bool = False,
    ) -> None:
        self.graph = graph
        self.smoothness = smoothness
        self.layer = layer
        self.n_hidden = n_hidden
        self.alpha = alpha
        self.learning_rate = learning_rate
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.verbose = verbose

    def _fit_scores(self, X: Matrix, codes: Array) -> Array:
        self._check_parameters()
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31 - 1))
        self.graph_ = build_graph(self.graph, X)
        self._scaling = isotropic_scaling(X)
        stream = batches(self._scaling.apply(X, np.float32), codes, self.graph_.affinity_, rng)
        q = (np.bincount(codes[self.labeled_]) / self.labeled_.sum()).astype(np.float32)
        d, h, K = X.shape[1], self.n_hidden, len(self.classes_)
        initial = [
            rng.normal(0, d**-0.5, (d, h)),
            rng.normal(0, 0.5, h),
            rng.normal(0, 0.1, (h, K)),
            np.zeros(K),
        ]
        self.weights_ = [w.astype(np.float32) for w in initial]

        optimizer, best, cuts = Adam(self.weights_, self.learning_rate), np.inf, 0
        for _ in range(self.max_iter):
            loss = 0.0
            for _, (X_batch, codes_batch, L) in zip(range(STEPS), stream, strict=False):
                L = (
                    L * self.smoothness
                    if self.smoothness
                    else sparse.csr_array(L.shape, dtype=L.dtype)
                )
                value, gradients = loss_and_gradients(
                    self.weights_, X_batch, codes_batch, L, q, self.alpha, self.layer
                )
                optimizer.step(gradients)
                loss += value / STEPS
            self._record_iteration(loss)
            if loss > (1 - self.tol) * best:
                optimizer.rate, cuts = optimizer.rate / 3, cuts + 1
            best, self.converged_ = min(best, loss), cuts == CUTS
            if self.converged_:
                break
        return self._predict_scores(X)

    def _predict_scores(self, X: Matrix) -> Array:
        return softmax(forward(self.weights_, self._scaling.apply(X))[1])

    def _check_parameters(self) -> None:
        check_choice("layer", self.layer, ["output", "hidden"])
        for name in ("smoothness", "alpha", "tol"):
            check_real(name, getattr(self, name))
        check_real("learning_rate", self.learning_rate, ends="()")
        check_integer("n_hidden", self.n_hidden)
        check_integer("max_iter", self.max_iter)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = is_precomputed(self.graph)
        return tags
