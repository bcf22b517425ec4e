"""Cluster all rows, then give each cluster the class that most of its labeled rows have.

p(k | cluster c) = votes_ck / sum_j votes_cj,    votes_ck = labeled rows of class k in c
"""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.cluster import KMeans
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags

from ...arrays import Array, Matrix, Seed, Table
from ...base import SemiSupervisedClassifier, WrapperMixin, seeded_clone
from ...base.estimator import row_weights
from ...class_shares import shares_from_features
from ...labels import UNLABELED, one_hot
from ...parameters import check_choice, check_integer, check_real
from ...preprocessing.scaling import AutoScaler, sparsity
from .kmeans_choice import choose_kmeans
from .nearness import Nearness


def count_votes(clusters: Array, codes: Array, n_classes: int, weights: Array) -> Array:
    """Return the number of labeled rows by cluster and class. Noise, cluster -1, has no vote."""
    votes = np.zeros((clusters.max() + 1, n_classes))
    voters = (codes != UNLABELED) & (clusters >= 0)
    np.add.at(votes, (clusters[voters], codes[voters]), weights[voters])
    return votes


def break_ties(votes: Array, clusters: Array, codes: Array, nearness: Nearness) -> None:
    """Where classes tie, give half a vote more to the one with the most central labeled row."""
    leading = (votes == votes.max(axis=1, keepdims=True)) & (votes > 0)
    labeled = np.flatnonzero(codes != UNLABELED)
    for c in np.flatnonzero(leading.sum(axis=1) > 1):
        voters = labeled[(clusters[labeled] == c) & leading[c, codes[labeled]]]
        votes[c, codes[nearness.to_centers(clusters, np.array([c]), voters)]] += 0.5


