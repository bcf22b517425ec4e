"""What AutoSSL tries: for each assumption a few kernels or estimators, on each view of the rows."""

from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from sklearn.ensemble import ExtraTreesClassifier, HistGradientBoostingClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline
from sklearn.svm import SVC

from ..base import final_step
from ..labels import rank_in_class
from ..methods.cluster.graph_kernel import GraphKernel
from ..methods.cluster.kernels import DistanceKernel, KMeansKernel, LinearKernel
from ..methods.generative.gaussian_em import GaussianEM
from ..methods.self_training.self_training import SelfTraining
from ..methods.smoothness.poisson import PoissonLearning
from ..methods.smoothness.poisson_mbo import PoissonMBO
from ..methods.smoothness.propagation import GraphPropagation
from ..methods.softmax_regression import SoftmaxRegression
from ..model_selection.held_out import as_list
from ..model_selection.reselection import PermutationSelector
from .problem import Problem
from .pseudo_labeling import SmoothedPseudoLabels
from .relevance import RelevanceRegression
from .views import TABLE_COLUMNS, View

ASSUMPTIONS = ("none", "generative", "low density", "cluster", "manifold")
#: Each randomised tree learns from this many labeled rows at most.
TREE_ROWS = 5000
#: The settings of the smoothed pseudo-labels. The second lets the classes find their own sizes.
PSEUDO_LABELS: dict[str, dict[str, Any]] = {
    "whitened": {"covariance": "total", "shrinkage": 1},
    "linear": {"covariance": "within", "shrinkage": 3, "balance": 0, "gain": 2, "ridge": 0.5},
    "quadratic": {"covariance": "own", "shrinkage": 0.01},
}
_tangent = partial(GraphKernel, weights="reconstruction")
#: The graph kernels, each still to be given its graph.
GRAPHS = {
    "graph": partial(GraphKernel, 10, epsilon=0.003, one_sided=0.03),
    "tangent graph": partial(_tangent, 15, epsilon=0.003, one_sided=0.1),
    "sharp tangent graph": partial(_tangent, 20, power=1, epsilon=1e-4),
}
#: The assumption of a user's estimator from each of the library's packages.
PACKAGES = {
    "generative": "generative",
    "low_density": "low density",
    "self_training": "low density",
    "disagreement": "low density",
    "cluster": "cluster",
    "smoothness": "manifold",
}


class Candidate(NamedTuple):
    """A kernel or an unfitted classifier, the space it works in, and the rows it learns from."""

    name: str
    assumption: str
    #: A ``partial`` makes the model from the graph of its rows.
    model: Any
    view: str
    space: str
    rows: str = "sample"  # or "labeled", "pool" or "all"
    #: The prior weight of a family is shared among its members, however many they are.
    family: str = "estimators"


def baseline(problem: Problem) -> Candidate:
    """Return softmax regression on the labeled rows."""
    model = SoftmaxRegression(tol=1e-4, max_iter=200, preprocessing=None)
    return Candidate("baseline", "none", model, problem.main_view, "features", "labeled")


def built_in(problem: Problem, assumptions: Any, seed: int) -> list[Candidate]:
    """Return the candidates, in an order that reaches every assumption early."""
    found = [*_on_the_pool(problem), *_estimators(problem, problem.main_view, seed)]
    if not problem.has_many_labels:
        found += _pseudo_labels(problem, problem.main_view, "pseudo-labels")
        for name, view in problem.views.items():
            found += _kernels(problem, name, view)
    if problem.main_view == "joined":  # either the columns or the texts may be irrelevant
        columns, texts = problem.views["joined"].sources
        found += _estimators(problem, columns, seed)
        if not problem.has_many_labels:
            found += _pseudo_labels(problem, texts, "pseudo-labels of texts")
    turns = rank_in_class(np.unique([c.family for c in found], return_inverse=True)[1])
    return [found[c] for c in turns.argsort(kind="stable") if found[c].assumption in assumptions]


def users_own(models: Any) -> list[Candidate]:
    """Describe a list or a dict of classifiers. Only a pipeline can take X as it was given."""
    if isinstance(models, list) and all(isinstance(model, tuple) for model in models):
        models = dict(models)
    if not isinstance(models, dict):
        models = {f"{type(final_step(m)).__name__} {i}": m for i, m in enumerate(as_list(models))}
    found = []
    for name, model in zip(models, as_list(list(models.values())), strict=True):
        path = type(final_step(model)).__module__.split(".")
        assumption = next((PACKAGES[part] for part in path if part in PACKAGES), "none")
        space = "given" if isinstance(model, Pipeline) else "numbers"
        found.append(Candidate(str(name), assumption, model, "input", space, "all", "user"))
    return found


def second_stages(
    problem: Problem, pseudo_labeling: Any, reselection: bool, seed: int
) -> Iterator[Candidate]:
    """Each runs anew inside every fold, so no held-out label reaches its teacher or its columns."""
    first = _supervised(problem, problem.main_view, seed)._replace(family="second stage")
    if pseudo_labeling:
        rule = None if pseudo_labeling is True else pseudo_labeling
        model: Any = SelfTraining(first.model, rule, max_iter=2, random_state=seed)
        name = f"{first.name}, pseudo-labelled"
        yield first._replace(name=name, assumption="low density", model=model, rows="all")
    if reselection:
        model = PermutationSelector(first.model, n_repeats=2, cv=2, random_state=seed)
        space = "leading" if problem.views[first.view].n_features > 1000 else first.space
        yield first._replace(name=f"{first.name}, re-selected", model=model, space=space)


