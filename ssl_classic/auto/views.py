"""The scalings and projections of X that AutoSSL tries. All are learned without labels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from ..arrays import Array, Matrix, Table, column_variances, dense, is_sparse, row_blocks
from ..graph import KNNGraph
from ..preprocessing.scaling import AutoScaler, column_extremes
from ..solvers.components import EXACT_FEATURES, principal_components
from .inputs import Inputs

#: Up to this many columns X is a table. A wider X is kept sparse if nine tenths of it are zeros.
TABLE_COLUMNS = 100
#: A view keeps this many principal components, of measurements and of texts.
COMPONENTS, COMPONENTS_OF_TEXTS = 256, 400
#: The leading ones are this many, of measurements and of texts.
LEADING, LEADING_OF_TEXTS = 50, 30
#: Joined to texts, a column gets this share of their variance: about that of a leading topic.
COLUMN_BESIDE_TEXT = 0.02


class View:
    """Features of the rows with a total variance of 1, and the spaces of their components.

    Attributes
    ----------
    is_text : bool
        Whether the direction of a row matters and its length does not.
    sources : tuple of str
        The views that it joins, if any.
    """

    sources: tuple[str, ...] = ()

    def __init__(self, measure: Callable[["Spaces"], Matrix], rows: "Spaces", is_text: bool):
        self._measure, self.is_text = measure, is_text
        X = measure(rows)
        self.n_features, mean = X.shape[1], np.asarray(X.mean(axis=0))
        self._center = None if is_sparse(X) else mean
        squares = column_variances(X).sum()
        self._scale = float(squares) ** -0.5 if squares > 0 else 1.0
        limit = min(COMPONENTS_OF_TEXTS if is_text else COMPONENTS, max(1, X.shape[0] - 1))
        if self.n_features <= EXACT_FEATURES:  # or rounding would pass for further components
            X = X.astype(float, copy=False)
        found = principal_components(self._standardize(X), limit, n_iter=2)
        factors = np.copysign(1, found.axes.sum(axis=0))  # or rounding would choose the signs
        if is_sparse(X):  # the first components of words are topics, and the later ones wording
            factors *= (found.shares / found.shares[0]) ** 0.25
        self._components = found._replace(axes=found.axes * factors)
        self.n_components = len(self._components.shares)
        if not is_text:  # the main components hold four fifths of the variance
            Z = self._components.apply(self._standardize(X[:2000]))
            d = max(LEADING, np.sum(np.cumsum(found.shares) < 0.8))
            self._local = local_whitening(Z[:, :d])

    @property
    def graph_space(self) -> str:
        """The space in which the sample's graph is built."""
        return "leading" if self.is_text else "main"

    def space(self, name: str, rows: "Spaces", view: str) -> Matrix:
        """Return the rows as "features", "components", "leading", "top 2" and so on."""
        kind, _, number = name.partition(" ")
        if kind == "features":
            return self._standardize(self._measure(rows))
        if kind == "components":  # in blocks, so that no scaled copy of a large X is made
            parts = (part(view, "features") for part in rows.blocks())
            Z = np.vstack([self._components.apply(part) for part in parts])
            return normalize(Z) if self.is_text else Z
        Z, shares = dense(rows(view, "components")), self._components.shares
        if kind == "top":
            return Z[:, : int(number)]
        if kind == "leading":
            return normalize(Z[:, :LEADING_OF_TEXTS]) if self.is_text else Z[:, :LEADING]
        if kind == "main":
            return Z if self.is_text else Z[:, : len(self._local)] @ self._local.astype(Z.dtype)
        if kind == "whitened":  # in part: directions with less variance than this stay small
            return np.asarray(Z / np.sqrt(shares + float(number) * shares.mean()))
        return rows(view, "whitened 0.1")[:, :30]  # sphered

    def _standardize(self, X: Matrix) -> Matrix:
        if self._center is None:
            return X * self._scale
        return np.clip((X - self._center) * self._scale, -1e9, 1e9)


def local_whitening(Z: Array) -> Array:
    """Return the triangular matrix that partly whitens the differences between neighbours.

    Neighbours mostly share a class, so the directions in which they differ should count less.
    """
    graph = KNNGraph(3, metric="euclidean").fit(Z)
    points = dense(graph.search_.points).astype(float)
    D = (points[graph.neighbors_.indices] - points[:, None]).reshape(-1, Z.shape[1])
    C = D.T @ D / (np.sum(D**2) or 1) * Z.shape[1]
    return np.asarray(np.linalg.inv(np.linalg.cholesky(C + 0.5 * np.eye(len(C)))).T)


