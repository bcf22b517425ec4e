"""Two-class problems in which one assumption holds, each with a knob that breaks it.

``violation=0`` means that the assumption holds and ``violation=1`` that it is broken. The first two
features carry the shape, so that every problem can be drawn. The ``options`` of the four named
generators are those of :func:`make_problem`.
"""

from functools import partial
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from ..arrays import Array, Seed
from ..parameters import check_choice, check_integer, check_real
from .dataset import Dataset


def _gaussians(n: int, violation: float, rng: np.random.RandomState) -> tuple[Array, Array]:
    side = rng.choice([-1, 1], n)
    half = side * rng.choice([-1, 1], n, p=[0.25, 0.75])  # each class leans to one of the halves
    centres = np.column_stack([1.25 * side, 4 * violation * half])
    return centres + rng.normal(size=(n, 2)), side > 0


def _gap(n: int, violation: float, rng: np.random.RandomState) -> tuple[Array, Array]:
    across = rng.choice([-1, 1], n) * rng.uniform(0.5, 3, n)
    X = np.column_stack([across, rng.uniform(-3, 3, n)])
    angle = violation * np.pi / 4
    return X, X @ [np.cos(angle), np.sin(angle)] > 0


def _ring(n: int, violation: float, rng: np.random.RandomState) -> tuple[Array, Array]:
    angles = (rng.randint(6, size=n) + 0.5) * np.pi / 3
    X = 7 * np.column_stack([np.cos(angles), np.sin(angles)]) + rng.normal(size=(n, 2))
    return X, np.sin(3 * np.arctan2(X[:, 1], X[:, 0]) + np.sqrt(violation) * np.pi / 2) > 0


def _moons(n: int, violation: float, rng: np.random.RandomState) -> tuple[Array, Array]:
    moon, along = rng.choice([-1, 1], n), rng.uniform(0, np.pi, n)
    X = moon[:, None] * np.column_stack([np.cos(along) + 0.5, 0.25 - np.sin(along)])
    X += 0.06 * rng.normal(size=(n, 2))
    is_tip = along > np.pi * (1 - violation / 3)  # the inner third lies beyond the vertical axis
    return 12 * X, (moon > 0) ^ is_tip


#: Each draws n points in the plane and their classes, about half of each.
SHAPES = {"generative": _gaussians, "low_density": _gap, "cluster": _ring, "manifold": _moons}


def make_problem(
    assumption: str,
    violation: float = 0.0,
    *,
    n_samples: int = 500,
    n_labeled: int = 20,
    n_features: int = 2,
    label_noise: float = 0.0,
    positive_share: float = 0.5,
    pool_positive_share: float | None = None,
    foreign_share: float = 0.0,
    random_state: Seed = None,
) -> Dataset:
    """Sample a two-class problem built on one assumption.

    Parameters
    ----------
    assumption : {"generative", "low_density", "cluster", "manifold"}
    violation : float, default=0
        From 0, where the assumption holds, to 1, where it is broken.
    n_samples, n_labeled : int
        The number of rows, and how many of them have a label. Each class has one at least.
    n_features : int, default=2
        Features beyond the second are standard normal noise.
    label_noise : float, default=0
        The share of the given labels that are wrong, up to 0.5. ``y_true`` stays right.
    positive_share, pool_positive_share : float, default=0.5
        The share of class 1, and its share among the unlabeled rows if that differs.
    foreign_share : float, default=0
        The share of the unlabeled rows that come from a third class, with NaN in ``y_true``.
    random_state : int, RandomState or None

    Examples
    --------
    >>> data = make_problem("manifold", n_samples=100, n_labeled=4, random_state=0)
    >>> data.X.shape, int(np.isnan(data.y).sum())
    ((100, 2), 96)
    """
    arguments = dict(locals())
    pool_share = positive_share if pool_positive_share is None else pool_positive_share
    check_choice("assumption", assumption, SHAPES)
    check_real("violation", violation, 0, 1, "[]")
    check_integer("n_labeled", n_labeled, 2)
    check_integer("n_samples", n_samples, n_labeled)
    check_integer("n_features", n_features, 2)
    check_real("label_noise", label_noise, 0, 0.5, "[]")
    check_real("positive_share", positive_share, 0, 1, "()")
    check_real("pool_positive_share", pool_share, 0, 1, "[]")
    check_real("foreign_share", foreign_share, 0, 1, "[)")
    rng = check_random_state(random_state)

    n_foreign = round(foreign_share * (n_samples - n_labeled))
    n_pool = n_samples - n_labeled - n_foreign
    positives = min(max(round(positive_share * n_labeled), 1), n_labeled - 1)
    given = np.arange(n_labeled) < positives
    classes = np.concatenate([given, np.arange(n_pool) < round(pool_share * n_pool)])
    plane = _points_of(classes, SHAPES[assumption], violation, rng)
    # The foreign class lies off one side, beyond the farthest rows.
    foreign = rng.normal([0, 1.5 * np.abs(plane).max()], size=(n_foreign, 2))
    X = np.hstack([np.vstack([plane, foreign]), rng.normal(size=(n_samples, n_features - 2))])

    y, y_true = np.full((2, n_samples), np.nan)
    y_true[: len(classes)] = classes
    y[:n_labeled] = given
    may_flip = np.setdiff1d(np.arange(n_labeled), [0, n_labeled - 1])  # both classes survive
    wrong = rng.permutation(may_flip)[: round(label_noise * n_labeled)]
    y[wrong] = 1 - y[wrong]

    order = rng.permutation(n_samples)
    redraw = partial(_redraw, arguments, rng.randint(2**30))
    return Dataset(X[order], y[order], y_true[order], assumption).redrawn_by(redraw)


def make_generative(violation: float = 0.0, **options: Any) -> Dataset:
    """Each class is one Gaussian; ``violation`` splits both in two, along the boundary."""
    return make_problem("generative", violation, **options)


def make_low_density(violation: float = 0.0, **options: Any) -> Dataset:
    """The boundary lies in an empty strip; ``violation`` turns it across the dense sides."""
    return make_problem("low_density", violation, **options)


def make_cluster(violation: float = 0.0, **options: Any) -> Dataset:
    """Six clusters alternate in class; ``violation`` moves the boundaries into their centres."""
    return make_problem("cluster", violation, **options)


def make_manifold(violation: float = 0.0, **options: Any) -> Dataset:
    """Each class is one of two moons; ``violation`` gives its inner tip to the other class."""
    return make_problem("manifold", violation, **options)


def _points_of(classes: Array, shape: Any, violation: float, rng: np.random.RandomState) -> Array:
    """Return a point of each of the given classes, by rejection."""
    points = np.empty((len(classes), 2))
    waiting = np.ones(len(classes), dtype=bool)
    while waiting.any():
        X, y = shape(len(classes), violation, rng)
        for label in (False, True):
            rows = np.flatnonzero(waiting & (classes == label))[: np.sum(y == label)]
            points[rows] = X[y == label][: len(rows)]
            waiting[rows] = False
    return points


def _redraw(arguments: dict[str, Any], seed: int, draw: int, n_labeled: int) -> Dataset:
    changes: dict[str, Any] = {"n_labeled": n_labeled, "random_state": seed + draw}
    return make_problem(**arguments | changes)
