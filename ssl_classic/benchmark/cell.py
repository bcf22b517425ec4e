"""One cell of a comparison: a method and its supervised twin on one draw."""

import time
import warnings
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ..arrays import Array, count_rows, take_rows
from ..base import seeded_clone
from ..labels import UNLABELED
from ..methods.supervised import supervised_twin
from ..model_selection.held_out import fit_any
from .draws import Draw
from .estimators import transduction

#: What a cell reports, with the values that stand if nothing could be measured.
BLANK: dict[str, Any] = {
    "transductive_error": np.nan,
    "inductive_error": np.nan,
    "twin_transductive_error": np.nan,
    "twin_inductive_error": np.nan,
    "seconds": np.nan,
    "failure": "",
    "warning": "",
}


def run_cell(estimator: Any, draw: Draw, seed: int) -> dict[str, Any]:
    """Measure one method. Whatever it raises or warns of is recorded, not passed on."""
    row = dict(BLANK)
    # The number of threads changes how sums are rounded, and must not depend on n_jobs.
    with threadpool_limits(1), warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            estimator = seeded_clone(estimator, seed)
            errors, row["seconds"], is_semi_supervised = _measure(estimator, draw)
        except (Exception, SystemExit) as error:
            return row | {"failure": describe(error)}
        row["transductive_error"], row["inductive_error"] = errors
        row["warning"] = describe(caught[0].message) if caught else ""
        try:
            if is_semi_supervised:
                errors = _measure(supervised_twin(estimator), draw)[0]
            row["twin_transductive_error"], row["twin_inductive_error"] = errors
        except (Exception, SystemExit) as error:
            row["warning"] = f"The supervised twin failed. {describe(error)}"
    return row


def describe(problem: BaseException | str) -> str:
    """Return an exception or a warning as one line."""
    return f"{type(problem).__name__}: {' '.join(str(problem).split())}"


def _measure(estimator: Any, draw: Draw) -> tuple[tuple[float, float], float, bool]:
    X = draw.X if len(draw.train) == count_rows(draw.X) else take_rows(draw.X, draw.train)
    given, truth = draw.given[draw.train], draw.truth[draw.train]
    pool = np.flatnonzero((given == UNLABELED) & (truth != UNLABELED))
    start = time.perf_counter()
    model, saw_all_rows = fit_any(estimator, X, given)
    answers = transduction(model, X, pool, saw_all_rows)
    seconds = time.perf_counter() - start
    inductive = np.nan
    if len(draw.test) and hasattr(model, "predict"):
        inductive = _error(model.predict(take_rows(draw.X, draw.test)), draw.truth[draw.test])
    return (_error(answers, truth[pool]), inductive), seconds, saw_all_rows


def _error(answers: Array, truth: Array) -> float:
    return float(np.mean(np.ravel(answers) != truth)) if len(truth) else np.nan
