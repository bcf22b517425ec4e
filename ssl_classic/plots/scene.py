"""The rows of a data set on a plane, and the layers that every picture of a model is made of."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D
from scipy.ndimage import gaussian_filter
from scipy.spatial import KDTree
from sklearn.base import clone, is_regressor
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted

from ..arrays import Array, Sparse, Table, is_sparse, take_rows
from ..base import class_scores, final_step
from ..labels import UNLABELED, encode_against, encode_labels
from ..solvers.components import principal_components
from .style import GREY, axes_or_new, literal, look

#: More rows than this would only hide each other, so a sample is drawn.
MAX_POINTS = 3000
RESOLUTION = 120
#: The marker's size and edge for each kind of row.
KINDS: dict[str, dict[str, Any]] = {
    "labeled": {"markersize": 12, "mec": "black", "mew": 1.6, "zorder": 5},
    "inferred": {"markersize": 5, "mew": 0, "alpha": 0.8, "zorder": 3},
    "unlabeled": {"markersize": 4, "mew": 0, "alpha": 0.55, "zorder": 2},
}


def fitted(model: Any, X: Table, y: Table) -> Any:
    """Return the model if it is fitted, and otherwise a fitted copy."""
    if is_regressor(model):
        raise ValueError(f"These pictures show classes, and {type(model).__name__} is a regressor.")
    try:
        check_is_fitted(model)
    except NotFittedError:
        return clone(model).fit(X, y)
    return model


class Scene:
    """X, y and a fitted model, to be drawn. More than two features are projected by PCA."""

    def __init__(self, X: Table, y: Table, ax: Axes | None = None, model: Any = None) -> None:
        self.X, self.model, (given, codes) = X, model, encode_labels(y)
        self.classes = getattr(model, "classes_", given)  # positive-only labels lack a class
        if not set(given.tolist()) <= set(self.classes.tolist()):
            raise ValueError(f"y has classes that the model lacks. It has {self.classes.tolist()}.")
        self.codes = np.append(np.searchsorted(self.classes, given), UNLABELED)[codes]
        numbers = check_array(X, accept_sparse="csr", dtype=float, input_name="X")
        check_consistent_length(numbers, self.codes)
        self.is_projected, self.labeled = numbers.shape[1] > 2, self.codes != UNLABELED
        rank = np.random.default_rng(0).permutation(len(self.codes))
        self.shown = (rank < MAX_POINTS) | (self.labeled & (self.labeled.sum() < MAX_POINTS))
        if self.is_projected:
            drawn = numbers[self.shown]
            axes = principal_components(drawn if is_sparse(drawn) else drawn - drawn[0], 2).axes
            self.axes = np.pad(axes.T, [(0, 2 - axes.shape[1]), (0, 0)])  # rows on a line have one
            self.names = ["principal component 1", "principal component 2"]
        else:
            self.axes = np.eye(2, numbers.shape[1])
            self.names = [*map(literal, getattr(X, "columns", ())), "", ""][:2]
        self.points = np.asarray(numbers @ self.axes.T)
        low, high = self.points[self.shown].min(axis=0), self.points[self.shown].max(axis=0)
        margin = 0.07 * np.where(high > low, high - low, 1)
        self.limits = np.column_stack([low - margin, high + margin])
        low = np.maximum(low - margin, np.where(low < 0, -np.inf, 0))  # counts stay non-negative
        self.grid = np.meshgrid(*np.linspace(low, high + margin, RESOLUTION).T)
        self.ax = axes_or_new(ax, (7.5, 5.5))
        self.colors = np.array([to_rgb(look(code)["color"]) for code in range(len(self.classes))])
        self.keys: dict[str, Any] = {}

    def field(self, function: Callable[[Table], Array]) -> Array:
        """Return a function of rows at each place of the grid, with a last axis for its values.

        A projected place stands for many rows, so it gets the mean over the rows drawn nearest.
        """
        places = np.column_stack([axis.ravel() for axis in self.grid])
        if self.is_projected:
            drawn = np.flatnonzero(self.shown)
            count = min(30, 1 + len(drawn) // 30)
            nearest = KDTree(self.points[drawn]).query(places, range(1, count + 1))[1]
            X = self.X.tocsr() if is_sparse(self.X) else self.X
            on_rows = np.asarray(function(take_rows(X, drawn)), dtype=float)
            values = np.asarray(sum(on_rows[rows] for rows in np.transpose(nearest))) / count
            return gaussian_filter(np.reshape(values, (RESOLUTION, RESOLUTION, -1)), 2, axes=(0, 1))
        rows = places @ self.axes
        if hasattr(self.X, "columns"):
            rows = type(self.X)(dict(zip(self.X.columns, rows.T, strict=True)))
        values = function(Sparse(rows) if is_sparse(self.X) else rows)
        return np.reshape(values, (RESOLUTION, RESOLUTION, -1))

    @cached_property
    def scores(self) -> Array:
        """The field of the model's class scores."""
        return self.field(lambda rows: class_scores(self.model, rows))

    def is_training_set(self) -> bool:
        """Return whether these are the rows and the labels that a transductive fit was given."""
        final = final_step(self.model)
        if len(getattr(final, "transduction_", ())) != len(self.codes):
            return False
        given = getattr(final, "labeled_", self.labeled)
        return np.array_equal(self.codes_of(final.transduction_)[given], self.codes[given])

    def answers(self) -> Array:
        """Return the class code that the model gives each row."""
        if self.is_training_set():
            return self.codes_of(final_step(self.model).transduction_)
        return self.codes_of(self.model.predict(self.X))

    def codes_of(self, labels: Table) -> Array:
        """Return the index in ``classes`` of each label."""
        return encode_against(self.classes, labels)

    def draw_rows(self, inferred: Array) -> None:
        """Draw given labels large and outlined, ``inferred`` codes small, the rest in grey."""
        codes = np.where(self.labeled, self.codes, inferred)
        # A few small dots are easy to miss.
        size: dict[str, Any] = {"markersize": 8} if len(codes) <= 60 else {}
        grey, small = KINDS["unlabeled"] | size, KINDS["inferred"] | size
        self.mark(codes == UNLABELED, "unlabeled", color=GREY, marker="o", **grey)
        for code in range(len(self.classes)):
            self.mark((codes == code) & ~self.labeled, None, **look(code), **small)
        self.draw_labeled()
        if np.any((codes != UNLABELED) & ~self.labeled):
            self.keys["inferred"] = Line2D([], [], ls="", **look(0), **small)

    def draw_shaded(self, codes: Array, colors: Array) -> None:
        """Draw the rows that have a code in their class's shape, each in a colour of its own."""
        for code in range(len(self.classes)):
            rows = (codes == code) & self.shown
            x, y = self.points[rows].T
            self.ax.scatter(x, y, s=30, c=colors[rows], marker=look(code)["marker"], lw=0, zorder=3)

    def draw_labeled(self) -> None:
        """Draw the rows that came with a label, smaller if there are many."""
        style = KINDS["labeled"] | ({"markersize": 7, "mew": 1} if self.labeled.sum() > 80 else {})
        for code, label in enumerate(self.classes.tolist()):
            name = literal(int(label) if isinstance(label, float) else label)
            key = f"labeled {name}" if len(self.classes) <= 10 else "labeled"
            self.mark(self.codes == code, key, **look(code), **style)

    def mark(self, rows: Array, key: str | None, **style: Any) -> None:
        """Draw the rows of a mask, under the name ``key`` in the legend."""
        if np.any(rows & self.shown):
            (line,) = self.ax.plot(*self.points[rows & self.shown].T, ls="", **style)
            self.keys |= {key: line} if key else {}

    def draw_boundary(self, scores: Array, key: str = "boundary", **style: Any) -> None:
        """Draw the line where the highest of a field's scores changes hands."""
        width = 2.5 if len(self.classes) < 4 else 1.2
        style = {"color": "black", "linewidth": width, "linestyle": "-", **style}
        winners = scores.argmax(axis=2)
        second, first = np.moveaxis(np.sort(scores, axis=2)[..., -2:], 2, 0)
        for code in np.unique(winners)[:-1]:
            others = np.where(winners == code, second, first)
            self.draw_level(scores[..., code] - others, 0, **style)
        self.keys[key] = Line2D([], [], **style)

    def draw_level(self, values: Array, level: float, **style: Any) -> None:
        """Draw the contour of a field at one level, if the field reaches it."""
        if values.min() < level < values.max():
            plural: Any = {f"{name}s": [value] for name, value in style.items()}
            self.ax.contour(*self.grid, values, [level], zorder=4, **plural)

    def draw_regions(self) -> None:
        """Tint each place with the colour of its highest score."""
        self.draw_image(0.87 + 0.13 * self.colors[self.scores.argmax(axis=2)])

    def draw_image(self, values: Array, **style: Any) -> Any:
        """Fill the background from a field."""
        x, y = self.grid
        extent = (x.min(), x.max(), y.min(), y.max())
        return self.ax.imshow(values, origin="lower", extent=extent, aspect="auto", **style)

    def finish(self, title: str) -> Axes:
        """Set the limits, the title and a legend, which is hidden if the figure has other Axes."""
        self.ax.set(xlim=self.limits[0], ylim=self.limits[1], xticks=[], yticks=[])
        self.ax.set(title=title, xlabel=self.names[0], ylabel=self.names[1])
        self.ax.spines[:].set(visible=True, color="0.7")
        below = (0.5, -0.06 if self.names[0] else 0)
        style: dict[str, Any] = {"loc": "upper center", "columnspacing": 1, "handletextpad": 0.4}
        style |= {"bbox_to_anchor": below, "ncols": 3 + (len(self.keys) > 6)}
        legend = self.ax.legend(self.keys.values(), self.keys, **style)
        spec = self.ax.get_subplotspec()
        legend.set_visible(not spec or spec.get_topmost_subplotspec().get_geometry()[:2] == (1, 1))
        return self.ax
