"""AutoSSL's rows, the cost of a parameter grid, and the bank marketing data."""

import warnings
from collections.abc import Iterator
from functools import cache, partial
from itertools import product
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.datasets import make_blobs, make_classification
from sklearn.metrics import balanced_accuracy_score, pairwise_distances_argmin, roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.semi_supervised import LabelSpreading
from threadpoolctl import threadpool_limits

from ssl_classic import AutoSSL, GraphSpreading, LabeledOnly, hide_labels, suggest_labels
from ssl_classic.datasets import load_benchmark
from ssl_classic.graph import KNNGraph
from ssl_classic.labels import rank_in_class
from ssl_classic.model_selection import grid_scores
from ssl_classic.preprocessing import FrameEncoder, TextEmbedder

from ..harness import Figure, book_error, error, load_npz, speedup, timed
from .graphs import fashion, graphlearning_from_features

BOOK = ["g241c", "g241d", "Digit1", "USPS", "COIL", "BCI", "Text"]
#: AutoSSL's constants were chosen on these sets. The others are reported apart.
TUNED_ON = {
    *("g241c", "Digit1", "COIL", "Text", "ionosphere", "optdigits", "segment", "vehicle"),
    *("australian", "bupa", "german", "housevotes", "movement_libras", "vowel"),
    *("abalone9_18", "flare_f", "vehicle0", "ag_news", "banking77"),
}
DRAWS = range(5)
TEXT_MODEL, EMBED = "sentence-transformers/all-MiniLM-L6-v2", TextEmbedder.transform


def _listed(errors: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in errors.items())


def _mean(what: str, errors: dict[str, float], target: float) -> Figure:
    note = _listed(errors)
    if others := [value for name, value in errors.items() if name not in TUNED_ON]:
        note += f"; mean of the sets not tuned on {np.mean(others):.1f}"
    return Figure(what, float(np.mean(list(errors.values()))), target, False, note=note)


def _on_the_book(n_labeled: int, target: float) -> Figure:
    errors = {name: book_error(AutoSSL(), name, n_labeled) for name in BOOK}
    return _mean(f"`AutoSSL()`, {n_labeled} labels, mean error on the seven sets", errors, target)


def a9(data: Path) -> Iterator[Figure]:
    yield _on_the_book(100, 10.5)


def a10(data: Path) -> Iterator[Figure]:
    yield _on_the_book(10, 25)


def a11(data: Path) -> Iterator[Figure]:
    errors = {}
    for path in sorted(data.glob("tabular_*.npz")):
        found = []
        for draw in DRAWS:
            X, y_true = _some_rows(data, path.stem, 1500, draw)
            y = hide_labels(y_true, _budget(y_true), random_state=draw)
            found.append(error(AutoSSL().fit_predict(X, y), y_true, y))
        errors[path.stem.removeprefix("tabular_")] = np.mean(found)
    yield _mean("`AutoSSL()`, mean error on the numeric tables", errors, 17)


def _some_rows(data: Path, name: str, n: int, draw: int) -> tuple[Any, Any]:
    table = load_npz(data, name)
    rows = np.random.default_rng(draw).permutation(len(table["y"]))[:n]
    return table["X"][rows], table["y"][rows]


def _frames(folder: Path) -> Iterator[tuple[str, pd.DataFrame, Any]]:
    for path in sorted(folder.glob("*.csv.gz")):
        X = pd.read_csv(path)
        yield path.name.split(".")[0], X, pd.factorize(X.pop("class"), sort=True)[0]


def _budget(y_true: Any) -> int:
    return max(40, 5 * len(set(y_true)))


def _labels(y_true: Any, draw: int, per_class: int, n: int = 0) -> Any:
    """Keep some labels of each class, and then random ones up to n."""
    order = np.random.default_rng(draw).permutation(len(y_true))
    is_first = rank_in_class(y_true[order]) < per_class
    rows = np.append(order[is_first], order[~is_first])[: max(n, is_first.sum())]
    return np.where(np.isin(np.arange(len(y_true)), rows), y_true, np.nan)


def _error(model: Any, X: Any, y_true: Any, per_class: int, n: int = 0) -> float:
    draws = (_labels(y_true, draw, per_class, n) for draw in DRAWS)
    return float(np.mean([error(model.fit_predict(X, y), y_true, y) for y in draws]))


def _against_the_labels_alone(data: Path, per_class: int) -> pd.DataFrame:
    models = {"ours": AutoSSL(), "alone": make_pipeline(FrameEncoder(), LabeledOnly())}
    found = {}
    for name, X, y_true in _frames(data / "tables"):
        n = _budget(y_true) * (per_class > 1)
        found[name] = {key: _error(m, X, y_true, per_class, n) for key, m in models.items()}
    return pd.DataFrame(found).T


