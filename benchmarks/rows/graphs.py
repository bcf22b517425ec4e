"""The graph methods, beside graphlearning."""

from collections.abc import Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import make_moons
from sklearn.neighbors import NearestNeighbors

from ssl_classic import (
    GraphPropagation,
    LaplacianRLS,
    PoissonLearning,
    PoissonMBO,
    SmoothMLP,
    hide_labels,
)
from ssl_classic.graph import KNNGraph, NeighborSearch

from ..harness import Figure, book_error, error, growth, load_npz, speedup, timed


def a6(data: Path) -> Iterator[Figure]:
    for name, target in [("Digit1", 2.2), ("USPS", 6.3), ("COIL", 11.5)]:
        yield Figure(
            f"`GraphPropagation()`, {name}", book_error(GraphPropagation(), name), target, False
        )
    error_as_given = book_error(GraphPropagation(preprocessing=None), "Digit1")
    yield Figure("`GraphPropagation(preprocessing=None)`, Digit1", error_as_given, 2.2, False)


def a8(data: Path) -> Iterator[Figure]:
    for name, target, setting in [
        ("Digit1", 2.92, {}),
        ("USPS", 4.68, {}),
        ("BCI", 31.36, {"kernel": "linear", "ridge": 1e-4, "smoothness": 0.01}),
        ("Text", 23.57, {"graph": KNNGraph(50), "power": 4}),
    ]:
        model = LaplacianRLS(**setting)
        yield Figure(
            f"`{' '.join(repr(model).split())}`, {name}", book_error(model, name), target, False
        )


def a13(data: Path) -> Iterator[Figure]:
    for name, target in [("cora", 73), ("citeseer", 52), ("pubmed", 72)]:
        arrays, W, y = _citations(data, name)
        accuracy = _test_accuracy(GraphPropagation("precomputed").fit_predict(W, y), arrays)
        yield Figure(f"`GraphPropagation`, {name}, accuracy", accuracy, target, True)


def a14(data: Path) -> Iterator[Figure]:
    for name, target in [("cora", 78), ("citeseer", 68)]:
        arrays, W, y = _citations(data, name)
        fits = (SmoothMLP(W, random_state=seed).fit_predict(arrays["X"], y) for seed in range(5))
        accuracy = np.mean([_test_accuracy(fit, arrays) for fit in fits])
        yield Figure(
            f"`SmoothMLP(graph)`, {name}, accuracy", accuracy, target, True, note="5 seeds"
        )


def a16(data: Path) -> Iterator[Figure]:
    X, y_true = fashion(data)
    graph, W = KNNGraph().fit(X), _peers_graph(X)
    for per_class in range(1, 6):
        draws = [hide_labels(y_true, per_class=per_class, random_state=seed) for seed in range(5)]
        ours = np.mean([error(PoissonLearning(graph).fit_predict(X, y), y_true, y) for y in draws])
        peer = np.mean([error(_peer("poisson", W, y), y_true, y) for y in draws])
        what = f"`PoissonLearning()`, Fashion-MNIST, {per_class} a class"
        yield Figure(
            what, ours, round(peer, 2), False, note="the target is graphlearning's; 5 draws"
        )


def a24(data: Path) -> Iterator[Figure]:
    digits = load_npz(data, "tabular_optdigits")
    X, y_true = fashion(data)
    for name, X_all, truth, n in [
        ("optdigits", digits["X"], digits["y"].astype(int), 3),
        ("Fashion-MNIST", X, y_true, 1),
    ]:
        W, shares = _peers_graph(X_all), np.bincount(truth) / len(truth)
        model = PoissonMBO("precomputed", class_shares=shares)
        for per_class in range(1, 6):
            draws = [hide_labels(truth, per_class=per_class, random_state=s) for s in range(n)]
            ours = np.mean([error(model.fit_predict(W, y), truth, y) for y in draws])
            peer = np.mean([error(_peer("poisson_mbo", W, y, shares), truth, y) for y in draws])
            what, note = f"`PoissonMBO`, {name}, {per_class} a class", f"draws: {n}"
            yield Figure(what, ours, round(peer, 2), False, note=f"graphlearning's target; {note}")


def s1(data: Path) -> Iterator[Figure]:
    X, y_true = fashion(data)
    y = hide_labels(y_true, 100, random_state=0)
    yield _race("`GraphPropagation()`, Fashion-MNIST", X, y, y_true, 15)
    graph = KNNGraph().fit(X)
    found, Z = graph.neighbors_.indices[::70], graph.preprocessor_.transform(X)
    truth = NearestNeighbors(n_neighbors=11).fit(Z).kneighbors(Z[::70])[1][:, 1:]
    recall = np.mean([np.isin(a, b).mean() for a, b in zip(truth, found, strict=True)])
    yield Figure("its neighbour recall", 100 * recall, 97, True, note="1,000 rows")


def s2(data: Path) -> Iterator[Figure]:
    X, y_true = make_moons(100_000, noise=0.1, random_state=0)
    y = hide_labels(y_true, 20, random_state=0)
    yield _race("`GraphPropagation()`, 100,000 moon points", X, y, y_true, 40)


