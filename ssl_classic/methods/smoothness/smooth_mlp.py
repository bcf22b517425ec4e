"""A neural network that is smooth along a graph.

The network is h = tanh(x W1 + b1), p = softmax(h W2 + b2). With F the outputs p or the hidden
layer h of all rows, Weston, Ratle and Collobert's objective under the Laplacian eigenmap loss is

    sum_labeled -log p(y | x)  +  lambda trace(F' L F).

The defaults make both terms means, and add

    alpha |W|^2 / 2  +  mu (KL(q || mean p) + mean(1 - |p|^2)).

A constant output would be perfectly smooth. The last term penalises both kinds: one class
everywhere, which departs from the class shares q, and uniform probabilities everywhere.
"""

from dataclasses import KW_ONLY, dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from ...arrays import (
    Array,
    Matrix,
    Seed,
    Sparse,
    Table,
    canonical_order,
    column_variances,
    dense,
    row_blocks,
    row_norms,
)
from ...base import IterativeClassifier, Step, Steps
from ...base.estimator import label_weights
from ...class_shares.imposing import equalize_mass, fit_share_temperature, impose_shares
from ...graph.batches import batches
from ...parameters import check_choice, check_integer, check_real
from ...solvers.adam import Adam
from ...solvers.precision import in_working_precision
from ...solvers.products import times, transposed_times
from ...solvers.softmax import log_softmax, softmax
from .graph_estimator import GraphEstimator

#: Gradient steps in one iteration, and how often the step size is cut before the fit ends.
STEPS, CUTS = 20, 3
#: ``batch_size="auto"`` takes all rows up to this many, and else this many edges.
FULL_BATCH_ROWS, BATCH_EDGES = 4000, 1000


class Penalties(NamedTuple):
    """The constants of the objective."""

    lam: float
    layer: str
    mu: float
    q: Array
    alpha: float


def initial_weights(X: Matrix, h: int, K: int, rng: np.random.Generator) -> list[Array]:
    """Start each hidden unit's weights along the difference of two random rows."""
    a, b = canonical_order(X)[rng.integers(X.shape[0], size=(2, h))]
    W1 = dense(X[a] - X[b]).T
    W1 = W1 * 2**0.5 * h / (np.sum(W1**2) or 1)
    start = [W1, rng.normal(0, 0.5, h), rng.normal(0, 0.1, (h, K)), np.zeros(K)]
    return [np.ascontiguousarray(w, X.dtype) for w in start]


def forward(weights: list[Array], X: Matrix) -> tuple[Array, Array]:
    """Return the hidden layer H and the logits Z."""
    W1, b1, W2, b2 = weights
    H = np.tanh(times(X, W1) + b1)
    return H, H @ W2 + b2


def loss_and_gradients(
    weights: list[Array], X: Matrix, Y: Array, L: Sparse, penalties: Penalties
) -> tuple[float, list[Array]]:
    """Backpropagation. Y holds each labeled row's weight in its class's column, and else 0."""
    (W1, _, W2, _), (lam, layer, mu, q, alpha) = weights, penalties
    H, Z = forward(weights, X)
    log_P, P = log_softmax(np.asfortranarray(Z))
    F = P if layer == "output" else H
    dF, mean_p = 2 * lam * (L @ F), np.maximum(P.mean(axis=0), 1e-20)
    loss = -np.sum(Y * log_P) + np.sum(F * dF) / 2
    loss += mu * (q @ np.log(q / mean_p) + 1 - np.sum(P**2) / len(P))
    loss += alpha / 2 * (np.sum(W1**2) + np.sum(W2**2))

    dP = -mu / len(P) * (q / mean_p + 2 * P) + (dF if layer == "output" else 0)
    dZ = P * (dP - np.sum(P * dP - Y, axis=1, keepdims=True)) - Y
    dA = (dZ @ W2.T + (dF if layer == "hidden" else 0)) * (1 - H**2)
    return float(loss), [
        transposed_times(dA, X).T + alpha * W1,
        dA.sum(axis=0),
        H.T @ dZ + alpha * W2,
        dZ.sum(axis=0),
    ]


