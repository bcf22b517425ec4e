"""Say in plain sentences what a model is and what it decided, for a paper's methods section."""

import re
from importlib.metadata import version
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from ..preprocessing.scaling import AutoScaler
from .estimator import SemiSupervisedEstimator

#: Parameters that cannot change an answer.
SILENT = ("verbose", "n_jobs")
AS_GIVEN = "The features are used as given."


def describe(model: Any) -> str:
    """Return a paragraph on the algorithm, its source, our additions and every parameter.

    ``model`` may be a pipeline or another library's estimator. Once it is fitted, the paragraph
    also gives the size of the data and what was chosen automatically.

    Examples
    --------
    >>> from ssl_classic import SoftmaxRegression
    >>> print(describe(SoftmaxRegression.textbook(C=1)))  # doctest: +ELLIPSIS
    SoftmaxRegression (ssl-classic ...) is multinomial logistic regression ... as given. ...
    """
    if isinstance(model, Pipeline):
        steps = ", then ".join(_show(step) for _, step in model.steps[:-1])
        last = describe(model[-1])
        return f"X goes through {steps}. {last.replace(f' {AS_GIVEN}', '')}" if steps else last
    if not isinstance(model, SemiSupervisedEstimator):
        best = getattr(model, "best_estimator_", None)
        choice = "" if best is None else f" It chose the following. {describe(best)}"
        return f"The model is {_show(model)}, from {type(model).__module__.split('.')[0]}.{choice}"

    is_fitted = model.__sklearn_is_fitted__()
    given = model.get_params(deep=False)
    used = model.resolved_params() if is_fitted else given
    name, published = type(model).__name__, model.textbook().get_params(deep=False)
    added = [
        f"{key}={_show(used[key])} in place of {_show(published[key])}"
        for key in given
        if key in (*model._published, "preprocessing")
        and _unseeded(published[key]) not in (_unseeded(given[key]), _unseeded(used[key]))
    ]
    if model._algorithm:
        sentences = [f"{name} (ssl-classic {version('ssl-classic')}) is {model._algorithm}."]
        if model._is_published and added:
            sentences.append(f"It departs from the published form by {'; '.join(added)}.")
        elif model._is_published:
            sentences.append("Nothing is added to the published form.")
    else:
        sentences = [f"The model is {name}."]
    if "preprocessing" in used:
        sentences.append(_preprocessing(used["preprocessing"]))
    elif getattr(used.get("estimator"), "preprocessing", None) == "auto":
        sentences.append("Its estimator scales the features as preprocessing='auto' chooses.")
    if is_fitted:
        sentences += [*_fit(model), *model._details()]
    if chosen := [key for key in used if _show(used[key]) != _show(given[key])]:
        sentences.append(f"These were set automatically: {', '.join(chosen)}.")
    settings = [f"{key}={_show(value)}" for key, value in used.items() if key not in SILENT]
    return " ".join([*sentences, f"The parameters are {', '.join(settings) or 'none'}."])


def _preprocessing(step: Any) -> str:
    if step is None:
        return AS_GIVEN
    if isinstance(step, str):
        return "The scaling of the features is chosen at fit time."
    if (
        isinstance(step, AutoScaler)
        and step.center
        and "auto" not in (step.as_given, step.sparsity)
    ):
        rows = f", and rows are divided by their length to the power {step.sparsity:.2g}"
        return (
            f"The features are centred{', winsorised' * bool(step.winsorize)} and scaled so that "
            f"{step.as_given:.0%} of their variance is in the given units and the rest in equal "
            f"ranges{rows * bool(step.sparsity)}."
        )
    return f"The features go through {_show(step)}."


def _fit(model: Any) -> list[str]:
    classes = f", in {len(model.classes_)} classes" if hasattr(model, "classes_") else ""
    n, l = len(model.labeled_), model.labeled_.sum()
    sentences = [f"It was fitted to {n:,} rows, of which {l:,} were labeled{classes}."]
    if getattr(model, "class_shares_", None) is not None:
        sentences.append(f"The class shares were taken to be {_show(model.class_shares_)}.")
    if hasattr(model, "converged_"):
        outcome = "converged" if model.converged_ else "stopped without converging"
        sentences.append(f"It {outcome} at iteration {model.n_iter_}.")
    if len(getattr(model, "unreached_", ())):
        sentences.append(f"No label reached {len(model.unreached_):,} of the rows.")
    return sentences


def _unseeded(value: Any) -> str:
    return re.sub(r"(, )?random_state=\d+", "", _show(value))


def _show(value: Any) -> str:
    if isinstance(value, float | np.floating):
        return f"{value:.4g}"
    if isinstance(value, np.ndarray) and value.ndim == 1:
        return f"[{', '.join(map(_show, value.tolist()))}]"
    if getattr(value, "ndim", 0) == 2:
        return "a {} x {} matrix".format(*value.shape)
    return " ".join(repr(value.item() if isinstance(value, np.generic) else value).split())
