"""Cluster all rows, then give each cluster the class that most of its labeled rows have.

    p(k | cluster c) = votes_ck / sum_j votes_cj,    votes_ck = labeled rows of class k in c

The defaults use Bayes' rule with the class shares q instead. Class k has n_k labels. It also gets
a = ``prior_votes`` votes, which are spread over the clusters by their shares s_c of the rows:

    p(k | cluster c)  is proportional to  q_k (votes_ck + a s_c) / (n_k + a)
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.cluster import KMeans
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from ...arrays import Array, Seed, Table
from ...base import SemiSupervisedClassifier, WrapperMixin, final_step, seeded_clone
from ...base.estimator import row_weights
from ...class_shares.estimate import shares_from_features
from ...labels import UNLABELED, one_hot
from ...parameters import check_choice, check_integer, check_real
from ...preprocessing.scaling import AutoScaler
from .kmeans_choice import choose_kmeans
from .nearness import NearestRow, as_matrix, centers


def count_votes(clusters: Array, codes: Array, n_classes: int, weights: Array) -> Array:
    """Return the number of labeled rows by cluster and class. Noise, cluster -1, has no vote."""
    votes = np.zeros((clusters.max() + 1, n_classes))
    voters = (codes != UNLABELED) & (clusters >= 0)
    np.add.at(votes, (clusters[voters], codes[voters]), weights[voters])
    return votes


def fit_first_steps(clusterer: Any, X: Table) -> tuple[Any, Table, Any]:
    """Return a pipeline's fitted transformers or None, what they make of X, and its last step."""
    if not isinstance(clusterer, Pipeline) or len(clusterer) == 1:
        return None, X, final_step(clusterer)
    first = clusterer[:-1].set_params(memory=None)
    return first, first.fit_transform(X), clusterer[-1]