class Spaces:
    """Some rows in each view's spaces, computed when first asked for.

    The view "input" has the rows as "given", and as "numbers" for any classifier.
    """

    def __init__(self, views: dict[str, View], inputs: Inputs) -> None:
        self.views, self.inputs = views, inputs
        self._known: dict[tuple[str, str], Table] = {("input", "given"): inputs.given}

    def __call__(self, view: str, space: str) -> Matrix:
        if (view, space) not in self._known:
            with config_context(transform_output="default", assume_finite=True):
                self._known[view, space] = self._compute(view, space)
        return self._known[view, space]

    def blocks(self) -> Iterator["Spaces"]:
        """Yield the rows in parts of a bounded size."""
        n, size = self.inputs.shape[0], sum(part.size for part in self.inputs.parts.values())
        blocks = row_blocks(n, size // n, 2**23)
        for rows in blocks:
            yield self if len(blocks) == 1 else Spaces(self.views, self.inputs.take(np.r_[rows]))

    def _compute(self, view: str, space: str) -> Matrix:
        if view != "input":
            return self.views[view].space(space, self, view)
        first, *others = self.inputs.parts.values()
        return self(list(self.views)[-1], "features") if others else first


@config_context(transform_output="default")
def learn_views(rows: Spaces, scaler: AutoScaler | None) -> None:
    """Fill in the views that suit the rows. The last is the one to use when only one can be."""
    parts, views = rows.inputs.parts, rows.views
    if "columns" in parts:
        for name, scaling in _scalings(parts["columns"], scaler).items():
            views[name] = View(scaling, rows, scaling.is_sparse)
    columns = list(views)[-1:]
    for name in [name for name in ("words", "embeddings") if name in parts]:
        views[name] = View(partial(_part, name), rows, True)
    if "embeddings" in parts:
        views["texts"] = _joined({"words": 0.5, "embeddings": 1}, rows, True)
    if columns and "words" in parts:
        share = min(1, COLUMN_BESIDE_TEXT * views[columns[0]].n_components)
        views["joined"] = _joined({columns[0]: share**0.5, list(views)[-1]: 1}, rows, False)


def varying_in_order(X: Matrix) -> Array:
    """Return the columns that vary, ordered by their values and not by their places."""
    low, high = column_extremes(X)
    varying = np.flatnonzero(high > low) if (high > low).any() else np.arange(1)
    means = (np.asarray(X.mean(axis=0, dtype=float)) - low) / np.where(high > low, high - low, 1)
    return varying[np.argsort(means[varying].round(9), kind="stable")]


@dataclass
class _Scaling:
    """Applies fitted ``steps``, and puts the columns in ``order`` and in a container."""

    steps: list[Any]
    order: Array
    is_sparse: bool

    def __call__(self, rows: Spaces) -> Matrix:
        X = rows.inputs.parts["columns"]
        for step in self.steps:
            X = step.transform(X)
        return sparse.csr_array(X)[:, self.order] if self.is_sparse else dense(X[:, self.order])


def _scalings(X: Matrix, scaler: AutoScaler | None) -> dict[str, _Scaling]:
    order, Z = varying_in_order(X), X if scaler is None else scaler.fit_transform(X)
    filled = Z.astype(bool).sum(axis=0)[order].mean() / X.shape[0]
    is_sparse = len(order) > TABLE_COLUMNS and filled < 0.1
    found: dict[str, list[Any]] = {}
    if scaler is None:
        found = {"as given": []}
    elif is_sparse:
        found = {"scaled": [scaler], "tf-idf": [scaler, TfidfTransformer().fit(Z)]}
    else:
        found = {"ranks": [_Ranks(X)]} if len(order) <= TABLE_COLUMNS else {}
        found |= {"as given": [AutoScaler(1.0, sparsity=0.0).fit(X)], "scaled": [scaler]}
    return {name: _Scaling(steps, order, is_sparse) for name, steps in found.items()}


def _part(name: str, rows: Spaces) -> Matrix:
    return rows.inputs.parts[name]


def _joined(weights: dict[str, float], rows: Spaces, is_text: bool) -> View:
    view = View(partial(_side_by_side, weights), rows, is_text)
    view.sources = tuple(weights)
    return view


def _side_by_side(weights: dict[str, float], rows: Spaces) -> Matrix:
    return np.hstack([w * dense(rows(view, "components")) for view, w in weights.items()])


class _Ranks:
    """Replace each value by its rank in its column, which removes skew and outliers."""

    def __init__(self, X: Matrix) -> None:
        self.steps = {}
        for j in varying_in_order(X):
            values, counts = np.unique(dense(X[:, [j]]), return_counts=True)
            self.steps[j] = values, (np.cumsum(counts) - counts / 2) / X.shape[0]

    def transform(self, X: Matrix) -> Array:
        ranks, X = np.zeros(X.shape, order="F"), dense(X)
        for j, step in self.steps.items():
            ranks[:, j] = np.interp(X[:, j], *step)
        return ranks