def fit_first_steps(clusterer: Any, X: Table) -> tuple[Any, Table, Any]:
    """Return a pipeline's fitted transformers or None, what they make of X, and its last step."""
    if not isinstance(clusterer, Pipeline):
        return None, X, clusterer
    if len(clusterer) == 1:
        return None, X, clusterer[-1]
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
    tfidf : "auto" or float in [0, 1], default="auto"
        1 takes the components of tf-idf weights and L2-normalises them; 0 does neither. "auto" is
        ``AutoScaler``'s measure of sparsity: 1 for word counts, and 0 for tables.
    class_shares : "auto", "labels" or array-like of shape (K,), default="auto"
        Of the unlabeled rows. Each vote is weighed by its class's share over its share of the
        labels, so "labels" is the plain vote. "auto" is that for a ``clusterer`` of your own, and
        otherwise the estimate.
    break_ties : bool, default=True
        Where classes tie, prefer the one whose labeled row is nearest to the cluster's mean.
    fallback : {"nearest", "majority"}, default="nearest"
        A cluster with no label, and a noise point, copy the scores of the nearest row that is
        labeled or in a labeled cluster, or take the class counts of all the labels.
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
    n_clusters_ : int
    class_shares_ : ndarray of shape (K,)
    n_components_, tfidf_
        The values used by the default k-means.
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
    tfidf: str | float = "auto"
    class_shares: Table = "auto"
    break_ties: bool = True
    fallback: str = "nearest"
    preprocessing: Any = "auto"
    random_state: Seed = None

    _algorithm = "cluster-then-label with a majority vote (Zhu and Goldberg 2009)"
    _published = {
        "n_clusters": None,
        "n_components": None,
        "tfidf": 0,
        "class_shares": "labels",
        "break_ties": False,
        "fallback": "majority",
    }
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
        check_choice("break_ties", self.break_ties, [False, True])
        check_choice("fallback", self.fallback, ["nearest", "majority"])
        n_classes = len(self.classes_)
        weights = row_weights(codes, 1, sample_weight)
        (overall,) = count_votes(np.zeros_like(codes), codes, n_classes, weights)
        self.class_shares_ = self._shares(X, codes, overall / overall.sum())
        ratios = np.maximum(self.class_shares_ / (overall / overall.sum()), 1e-12)
        nearness, clusters = self._cluster(X, codes, ratios)
        self.cluster_labels_, self.n_clusters_ = clusters, int(clusters.max()) + 1
        self.votes_ = count_votes(clusters, codes, n_classes, weights)

        votes = self.votes_.copy()
        if self.break_ties:
            break_ties(votes, clusters, codes, nearness)
        has_label = votes.any(axis=1)
        votes[~has_label] = overall
        # Noise is cluster -1, so it reads the extra last row, as will clusters new at prediction.
        self._table = np.vstack([votes, overall]) * ratios
        self._table /= self._table.sum(axis=1, keepdims=True)
        scores, noise = self._table[clusters], clusters < 0
        scores[noise & self.labeled_] = one_hot(codes[noise & self.labeled_], n_classes)

        is_reached = np.append(has_label, False)[clusters] | self.labeled_
        self.unreached_ = np.flatnonzero(~is_reached)
        if len(self.unreached_) and self.fallback == "nearest":
            reached = np.flatnonzero(is_reached)
            empty = np.unique(clusters[~is_reached & ~noise])
            self._table[empty] = scores[nearness.to_centers(clusters, empty, reached)]
            scores[~is_reached] = self._table[clusters[~is_reached]]
            noise_rows = np.flatnonzero(~is_reached & noise)
            scores[noise_rows] = scores[nearness.to_rows(noise_rows, reached)]

        self.cluster_distributions_ = self._table[:-1]
        self.cluster_classes_ = self.classes_[self.cluster_distributions_.argmax(axis=1)]
        predicts = hasattr(self._last_step, "predict") and not noise.any()
        self._nearest_row = None if predicts else nearness.index()
        return scores

    def _predict_scores(self, X: Table) -> Array:
        V = X if self._first_steps is None else self._first_steps.transform(X)
        if self._nearest_row is not None:
            return self.class_scores_[self._nearest_row(V)]
        clusters = np.asarray(self._last_step.predict(V))
        return self._table[clusters.clip(-1, self.n_clusters_)]

    def _cluster(self, X: Table, codes: Array, ratios: Array) -> tuple[Nearness, Array]:
        """Fit the clusterer; nearness is judged in the space that a pipeline's last step sees."""
        if self.clusterer is None:
            self.clusterer_ = self._default_kmeans(X, codes, ratios)
        elif hasattr(self.clusterer, "fit_predict"):
            self.clusterer_ = seeded_clone(self.clusterer, self.random_state_)
        else:
            raise ValueError(f"clusterer must have a fit_predict method, got {self.clusterer!r}.")
        self._first_steps, X, self._last_step = fit_first_steps(self.clusterer_, X)
        clusters = np.maximum(self._last_step.fit_predict(X), -1).astype(np.intp)
        return Nearness(X, self._last_step), clusters

    def _shares(self, X: Table, codes: Array, of_labels: Array) -> Any:
        if not isinstance(self.class_shares, str | None):
            return self._settle_shares(X, codes)
        check_choice("class_shares", self.class_shares, ["auto", "labels"])
        is_estimated = self.class_shares == "auto" and self.clusterer is None
        return shares_from_features(X, codes) if is_estimated else of_labels

    def _default_kmeans(self, X: Matrix, codes: Array, ratios: Array) -> Any:
        for name in ("n_clusters", "n_components"):
            if getattr(self, name) not in ("auto", None):
                check_integer(name, getattr(self, name))
        automatic = sparsity(np.asarray((X != 0).sum(axis=0)), X.shape[0])
        self.tfidf_: Any = automatic if self.tfidf == "auto" else self.tfidf
        check_real("tfidf", self.tfidf_, 0, 1, "[]")
        k, self.n_components_ = self.n_clusters or len(self.classes_), None
        if self.n_components is None and k != "auto":
            return KMeans(k, n_init=10, random_state=self.random_state_)
        width = self.n_components or X.shape[1]
        kmeans = choose_kmeans(X, codes, ratios, k, width, float(self.tfidf_), self.random_state_)
        self.n_components_ = kmeans[-1].init.shape[1]
        return kmeans

    def resolved_params(self) -> dict[str, Any]:
        """Return the parameters with each automatic choice filled in."""
        unused = {} if self.clusterer is None else {"n_clusters": self.n_clusters}
        return super().resolved_params() | unused

    @classmethod
    def _share_work(cls, models: list[Self], X: Table) -> list[tuple[Self, Table]]:
        """Cluster once for all folds. The default k-means reads labels, so each needs its own."""
        jobs = []
        for model in models:
            V = X
            if hasattr(model.clusterer, "fit_predict"):
                V, clusterer = fit_first_steps(
                    seeded_clone(model.clusterer, model.random_state), X
                )[1:]
                model.clusterer = _Clustered().keep(clusterer, V)
            jobs.append((model, V))
        return jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse |= self.clusterer is None  # KMeans of 1.6.0 does not say so
        return tags


class _Clustered(BaseEstimator):
    """Wraps a fitted clusterer, so that a refit returns the stored clusters."""

    def keep(self, clusterer: Any, X: Table) -> Self:
        self._clusterer, self._clusters = clusterer, clusterer.fit_predict(X)
        return self

    def fit_predict(self, X: Table) -> Array:
        return np.asarray(self._clusters)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self._clusterer, name)

    def __sklearn_clone__(self) -> Self:
        return self
