"""One cell of a comparison: a method and its supervised twin on one draw."""

import pickle
import platform
import re
import signal
import sys
import time
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, partial
from importlib import metadata
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn import config_context, get_config
from sklearn.metrics import get_scorer, roc_auc_score

from ..arrays import Array, Table, count_rows, take_rows
from ..base import SemiSupervisedClassifier, seeded_clone
from ..base.adapter import LABELED_ROWS, Adapter, final_step, score_kind, training_part
from ..base.description import describe
from ..labels import UNLABELED
from ..methods.supervised import WithUnlabeled, supervised_twin
from ..model_selection.scorers import Answers
from ..solvers.threads import caught_warnings, own_threads
from .draws import Draw
from .estimators import steps_of

Row = dict[str, Any]
KINDS = ("transductive", "inductive")
TEXTS = ("failure", "warning", "fitted_on", "preprocessing", "description", "versions")


@dataclass(eq=False)
class Method:
    """An estimator, the scorers beside the error, and the caller's settings of scikit-learn."""

    estimator: Any
    scorers: dict[str, Any]
    config: dict[str, Any] = field(default_factory=get_config)
    pickled: bytes = b""  # if set, what another process gets

    def __reduce_ex__(self, protocol: Any) -> Any:
        return (pickle.loads, (self.pickled,)) if self.pickled else super().__reduce_ex__(protocol)

    def blank_row(self) -> Row:
        """Return the row of results with every measurement missing."""
        names = ["error", *self.scorers]
        scores = [f"{of}{kind}_{name}" for name in names for of in ("", "twin_") for kind in KINDS]
        return dict.fromkeys([*scores, "seconds"], np.nan) | dict.fromkeys(TEXTS, "")


class Cell(NamedTuple):
    """One method on one draw of the labels."""

    method: Method
    X: Table
    draw: Draw
    seed: int


def as_scorers(metrics: Any) -> dict[str, Any]:
    """Return scorers by name, from a scorer's name, a list of names, or a dict of scorers."""
    if not isinstance(metrics, Mapping):
        names = [metrics] if isinstance(metrics, str) or callable(metrics) else list(metrics or ())
        if not all(isinstance(name, str) for name in names):
            raise ValueError("Give a scorer of your own a name: metrics={'name': scorer}.")
        metrics = {name: name for name in names if name != "error"}
    if "error" in metrics:
        raise ValueError("The metric 'error' is always measured. Give yours another name.")
    return {name: auc if s in ("auc", "roc_auc") else get_scorer(s) for name, s in metrics.items()}


def auc(answers: Answers, _: Any, truth: Array) -> float:
    """Return the mean AUC of each class against the rest, from probabilities or margins."""
    scores = answers.scores()
    present = np.flatnonzero(np.isin(answers.classes_, truth))
    return np.mean([roc_auc_score(truth == answers.classes_[k], scores[:, k]) for k in present])


def run_cell(cell: Cell) -> Row:
    """Measure one method. Whatever it raises or warns of is recorded, not passed on."""
    method = cell.method
    row = method.blank_row() | {"versions": _versions(method.estimator)}
    # The number of threads changes how sums are rounded, and must not depend on n_jobs.
    with own_threads(at_most=1), config_context(**method.config), caught_warnings() as caught:
        try:
            estimator = seeded_clone(method.estimator, cell.seed)
            adapter, scores, row["seconds"] = _measure(estimator, cell)
            row["description"] = re.sub(" at 0x[0-9a-fA-F]+", "", describe(adapter.model_))
        except (Exception, SystemExit) as error:
            return row | {"failure": _blamed(error)}
        row |= scores | {"fitted_on": adapter.fitted_on_}
        row["preprocessing"] = " + ".join(steps_of(adapter.model_)) or "none"
        row["warning"] = one_line(caught[0]) if caught else ""
        try:
            if adapter.fitted_on_ != LABELED_ROWS:
                scores = _measure(supervised_twin(estimator), cell)[1]
            row |= {f"twin_{name}": score for name, score in scores.items()}
        except (Exception, SystemExit) as error:
            row["warning"] = f"The supervised twin failed. {_blamed(error)}"
    return row


