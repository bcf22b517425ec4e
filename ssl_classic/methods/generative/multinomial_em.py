"""Semi-supervised naive Bayes for word counts.

    maximise  sum_labeled log p(x, y) + lambda sum_unlabeled log sum_k p(x, k)
              + alpha sum_k sum_w log theta_kw + beta sum_k log pi_k

with  log p(x, k) = log pi_k + sum_w x_w log theta_kw - (s - m_k)^2 / 2.

x_w counts word w in a document, theta_kw is that word's probability in class k, and pi_k the class
prior. The defaults scale each document to a standard length. The last term, which Nigam et al. do
not have, keeps what that removes: s is the logarithm of the document's own length, in standard
deviations, and m_k its mean in class k.
"""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from sklearn.utils import Tags

from ...arrays import Array, Matrix, Sparse, is_sparse
from ...base import IterativeClassifier, Step, Steps
from ...base.estimator import row_weights
from ...labels import one_hot
from ...parameters import check_choice, check_integer, check_real
from ...solvers.em import em_steps, responsibilities
from ...solvers.softmax import logits, softmax


class Documents(NamedTuple):
    """The scaled counts X, the log lengths s, and which rows have a word at all."""

    X: Matrix
    s: Array
    has_words: Array


class Multinomials(NamedTuple):
    """The (K, d) log word probabilities, the K log class priors and the K mean log lengths."""

    log_theta: Array
    log_pi: Array
    m: Array


def log_joint(model: Multinomials, documents: Documents) -> Array:
    """Return the (n, K) table of log p(x, k)."""
    X, s, has_words = documents
    length_term = has_words * (s - model.m[:, None]) ** 2 / 2
    return logits(X, model.log_theta, model.log_pi) - length_term.T


def m_step(R: Array, documents: Documents, alpha: float, beta: float) -> Multinomials:
    """Count words and documents by class, each row with the weights R."""
    X, s, has_words = documents
    words = (X.T @ R).T + alpha
    theta = words / words.sum(axis=1, keepdims=True)
    pi = (R.sum(axis=0) + beta) / (R.sum() + beta * R.shape[1])
    m = (has_words * s) @ R / (has_words @ R + 1e-12)
    return Multinomials(np.log(theta), np.log(pi), m)


def length_scale(X: Matrix, weights: Array) -> float:
    """Return the standard deviation of the rows' log lengths, with 1 added to their scatter."""
    lengths = X.sum(axis=1, dtype=float)
    s, weights = np.log(lengths[lengths > 0]), weights[lengths > 0]
    n = weights.sum() or 1
    return float(np.sqrt((weights @ (s - weights @ s / n) ** 2 + 1) / n))


@dataclass(eq=False, repr=False)
class MultinomialEM(IterativeClassifier):
    """Naive Bayes for word counts, fitted to labeled and unlabeled documents by EM.

    ``fit``'s ``sample_weight`` counts a document as that many.

    Parameters
    ----------
    alpha : float, default=0.2
        Added to every word's count in every class.
    unlabeled_weight : float, default=1
        lambda. With 0 the unlabeled rows are ignored, which gives multinomial naive Bayes.
    document_length : float or None, default=100
        Scale every row to this many words, so that long documents do not outvote short ones.
        None keeps the counts and ignores length, as scikit-learn's ``MultinomialNB`` does.
    length_model : bool, default=True
        If rows are scaled, model their own lengths as log-normal in each class.
    class_alpha : float, default=0
        beta, added to every class's number of documents.
    max_iter : int, default=300
    tol : float, default=1e-4
        Stop when an iteration gains less than this for each row. 0 runs ``max_iter`` iterations.
    preprocessing : "auto", None or transformer, default="auto"
        "auto" leaves the counts as they are.
    verbose : bool, default=False

    Attributes
    ----------
    feature_log_prob_ : ndarray of shape (K, d)
    class_log_prior_ : ndarray of shape (K,)
    length_scale_ : float or None
        The standard deviation of the logarithm of a document's length, if that is modelled.
    unreached_ : ndarray
        The unlabeled rows with no word. They get the class prior.

    References
    ----------
    Nigam, McCallum, Thrun and Mitchell (2000). Text classification from labeled and unlabeled
    documents using EM. Machine Learning 39.

    Examples
    --------
    No labeled document holds the second word, but an unlabeled one ties it to the first.

    >>> X = [[3, 0, 0], [0, 0, 3], [2, 2, 0]]
    >>> MultinomialEM().fit(X, ["sport", "art", None]).predict([[0, 1, 0]]).tolist()
    ['sport']
    """

    alpha: float = 0.2
    _: KW_ONLY
    unlabeled_weight: float = 1.0
    document_length: float | None = 100.0
    length_model: bool = True
    class_alpha: float = 0.0
    max_iter: int = 300
    tol: float = 1e-4
    preprocessing: Any = "auto"
    verbose: bool = False

    _algorithm = "multinomial naive Bayes fitted by EM (Nigam, McCallum, Thrun and Mitchell 2000)"
    _published = {"alpha": 1, "class_alpha": 1, "document_length": None}
    _unlabeled_weight = "unlabeled_weight"
    _accepts_sparse = True

    def _auto_preprocessor(self) -> None:
        return None

    def _steps(self, X: Matrix, codes: Array, sample_weight: Array | None = None) -> Steps:
        self._check_parameters()
        weights = row_weights(codes, self.unlabeled_weight, sample_weight)
        self.length_scale_: float | None = None
        if self.length_model and self.document_length is not None:
            self.length_scale_ = length_scale(X[self.labeled_], weights[self.labeled_])
        documents = self._documents(X)
        self.unreached_ = np.flatnonzero(~documents.has_words & ~self.labeled_)

        alpha, beta, classes = self.alpha, self.class_alpha, np.arange(len(self.classes_))

        def e_step(model: Multinomials) -> tuple[Array, float]:
            R, fit = responsibilities(log_joint(model, documents), codes, classes, weights)
            return R, fit + alpha * model.log_theta.sum() + beta * model.log_pi.sum()

        update = partial(m_step, documents=documents, alpha=alpha, beta=beta)
        start = update(one_hot(codes, len(classes)) * weights[:, None])
        steps = em_steps(start, e_step, update, self.max_iter, self.tol * weights.sum())
        for self._model, objective, self.converged_ in steps:
            self.feature_log_prob_, self.class_log_prior_, _ = self._model
            yield Step(objective)
        return softmax(log_joint(self._model, documents))

    def _predict_scores(self, X: Matrix) -> Array:
        return softmax(log_joint(self._model, self._documents(X)))

    def _documents(self, X: Matrix) -> Documents:
        if X.min() < 0:
            raise ValueError(
                "Negative values in data passed to MultinomialEM, which models counts."
            )
        X = X.astype(float, copy=False)
        lengths = X.sum(axis=1)
        has_words = lengths > 0
        lengths[~has_words] = 1
        if self.document_length is not None:
            scaled = sparse.diags_array(self.document_length / lengths) @ X
            X = Sparse(scaled) if is_sparse(X) else np.asarray(scaled)
        return Documents(X, np.log(lengths) / (self.length_scale_ or np.inf), has_words)

    def _check_parameters(self) -> None:
        check_real("alpha", self.alpha, ends="()")
        for name in ("class_alpha", "unlabeled_weight", "tol"):
            check_real(name, getattr(self, name))
        if self.document_length is not None:
            check_real("document_length", self.document_length, ends="()")
        check_choice("length_model", self.length_model, [False, True])
        check_integer("max_iter", self.max_iter)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
