"""Which estimators enter a comparison, under which names, and behind which preprocessing."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pandas as pd
import sklearn  # loads compose and decomposition on first use
from sklearn.base import ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, MinMaxScaler, Normalizer

import ssl_classic

from ..arrays import Table, dense, is_sparse
from ..base.adapter import final_step, fresh_copy, is_pairwise, tags_of
from ..base.estimator import SemiSupervisedEstimator
from ..datasets.dataset import Dataset, unique_names
from ..methods.supervised import LabeledOnly, WithUnlabeled
from ..preprocessing.frames import FrameEncoder
from ..preprocessing.scaling import AutoScaler
from ..preprocessing.text import TextVectorizer, as_texts

BASELINE = "LabeledOnly"
THE_SIX = (
    "GaussianEM",
    "SelfTraining",
    "EntropyRegularizedLogisticRegression",
    "TransductiveSVM",
    "ClusterThenLabel",
    "GraphPropagation",
)
FOR_GRAPHS = ("GraphPropagation", "GraphSpreading", "PoissonLearning")
TEXTBOOK = "textbook:"
#: A method that needs dense input gets a sparse X of up to this many columns whole.
MAX_DENSE_COLUMNS = 1000
#: A wider X is reduced to this many singular vectors, or two a class. With more, EM overfits.
TOPICS = 15


def method_name(name: str) -> str:
    """Return the classifier's name that ``name`` spells or starts, in any case: ``gaussian-em``.

    A leading ``textbook:`` is kept.
    """
    if name.lower().startswith(TEXTBOOK):
        return TEXTBOOK + method_name(name[len(TEXTBOOK) :]).removeprefix(TEXTBOOK)
    wanted = name.lower().replace("-", "").replace("_", "")
    found = _methods(wanted)
    found = [n for n in found if n.lower() == wanted] or found
    if len(classifiers := list(filter(_classifies, found))) == 1:
        return classifiers[0]
    if found and not classifiers:
        raise ValueError(f"{found[0]} is a regressor: it predicts numbers, and this needs classes.")
    choices = ", ".join(classifiers or filter(_classifies, _methods("")))
    raise ValueError(f"{name!r} does not name one method. Choose from {choices}.")


def _methods(start: str) -> list[str]:
    names = [n for n in dir(ssl_classic) if n[0].isupper() and n.lower().startswith(start)]
    return [n for n in names if not inspect.isabstract(getattr(ssl_classic, n))]


def _classifies(name: str) -> bool:
    return issubclass(getattr(ssl_classic, name), ClassifierMixin)


def named_estimator(name: str, data: Dataset, preprocessing: Any = "auto") -> Any:
    """Return a method with its defaults or in its published form, ready for this kind of X."""
    name = method_name(name)
    method = getattr(ssl_classic, name.removeprefix(TEXTBOOK))
    estimator = method.textbook() if name.startswith(TEXTBOOK) else method()
    if data.is_graph:
        if method is LabeledOnly:  # with no features, the baseline is the majority class
            return LabeledOnly(DummyClassifier())
        if "graph" in estimator.get_params():
            estimator.set_params(graph="precomputed")
        if not is_pairwise(estimator):
            raise ValueError(f"{name} needs features. On a graph, try {', '.join(FOR_GRAPHS)}.")
    return prepared(estimator, data, preprocessing)


def entrants(estimators: Any, data: Dataset, preprocessing: Any) -> dict[str, Any]:
    """Return the estimators by name, the baseline first, each behind the preprocessing."""
    if estimators is None:
        estimators = FOR_GRAPHS if data.is_graph else THE_SIX
    if isinstance(estimators, str) or hasattr(estimators, "fit"):
        estimators = [estimators]
    ready = {}
    for name, estimator in ({BASELINE: BASELINE} | by_name(estimators, _name_of)).items():
        if isinstance(estimator, str):
            ready[name] = named_estimator(estimator, data, preprocessing)
        elif isinstance(estimator, type) or not hasattr(estimator, "get_params"):
            raise ValueError(f"{name} must be an estimator object or a name, got {estimator!r}.")
        elif tags_of(estimator).estimator_type == "regressor":
            raise ValueError(f"{name} is a regressor: it predicts numbers, and this needs classes.")
        else:
            ready[name] = prepared(estimator, data, preprocessing)
    return ready


def _name_of(estimator: Any) -> str:
    if isinstance(estimator, str):
        return method_name(estimator)
    if isinstance(estimator, WithUnlabeled):
        return _name_of(estimator.estimator)
    return getattr(estimator, "__name__", type(final_step(estimator)).__name__)


def by_name(items: Any, name_of: Callable[[Any], str]) -> dict[str, Any]:
    """Return a dict as it is, and a list as a dict."""
    if isinstance(items, Mapping):
        return {str(name): item for name, item in items.items()}
    items = list(items)
    return dict(zip(unique_names(map(name_of, items)), items, strict=True))


def prepared(estimator: Any, data: Dataset, preprocessing: Any = "auto") -> Any:
    """Return the estimator behind the comparison's preprocessing, in place of its own "auto"."""
    is_auto = isinstance(preprocessing, str) and preprocessing == "auto"
    if not (is_auto or preprocessing is None or hasattr(preprocessing, "transform")):
        raise ValueError(f"preprocessing is 'auto', None or a transformer, not {preprocessing!r}.")
    if data.is_graph or is_pairwise(estimator):
        return estimator
    if isinstance(estimator, LabeledOnly | WithUnlabeled):  # a baseline's steps see no pool either
        inner = prepared(estimator._inner(), data, preprocessing)
        return fresh_copy(estimator).set_params(estimator=inner)
    if not is_auto:
        steps = [] if preprocessing is None else [preprocessing]
        estimator = _unscaled(estimator)
    elif _prepares_itself(estimator):
        return estimator
    else:
        steps = _to_numbers(estimator, data)
        if not (_scales_itself(estimator) or tags_of(estimator).input_tags.positive_only):
            steps, estimator = [*steps, AutoScaler()], _unscaled(estimator)
    return make_pipeline(*steps, estimator) if steps else estimator