def s3(data: Path) -> Iterator[Figure]:
    X, y_true = fashion(data)
    y = hide_labels(y_true, 100, random_state=0)
    W = _peers_graph(X)
    for method, name in [(GraphPropagation, "laplace"), (PoissonLearning, "poisson")]:
        runs = (
            timed(partial(method("precomputed").fit_predict, W, y)),
            timed(partial(_peer, name, W, y)),
        )
        yield _ratio(
            f"`{method.__name__}`, graphlearning's Fashion-MNIST graph", *runs, y, y_true, 3
        )


def s17(data: Path) -> Iterator[Figure]:
    X = np.random.default_rng(0).normal(size=(4000, 50))
    ours, found = timed(lambda: NeighborSearch(X).among_themselves(10).indices, 9)
    peer, truth = timed(lambda: NearestNeighbors(n_neighbors=10).fit(X).kneighbors()[1], 9)
    note = f"{np.mean(found == truth):.2%} the same"
    yield speedup("10 exact neighbours, 4,000 x 50", ours, peer, 1, note)


def s18(data: Path) -> Iterator[Figure]:
    X, y_true = fashion(data)
    y, W = hide_labels(y_true, per_class=1, random_state=0), _peers_graph(X)
    shares = np.bincount(y_true) / len(y_true)
    ours = timed(partial(PoissonMBO("precomputed", class_shares=shares).fit_predict, W, y))
    peer = timed(partial(_peer, "poisson_mbo", W, y, shares), 1)
    yield _ratio("`PoissonMBO`, graphlearning's Fashion-MNIST graph", ours, peer, y, y_true, 20)


def scale(data: Path) -> Iterator[Figure]:
    def fit(method: Any, make: Any, graph: Any, n: int) -> Any:
        X, y_true = make(n)
        return partial(method(graph).fit, X, hide_labels(y_true, 100, random_state=0))

    for method in (GraphPropagation, PoissonLearning):
        for what, make, graph in [
            ("a million 2-D points", partial(make_moons, noise=0.1, random_state=0), None),
            ("ten million random edges", _planted_partition, "precomputed"),
        ]:
            yield from growth(
                f"`{method.__name__}`, {what}", partial(fit, method, make, graph), 100_000
            )


@cache
def fashion(data: Path) -> tuple[Any, Any]:
    arrays = load_npz(data, "fashion_mnist")
    return arrays["X"].astype(np.float32) / 255, arrays["y"].astype(int)


def graphlearning_from_features(X: Any, y: Any) -> Any:
    return _peer("laplace", _peers_graph(X), y)


def _peers_graph(X: Any) -> Any:
    import graphlearning

    return graphlearning.weightmatrix.knn(X, 10)


def _peer(method: str, W: Any, y: Any, shares: Any = None) -> Any:
    import graphlearning

    labeled = np.flatnonzero(~np.isnan(y))
    model = getattr(graphlearning.ssl, method)(W, class_priors=shares)
    return model.fit_predict(labeled, y[labeled].astype(int))


def _race(what: str, X: Any, y: Any, y_true: Any, target: float) -> Figure:
    ours = timed(partial(GraphPropagation().fit_predict, X, y), 7)
    return _ratio(
        what, ours, timed(partial(graphlearning_from_features, X, y), 1), y, y_true, target
    )


def _ratio(what: str, ours: Any, peer: Any, y: Any, y_true: Any, target: float) -> Figure:
    note = f"error {error(ours[1], y_true, y):.2f}% against {error(peer[1], y_true, y):.2f}%"
    return speedup(what, ours[0], peer[0], target, note)


def _planted_partition(n: int) -> tuple[Any, Any]:
    """Two classes and 10 n random edges, nine in ten inside a class: no geometry to exploit."""
    rng = np.random.default_rng(0)
    i = rng.integers(n, size=10 * n)
    j = 2 * rng.integers(n // 2, size=10 * n) + (i + (rng.random(10 * n) < 0.1)) % 2
    W = sparse.csr_array((np.ones(10 * n), (i.astype(np.int32), j.astype(np.int32))), shape=(n, n))
    return W + W.T, np.arange(n) % 2


def _citations(data: Path, name: str) -> tuple[dict[str, Any], Any, Any]:
    arrays = load_npz(data, f"planetoid_{name}")
    n, edges = len(arrays["y"]), arrays["edges"]
    W = sparse.csr_array((np.ones(len(edges)), tuple(edges.T)), shape=(n, n))
    y = np.full(n, np.nan)
    y[arrays["train"]] = arrays["y"][arrays["train"]]
    return arrays, W.maximum(W.T), y


def _test_accuracy(predicted: Any, arrays: dict[str, Any]) -> float:
    right = (predicted == arrays["y"])[arrays["test"]]
    return 100 * right.sum() / len(right)


ROWS = [a6, a8, a13, a14, a16, a24, s1, s2, s3, s17, s18, scale]