def a17(data: Path) -> Iterator[Figure]:
    errors = _against_the_labels_alone(data, 2)
    yield _mean("`AutoSSL()`, mean error on the mixed tables", errors["ours"].to_dict(), 21)
    behind = errors["ours"] - errors["alone"]
    what = "its worst set against `LabeledOnly`"
    yield Figure(what, behind.max(), 1.5, False, "points", _listed(behind.to_dict()))


def a18(data: Path) -> Iterator[Figure]:
    model, errors = AutoSSL(metric="balanced_accuracy"), {}
    for name, X, y_true in _frames(data / "imbalanced"):
        draws = [_labels(y_true, draw, 2, 100) for draw in DRAWS]
        pairs = [(y_true[np.isnan(y)], model.fit_predict(X, y)[np.isnan(y)]) for y in draws]
        errors[name] = 100 - 100 * np.mean([balanced_accuracy_score(*pair) for pair in pairs])
    yield _mean('`AutoSSL(metric="balanced_accuracy")`, balanced error', errors, 14)


def a19(data: Path) -> Iterator[Figure]:
    texts = _frames(data / "texts")
    errors = {name: _error(AutoSSL(), X["text"], y_true, 5) for name, X, y_true in texts}
    yield _mean("`AutoSSL()`, short texts, 5 labels a class", errors, 24)


@cache
def _embeddings(texts: tuple[str, ...]) -> Any:
    return EMBED(TextEmbedder(TEXT_MODEL).fit(), list(texts))


def _embedding_once() -> Any:
    """Within this context each corpus is embedded once, however many draws are fitted."""
    return patch.object(TextEmbedder, "transform", lambda _, texts: _embeddings(tuple(texts)))


def a20(data: Path) -> Iterator[Figure]:
    model, texts = AutoSSL(text_model=TEXT_MODEL), _frames(data / "texts")
    with _embedding_once():
        errors = {name: _error(model, X["text"], y_true, 5) for name, X, y_true in texts}
    yield _mean("the same with all-MiniLM-L6-v2", errors, 12.3)


def a21(data: Path) -> Iterator[Figure]:
    digits = load_npz(data, "tabular_optdigits")
    what = "`AutoSSL()`, one label a class, optdigits"
    yield Figure(what, _error(AutoSSL(), digits["X"], digits["y"], 1), 5, False)
    errors = _against_the_labels_alone(data, 1)
    what = "the same on the mixed tables, against `LabeledOnly`"
    yield _mean(what, errors["ours"].to_dict(), round(errors["alone"].mean(), 1))


def a22(data: Path) -> Iterator[Figure]:
    names = ["tabular_optdigits", "lds_uspst", "tabular_segment", "fashion_mnist"]
    names += [f"tabular_{name}" for name in ["vehicle", "banana", "magic", "pima"]]
    found = []
    for name, draw in product(names, DRAWS):
        X, y_true = _some_rows(data, name, 2000, draw)
        y, n = np.full(len(X), np.nan), _budget(y_true)
        for batch in np.array_split(range(n), 4):
            rows = suggest_labels(X, y, len(batch))
            y[rows] = y_true[rows]
        model, twice = AutoSSL().fit(X, y), _labels(y_true, draw, 2, 2 * n)
        ours, (low, high) = error(model.transduction_, y_true, y), model.accuracy_interval_
        random = error(AutoSSL().fit_predict(X, twice), y_true, twice)
        bias = 100 * model.estimated_accuracy_ - (100 - ours)
        found.append(
            [name.removeprefix("tabular_"), ours, random, bias, low <= 1 - ours / 100 <= high]
        )
    table = pd.DataFrame(found, columns=["set", "ours", "random", "bias", "covered"])
    means = table.groupby("set", sort=False).mean()
    what = "`AutoSSL()` on suggested rows, against twice as many random rows"
    yield _mean(what, means["ours"].to_dict(), round(means["random"].mean(), 1))
    what, note = "its interval holds the true accuracy", f"bias: {_listed(means['bias'].to_dict())}"
    yield Figure(what, 100 * table["covered"].mean(), 90, True, note=note)


