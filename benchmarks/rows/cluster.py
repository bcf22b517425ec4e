"""Cluster-then-label."""

from collections.abc import Iterator
from pathlib import Path

from sklearn.cluster import KMeans
from sklearn.mixture import GaussianMixture

from ssl_classic import ClusterThenLabel, hide_labels

from ..harness import Figure, blobs, book_error, timed


def a3(data: Path) -> Iterator[Figure]:
    model = ClusterThenLabel(
        GaussianMixture(4, covariance_type="spherical", n_init=10), random_state=0
    )
    default = book_error(ClusterThenLabel(random_state=0), "g241d")
    what = "`ClusterThenLabel` around 4 spherical Gaussians, best of 10 starts, on g241d"
    yield Figure(what, book_error(model, "g241d"), 4.9, False, note=f"the default {default:.2f}%")


def s8(data: Path) -> Iterator[Figure]:
    X, y_true = blobs()
    y = hide_labels(y_true, 200, random_state=0)
    clusterer = KMeans(10, random_state=0)
    alone, _ = timed(lambda: clusterer.fit(X), repeats=7)
    ours, _ = timed(lambda: ClusterThenLabel(clusterer).fit(X, y), repeats=7)
    note = f"ours {ours:.3g} s, k-means alone {alone:.3g} s"
    yield Figure(
        "`ClusterThenLabel`, time on top of k-means", 100 * (ours / alone - 1), 10, False, note=note
    )


ROWS = [a3, s8]