def _supervised(problem: Problem, name: str, seed: int) -> Candidate:
    """Return the supervised model that suits this many labels, as the second stage's learner."""
    view = problem.views[name]
    if len(problem.rows["labeled"]) < max(300, 20 * problem.n_classes) or view.is_text:
        return baseline(problem)._replace(name="softmax regression")
    model = HistGradientBoostingClassifier(
        learning_rate=0.07, max_depth=5, max_features=0.3, early_stopping=False, random_state=seed
    )
    if problem.n_classes > 2:  # one tree for each class and round
        model.set_params(max_iter=max(10, 400 // max(10, problem.n_classes)), learning_rate=0.15)
    return Candidate("boosted trees", "none", model, name, _narrow_space(view), "labeled", "trees")


def _narrow_space(view: View) -> str:
    """Return the dense space for trees and Gaussians: the columns themselves if they are few."""
    return "leading" if view.is_text or view.n_features > 3 * TABLE_COLUMNS else "features"


def _pseudo_labels(problem: Problem, view: str, family: str) -> Iterator[Candidate]:
    def make(settings: dict[str, Any], graph: Any) -> SmoothedPseudoLabels:
        return SmoothedPseudoLabels(graph, problem.shares(view), **settings)

    for name, settings in PSEUDO_LABELS.items():
        model = partial(make, settings)
        yield Candidate(f"{name} pseudo-labels", "low density", model, view, "main", "pool", family)


def _on_the_pool(problem: Problem) -> Iterator[Candidate]:
    n, l = len(problem.rows["pool"]), len(problem.rows["labeled"])
    where = problem.main_view, "main", "pool"
    # The graph kernels cover the sample, and the smoothing covers labels a few steps apart.
    methods: dict[str, Any] = {}
    is_text = problem.views[problem.main_view].is_text
    if n > max(50 * l, len(problem.rows["sample"])) and not is_text:
        methods["Poisson learning"] = PoissonLearning
    if l < 3 * problem.n_classes:
        methods["Poisson MBO"] = partial(PoissonMBO, n_inner=20, max_iter=15)
    if len(problem.rows["anchors"]) < l < n / 2:
        methods["graph of all rows"] = GraphPropagation
    for name, method in methods.items():
        made = partial(method, preprocessing=None)
        yield Candidate(name, "manifold", made, *where, "whole graph")


def _estimators(problem: Problem, name: str, seed: int) -> Iterator[Candidate]:
    view, l = problem.views[name], len(problem.rows["labeled"])
    space = _narrow_space(view)
    model: Any = GaussianEM(max_iter=20, tol=1e-3, preprocessing=None, random_state=seed)
    yield Candidate("Gaussian EM", "generative", model, name, space)

    if 20 <= l <= 300 and space == "features":
        where = "ranks" if "ranks" in problem.views else name, space, "labeled"
        yield Candidate("relevance regression", "none", RelevanceRegression(), *where, "relevance")
    if l >= 20 and (problem.has_many_labels or not view.is_text):
        model = ExtraTreesClassifier(
            50 if problem.has_many_labels else 100,
            bootstrap=True,
            oob_score=True,
            max_features=0.3 if l * view.n_features < 10**5 else "sqrt",
            min_samples_leaf=1 + min(l, TREE_ROWS) // 3000,
            max_samples=min(l, TREE_ROWS),
            random_state=seed,
        )
        yield Candidate("random trees", "none", model, name, space, "labeled", "trees")
    if (boosted := _supervised(problem, name, seed)).family == "trees":
        yield boosted
    # The kernels see only the anchors. These see every label.
    for other in problem.views if problem.has_many_labels and name == problem.main_view else []:
        if other in (name, "as given"):
            model = KNeighborsClassifier(10, weights="distance")
            yield Candidate("10 neighbours", "none", model, other, "main", "labeled", "distances")
    if len(problem.rows["anchors"]) < l <= 10_000:
        yield Candidate("RBF SVM", "none", SVC(C=3), name, "leading", "labeled", "distances")


def _kernels(problem: Problem, name: str, view: View) -> Iterator[Candidate]:
    def candidate(title: str, family: str, kernel: Any, space: str) -> Candidate:
        assumption = {"graphs": "manifold", "clusters": "cluster"}.get(family, "none")
        return Candidate(title, assumption, kernel, name, space, "sample", family)

    is_main, K = name == problem.main_view, problem.n_classes
    yield candidate("linear", "linear", LinearKernel(), "features")
    yield candidate("RBF", "distances", DistanceKernel(1), "components")
    if view.is_text and not is_main:
        return
    for space in ["whitened 0.1", "whitened 0.01"]:
        yield candidate("linear", "linear", LinearKernel(), space)
    if view.n_features <= TABLE_COLUMNS and not view.is_text:
        yield candidate("L1", "distances", DistanceKernel(1, "cityblock"), "features")
    else:
        yield candidate("narrow RBF", "distances", DistanceKernel(0.3), "leading")
    if view.n_components > 2:
        yield candidate("linear", "clusters", LinearKernel(), "top 2")
    for k in [K, 2 * K]:
        if name != "ranks" and k <= min(100, len(problem.rows["sample"]) // 5):
            yield candidate(f"{k} clusters", "clusters", KMeansKernel(k), "components")

    if is_main and not view.is_text:
        yield candidate("RBF", "distances", DistanceKernel(1), "sphered")
    for title in list(GRAPHS)[: 1 if name == "ranks" else None]:
        yield candidate(title, "graphs", GRAPHS[title], view.graph_space)