def pool(data: Path) -> Iterator[Figure]:
    """The same 1,000 rows are scored while the pool around them grows."""
    *gaussians, centers = make_blobs(
        200_000, 300, centers=4, cluster_std=50, random_state=0, return_centers=True
    )
    best = np.mean(pairwise_distances_argmin(gaussians[0][:1000], centers) != gaussians[1][:1000])
    notes = {"300-D Gaussians": f"; Bayes' rule {100 * best:.1f}"}
    for name, (X, y_true) in {"300-D Gaussians": gaussians, "Fashion-MNIST": fashion(data)}.items():
        errors = {}
        for n in [n for n in (1000, 4000, 16_000, 64_000, 200_000) if n <= len(X)]:
            draws = [_labels(y_true[:1000], draw, 5) for draw in range(3)]
            fits = [AutoSSL().fit(X[:n], np.append(y, [np.nan] * (n - 1000))) for y in draws]
            pairs = zip(fits, draws, strict=True)
            errors[f"{n:,} rows:"] = np.mean(
                [error(m.transduction_[:1000], y_true[:1000], y) for m, y in pairs]
            )
        *_, before, last = errors.values()
        what = f"`AutoSSL()`, 5 labels a class, {name}: the largest pool against the one before"
        yield Figure(
            what, last, round(before, 1), False, note=_listed(errors) + notes.get(name, "")
        )


def s15(data: Path) -> Iterator[Figure]:
    X, y_true = next((X, y) for name, X, y in _frames(data / "texts") if name == "banking77")
    embeddings, y = _embeddings(tuple(X["text"])), _labels(y_true, 0, 5)
    with threadpool_limits(1):
        seconds, _ = timed(partial(AutoSSL().fit, embeddings, y))
    yield Figure("`AutoSSL()`, banking77's embeddings, one thread", seconds, 5.7, False, "s")
    X, y_true = make_classification(20_000, 100, n_informative=20, n_classes=3, random_state=0)
    seconds, _ = timed(partial(AutoSSL().fit, X, _labels(y_true, 0, 2, 18_000)))
    yield Figure("`AutoSSL()`, 20,000 x 100 with 18,000 labels", seconds, 4.7, False, "s")


def s11(data: Path) -> Iterator[Figure]:
    draws = {name: load_benchmark(name) for name in BOOK}
    seconds = {name: timed(partial(AutoSSL().fit, d.X, d.y))[0] for name, d in draws.items()}
    what = "`AutoSSL()`, one draw of the slowest set"
    yield Figure(what, max(seconds.values()), 3, False, "s", _listed(seconds))

    X, y_true = fashion(data)
    y = hide_labels(y_true, 100, random_state=0)
    ours, predicted = timed(lambda: AutoSSL().fit_predict(X, y), 1)
    peer, theirs = timed(partial(graphlearning_from_features, X, y), 1)
    errors = f"errors {error(predicted, y_true, y):.1f}% and {error(theirs, y_true, y):.1f}%"
    note = f"ours {ours:.3g} s, peer {peer:.3g} s; {errors}"
    what = "`AutoSSL()` on Fashion-MNIST, over graphlearning's time"
    yield Figure(what, ours / peer, 4, False, "x", note)


def grid(data: Path) -> Iterator[Figure]:
    draw = load_benchmark("Digit1")
    sizes, alphas = [5, 10, 20, 40], [0.2, 0.5, 0.8, 0.9, 0.99]
    points = {"graph": [KNNGraph(k) for k in sizes], "alpha": alphas}
    search = GridSearchCV(
        LabelSpreading("knn"), {"n_neighbors": sizes, "alpha": alphas}, refit=False
    )
    ours, table = timed(lambda: grid_scores(GraphSpreading(), points, draw.X, draw.y))
    with warnings.catch_warnings(action="ignore"):  # the peer stops at its limit
        peer, _ = timed(lambda: search.fit(draw.X, np.nan_to_num(draw.y, nan=-1).astype(int)), 1)
    note = f"best scores reported: {table['score'][0]:.2f} and {search.best_score_:.2f}"
    yield speedup("20-point grid over spreading, 5 folds, Digit1", ours, peer, 10, note)


def bank(data: Path) -> Iterator[Figure]:
    X = pd.read_csv(data / "bank_marketing.csv")
    y_true, areas = X.pop("y"), []
    for split in range(4):
        _, test = train_test_split(X.index, test_size=0.3, stratify=y_true, random_state=split)
        model = AutoSSL(pseudo_labeling=True, feature_reselection=True)
        model.fit(X, y_true.mask(X.index.isin(test)))
        areas.append(roc_auc_score(y_true[test], model.predict_proba(X.loc[test])[:, 1]))
    what = "`AutoSSL` with both second stages, bank marketing, four 70/30 splits"
    yield Figure(what, float(np.mean(areas)), 0.891, True, "AUC")


ROWS = [a9, a10, a11, a17, a18, a19, a20, a21, a22, s11, s15, pool, grid, bank]
