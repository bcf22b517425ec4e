"""A method, a problem and their main parameters on sliders, for a lecture."""

import io
import warnings
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.base import clone
from sklearn.cluster import KMeans

from ..arrays import Table
from ..datasets import make_problem
from ..datasets.generators import SHAPES
from ..graph import KNNGraph
from ..hiding import hide_labels
from ..labels import encode_labels
from .lineup import six_methods
from .methods import plot_method
from .style import styled

#: The values offered for a parameter, by its name, beside the one that the model came with.
CHOICES: dict[str, list[Any]] = {
    "covariance_type": ["spherical", "diag", "tied", "full"],
    "n_components_per_class": [1, 2, 3, 4],
    "unlabeled_weight": [0, 0.001, 0.01, 0.1, 1],
    "drop_rate": [0, 0.05, 0.1, 0.2, 0.4],
    "entropy_weight": [0, 0.1, 0.3, 1, 3, 10],
    "kernel": ["linear", "rbf"],
    "C_unlabeled": [0, 0.001, 0.01, 0.1, 1],
    "C": [0.1, 1, 10, 100, 1000],
    "clusterer": [KMeans(k, n_init=1) for k in (2, 3, 4, 6, 8, 12, 20)],
    "graph": [KNNGraph(k) for k in (2, 3, 5, 20, 50)],
    "smoothness": [0, 0.1, 1, 10, 100],
}


def explore(model: Any = None, X: Table = None, y: Table = None) -> Any:
    """Return a Jupyter widget that refits and redraws as its sliders move. Needs ipywidgets.

    Without a model it offers the six methods. Without data it offers a problem for each
    assumption, with a slider that breaks the assumption. Given data, y holds the true classes,
    and a slider decides how many of them the model sees.
    """
    try:
        import ipywidgets as widgets
    except ImportError as error:
        raise ImportError("explore needs ipywidgets: install the extra 'notebooks'.") from error
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither.")
    models = six_methods() if model is None else {type(model).__name__: model}
    classes, codes = encode_labels([0, 1] * 50 if y is None else y)
    look = {
        "style": {"description_width": "14em"},
        "layout": {"width": "31em"},
    }
    slide = look | {"continuous_update": False}
    most = max(len(classes), min(int(np.sum(codes >= 0)), 50 * len(classes)))
    method = widgets.Dropdown(options=list(models), description="method", **look)
    data = {
        "n_labeled": widgets.IntSlider(
            min(most, 5 * len(classes)), len(classes), most, description="labels", **slide
        ),
        "random_state": widgets.IntSlider(0, 0, 20, description="draw", **slide),
    }
    if y is None:
        data["assumption"] = widgets.Dropdown(options=list(SHAPES), description="data", **look)
        data["violation"] = widgets.FloatSlider(
            0, min=0, max=1, step=0.05, description="violation", **slide
        )
        data["n_samples"] = widgets.IntSlider(300, 100, 1000, 50, description="rows", **slide)
    parameters, picture, message = (
        widgets.VBox(),
        widgets.Image(format="png", width=600),
        widgets.Label(),
    )

    def redraw(_: Any = None) -> None:
        setting = {name: control.value for name, control in data.items()}
        chosen = {
            slider.description: slider.options[slider.index][1] for slider in parameters.children
        }
        with warnings.catch_warnings(record=True) as caught:
            try:
                picture.value, message.value = _render(
                    clone(models[method.value]).set_params(**chosen), X, y, setting
                )
            except ValueError as error:  # in a callback it would go to a log that nobody sees
                message.value = str(error)
        message.value = " ".join([message.value, *(str(warning.message) for warning in caught[:1])])

    def switch(_: Any = None) -> None:
        current = models[method.value].get_params(deep=False)
        parameters.children = [
            widgets.SelectionSlider(**_choices(name, current[name]), description=name, **slide)
            for name in CHOICES
            if name in current
        ]
        for slider in parameters.children:
            slider.observe(redraw, "index")
        redraw()

    method.observe(switch, "value")
    for control in data.values():
        control.observe(redraw, "value")
    switch()
    controls = widgets.VBox([method, parameters, *data.values()], layout={"flex": "none"})
    return widgets.HBox(
        [controls, widgets.VBox([picture, message])], layout={"flex_flow": "row wrap"}
    )


def _choices(name: str, current: Any) -> dict[str, Any]:
    values = CHOICES[name] if current in CHOICES[name] else [current, *CHOICES[name]]
    if all(isinstance(value, int | float) for value in values):
        values = sorted(values)

    def text(value: Any) -> str:
        if isinstance(value, KMeans | KNNGraph):
            return f"k = {getattr(value, 'n_clusters', None) or value.n_neighbors}"
        return "default" if value is None else str(value)[:12]

    return {
        "options": tuple((text(value), value) for value in values),
        "index": values.index(current),
    }


@styled
def _render(model: Any, X: Table, y_true: Table, setting: dict[str, Any]) -> tuple[bytes, str]:
    if X is None:
        data = make_problem(**setting)
        X, y, y_true = data.X, data.y, data.y_true
    else:
        y = hide_labels(y_true, **setting)
    model.fit(X, y)
    figure, png = Figure((7.5, 5.5), dpi=90), io.BytesIO()
    plot_method(model, X, y, figure.add_axes((0.05, 0.2, 0.82, 0.72)))
    figure.savefig(png, format="png", pil_kwargs={"compress_level": 1})
    classes, truth = encode_labels(y_true)
    hidden = (encode_labels(y).codes < 0) & (truth >= 0)
    wrong = np.sum(model.transduction_[hidden] != classes[truth[hidden]])
    return png.getvalue(), f"{wrong} of {hidden.sum()} hidden labels are wrong."
