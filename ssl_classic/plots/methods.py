"""Each method's own picture. An unfitted model is copied and fitted on (X, y)."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection
from matplotlib.colors import BoundaryNorm
from matplotlib.lines import Line2D
from scipy import stats
from scipy.spatial.distance import cdist

from ..arrays import Array, Table, lead
from ..labels import UNLABELED
from ..methods.low_density.entropy import EntropyRegularizedLogisticRegression
from ..preprocessing.scaling import AutoScaler
from .boundaries import plot_boundary
from .scene import KINDS, Scene, fitted
from .style import GREY, look, styled

MAX_EDGES = 15_000
#: How far the votes stand from their cluster, as a share of the picture's height.
VOTE_ROOM = 0.08


def _stage(model: Any, X: Table, y: Table, ax: Any, needs: str, of: str) -> tuple[Scene, Any]:
    model = fitted(model, X, y)
    if not hasattr(model, needs):
        raise ValueError(f"This picture is of {of}, not of {type(model).__name__}.")
    scene = Scene(X, y, ax, model)
    if not scene.is_training_set():
        raise ValueError("This picture shows a fit, so X and y must be the training rows.")
    return scene, model


@styled()
def plot_ellipses(model: Any, X: Table, y: Table, ax: Axes | None = None) -> Axes:
    """Show the Gaussians of ``GaussianEM`` at one and two standard deviations."""
    scene, model = _stage(model, X, y, ax, "covariances_", "GaussianEM")
    if not isinstance(model.preprocessor_, AutoScaler | None):
        raise ValueError("The Gaussians lie in the space of your transformer. Use plot_boundary.")
    scene.draw_rows(scene.answers())
    angles = np.linspace(0, 2 * np.pi, 100)
    circle, A = np.column_stack([np.cos(angles), np.sin(angles)]), scene.axes
    for c, (mean, code) in enumerate(zip(model.means_ @ A.T, model.component_class_, strict=True)):
        Sigma = model.covariances_ if model.covariance_type == "tied" else model.covariances_[c]
        variances, axes = np.linalg.eigh((A @ Sigma if np.ndim(Sigma) == 2 else A * Sigma) @ A.T)
        outline = circle * np.sqrt(np.maximum(variances, 0)) @ axes.T
        for radius in (1, 2):
            color = look(code)["color"]
            scene.ax.plot(*(mean + radius * outline).T, color=color, lw=3.5 / radius, zorder=4)
    scene.keys["1 and 2 s.d."] = Line2D([], [], color=look(0)["color"])
    scene.draw_boundary(scene.scores, linewidth=1.5)
    return scene.finish("The fitted Gaussians")


@styled()
def plot_margin(
    model: Any, X: Table, y: Table, ax: Axes | None = None, *, since: Array | None = None
) -> Axes:
    """Show a transductive SVM's margin, and ring the rows whose label it switched.

    ``since`` is the earlier labeling to compare with; by default the one that the search began at.
    """
    scene, model = _stage(model, X, y, ax, "labeling_", "a transductive SVM")
    margin = lead(scene.scores) / (2 if len(scene.classes) == 2 else 1)
    scene.ax.contourf(*scene.grid, margin, [0, 1], colors="0.9")
    scene.draw_level(margin, 1, color="black", linewidth=1.2, linestyle=":")
    scene.draw_rows(scene.codes_of(model.labeling_))
    scene.draw_boundary(scene.scores)
    scene.keys["margin"] = Line2D([], [], color="black", linewidth=1.2, linestyle=":")
    since = model.initial_labeling_ if since is None else since
    ring = {"marker": "o", "mfc": "none", "mec": "black", "markersize": 10, "zorder": 4}
    scene.mark(model.labeling_ != since, "switched", **ring)
    return scene.finish("The margin")


@styled()
def plot_entropy(model: Any, X: Table, y: Table, ax: Axes | None = None) -> Axes:
    """Show the entropy of any probabilistic model's prediction at each place."""
    scene = Scene(X, y, ax, model := fitted(model, X, y))
    if not hasattr(model, "predict_proba"):
        raise ValueError(f"Entropy needs probabilities, and {type(model).__name__} has none.")
    H = scene.field(lambda rows: stats.entropy(model.predict_proba(rows), axis=1))[..., 0]
    style = {"cmap": "Purples", "alpha": 0.75, "interpolation": "bilinear"}
    image = scene.draw_image(H, vmin=0, vmax=np.log(len(scene.classes)), **style)
    _colorbar(scene.ax, image, "entropy")
    scene.draw_rows(scene.answers())
    on_pool = stats.entropy(model.predict_proba(X), axis=1)[~scene.labeled]
    return scene.finish(f"Mean entropy of the pool: {on_pool.mean() if len(on_pool) else 0:.2f}")


