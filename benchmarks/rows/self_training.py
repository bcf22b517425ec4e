"""Self-training: rows A7 and S6, the rare class, and the ablation of UPS."""

import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.semi_supervised import SelfTrainingClassifier

from ssl_classic import LabeledOnly, SelfTraining, UncertaintyAwareSelfTraining, hide_labels
from ssl_classic.calibration import expected_calibration_error
from ssl_classic.pseudo_labels import Threshold

from ..harness import Figure, blobs, book_error, error, load_npz, speedup, timed

DRAWS = range(5)
NO_GATE = {"positive_uncertainty": 1, "negative_uncertainty": 1}
ABLATIONS = {
    "no uncertainty gate": NO_GATE,
    "no negative labels": {"negative_labels": False},
    "no balancing": {"balance_rounds": 0},
    "none of the three": {**NO_GATE, "negative_labels": False, "balance_rounds": 0},
    "linear kernel": {"kernel": "linear"},
    "pseudo-labels at full weight": {"pseudo_label_weight": 1},
}
SUPERVISED = {"positive_uncertainty": 0, "negative_labels": False}


def a7(data: Path) -> Iterator[Figure]:
    for name, target in ("g241c", 20), ("g241d", 22):
        measured = book_error(SelfTraining(random_state=0), name)
        note = f"labels only {book_error(LabeledOnly(), name):.1f}"
        yield Figure(f"SelfTraining(), {name}", measured, target, False, note=note)


def s6(data: Path) -> Iterator[Figure]:
    X, y_true = blobs()
    y = hide_labels(y_true, 200, random_state=0)
    marked = np.nan_to_num(y, nan=-1).astype(int)
    peer = SelfTrainingClassifier(LogisticRegression(), max_iter=10)
    same = SelfTraining(LogisticRegression(), max_iter=10, random_state=0)
    default = SelfTraining(max_iter=10, random_state=0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        peer_time, theirs = timed(lambda: peer.fit(X, marked).predict(X), repeats=1)
        for what, model, target in ("defaults", default, 5), ("same inner estimator", same, 1):
            seconds, ours = timed(lambda model=model: model.fit_predict(X, y))
            note = (
                f"error {error(ours, y_true, y):.2f}% in {model.n_iter_} rounds, "
                f"peer {error(theirs, y_true, y):.2f}% in {peer.n_iter_}"
            )
            yield speedup(f"SelfTraining, {what}", seconds, peer_time, target, note)


def rare(data: Path) -> Iterator[Figure]:
    """Recall of the rare class of the bank data, from 200 labels and the mixed frame."""
    X = pd.read_csv(data / "bank_marketing.csv").drop(columns="id")
    y_true = (X.pop("y") == "yes").to_numpy(int)
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )

    def recall(model: Any) -> float:
        draws = [hide_labels(y_true, 200, random_state=seed) for seed in DRAWS]
        pairs = [(y_true[np.isnan(y)], model.fit_predict(X, y)[np.isnan(y)]) for y in draws]
        return 100 * float(np.mean([recall_score(*pair) for pair in pairs]))

    for classifier in LogisticRegression(max_iter=1000), RandomForestClassifier(50):
        inner = make_pipeline(columns, classifier)
        yield Figure(
            f"SelfTraining({type(classifier).__name__}), recall of the rare class",
            recall(SelfTraining(inner, random_state=0)),
            round(recall(LabeledOnly(inner, random_state=0)), 1),
            True,
            note="target: labels only; Threshold(0.9) "
            f"{recall(SelfTraining(inner, Threshold(0.9), random_state=0)):.1f}",
        )


def _error_and_ece(model: Any, samples: list[Any], per_class: int) -> Any:
    results = []
    for seed, (X, y_true) in enumerate(samples):
        y = hide_labels(y_true, per_class=per_class, random_state=seed)
        fitted, hidden = clone(model).set_params(random_state=seed).fit(X, y), np.isnan(y)
        ece = expected_calibration_error(y_true[hidden], fitted.class_scores_[hidden])
        results.append([error(fitted.transduction_, y_true, y), 100 * ece])
    return np.mean(results, axis=0)


def ups(data: Path) -> Iterator[Figure]:
    """Ten draws. The target is plain thresholding's error at its best threshold in hindsight."""
    fashion = load_npz(data, "fashion_mnist")
    sets = {
        "digits": [load_digits(return_X_y=True)] * 10,
        "Fashion-MNIST": [
            (fashion["X"][rows] / 255, fashion["y"][rows])
            for rows in np.split(np.arange(30_000, 70_000), 10)
        ],
    }
    others = {"labels only": LabeledOnly()}
    others |= {name: UncertaintyAwareSelfTraining(**p) for name, p in ABLATIONS.items()}
    plain = [SelfTraining(selection=Threshold(t), drop_rate=0) for t in (0.7, 0.8, 0.9)]
    for name, samples in sets.items():
        for per_class in 5, 10:
            task = samples, per_class
            measured, ece = _error_and_ece(UncertaintyAwareSelfTraining(), *task)
            target = min(_error_and_ece(model, *task)[0] for model in plain)
            parts = [
                "{} {:.1f} (ECE {:.1f})".format(what, *_error_and_ece(model, *task))
                for what, model in others.items()
            ]
            note = "; ".join([f"ECE {ece:.1f}", *parts])
            what = f"UPS, {name}, {per_class} labels a class"
            yield Figure(what, measured, round(target, 2), False, note=note)


def multilabel(data: Path) -> Iterator[Figure]:
    """Micro F1 on the test rows, with 100 labeled training rows."""
    for name in "emotions", "scene", "yeast":
        arrays = load_npz(data, f"multilabel_{name}")
        X, Y, n = arrays["X"], arrays["Y"], int(arrays["n_train"])
        scores = []
        for seed in DRAWS:
            y = Y[:n].astype(float)
            y[np.random.default_rng(seed).permutation(n)[100:]] = np.nan
            with warnings.catch_warnings():
                warnings.filterwarnings("ignore", "No pseudo-label")
                models = [
                    UncertaintyAwareSelfTraining(random_state=seed, **p).fit(X[:n], y)
                    for p in ({}, SUPERVISED)
                ]
            scores.append([f1_score(Y[n:], m.predict(X[n:]), average="micro") for m in models])
        ours, alone = 100 * np.mean(scores, axis=0)
        yield Figure(f"UPS, {name}, micro F1", ours, round(alone, 1), True, note="labels only")


ROWS = [a7, s6, rare, ups, multilabel]
