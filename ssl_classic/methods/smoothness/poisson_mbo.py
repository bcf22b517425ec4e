"""PoissonMBO: from Poisson learning to a small cut with classes of given sizes.

Start from the one-hot classes U that Poisson learning gives, and repeat the scheme of Merriman,
Bence and Osher. With B the Poisson sources and a time step tau of 1 over the largest degree:

    diffuse      U <- U - tau (L U - mu B),     n_inner times
    threshold    U_i <- the one-hot vector of argmax_k s_k (U_ik - min U)

The factors s_k give class k the share b_k of the rows. Diffusion rounds off a ragged boundary,
so the scheme tends to lower the weight of the edges between classes. A node takes only a class
that has a label in its connected component.
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from ...arrays import Array, Matrix, Table
from ...base.iterative import Step, Steps
from ...class_shares.imposing import check_shares, match_shares
from ...class_shares.on_graph import shares_of_reached
from ...graph.labeling import degrees_of, labeled_part
from ...graph.penalty import cut_weight
from ...labels import one_hot
from ...parameters import check_choice, check_integer, check_real
from ...solvers.laplacian.heat import HeatFlow
from .on_graph import NodeClassifier
from .poisson import PoissonLearning, classes_present, sources


def assign(scores: Array, shares: Array, present: Array) -> Array:
    """Shift the scores to the shares, and give each node the best class ``present`` for it."""
    shifted = match_shares(np.where(present, scores, scores.min()), shares)
    return np.asarray(np.where(present, shifted, -np.inf).argmax(axis=1))


def threshold(U: Array, shares: Array, present: Array) -> Array:
    """Return argmax_k s_k (U_ik - min U), with factors s that give the classes these shares."""
    return assign(np.log(U - U.min() + 1e-12), shares, present)


@dataclass(eq=False, repr=False)
class PoissonMBO(NodeClassifier):
    """Sharpen Poisson learning's answer by diffusing and thresholding under the class shares.

    A training row gets a class, with no confidence. A new row's probabilities are the shares of
    its neighbours' weighted votes. ``objective_history_`` holds the cut after each round.

    Parameters
    ----------
    graph : graph, affinity matrix, NetworkX graph or "precomputed", optional
        As in :class:`GraphPropagation`.
    class_shares : array-like of shape (K,), optional
        b, among all rows, in the order of ``classes_``. By default it is Poisson learning's
        estimate. With ``init="textbook"`` the classes then keep the sizes of the start.
    source_weight : float, optional
        mu. By default the mean degree, so that the unit of the weights does not matter.
    normalized : bool, default=True
        Give node i the time step 1 / (2 d_i). Under the paper's single step, nodes of small degree
        hardly move.
    init : {"default", "textbook"}, default="default"
        Start from ``PoissonLearning()``, shifted to the shares, or from
        ``PoissonLearning.textbook()``.
    n_inner : int, default=40
        Diffusion steps in a round.
    max_iter : int, default=100
        The limit on rounds.
    tol : float, default=0.002
        Stop when a round changes the class of at most this share of the nodes.
    preprocessing : "auto", None or transformer, default="auto"
    verbose : bool, default=False

    Attributes
    ----------
    class_shares_ : ndarray of shape (K,)
    source_weight_ : float

    References
    ----------
    Calder, Cook, Thorpe and Slepčev (2020). Poisson learning: graph based semi-supervised
    learning at very low label rates.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [3.0], [10.0], [11.0]]
    >>> PoissonMBO(class_shares=[2, 1]).fit_predict(X, [0, None, None, None, None, 1])
    array([0, 0, 0, 0, 1, 1])
    """

    graph: Any = None
    _: KW_ONLY
    class_shares: Table = None
    source_weight: float | None = None
    normalized: bool = True
    init: str = "default"
    n_inner: int = 40
    max_iter: int = 100
    tol: float = 0.002
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "PoissonMBO (Calder, Cook, Thorpe and Slepčev 2020)"
    _published = {
        "source_weight": 1,
        "normalized": False,
        "init": "textbook",
        "max_iter": 20,
        "tol": 0,
    }
    _convergence_advice = "Raise max_iter or tol."

    def _steps(self, X: Matrix, codes: Array) -> Steps:
        self._check_parameters()
        K, part = len(self.classes_), labeled_part(self._build_graph(X), codes)
        shares = check_shares("class_shares", self.class_shares, K)
        start, estimate = PoissonLearning.textbook(), None
        if self.init == "default":
            start, estimate = PoissonLearning(), shares_of_reached(self.graph_, part, X, codes)
        U, d = start._scores_on(part, estimate), degrees_of(part.W)[:, 0]
        shares = start.class_shares_ if shares is None else shares
        if shares is None:
            shares = np.bincount(U.argmax(axis=1), part.sizes, K) / part.sizes.sum()
        b = part.among_nodes(shares, U.argmax(axis=1))  # copies of a row cannot be split
        present = classes_present(part)
        classes = assign(U, b, present) if self.init == "default" else U.argmax(axis=1)
        mu = d.mean() if self.source_weight is None else self.source_weight
        self.class_shares_, self.source_weight_ = shares, float(mu)
        tau = 1 / (2 * d) if self.normalized else np.full(len(d), 1 / d.max())
        diffuse = HeatFlow(part.W, mu * sources(part.Y, part.component), tau, self.n_inner)
        for _ in range(self.max_iter):
            previous, classes = classes, threshold(diffuse(one_hot(classes, K)), b, present)
            self.converged_ = bool(np.mean(classes != previous) <= self.tol)
            yield Step(cut_weight(part.W, classes), self._store(part, one_hot(classes, K)))
            if self.converged_:
                break
        return self._store(part, one_hot(classes, K), X)

    def _check_parameters(self) -> None:
        check_choice("init", self.init, ["default", "textbook"])
        check_choice("normalized", self.normalized, [False, True])
        check_integer("n_inner", self.n_inner)
        check_integer("max_iter", self.max_iter)
        check_real("tol", self.tol)
        if self.source_weight is not None:
            check_real("source_weight", self.source_weight)