def _blamed(error: BaseException) -> str:
    """A method that calls ``sys.exit`` has failed, but the exit that SIGTERM asks for goes on."""
    if isinstance(error, SystemExit) and error.code == 128 + signal.SIGTERM:
        raise error
    return one_line(error)


def one_line(problem: BaseException) -> str:
    """Return an exception or a warning as one line, with its notes."""
    text = " ".join([str(problem), *getattr(problem, "__notes__", ())])
    return f"{type(problem).__name__}: {' '.join(text.split())}"


def _measure(estimator: Any, cell: Cell) -> tuple[Adapter, dict[str, float], float]:
    X, (given, truth, train, test, classes) = cell.X, cell.draw
    X_train = X if len(train) == count_rows(X) else training_part(estimator, X, train, train)
    pool = np.flatnonzero((given[train] == UNLABELED) & (truth[train] != UNLABELED))
    adapter = Adapter(estimator, classes)
    if isinstance(estimator, WithUnlabeled):  # unwrapped, so that its own transduction is scored
        adapter = Adapter(estimator.estimator, classes, estimator.marker)
    start = time.perf_counter()
    transduced = _transduction(adapter.fit(X_train, given[train]), X_train, pool)
    seconds = time.perf_counter() - start

    kind = score_kind(adapter.model_)
    scores: dict[str, float] = {}
    if len(pool):
        class_scores = partial(adapter.training_scores, X_train, pool)
        if not isinstance(final_step(adapter.model_), SemiSupervisedClassifier):
            class_scores = partial(lambda: adapter.scores(take_rows(X_train, pool), kind))
        answers = Answers(classes, transduced, class_scores, kind)
        scores |= _score("transductive", answers, truth[train][pool], cell.method.scorers)
    if len(test) and hasattr(adapter.model_, "predict"):
        X_test = training_part(estimator, X, test, train)
        class_scores = partial(adapter.scores, X_test, kind)
        answers = Answers(classes, adapter.predict(X_test), class_scores, kind)
        scores |= _score("inductive", answers, truth[test], cell.method.scorers)
    return adapter, scores, seconds


def _transduction(adapter: Adapter, X: Table, rows: Array) -> Array:
    """Return the codes that a model fitted on X gives to some of its rows."""
    own = getattr(final_step(adapter.model_), "transduction_", ())
    codes = np.full(len(rows), UNLABELED)
    if len(own) == count_rows(X):
        which, labels = pd.factorize(np.asarray(own)[rows], use_na_sentinel=False)
        codes = np.array([adapter.codes_of([label])[0] for label in labels], int)[which]
    if (left := codes == UNLABELED).any():  # scikit-learn's self-training leaves some unlabeled
        codes[left] = adapter.predict(take_rows(X, rows[left]))
    return codes


def _score(kind: str, answers: Answers, truth: Array, scorers: dict[str, Any]) -> dict[str, float]:
    scores = {f"{kind}_error": float(np.mean(answers.codes != truth))}
    for name, scorer in scorers.items():
        try:
            scores[f"{kind}_{name}"] = float(scorer(answers, truth, answers.classes[truth]))
        except (ValueError, AttributeError) as error:  # such as a log loss without probabilities
            warnings.warn(f"It has no {name}. {one_line(error)}", stacklevel=1)
    return scores


def _versions(estimator: Any) -> str:
    parts = [estimator, *estimator.get_params().values()]
    used = {type(part).__module__.partition(".")[0] for part in parts if hasattr(part, "fit")}
    names = ["numpy", "scipy", "sklearn", *sorted(used - {"sklearn", "ssl_classic"})]
    found = {name: getattr(sys.modules.get(name), "__version__", None) for name in names}
    return ", ".join([_ours(), *(f"{name} {number}" for name, number in found.items() if number)])


@cache
def _ours() -> str:
    return f"ssl_classic {metadata.version('ssl-classic')}, Python {platform.python_version()}"