def relative_edge_length(X: Matrix, W: Sparse) -> float:
    """Return r, with r^2 = trace(X' L X) / (sum_ij w_ij Var X): 1 if edges join random rows."""
    X = X - X.mean(axis=0) if isinstance(X, np.ndarray) else X
    squares = row_norms(X, squared=True)
    trace = W.sum(axis=1) @ squares - (X * (W @ X)).sum()
    variance = column_variances(X).sum()
    return float(np.clip(trace / (W.sum() * variance or 1), 1e-6, 1) ** 0.5)


@dataclass(eq=False, repr=False)
class SmoothMLP(GraphEstimator, IterativeClassifier):
    """A network with one hidden layer, penalised for varying along the edges of a graph.

    Minimises  cross-entropy + smoothness * F' L F / (total edge weight) + a weight penalty.
    ``fit``'s ``sample_weight`` weighs the labeled rows.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`. With "precomputed", X also serves as the features.
    smoothness : float, default=10
        lambda = smoothness / r. 0 gives the supervised network.
    layer : {"output", "hidden"}, default="output"
        Where the penalty applies.
    n_hidden : int, default=32
    alpha : float, default=3e-4
        The weight penalty.
    edge_length : float, optional
        r. By default the length of a typical edge over the distance between random rows: the
        shorter the edges, the fewer of them a boundary cuts.
    balance_weight : float, optional
        mu. By default r min(1, smoothness / 10).
    class_mass_normalization : bool, default=True
        After training, shift b2 as :class:`GraphPropagation` rescales its scores. Where the
        network is unsure it outputs about q, so the commonest class would win every row.
    class_shares : array-like of shape (K,), optional
        Of the unlabeled rows, in the order of ``classes_``. By default they are estimated.
    normalization : {"edges", None}, default="edges"
        Divide the cross-entropy by the number of labels and F' L F by the total edge weight.
    batch_size : "auto", int or None, default="auto"
        The edges that a step samples. None takes the whole graph, as "auto" does up to 4,000
        rows. Beyond that it samples 1,000.
    learning_rate : float, default=0.05
    max_iter : int, default=200
        The limit on iterations, of 20 Adam steps each.
    tol : float, default=0.01
        When an iteration gains less than this share of the loss, the step size is divided by 3.
        The fit ends the third time.
    preprocessing : "auto", None or transformer, default="auto"
    random_state : int, RandomState or None
    verbose : bool, default=False

    Attributes
    ----------
    weights_ : list of ndarray
        W1, b1, W2 and b2, for the preprocessed features.
    graph_ : fitted graph
    edge_length_, balance_weight_, batch_size_, class_shares_, temperature_
        The values that were used.

    References
    ----------
    Weston, Ratle and Collobert (2008). Deep learning via semi-supervised embedding.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0]]
    >>> SmoothMLP(random_state=0).fit_predict(X, [0, None, None, None, None, 1])
    array([0, 0, 0, 1, 1, 1])
    """

    graph: Any = None
    _: KW_ONLY
    smoothness: float = 10.0
    layer: str = "output"
    n_hidden: int = 32
    alpha: float = 3e-4
    edge_length: float | None = None
    balance_weight: float | None = None
    class_mass_normalization: bool = True
    class_shares: Table = None
    normalization: str | None = "edges"
    batch_size: Any = "auto"
    learning_rate: float = 0.05
    max_iter: int = 200
    tol: float = 0.01
    preprocessing: Any = "auto"
    random_state: Seed = None
    verbose: bool = False

    _algorithm = (
        "a tanh network with the embedding penalty of Weston, Ratle and Collobert (2008), taken "
        "with the Laplacian eigenmap loss and the cross-entropy, and trained by Adam"
    )
    _published = {
        "alpha": 0,
        "edge_length": 1,
        "balance_weight": 0,
        "class_mass_normalization": False,
        "normalization": None,
        "batch_size": None,
    }
    _unlabeled_weight = "smoothness"

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        self._check_parameters()
        n, K = len(codes), len(self.classes_)
        W = self._penalty_weights(X)
        self.temperature_: float | None = None
        penalties = self._penalties(X, codes, W)
        X, rng = in_working_precision(X), np.random.default_rng(self.random_state_)
        Y = (codes[:, None] == np.arange(K)).astype(X.dtype)
        costs = label_weights(self.labeled_, sample_weight)
        Y[self.labeled_] *= costs[:, None] / (costs.sum() if self.normalization else 1)
        automatic = BATCH_EDGES if n > FULL_BATCH_ROWS else None
        self.batch_size_ = automatic if self.batch_size == "auto" else self.batch_size
        stream = batches(X, Y, W, self.batch_size_, rng)
        self.weights_ = initial_weights(X, self.n_hidden, K, rng)

        optimizer, best, cuts = Adam(self.weights_, self.learning_rate), np.inf, 0
        for _ in range(self.max_iter):
            loss = 0.0
            for batch in islice(stream, STEPS):
                value, gradients = loss_and_gradients(self.weights_, *batch, penalties)
                optimizer.step(gradients)
                loss += value / STEPS
            if loss > (1 - self.tol) * best:
                optimizer.rate, cuts = optimizer.rate / 3, cuts + 1
            best, self.converged_ = min(best, loss), cuts == CUTS
            yield Step(loss)
            if self.converged_:
                break
        if self.class_mass_normalization and self.class_shares_ is not None:
            P = self._predict_scores(X)
            E = K * equalize_mass(P, P.sum(axis=0))
            T = self.temperature_ = min(1.0, fit_share_temperature(E, 1.0 * ~self.labeled_))
            self.weights_[-1] += impose_shares(
                -np.log(P.mean(axis=0) + 1e-20), self.class_shares_, T
            )
        return None

    def _penalties(self, X: Matrix, codes: Array, W: Sparse) -> Penalties:
        r = self.edge_length_ = self.edge_length or relative_edge_length(X, W)
        mu = (
            r * min(1, self.smoothness / 10) if self.balance_weight is None else self.balance_weight
        )
        self.balance_weight_, self.class_shares_ = mu, None
        counts = np.bincount(codes[self.labeled_])
        q = counts / counts.sum()
        if not self.labeled_.all() and (mu or self.class_mass_normalization):
            q = self._shares_of_all_rows(X, codes, counts)
        lam = self.smoothness / r / (float(W.sum() or 1) if self.normalization else 1)
        return Penalties(lam, self.layer, mu, q.astype(np.float32), self.alpha)

    def _predict_scores(self, X: Matrix) -> Array:
        blocks = (X[rows].astype(float) for rows in row_blocks(X.shape[0], 1, 4096))
        return np.vstack([softmax(forward(self.weights_, block)[1]) for block in blocks])

    def _check_parameters(self) -> None:
        check_choice("layer", self.layer, ["output", "hidden"])
        check_choice("class_mass_normalization", self.class_mass_normalization, [False, True])
        check_choice("normalization", self.normalization, ["edges", None])
        for name in ("smoothness", "alpha", "tol"):
            check_real(name, getattr(self, name))
        check_real("learning_rate", self.learning_rate, ends="()")
        for name, ends in [("edge_length", "()"), ("balance_weight", "[)")]:
            if getattr(self, name) is not None:
                check_real(name, getattr(self, name), ends=ends)
        check_integer("n_hidden", self.n_hidden)
        check_integer("max_iter", self.max_iter)
        if self.batch_size not in ("auto", None):
            check_integer("batch_size", self.batch_size)
