"""AutoSSL's rows, the cost of a parameter grid, and the bank marketing data."""

import warnings
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.semi_supervised import LabelSpreading

from ssl_classic import AutoSSL, GraphSpreading, LabeledOnly, hide_labels
from ssl_classic.datasets import load_benchmark
from ssl_classic.graph import KNNGraph
from ssl_classic.model_selection import grid_scores

from ..harness import Figure, book_error, error, load_npz, speedup, timed
from .graphs import fashion, graphlearning_from_features

BOOK = ["g241c", "g241d", "Digit1", "USPS", "COIL", "BCI", "Text"]


def _listed(errors: dict[str, float]) -> str:
    return ", ".join(f"{name} {value:.1f}" for name, value in errors.items())


def _on_the_book(n_labeled: int, target: float) -> Figure:
    errors = {name: book_error(AutoSSL(), name, n_labeled) for name in BOOK}
    what = f"`AutoSSL()`, {n_labeled} labels, mean error on the seven sets"
    return Figure(what, float(np.mean(list(errors.values()))), target, False, note=_listed(errors))


def a9(data: Path) -> Iterator[Figure]:
    yield _on_the_book(100, 11.5)


def a10(data: Path) -> Iterator[Figure]:
    yield _on_the_book(10, 29)


def a11(data: Path) -> Iterator[Figure]:
    logistic = LabeledOnly(make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000)))
    ours, behind = {}, {}
    for path in sorted(data.glob("tabular_*.npz")):
        table, errors = load_npz(data, path.stem), []
        for draw in range(5):
            rows = np.random.default_rng(draw).permutation(len(table["y"]))[:1500]
            X, y_true = table["X"][rows], table["y"][rows]
            y = hide_labels(y_true, max(40, 5 * len(set(y_true))), random_state=draw)
            errors.append([error(m.fit_predict(X, y), y_true, y) for m in (AutoSSL(), logistic)])
        name = path.stem.removeprefix("tabular_")
        ours[name], peer = np.mean(errors, axis=0)
        behind[name] = ours[name] - peer
    mean = float(np.mean(list(ours.values())))
    yield Figure("`AutoSSL()`, mean error on the tables", mean, 17, False, note=_listed(ours))
    what = "its worst set against standardised logistic regression"
    yield Figure(what, max(behind.values()), 1, False, "points", _listed(behind))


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


ROWS = [a9, a10, a11, s11, grid, bank]
