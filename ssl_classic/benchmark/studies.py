"""The two standing comparisons: the map of assumptions, and the book's table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from ..datasets.generators import make_problem
from ..parameters import check_choice, check_integer
from .protocol import compare

#: For each knob: the problem, the parameter, and its values from harmless to worst.
KNOBS = {
    "Generative": ("generative", "violation", 0, 1),
    "Low density": ("low_density", "violation", 0, 1),
    "Cluster": ("cluster", "violation", 0, 1),
    "Manifold": ("manifold", "violation", 0, 1),
    "Label noise": ("generative", "label_noise", 0, 0.4),
    "Imbalance": ("generative", "positive_share", 0.5, 0.1),
    "Pool shift": ("generative", "pool_positive_share", 0.5, 0.1),
    "Foreign class": ("generative", "foreign_share", 0, 0.6),
}
#: So few labels that the unlabeled rows have something to add, and so few noise features that
#: the supervised twins can be fitted from those labels.
SIZES: dict[str, dict[str, Any]] = {
    "generative": {"n_features": 5, "n_labeled": 10},
    "low_density": {"n_features": 3, "n_labeled": 4},
    "cluster": {"n_features": 3, "n_labeled": 16},
    "manifold": {"n_features": 2, "n_labeled": 6},
}

BOOK_SETS = ("g241c", "g241d", "Digit1", "USPS", "COIL", "BCI", "Text")
#: Errors in % at 100 labels, from Chapelle, Schölkopf and Zien (2006), chapter 21, as quoted by
#: Zhou and Belkin (2011), Li et al. (2013), Wang et al. (2007) and Erkan and Altun (2010).
PUBLISHED = {
    "Published: best method for each set": dict(
        zip(BOOK_SETS, [13.49, 4.95, 2.44, 4.68, 9.61, 31.36, 23.09], strict=True)
    ),
    "Published: Laplacian RLS": {"Digit1": 2.92, "USPS": 4.68, "BCI": 31.36, "Text": 23.57},
    "Published: TSVM": {"Text": 24.52},
}


def assumption_map(
    estimators: Any = None,
    *,
    knobs: Sequence[str] = tuple(KNOBS),
    n_steps: int = 5,
    n_samples: int = 500,
    random_state: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """Compare methods on generated problems while each knob turns from harmless to worst.

    ``options`` and the result are those of :func:`compare`, with two more columns: the ``knob``
    and its ``value``. :func:`ssl_classic.plots.plot_assumption_map` draws it.
    """
    check_integer("n_steps", n_steps, 2)
    problems, settings = {}, {}
    for knob in knobs:
        check_choice("knobs", knob, KNOBS)
        assumption, parameter, harmless, worst = KNOBS[knob]
        for value in np.linspace(harmless, worst, n_steps).round(4).tolist():
            name = f"{knob} {value:g}"
            settings[name] = knob, value
            shape = SIZES[assumption] | {"n_samples": n_samples, parameter: value}
            problems[name] = make_problem(assumption, random_state=random_state, **shape)
    options = {"test_size": 0, "random_state": random_state} | options
    results = compare(estimators, problems, **options)
    return results.join(pd.DataFrame(settings.values(), settings, ["knob", "value"]), on="dataset")


def book_table(results: pd.DataFrame) -> pd.DataFrame:
    """Return errors in %, methods by data sets, with the published ones below.

    ``results`` come from ``compare(estimators, BOOK_SETS)``. A method that failed on a draw has no
    figure for that set, and a row that lacks a figure has no mean.
    """
    if results["n_labeled"].nunique() > 1:
        raise ValueError("The book's table is for one number of labels.")
    errors = results.groupby(["method", "dataset"], sort=False)["transductive_error"]
    table = 100 * errors.agg(lambda draws: draws.mean(skipna=False)).unstack()
    table = table.loc[results["method"].unique(), results["dataset"].unique()]
    if results["n_labeled"].iloc[0] == 100:
        published = pd.DataFrame(PUBLISHED).T.reindex(columns=table.columns)
        table = pd.concat([table, published.dropna(how="all")])
    table["Mean"] = table.mean(axis=1, skipna=False)
    return table.rename_axis(index="Method", columns=None)
