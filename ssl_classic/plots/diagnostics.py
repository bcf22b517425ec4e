"""How a fit went, and whether to believe it."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from ..arrays import Table
from ..calibration import expected_calibration_error, reliability
from .style import COLORS, GREY, axes_or_new, literal, styled


@styled()
def plot_history(model: Any, ax: Axes | None = None) -> Axes:
    """Show a fitted model's ``objective_history_``. Dotted lines part the stages of annealing."""
    if not hasattr(model, "objective_history_"):
        raise ValueError(f"{type(model).__name__} has no history: it is unfitted or not iterative.")
    ax, history = axes_or_new(ax), model.objective_history_
    steps = np.arange(1, len(history) + 1)
    weights = getattr(model, "entropy_weight_history_", getattr(model, "C_unlabeled_history_", ()))
    for stage in np.split(steps, np.flatnonzero(np.diff(weights)) + 1):
        ax.plot(stage, history[stage - 1], "o-", color=COLORS[0], markersize=5)
        if len(stage) and stage[0] > 1:
            ax.axvline(stage[0] - 0.5, color=GREY, linestyle=":", linewidth=1.2)
    what = "Objective"
    if hasattr(model, "residual_"):
        what = "Estimated error of the solve"
    elif hasattr(model, "pseudo_labels_"):
        what = "Share of predictions that changed"
    if len(history) and history.max() / 1000 > history.min() > 0:
        ax.set_yscale("log")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.set(xlabel="Step", ylabel=what, title=type(model).__name__)
    return ax


@styled()
def plot_reliability(
    model: Any, X: Table, y_true: Table, ax: Axes | None = None, *, n_bins: int = 15
) -> Axes:
    """Show accuracy against confidence on rows with true labels. A dot's area is its rows."""
    if not hasattr(model, "predict_proba"):
        raise ValueError(f"Reliability needs probabilities, and {type(model).__name__} has none.")
    P, options = model.predict_proba(X), {"classes": model.classes_, "n_bins": n_bins}
    share, confidence, accuracy = reliability(y_true, P, **options)
    ax = axes_or_new(ax, (5.5, 5))
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1.5)
    ax.plot(confidence, accuracy, color=COLORS[0], linewidth=1.5)
    ax.scatter(confidence, accuracy, s=15 + 600 * share, color=COLORS[0], zorder=3, clip_on=False)
    ax.text(0.97, 0.04, "too sure", transform=ax.transAxes, ha="right", color=GREY)
    ax.text(0.04, 0.93, "too modest", transform=ax.transAxes, color=GREY)
    ax.set(xlabel="Confidence", ylabel="Accuracy", xlim=(0, 1.03), ylim=(0, 1.03))
    ax.set_title(f"Calibration error {expected_calibration_error(y_true, P, **options):.3f}")
    return ax


@styled()
def plot_weights(model: Any, ax: Axes | None = None) -> Axes:
    """Show the weight that a fitted ``AutoSSL`` gave to each assumption."""
    if not hasattr(model, "assumption_weights_"):
        raise ValueError(f"This picture is of a fitted AutoSSL, not of {type(model).__name__}.")
    names, weights = zip(*model.assumption_weights_.items(), strict=True)
    ax = axes_or_new(ax, (7, 3.5))
    bars = ax.barh([literal(name) for name in names], weights, color=COLORS[0])
    ax.bar_label(bars, [f"{weight:.0%}" for weight in weights], padding=4)
    ax.set(xlim=(0, 1.1), xticks=[], title="Weight of each assumption")
    ax.invert_yaxis()
    ax.spines["bottom"].set_visible(False)
    return ax
