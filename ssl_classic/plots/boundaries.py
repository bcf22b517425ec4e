"""The data, and what any classifier makes of it."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from sklearn.base import clone

import ssl_classic

from ..arrays import Array, Table
from ..base import class_scores, final_step
from ..datasets import make_problem
from ..methods.supervised import LabeledOnly, supervised_twin
from .scene import KINDS, Scene, fitted
from .style import literal, look, styled

#: The default rows of the grid, each with few labels, but enough to touch every cluster.
GRID_LABELS = {"generative": 10, "low_density": 4, "cluster": 24, "manifold": 6}
TWIN: dict[str, Any] = {"color": "0.35", "linestyle": "--"}


def six_methods() -> dict[str, Any]:
    """Return the six methods of the overview pictures, under names short enough for a panel."""
    return {
        "Gaussian EM": ssl_classic.GaussianEM(random_state=0),
        "Self-training": ssl_classic.SelfTraining(random_state=0),
        "Entropy": ssl_classic.EntropyRegularizedLogisticRegression(),
        "Transductive SVM": ssl_classic.TransductiveSVM(random_state=0),
        "Cluster-then-label": ssl_classic.ClusterThenLabel(random_state=0),
        "Propagation": ssl_classic.GraphPropagation(),
    }


@styled()
def plot_data(X: Table, y: Table, ax: Axes | None = None) -> Axes:
    """Show the labeled rows by class, and the unlabeled ones in grey."""
    scene = Scene(X, y, ax)
    scene.draw_rows(scene.codes)
    return scene.finish(f"{scene.labeled.sum():,} labeled rows of {len(scene.codes):,}")


@styled()
def plot_boundary(
    model: Any, X: Table, y: Table, ax: Axes | None = None, *, supervised: Any = True
) -> Axes:
    """Show a model's decision boundary, and dashed beside it the one without unlabeled rows.

    An unfitted model is copied and fitted on (X, y). ``supervised`` is True for the model's own
    supervised twin, another estimator, or False.
    """
    return _draw_boundaries(Scene(X, y, ax, fitted(model, X, y)), y, supervised)


def _draw_boundaries(scene: Scene, y: Table, supervised: Any = True) -> Axes:
    model = scene.model
    scene.draw_regions()
    scene.draw_rows(scene.answers())
    scene.draw_boundary(scene.scores)
    if supervised is True:
        has_twin = len(set(scene.codes[scene.labeled])) > 1 and not isinstance(model, LabeledOnly)
        supervised = has_twin and supervised_twin(model)
    if supervised is not False:
        twin = fitted(supervised, scene.X, y)
        scene.draw_boundary(scene.field(partial(class_scores, twin)), "labels alone", **TWIN)
    return scene.finish(type(final_step(model)).__name__)


@styled()
def plot_grid(
    estimators: Mapping[str, Any] | Iterable[Any] | None = None,
    datasets: Iterable[Any] | None = None,
    axes: Array | None = None,
) -> Array:
    """Show each method (a column) on each data set (a row); return the array of Axes.

    A data set has ``X``, ``y``, ``y_true`` and ``name``, as those of ``ssl_classic.datasets`` do.
    The default is the six methods on one problem for each assumption. Each panel gives the error
    on the unlabeled rows. A new figure gets one legend for all panels.
    """
    estimators = six_methods() if estimators is None else estimators
    if not isinstance(estimators, Mapping):
        numbered = enumerate(estimators, 1)
        estimators = {f"{i}. {type(final_step(e)).__name__}": e for i, e in numbered}
    if datasets is None:
        options: dict[str, Any] = {"n_samples": 400, "random_state": 0}
        datasets = [make_problem(name, n_labeled=n, **options) for name, n in GRID_LABELS.items()]
    datasets = list(datasets)
    shape, figure = (len(datasets), len(estimators)), None
    if axes is None:
        size = 2.6 * shape[1] + 0.4, 2.4 * shape[0] + 0.8
        figure, axes = plt.subplots(*shape, figsize=size, layout="constrained")
    axes = np.reshape(np.asarray(axes), shape)
    for (i, j), ax in np.ndenumerate(axes):
        data, (name, estimator) = datasets[i], list(estimators.items())[j]
        scene = Scene(data.X, data.y, ax, clone(estimator).fit(data.X, data.y))
        _draw_boundaries(scene, data.y)
        row = literal(data.name).replace("_", " ")
        ax.set(title="" if i else literal(name), xlabel="", ylabel="" if j else row)
        truth = scene.codes_of(data.y_true)
        wrong = (scene.answers() != truth)[~scene.labeled & (truth >= 0)]
        if len(wrong):
            ax.set_xlabel(f"{wrong.mean():.0%} wrong", labelpad=2)
    if figure is not None and axes.size > 1:  # a single panel has its own
        # The data sets may name their classes differently, so the legend names none.
        keys = {k: Line2D([], [], ls="", **look(0), **KINDS[k]) for k in ("labeled", "inferred")}
        keys |= {"boundary": Line2D([], [], color="black"), "labels alone": Line2D([], [], **TWIN)}
        figure.legend(keys.values(), keys, loc="outside lower center", ncols=min(4, shape[1]))
    return axes