@dataclass(eq=False, repr=False)
class ClusterThenLabel(WrapperMixin, SemiSupervisedClassifier):
    """Label whole clusters by the majority vote of their labeled rows.

    ``fit``'s ``sample_weight`` weighs the votes.

    Parameters
    ----------
    clusterer : estimator or pipeline with ``fit_predict``, optional
        It may mark noise with negative numbers. If it has no ``predict``, a new row gets the
        answer of the nearest training row. The default is k-means.
    n_clusters, n_components : "auto", int or None, default="auto"
        Of the default k-means, which runs on principal components. "auto" takes the numbers that
        best predict each label from the others. None is one cluster a class, and no PCA.
    class_shares : "auto", "labels" or array-like of shape (K,), default="auto"
        Of the unlabeled rows. Each vote is weighed by its class's share over its share of the
        labels, so "labels" is the plain vote. "auto" is that for a ``clusterer`` of your own, and
        otherwise the estimate.
    prior_votes : float, optional
        a. It keeps one label of a rare class from taking a large cluster. By default the share of
        the rows that are unlabeled, or 0 for a ``clusterer`` of your own.
    fallback : {"nearest", "majority"}, default="nearest"
        Where the vote does not decide. "nearest" gives a tie to the most central labeled row, and a
        noise point or a cluster with no label the class of the nearest row that a label reached.
        "majority" leaves a tie, and gives the others the class counts of all the labels.
    preprocessing : "auto", None or transformer, default="auto"
        "auto" is ``AutoScaler(0.2, winsorize=4)``, and None for a ``clusterer`` of your own.
    random_state : int, RandomState or None
        Seeds the parts of ``clusterer`` that have no seed of their own.

    Attributes
    ----------
    clusterer_ : estimator
        The fitted copy.
    cluster_labels_ : ndarray of shape (n,)
        The cluster of each training row, or -1 for noise.
    n_clusters_, n_components_, class_shares_, prior_votes_
        The values used.
    votes_ : ndarray of shape (clusters, K)
        The number of labeled rows by cluster and class.
    cluster_distributions_ : ndarray of shape (clusters, K)
    cluster_classes_ : ndarray of shape (clusters,)
    unreached_ : ndarray
        The rows of clusters with no label, and the unlabeled noise points.

    References
    ----------
    Zhu and Goldberg (2009). Introduction to Semi-Supervised Learning, chapter 3.

    Examples
    --------
    >>> X = [[0.0], [1.0], [2.0], [8.0], [9.0], [10.0]]
    >>> ClusterThenLabel().fit_predict(X, ["a", None, None, "b", None, None]).tolist()
    ['a', 'a', 'a', 'b', 'b', 'b']
    """

    clusterer: Any = None
    _: KW_ONLY
    n_clusters: str | int | None = "auto"
    n_components: str | int | None = "auto"
    class_shares: Table = "auto"
    prior_votes: float | None = None
    fallback: str = "nearest"
    preprocessing: Any = "auto"
    random_state: Seed = None

    _algorithm = "cluster-then-label with a majority vote (Zhu and Goldberg 2009)"
    _published = {"n_clusters": None, "n_components": None}
    _published |= {"class_shares": "labels", "prior_votes": 0, "fallback": "majority"}
    _resolved_in = {"clusterer": "clusterer"}  # stays None: n_clusters etc. describe it
    _score_kind = "probabilities"
    _accepts_sparse = True

    def _inner(self) -> Any:
        return KMeans() if self.clusterer is None else self.clusterer

    def _auto_preprocessor(self) -> Any:
        # k-means would spend its clusters on the widest column and on the longest tails.
        return AutoScaler(0.2, winsorize=4) if self.clusterer is None else None

    def _takes_any_X(self) -> bool:
        return self.clusterer is not None

    def _fit_scores(self, X: Table, codes: Array, sample_weight: Array | None = None) -> Array:
        check_choice("fallback", self.fallback, ["nearest", "majority"])
        K, weights = len(self.classes_), row_weights(codes, 1, sample_weight)
        usual = float(np.mean(~self.labeled_)) if self.clusterer is None else 0.0
        a = usual if self.prior_votes is None else self.prior_votes
        check_real("prior_votes", a)
        self.prior_votes_, n = a, np.bincount(codes + 1, weights)[1:]
        overall = n / n.sum()
        self.class_shares_ = shares = self._shares(X, codes, overall)
        ratios = np.maximum(shares / overall, 1e-12)

        self.clusterer_ = self._new_clusterer(X, np.where(weights > 0, codes, UNLABELED), ratios)
        self._first_steps, V, self._last_step = fit_first_steps(self.clusterer_, X)
        clusters = np.maximum(self._last_step.fit_predict(V), -1).astype(np.intp)
        self.cluster_labels_, self.n_clusters_ = clusters, int(clusters.max()) + 1
        self.votes_ = count_votes(clusters, codes, K, weights)
        # Noise is cluster -1, so it reads the extra last row, as will clusters new at prediction.
        votes, noise = np.vstack([self.votes_, np.zeros(K)]), clusters < 0
        is_voter = self.labeled_ & (weights > 0)
        is_reached = (votes.sum(axis=1) > 0)[clusters] | is_voter
        reached, self.unreached_ = map(np.flatnonzero, [is_reached, ~is_reached & ~self.labeled_])

        def nearest_to_center(chosen: Array, among: Array) -> Array:
            return NearestRow(self._last_step, V, among, "brute")(centers(V, clusters, chosen))

        if self.fallback == "nearest":
            leading = (votes == votes.max(axis=1, keepdims=True)) & (votes > 0)
            for c in np.flatnonzero(leading.sum(axis=1) > 1):
                voters = np.flatnonzero(is_voter & (clusters == c) & leading[c, codes])
                votes[c, codes[nearest_to_center(np.array([c]), voters)]] += 0.5
            if len(empty := np.unique(clusters[~is_reached & ~noise])):
                near = nearest_to_center(empty, reached)
                lent = np.where(noise[near, None], one_hot(codes[near], K), votes[clusters[near]])
                votes[empty] = 0.5 * lent / lent.sum(axis=1, keepdims=True)
        s = np.append(np.bincount(clusters[~noise], minlength=self.n_clusters_), 0) / len(codes)
        table = np.where(votes.any(axis=1, keepdims=True), votes, overall) + a * s[:, None]
        table *= ratios * n / (n + a)
        table /= table.sum(axis=1, keepdims=True)
        scores = table[clusters]
        scores[noise & self.labeled_] = one_hot(codes[noise & self.labeled_], K)
        if self.fallback == "nearest" and len(rows := np.flatnonzero(~is_reached & noise)):
            scores[rows] = scores[NearestRow(self._last_step, V, reached)(as_matrix(V)[rows])]

        self._table, self.cluster_distributions_ = table, table[:-1]
        self.cluster_classes_ = self.classes_[table[:-1].argmax(axis=1)]
        predicts = hasattr(self._last_step, "predict") and not noise.any()
        self._nearest = None if predicts else NearestRow(self._last_step, V, np.arange(len(codes)))
        return scores

    def _predict_scores(self, X: Table) -> Array:
        V = X if self._first_steps is None else self._first_steps.transform(X)
        if self._nearest is not None:
            return self.class_scores_[self._nearest(V)]
        return self._table[np.clip(self._last_step.predict(V), -1, self.n_clusters_)]

    def _shares(self, X: Table, codes: Array, of_labels: Array) -> Any:
        if not isinstance(self.class_shares, str | None):
            return self._settle_shares(X, codes)
        check_choice("class_shares", self.class_shares, ["auto", "labels"])
        is_estimated = self.class_shares == "auto" and self.clusterer is None
        return shares_from_features(X, codes, self._row_weights) if is_estimated else of_labels

    def _new_clusterer(self, X: Table, codes: Array, ratios: Array) -> Any:
        if self.clusterer is not None:
            if not hasattr(self.clusterer, "fit_predict"):
                raise ValueError(f"clusterer must have a fit_predict, got {self.clusterer!r}.")
            return seeded_clone(self.clusterer, self.random_state_)
        for name in ("n_clusters", "n_components"):
            if getattr(self, name) not in ("auto", None):
                check_integer(name, getattr(self, name))
        k, self.n_components_ = self.n_clusters or len(self.classes_), None
        if self.n_components is None and k != "auto":
            return KMeans(k, n_init=10, random_state=self.random_state_)
        width = self.n_components or X.shape[1]
        kmeans = choose_kmeans(X, codes, ratios, k, width, self.random_state_)
        self.n_components_ = kmeans[-1].init.shape[1]
        return kmeans

    def resolved_params(self) -> dict[str, Any]:
        """Return the parameters with each automatic choice filled in."""
        unused = {} if self.clusterer is None else {"n_clusters": self.n_clusters}
        return super().resolved_params() | unused

    @classmethod
    def _share_work(cls, models: list[Self], X: Table) -> list[tuple[Self, Table]]:
        """Cluster once for all folds. The default k-means reads labels, so each needs its own."""
        jobs = [(model, X) for model in models]
        for j, model in enumerate(models):
            if hasattr(model.clusterer, "fit_predict"):
                _, V, last = fit_first_steps(seeded_clone(model.clusterer, model.random_state), X)
                jobs[j] = model.set_params(clusterer=_Clustered(last, last.fit_predict(V))), V
        return jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse |= self.clusterer is None  # KMeans of 1.6.0 does not say so
        return tags


class _Clustered(FrozenEstimator):
    """A fitted clusterer, whose refit returns the stored ``clusters``."""

    def __init__(self, estimator: Any, clusters: Array) -> None:
        self.estimator, self.clusters = estimator, clusters

    def fit_predict(self, X: Table) -> Array:
        return self.clusters
