"""For a notebook: the replay of an iterative fit, and a method on sliders."""

import io
from base64 import b64encode
from html import escape
from typing import Any

import numpy as np
from matplotlib.animation import FuncAnimation
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image
from sklearn.base import clone
from sklearn.cluster import KMeans

from ..arrays import Array, Table
from ..datasets import make_problem
from ..datasets.generators import SHAPES
from ..graph import KNNGraph
from ..hiding import hide_labels
from ..labels import encode_labels
from ..methods.supervised import supervised_twin
from ..parameters import check_choice, check_integer, check_real
from ..solvers.threads import caught_warnings
from .boundaries import plot_boundary, six_methods
from .methods import plot_margin, plot_method, plot_pseudo_labels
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
    "positive_uncertainty": [0.01, 0.05, 0.1, 1],
}
#: Adds the controls once the GIF has loaded. Where scripts are blocked, the GIF plays on.
PLAYER = """this.onload = null;
this.insertAdjacentHTML("afterend", `<div><button>Back</button> <button>Play</button>
    <button>Next</button> <input type=range aria-label=Frame min=0></div>`);
const frames = this.dataset.frames.split(" "), last = frames.length - 1;
const [back, play, next, bar] = this.nextSibling.children;
const show = i => { bar.value = i; this.src = "data:image/png;base64," + frames[bar.value] };
const stop = i => { timer = clearInterval(timer); play.textContent = "Play"; show(i) };
const tick = () => (+bar.value + 1 < last ? show : stop)(+bar.value + 1);
let timer; bar.max = last; show(0);
[back.onclick, bar.oninput, next.onclick] = [-1, 0, 1].map(by => () => stop(+bar.value + by));
play.onclick = () => { if (timer) return stop(bar.value); if (bar.value == last) show(0);
    play.textContent = "Pause"; timer = setInterval(tick, this.dataset.interval) };"""


class Replay(FuncAnimation):
    """A Matplotlib animation that shows itself in Jupyter, with buttons to pause and step."""

    def __init__(self, figure: Figure, draw: Any, count: int, interval: float) -> None:
        super().__init__(figure, draw, count, init_func=list, interval=interval)
        self.parts = figure, draw, count, interval

    def __del__(self) -> None:
        """Do not warn that it never ran: Jupyter shows it without running it."""

    def __repr__(self) -> str:
        return "<The steps of the fit>"

    def _repr_html_(self) -> str:
        (figure, draw, count, ms), gif = self.parts, io.BytesIO()
        images = [_as_image(figure) for _ in map(draw, range(count))]
        images[0].save(gif, "gif", append_images=images[1:], duration=ms, loop=0)
        frames = b" ".join(b64encode(_as_png(image)) for image in images).decode()
        return (
            f'<div><img alt="The steps of the fit" onload="{escape(PLAYER)}" data-interval="{ms}" '
            f'src="data:image/gif;base64,{b64encode(gif.getvalue()).decode()}" '
            f'data-frames="{frames}"></div>'
        )


def animate(
    model: Any, X: Table, y: Table, path: Any = None, *, max_frames: int = 20, fps: float = 2
) -> Replay:
    """Fit a copy of an iterative model, and draw its own picture from the supervised fit on.

    The result plays as the last line of a notebook cell. With a ``path`` it is also saved as a GIF.
    It shows the ``max_frames`` steps that differ most, and none that looks like another.
    """
    check_integer("max_frames", max_frames, 2)
    check_real("fps", fps, ends="()")
    if not hasattr(model, "replay"):
        raise ValueError(f"{type(model).__name__} takes no steps to replay. Use plot_method.")
    frames, twin = model.replay(X, y), supervised_twin(model).fit(X, y)
    if not np.array_equal(frames[0].transduction_, twin.transduction_):
        frames.insert(0, twin)
    steps, last = _telling_steps(frames, max_frames), len(frames) - 1
    figure = Figure((7.5, 5.5), dpi=80)
    ax = figure.add_axes((0.05, 0.22, 0.82, 0.7))  # fixed, so that the picture does not jump

    @styled()
    def draw(i: int) -> list[Any]:
        ax.clear()
        frame = frames[steps[i]]
        if hasattr(frame, "labeling_"):
            plot_margin(frame, X, y, ax, since=frames[steps[max(i - 1, 0)]].labeling_)
        elif hasattr(frame, "labeled_iter_"):
            plot_pseudo_labels(frame, X, y, ax, n_rounds=last)
        else:
            plot_method(frame, X, y, ax)
        ax.set_title(f"step {steps[i]} of {last}" if i else "labels alone", loc="right", size=13)
        return []

    replay = Replay(figure, draw, len(steps), 1000 / fps)
    if path is not None:
        replay.save(path, writer="pillow")
    return replay


def _telling_steps(frames: list[Any], count: int) -> list[int]:
    """Return the first frame and the last, and between them those that differ most from these."""
    scores = np.array([frame.class_scores_ for frame in frames])
    scores /= np.abs(scores).max(axis=(1, 2), keepdims=True).clip(1e-30)
    classes = scores.argmax(axis=2)

    def distances(i: int) -> Array:
        return np.abs(scores - scores[i]).mean(axis=(1, 2)) + (classes != classes[i]).mean(axis=1)

    chosen = {0, len(frames) - 1}
    gaps = np.minimum(distances(0), distances(-1))
    while len(chosen) < count and gaps.max() > 0.01:  # less than 1% cannot be seen
        chosen.add(step := int(gaps.argmax()))
        gaps = np.minimum(gaps, distances(step))
    return sorted(chosen)