def steps_of(model: Any) -> list[str]:
    """Return the names of the transformers that X passed in a fitted model."""
    if isinstance(model, Pipeline):
        steps = [getattr(step, "func", None) or step for _, step in model.steps[:-1]]
        return [*(getattr(s, "__name__", type(s).__name__) for s in steps), *steps_of(model[-1])]
    if _reads_anything(model):
        return ["its own"]
    step = getattr(model, "preprocessor_", None)
    inner = getattr(model, "estimator_", getattr(model, "best_estimator_", None))
    if inner is None and isinstance(model, SemiSupervisedEstimator):  # a committee's first member
        members = getattr(model, "estimators_", [])
        inner = next(iter(members.values() if isinstance(members, dict) else members), None)
    return [type(step).__name__] * (step is not None) + ([] if inner is None else steps_of(inner))


def _reads_anything(estimator: Any) -> bool:
    return tags_of(final_step(estimator)).input_tags.string or type(estimator).__name__ == "AutoSSL"


def _prepares_itself(estimator: Any) -> bool:
    """Whether it brings steps of its own, or was fitted before, and so expects X as it is."""
    return (
        _reads_anything(estimator)
        or any(isinstance(part, Pipeline | FrozenEstimator) for part in _parts(estimator))
        or hasattr(getattr(estimator, "preprocessing", None), "transform")
        or getattr(estimator, "views", None) is not None  # they name the columns of X
    )


def _parts(value: Any) -> list[Any]:
    """Return an estimator and all those inside it, in lists too."""
    if isinstance(value, list | tuple):
        return [part for item in value for part in _parts(item)]
    if isinstance(value, type) or not hasattr(value, "get_params"):
        return []
    return [value, *_parts(list(value.get_params(deep=False).values()))]


def _scales_itself(estimator: Any) -> bool:
    if not isinstance(estimator, SemiSupervisedEstimator):
        return False
    wraps = estimator._takes_any_X() and len(_parts(estimator)) > 1
    return not wraps and getattr(estimator, "preprocessing", "auto") is not None


def _unscaled(estimator: Any) -> Any:
    """Return a copy in which no part has ``preprocessing="auto"``."""
    estimator = fresh_copy(estimator)
    for part in _parts(estimator):
        if isinstance(part, SemiSupervisedEstimator):
            if isinstance(getattr(part, "preprocessing", None), str):
                part.set_params(preprocessing=None)
            elif not hasattr(part, "preprocessing") and getattr(part, "estimator", 0) is None:
                part.set_params(**{n: _unscaled(p) for n, p in part._default_parts().items()})
    return estimator


def _to_numbers(estimator: Any, data: Dataset) -> list[Any]:
    """Return the steps that turn texts or a table into a matrix that the estimator takes."""
    X, takes = data.X, tags_of(estimator).input_tags
    # Another library's tags often leave out that it takes sparse input.
    needs_dense = isinstance(estimator, SemiSupervisedEstimator) and not takes.sparse
    n_topics = max(TOPICS, 2 * pd.Series(data.y).nunique())
    if len(getattr(X, "shape", [0])) == 1 and any(isinstance(row, str) for row in X):
        if takes.positive_only:
            return _word_counts()
        return [TextVectorizer(), *_topics(n_topics) * needs_dense]
    if not is_sparse(X):
        return _table_to_numbers(X, takes.positive_only)
    if needs_dense and X.shape[1] > max(MAX_DENSE_COLUMNS, n_topics):
        return _topics(n_topics)
    return [FunctionTransformer(dense)] if needs_dense else []


def _topics(n: int) -> list[Any]:
    return [AutoScaler(), TfidfTransformer(), sklearn.decomposition.TruncatedSVD(n), Normalizer()]


def _table_to_numbers(X: Table, as_counts: bool) -> list[Any]:
    """A method for counts gets the words of a text column counted, and other columns in [0, 1]."""
    values = None if hasattr(X, "columns") else np.asarray(X)
    if values is not None and values.dtype.kind in "biuf" and not np.isnan(values.min()):
        return []
    if not as_counts:
        return [FrameEncoder()]
    steps = [FrameEncoder(), MinMaxScaler(clip=True)]
    kinds = FrameEncoder(text_components=0).fit(X).kinds_
    if "text" not in kinds.values():
        return steps
    counter = make_pipeline(*_word_counts())
    words = [(counter, [i]) for i, kind in enumerate(kinds.values()) if kind == "text"]
    others = [i for i, kind in enumerate(kinds.values()) if kind not in ("text", "identifier")]
    return [sklearn.compose.make_column_transformer(*words, (make_pipeline(*steps), others))]


def _word_counts() -> list[Any]:
    return [FunctionTransformer(as_texts), CountVectorizer()]