@styled()
def plot_clusters(model: Any, X: Table, y: Table, ax: Axes | None = None) -> Axes:
    """Outline the clusters of ``ClusterThenLabel``, each with its votes by class."""
    scene, model = _stage(model, X, y, ax, "votes_", "ClusterThenLabel")
    clusters = model.cluster_labels_
    scene.draw_rows(scene.answers())
    scene.mark(clusters < 0, "noise", marker="x", color="black", markersize=6, zorder=4)
    span, colors, taken = np.ptp(scene.grid, axis=(1, 2)), scene.colors, scene.points[scene.shown]
    for c in np.unique(clusters[(clusters >= 0) & scene.shown]):
        points, votes = scene.points[(clusters == c) & scene.shown], model.votes_[c].astype(int)
        color = colors[model.cluster_distributions_[c].argmax()]
        # The outermost point in each direction traces the hull, even of points on a line.
        angles = np.linspace(0, 2 * np.pi, 60)
        directions = np.array([np.cos(angles), np.sin(angles)]) / span[:, None]
        hull = points[(points @ directions).argmax(axis=0)]
        line = "-" if votes.any() else "--"
        scene.ax.fill(*hull.T, facecolor=(*color, 0.12), edgecolor=color, lw=1.5, ls=line)
        shown = votes if len(votes) <= 3 else np.sort(votes[votes > 0])[::-1][:3]
        box = {"boxstyle": "round,pad=0.2", "facecolor": "white", "edgecolor": color, "alpha": 0.85}
        text = ":".join(map(str, shown)) if votes.any() else "no vote"
        # The votes stand above the cluster, or below it if only that place is free.
        ends = np.column_stack([[points[:, 0].mean()] * 2, [hull[:, 1].max(), hull[:, 1].min()]])
        places = ends + span * [[0, VOTE_ROOM], [0, -VOTE_ROOM]]
        room = cdist(places / span, taken / span).min(axis=1)
        below = int(room[0] < 0.8 * VOTE_ROOM < room[1])
        taken = np.vstack([taken, places[below]])
        # The offset clears the outermost row, which may be a voter.
        side = {"xytext": (0, -10), "va": "top"} if below else {"xytext": (0, 10), "va": "bottom"}
        style: dict[str, Any] = {"textcoords": "offset points", "ha": "center", "bbox": box, **side}
        scene.ax.annotate(text, tuple(ends[below]), zorder=6, **style)
    ax = scene.finish("Clusters and their votes")
    low, high = ax.get_ylim()
    margin = VOTE_ROOM * span[1]
    ax.set_ylim(min(low, taken[:, 1].min() - 0.8 * margin), high + margin)
    return ax


@styled()
def plot_graph(model: Any, X: Table, y: Table, ax: Axes | None = None) -> Axes:
    """Show a graph method's edges, and how strongly each row has taken a class.

    For a model fitted on a precomputed graph, X gives the places of the nodes.
    """
    scene, model = _stage(model, X, y, ax, "graph_", "a graph method")
    rows = np.flatnonzero(scene.shown)
    edges = model.graph_.affinity_[rows].tocoo()
    starts = rows[edges.row]
    drawn = np.flatnonzero((starts < edges.col) | ~scene.shown[edges.col])  # each edge once
    drawn = drawn[np.argsort(-edges.data[drawn])[:MAX_EDGES]]
    ends = scene.points[np.column_stack([starts[drawn], edges.col[drawn]])]
    widths = 0.3 + 1.2 * np.sqrt(edges.data[drawn] / edges.data.max(initial=1e-300))
    scene.ax.add_collection(LineCollection(list(ends), linewidths=widths, colors="0.72", zorder=1))

    codes = scene.answers()
    leads = lead(model.class_scores_)[:, None]
    strength = np.sqrt(leads / (np.quantile(leads, 0.9) or 1)).clip(0.25, 1)
    colors = 1 - strength * (1 - scene.colors[codes])
    unreached = np.isin(np.arange(len(colors)), model.unreached_)
    scene.draw_shaded(np.where(unreached, UNLABELED, codes), colors)
    scene.mark(unreached, "unreached", color=GREY, marker="o", **KINDS["unlabeled"])
    scene.draw_labeled()
    scene.keys["inferred (pale: unsure)"] = Line2D([], [], ls="", **look(0), **KINDS["inferred"])
    return scene.finish("Labels on the graph")


@styled()
def plot_pseudo_labels(
    model: Any, X: Table, y: Table, ax: Axes | None = None, *, n_rounds: int | None = None
) -> Axes:
    """Colour each pseudo-label by the round since which it has stood; its shape is its class.

    ``n_rounds`` fixes the colour scale, so that several pictures can share it.
    """
    scene, model = _stage(model, X, y, ax, "labeled_iter_", "self-training")
    codes, rounds = model.pseudo_labels_, model.labeled_iter_
    n_rounds = n_rounds or max(1, rounds.max())
    scale = ScalarMappable(BoundaryNorm(np.arange(n_rounds + 1) + 0.5, 256), colormaps["viridis"])
    scene.draw_regions()
    waiting = (codes == UNLABELED) & ~scene.labeled
    scene.mark(waiting, "unlabeled", color=GREY, marker="x", markersize=4)
    scene.draw_shaded(codes, scale.to_rgba(rounds))
    scene.draw_labeled()
    scene.keys["pseudo-labeled"] = Line2D([], [], ls="", marker="o", color="#21918c", ms=5)
    scene.draw_boundary(scene.scores)
    bar = _colorbar(scene.ax, scale, "round")
    bar.set_ticks(range(1, n_rounds + 1, 1 + n_rounds // 8))
    bar.minorticks_off()
    return scene.finish("Pseudo-labels by round")


def plot_method(model: Any, X: Table, y: Table, ax: Axes | None = None) -> Axes:
    """Show whichever picture belongs to the model; for any other model, its boundary."""
    model = fitted(model, X, y)
    if isinstance(model, EntropyRegularizedLogisticRegression):
        return plot_entropy(model, X, y, ax)
    pictures: dict[str, Any] = {
        "covariances_": plot_ellipses,
        "labeling_": plot_margin,
        "votes_": plot_clusters,
        "graph_": plot_graph,
        "labeled_iter_": plot_pseudo_labels,
    }
    own = (plot for needs, plot in pictures.items() if hasattr(model, needs))
    return next(own, plot_boundary)(model, X, y, ax)


def _colorbar(ax: Axes, mappable: Any, label: str) -> Any:
    """An inset goes with its Axes when that is cleared for the next frame."""
    return ax.figure.colorbar(mappable, cax=ax.inset_axes((1.02, 0, 0.03, 1)), label=label)