def explore(model: Any = None, X: Table = None, y: Table = None, **start: Any) -> Any:
    """Return a Jupyter widget that refits and redraws as its sliders move. Needs ipywidgets.

    Without a model it offers the six methods. Without data it offers a problem for each
    assumption, with a slider that breaks the assumption. Given data, y holds the true classes,
    and a slider decides how many of them the model sees. ``start`` sets where the controls begin:
    ``n_labeled``, ``random_state``, and without data ``assumption``, ``violation``, ``n_samples``.
    """
    try:
        import ipywidgets as widgets
    except ImportError as error:
        raise ImportError("explore needs ipywidgets: install the extra 'notebooks'.") from error
    if (X is None) != (y is None):
        raise ValueError("Give both X and y, or neither.")
    models = six_methods() if model is None else {type(model).__name__: model}
    classes, codes = encode_labels([0, 1] * 50 if y is None else y)
    look = {"style": {"description_width": "13em"}, "layout": {"width": "30em"}}
    slide = look | {"continuous_update": False}
    K = len(classes)
    most = max(K, min(int(np.sum(codes >= 0)), 50 * K))
    method = widgets.Dropdown(options=list(models), description="method", **look)
    data = {
        "n_labeled": widgets.IntSlider(min(most, 5 * K), K, most, description="labels", **slide),
        "random_state": widgets.IntSlider(0, 0, 20, description="draw", **slide),
    }
    if y is None:
        data["assumption"] = widgets.Dropdown(options=list(SHAPES), description="data", **look)
        data["violation"] = widgets.FloatSlider(max=1, step=0.05, description="violation", **slide)
        data["n_samples"] = widgets.IntSlider(300, 100, 1000, 50, description="rows", **slide)
    for name, value in start.items():
        check_choice("A keyword of explore", name, data)
        data[name].value = value
    parameters, message = widgets.VBox(), widgets.Label()
    picture = widgets.Image(format="png", layout={"max_width": "min(100%, 880px)"})

    def redraw(_: Any = None) -> None:
        setting = {name: control.value for name, control in data.items()}
        chosen = {s.description: s.options[s.index][1] for s in parameters.children}
        with caught_warnings() as caught:
            try:
                model = clone(models[method.value]).set_params(**chosen)
                picture.value, message.value = _render(model, X, y, setting)
            except ValueError as error:  # in a callback it would go to a log that nobody sees
                picture.value, message.value = b"", str(error)
        message.value = " ".join([message.value, *(str(warning) for warning in caught[:1])])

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
    controls = [widgets.VBox([method, parameters]), widgets.VBox(list(data.values()))]
    box = widgets.VBox([widgets.HBox(controls, layout={"flex_flow": "wrap"}), picture, message])
    live = box._repr_mimebundle_()
    # A viewer without a kernel cannot show the widget, and falls back on the picture.
    box._repr_mimebundle_ = lambda **_: (
        live | {"image/png": b64encode(picture.value).decode(), "text/plain": message.value}
    )
    return box


def _choices(name: str, current: Any) -> dict[str, Any]:
    values = CHOICES[name] if current in CHOICES[name] else [current, *CHOICES[name]]
    if all(isinstance(value, int | float) for value in values):
        values = sorted(values)

    def text(value: Any) -> str:
        if isinstance(value, KMeans | KNNGraph):
            return f"k = {getattr(value, 'n_clusters', None) or value.n_neighbors}"
        return "default" if value is None else str(value)[:12]

    return {"options": [(text(value), value) for value in values], "index": values.index(current)}


@styled()
def _render(model: Any, X: Table, y_true: Table, setting: dict[str, Any]) -> tuple[bytes, str]:
    if X is None:
        data = make_problem(**setting)
        X, y, y_true = data.X, data.y, data.y_true
    else:
        y = hide_labels(y_true, **setting)
    classes, truth = encode_labels(y_true)
    hidden = (encode_labels(y).codes < 0) & (truth >= 0)
    figure, counts = Figure((11, 4.8), dpi=80), []
    sides = {"Labels alone": supervised_twin(model), "With the pool": model}
    for i, (name, side) in enumerate(sides.items()):
        side.fit(X, y)
        counts.append(np.sum(side.transduction_[hidden] != classes[truth[hidden]]))
        ax: Any = figure.add_axes((0.03 + 0.46 * i, 0.22, 0.43, 0.7))
        plot_method(side, X, y, ax) if i else plot_boundary(side, X, y, ax, supervised=False)
        ax.set_title(f"{name}: {counts[i]} of {hidden.sum()} wrong")
        ax.get_legend().set_visible(i == 1)
    words = f"{counts[1]} of {hidden.sum()} hidden labels are wrong; {counts[0]} without the pool."
    return _as_png(_as_image(figure)), words


def _as_image(figure: Any) -> Image.Image:
    """Render a figure in 256 colours, which keeps a notebook small."""
    pixels, size = FigureCanvasAgg(figure).print_to_buffer()
    return Image.frombytes("RGBA", size, pixels).convert("RGB").quantize(method=1)


def _as_png(image: Image.Image) -> bytes:
    """Return the bytes of a PNG file."""
    image.save(file := io.BytesIO(), "png")
    return file.getvalue()
