"""Pictures of what ``compare``, ``learning_curve`` and ``assumption_map`` return."""

from functools import partial
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import ScaledTranslation

from ..parameters import check_choice
from .style import COLORS, GREY, axes_or_new, literal, look, styled

SIZES = {"n_labeled": "Labeled rows", "n_unlabeled": "Unlabeled rows"}
ROWS = {"transductive": "on the unlabeled rows", "inductive": "on new rows"}
BASELINE = "LabeledOnly"


@styled()
def plot_comparison(
    results: Any, ax: Axes | None = None, *, kind: str = "transductive", metric: str = "error"
) -> Axes:
    """Show each method's error in every draw, its mean, and the mean of its supervised twin.

    ``results`` are those of one data set. ``kind`` is "transductive" or "inductive".
    """
    scale, axis = _axis(results, kind, metric)
    _check_one("dataset", results)
    _check_one("n_labeled", results)
    methods = results["method"].unique().tolist()
    ax = axes_or_new(ax, _comparison_size(results))
    by_method = results.groupby("method", sort=False)
    own, twin = (scale * by_method[f"{of}{kind}_{metric}"].mean() for of in ("", "twin_"))
    rows = np.arange(len(methods))
    draws = scale * results[f"{kind}_{metric}"], results["method"].map(methods.index)
    ax.plot(*draws, "|", color=COLORS[0], alpha=0.5, markersize=14, label="one draw")
    ax.hlines(rows, own, twin, color=GREY, linewidth=1.5)
    ax.plot(twin, rows, "o", color=GREY, mfc="white", mew=2, markersize=10, label="supervised twin")
    ax.plot(own, rows, "o", color=COLORS[0], markersize=10, label="mean")
    if BASELINE in own:
        top = len(methods) / (len(methods) + 1)  # the row above the methods holds the legend
        ax.axvline(own[BASELINE], 0, top, color=GREY, linestyle=":", linewidth=1.5, zorder=0)
    for row in rows[own.isna()]:
        ax.text(0.01, row, "no result", transform=ax.get_yaxis_transform(), va="center", color=GREY)
    ax.set_yticks(rows, map(literal, methods))
    ax.set(xlabel=axis, ylim=(len(methods) - 0.5, -1.5))
    ax.set_title(f"{literal(results['dataset'].iloc[0])}, {results['n_labeled'].iloc[0]} labels")
    ax.legend(loc="upper left", ncols=3, borderaxespad=0, handletextpad=0, columnspacing=1)
    return ax


@styled()
def plot_learning_curve(
    results: pd.DataFrame, ax: Axes | None = None, *, kind: str | None = None, metric: str = "error"
) -> Axes:
    """Show mean error and its standard error against the number of labeled or unlabeled rows.

    ``results`` are those of one data set. ``kind`` is "inductive" if rows were held out.
    """
    kind = kind or ("inductive" if results["inductive_error"].notna().any() else "transductive")
    scale, axis = _axis(results, kind, metric)
    _check_one("dataset", results)
    size = "n_labeled" if results["n_labeled"].nunique() > 1 else "n_unlabeled"
    ax = axes_or_new(ax, (11, 5))
    lines, names = [], []
    for i, (method, part) in enumerate(results.groupby("method", sort=False)):
        errors = (scale * part[f"{kind}_{metric}"]).groupby(part[size])
        mean, sem = errors.mean(), errors.sem()
        style = {"color": GREY, "linestyle": "--"} if method == BASELINE else look(i - 1)
        lines += ax.plot(mean.index, mean, **style)
        names.append(literal(method))
        ax.fill_between(mean.index, mean - sem, mean + sem, color=style["color"], alpha=0.15, lw=0)
    sizes = np.unique(results[size])
    least = max(1, sizes[sizes > 0].min(initial=sizes.max()))
    ax.set_xscale("symlog", linthresh=least, linscale=0.5)
    ax.set_xticks(sizes, map(str, sizes))
    ax.minorticks_off()
    ax.set(xlabel=SIZES[size], ylabel=axis, title=literal(results["dataset"].iloc[0]))
    ax.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1))
    return ax


@styled()
def plot_assumption_map(results: pd.DataFrame, ax: Axes | None = None) -> Axes:
    """Show each method's error without and with the unlabeled rows as each knob turns.

    Blue is the gain over the best supervised model in the column, so that a weak twin earns
    nothing. Red is the loss against the method's own twin.
    """
    columns = results.drop_duplicates("dataset")
    methods = results.loc[results["method"] != BASELINE, "method"].unique()
    alone, both = (
        100 * results.groupby(["method", "dataset"])[name].mean().unstack()[columns["dataset"]]
        for name in ("twin_transductive_error", "transductive_error")
    )
    best = np.fmin(alone.min(), both.reindex([BASELINE]).min()).to_numpy()
    alone, both = alone.loc[methods].to_numpy(), both.loc[methods].to_numpy()
    gains = np.clip(both, best, np.fmax(alone, best)) - both
    ax = axes_or_new(ax, _map_size(results))
    image = ax.imshow(gains, cmap="RdBu", vmin=-12, vmax=12, aspect="auto")
    ax.figure.colorbar(image, ax=ax, pad=0.01, aspect=12, label="Points lost (red), gained (blue)")
    for (i, j), gain in np.ndenumerate(gains):
        text = f"{alone[i, j]:.0f}→{both[i, j]:.0f}".replace("nan", "n/a")
        ax.text(j, i, text, ha="center", va="center", color="w" if abs(gain) > 7 else "k", size=11)
    ax.set_yticks(range(len(gains)), [fill(literal(name), 18) for name in methods])
    ax.set_xticks(range(len(columns)), [f"{v:g}" for v in columns["value"]])
    for knob, places in columns.reset_index().groupby("knob").groups.items():
        ax.text(np.mean(places), -0.6, literal(knob), ha="center", va="bottom")
        ax.axvline(places.max() + 0.5, color="white", linewidth=5)
    ax.spines[:].set_visible(False)
    ax.set_xlabel("Each knob, from harmless (left) to worst (right)")
    ax.set_title("Error in %: labels alone → with the unlabeled rows", pad=30)
    return ax


@styled()
def plot_critical_difference(tests: Any, ax: Axes | None = None) -> Axes:
    """Draw Demšar's diagram of what ``rank_tests`` returns.

    Each method stands at its mean rank. A bar joins methods whose ranks are within the critical
    difference: Nemenyi's test cannot tell them apart.
    """
    ranks, gap, k = tests.ranks.to_numpy(), tests.critical_difference, len(tests.ranks)
    ax = axes_or_new(ax, _diagram_size(tests))
    bars = _bars(tests)
    for level, (first, last) in enumerate(bars, 1):
        ax.plot(ranks[[first, last]], [level / 2] * 2, color=COLORS[0], linewidth=6, clip_on=False)
    for i, (method, rank) in enumerate(tests.ranks.items()):
        on_left = i < k / 2
        y, x = len(bars) / 2 + 1 + min(i, k - 1 - i), 1 if on_left else k
        ax.plot([rank, rank, x], [0, y, y], color=GREY, linewidth=1.5, zorder=1, clip_on=False)
        text, side = f"{literal(method)} ({rank:.2f})", "right" if on_left else "left"
        offset = (-6 if on_left else 6, 0)
        ax.annotate(text, (x, y), offset, textcoords="offset points", ha=side, va="center")
    ax.set(xlim=(1, k), ylim=(len(bars) / 2 + (k + 1) // 2 + 0.5, 0), yticks=[])
    ax.xaxis.set(ticks_position="top", major_locator=MaxNLocator(integer=True))
    above = ax.transData + ScaledTranslation(0, 0.45, ax.figure.dpi_scale_trans)
    ax.plot([1, 1 + gap], [0, 0], "k|-", linewidth=1.5, transform=above, clip_on=False)
    ax.annotate(f"critical difference {gap:.2f}", (1, 0), (0, 42), textcoords="offset points")
    ax.annotate("Mean rank", (1, 0), (-14, 7), textcoords="offset points", ha="right")
    ax.spines[:].set_visible(False)
    ax.spines["top"].set_visible(True)
    return ax


@styled()
def plot_results(results: Any, *, kind: str | None = None, metric: str = "error") -> Figure:
    """Return a figure, outside pyplot, with the plot that suits each data set, or rank tests."""
    panels: list[tuple[Any, Any, tuple[float, float]]]
    if hasattr(results, "critical_difference"):
        panels = [(plot_critical_difference, results, _diagram_size(results))]
    elif "knob" in results:
        knobs = results["knob"].unique()
        parts = [results[results["knob"].isin(knobs[i : i + 4])] for i in range(0, len(knobs), 4)]
        panels = [(plot_assumption_map, part, _map_size(part)) for part in parts]
    else:
        shown: dict[str, Any] = {"metric": metric} | ({"kind": kind} if kind else {})
        panels = [
            (partial(plot_learning_curve, **shown), part, (11, 5))
            if part[list(SIZES)].nunique().max() > 1
            else (partial(plot_comparison, **shown), part, _comparison_size(part))
            for _, part in results.groupby("dataset", sort=False)
        ]
    widths, heights = zip(*(size for _, _, size in panels), strict=True)
    figure = Figure((max(widths), sum(heights)), layout="constrained")
    axes = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for (plot, part, _), ax in zip(panels, axes.flat, strict=True):
        plot(part, ax)
    return figure


def _axis(results: pd.DataFrame, kind: str, metric: str) -> tuple[int, str]:
    """Return the factor and the label of a metric's axis. Negated losses are not shares."""
    check_choice("kind", kind, ROWS)
    check_choice("metric", metric, results.filter(regex=f"^{kind}_").columns.str[len(kind) + 1 :])
    label = f"{literal(metric).replace('_', ' ').capitalize()} {ROWS[kind]}"
    return (1, label) if metric.startswith("neg_") else (100, f"{label} (%)")


def _bars(tests: Any) -> list[tuple[int, int]]:
    """Return the first and last method of each longest run within the critical difference."""
    ranks = tests.ranks.to_numpy()
    lasts = np.searchsorted(ranks, ranks + tests.critical_difference, side="right") - 1
    return [(i, j) for j, i in zip(*np.unique(lasts, return_index=True), strict=True) if i < j]


def _diagram_size(tests: Any) -> tuple[float, float]:
    rows = len(_bars(tests)) / 2 + (len(tests.ranks) + 1) // 2
    return 6 + 0.19 * max(len(str(name)) for name in tests.ranks.index), 1.3 + 0.36 * rows


def _comparison_size(results: pd.DataFrame) -> tuple[float, float]:
    return 11, 1.6 + 0.45 * results["method"].nunique()


def _map_size(results: pd.DataFrame) -> tuple[float, float]:
    columns = max(0.65 * results["dataset"].nunique(), 1.5 * results["knob"].nunique(), 6)
    return 3.5 + columns, max(4.5, 1.5 + 0.45 * results["method"].nunique())


def _check_one(column: str, results: pd.DataFrame) -> None:
    if (found := results[column].nunique()) != 1:
        raise ValueError(f"This plot shows one {column}, but the results have {found}. Select one.")
